/* A format is one table of functions. Nothing outside its own files asks which format it is. */
#ifndef STORE_FORMAT_H
#define STORE_FORMAT_H

#include "common/attributes.h"
#include "common/checksum.h"
#include "common/plan.h"
#include "server/store/disk.h"

#include <netcdf.h>

/* What a format keeps from one write of a state to the next. */
typedef struct {
  int64_t *regions; /* where each writer's region starts, and after the last, where the data ends */
  blob header;
  attributes attributes; /* those that are in the header */
} outline;

/* All of a file but its data: the head lies at the start, and the tail after the last region. */
typedef struct {
  blob head, tail;
} metadata;

/* A variable as a file has it. */
typedef struct {
  bool found;
  bool plain_type; /* one of ours; else `type` means nothing */
  cairn_type type;
  bool big_endian;
  bool scaled; /* it has scale_factor or add_offset */
  int rank;
  int64_t shape[2 * MAX_DIMS];
  checksum_label label; /* or "" */

  /* Its values lie in a grid of chunks, or with addresses NULL, only the library can get them. */
  int64_t chunk[2 * MAX_DIMS], strides[2 * MAX_DIMS];
  int64_t *addresses;
} variable;

/* Errors are bare, as in disk.h. */
typedef struct {
  /* Whether the file starts as this format's do. */
  bool (*recognizes)(const disk_file *file);
  /* Refuses a file that is cut short, without trusting it to a library. */
  int (*check_length)(const disk_file *file, failure *why);
  int (*open)(const disk_file *file, void **reader, failure *why);
  void (*close)(void *reader);
  int (*describe)(void *reader, const char *name, variable *out, failure *why);
  /* Reads a box of a variable with no addresses, into a dense buffer, in this machine's byte order.
   * start and count have an entry for each dimension that is longer than 1. */
  int (*read)(void *reader, const char *name, const int64_t *start, const int64_t *count,
              char *values, failure *why);
  /* Whether netCDF-C would lock the file if it opened it by name. */
  bool takes_locks;

  /* NULL in a format that is only read. */
  const char *suffix;
  int (*outline)(outline *out, const plan *cuts, const attributes *wanted, failure *why);
  int (*complete)(const outline *from, const plan *cuts, const attributes *wanted,
                  const uint32_t *crcs, metadata *out, failure *why);
} format;

extern const format netcdf4_format, classic_format;

/* Finds the format from the file's content, and checks that the file is whole. */
int format_identify(const disk_file *file, const format **out, failure *why);

void outline_copy(outline *to, const outline *from, int writer_count);
void outline_free(outline *kept);

nc_type netcdf_type(cairn_type type);
bool type_from_netcdf(nc_type stored, cairn_type *type);
int cut_short(const disk_file *file, int64_t whole, failure *why);

#endif
