/* Files on disk as netCDF-C sees them, for what Cairn's own code does not parse: a whole header,
 * and the values of strings, of user-defined types and of more than MAX_DIMS dimensions. The
 * classic and HDF5 formats put these in their tables, where format.h describes them. */
#ifndef STORE_FORMATS_NETCDF_FILE_H
#define STORE_FORMATS_NETCDF_FILE_H

#include "store/files/access.h"
#include "store/files/writer.h"

/* ---- netcdf_describe.c ---- */

int netcdf_describe(datafile *file, failure *why);
/* Has netCDF-C close the file, if it is open. */
void netcdf_release(datafile *file);
/* These two return netCDF's status. The second finds a variable in a file that has the same. */
int netcdf_open(const disk_file *disk, int mode, int *id);
int netcdf_find(int root, const datafile *file, const datafile_variable *values, int *group_id,
                int *id);

/* ---- netcdf_values.c ---- */

int netcdf_read_unmapped(const datafile *file, int variable, const box *part, char *buffer,
                         failure *why);
int netcdf_write_unplaced(const datafile *header, const value_supplier *values,
                          const disk_file *file, const char *path, failure *why);

/* ---- netcdf_types.c ---- */

/* These take values that are not plain, as netCDF-C gives them. `types` is the file's `types_from`.
 * Call them with the library's lock, or while there is one thread. */
void stored_digest(const datafile *types, const datafile_type *type, const char *values,
                   int64_t count, uint64_t *digests);
void stored_free(const datafile *types, const datafile_type *type, const char *values,
                 int64_t count);
/* Has the file free what they point to when it is closed. */
void stored_keep(datafile *file, const datafile_type *type, const char *values, int64_t count);

/* The user-defined types of a new file, by their ids in the old. The caller frees the entries. */
typedef struct {
  struct type_entry *entries;
  int count;
} type_map;

/* `from` may be NULL. group_ids are the new file's. */
int types_copy(const datafile *from, const int *group_ids, type_map *out, failure *why);
int types_find(const type_map *map, int id);
/* The name of the file's first user-defined type. The caller frees it. */
char *first_type_name(const datafile *file);

#endif
