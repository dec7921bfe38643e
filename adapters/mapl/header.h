/* What the header of one of MAPL's files says, beyond its fields. */
#ifndef ADAPTERS_MAPL_HEADER_H
#define ADAPTERS_MAPL_HEADER_H

#include "client/state.h"
#include "common/file_version.h"

typedef struct {
  float factor, lat, lon; /* all 0 if unstretched */
} stretch;

typedef struct {
  file_version version;
  bool has_grid;         /* false too if there is no file */
  int64_t columns, rows; /* -1 if absent */
  stretch stretch;
  float lower_case_factor; /* which some regridders write and MAPL does not read; 1 if absent */
  bool upward;             /* level 1 is at the surface */
  cairn_clock date;        /* its month is 0 if there is none */
  int band;                /* its number among split files, or -1 */
} mapl_header;

/* Collective; it leaves its error in io->errors.call. With path NULL it reads the state's file in
 * the set.
 */
int mapl_header_read(model_state *state, const char *path, mapl_header *out);

#endif
