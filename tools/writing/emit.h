/* Writes a spec. As in the library, netCDF-C and HDF5 make the metadata, and threads write the
 * values around it. What those cannot place, such as strings, goes through netCDF-C afterwards. */
#ifndef TOOLS_EMIT_H
#define TOOLS_EMIT_H

#include "store/formats/runs.h"
#include "tools/writing/spec.h"

/* Refuses groups, strings and user-defined types, unless the format has them. */
int emit_check(const output_spec *spec, failure *why);

/* Makes the file and syncs it. Unless `listed` is NULL, gives it the file's size, checksums
 * and layout. */
int emit(const output_spec *spec, const char *path, listed_file *listed, failure *why);

/* ---- Its parts ---- */

typedef struct {
  const output_spec *recipe;
  const char *path;
  /* The variables that the threads write, as the store's formats know a state. */
  schema schema;
  attributes attributes;
  plan plan;
  int *variables; /* by field */
  header_template template;
  bool swaps;

  sink sink;
  uint32_t *crcs;
  blob chunks; /* placed_chunks, by field */
  int64_t data_end;
} emission;

/* emit_header.c: netCDF-4 or HDF5. Errors are bare. */
int emit_define(const output_spec *spec, header_template *out, failure *why);
/* A generous guess at the size of that header. */
int64_t emit_guess_header(const output_spec *spec);
/* emit_types.c: copies the user-defined types, and tells the new id of an old one. */
typedef struct {
  struct type_entry *entries;
  int count;
} type_map;
int types_copy(const datafile *from, const int *group_ids, type_map *out, failure *why);
int types_find(const type_map *map, int id);
/* emit_plain.c: makes a netCDF-4 file that is open in HDF5 into what `format: hdf5` writes. */
bool emit_make_plain(const output_spec *spec, int64_t file);

/* emit_values.c. While the threads work, it calls `meanwhile`, unless that is NULL. */
int emit_values(emission *out, int (*meanwhile)(emission *, failure *), failure *why);
/* emit_rest.c */
int emit_rest(const emission *out, failure *why);

#endif
