/* What the files of the datafile layer share, and what writing a datafile needs of it. */
#ifndef TOOLS_DATASET_PARTS_H
#define TOOLS_DATASET_PARTS_H

#include "store/source.h"
#include "tools/reading/dataset.h"

/* What a binary file has beside its fields, as attributes that let it be written again. */
#define HEADER_ATTRIBUTE "cairn_binary_header"
#define BYTE_ORDER_ATTRIBUTE "cairn_binary_byte_order"

/* For compressed chunks that are larger than a box. */
#define CHUNK_MEMORY (64 * MIB)

#define LABELS_ATTRIBUTE "DIMENSION_LABELS"

/* A variable is read by Cairn's map, or made up, or else left to netCDF-C. */
typedef struct {
  int field;          /* in the map, or -1 */
  double first, step; /* of a coordinate that a binary file implies */
  bool implied, unreadable;
  int group_id, id;
  unsigned missing_filter; /* one that HDF5 has no plug-in for, or 0 */
  int64_t text_width;      /* of HDF5's fixed-length strings, which netCDF-C 4.9.0 garbles */
} variable_route;

typedef struct datafile_access {
  schema schema;
  source source;
  variable_route *routes;
  disk_file disk; /* open while netCDF-C has the file */
  bool in_netcdf, has_user_types;
  int *group_ids, group_id_count;
  int cached; /* the variable whose chunks netCDF-C holds, or -1 */
} datafile_access;

/* ---- Describing ---- */

/* Frees this when the datafile is closed. */
void *datafile_keep(datafile *file, void *owned);
datafile_type plain_type(cairn_type type);
void datafile_add_root(datafile *file);
int datafile_add_dim(datafile *file, const char *name, int group, int64_t length, bool unlimited);
/* Copies the name and the list of dimensions, and works out the shape. */
datafile_variable *datafile_add_variable(datafile *file, const datafile_variable *added);
/* A box of at most BATCH_BYTES, of values this large, that wastes little of the given chunks. */
void choose_box_shape(int rank, const int64_t *shape, const int64_t *chunk, int size,
                      int64_t *box_shape);

/* These leave the old items as they are, since another datafile may share them. */
void attribute_put(datafile *file, attribute_list *list, const char *name, cairn_type type,
                   int64_t count, const void *values);
void attribute_put_text(datafile *file, attribute_list *list, const char *name, const char *text);
void attribute_remove(datafile *file, attribute_list *list, const char *name);

/* Errors are bare. */
int netcdf_describe(datafile *file, const disk_file *disk, failure *why);
void netcdf_release(datafile *file);
int hdf5_describe_rest(datafile *file, const disk_file *disk, failure *why);
/* Refuses what netCDF-C must not be given. Damage is left for it to find. */
int hdf5_precheck(const disk_file *disk, failure *why);
/* Replaces netCDF-C's error, if the file is sound but is still open, or has what netCDF cannot. */
int hdf5_explain(const disk_file *disk, failure *why);
int binary_describe(datafile *file, const disk_file *disk, datafile_options options, failure *why);

variable_route implied_coordinate(const datafile *file, int dim);
/* Describes and maps the file, for values_only. If it returns false, it has changed nothing. */
bool hdf5_fast_open(datafile *file, const disk_file *disk);
void add_to_map(schema *state, const datafile_variable *values);

/* ---- Faults, whose errors are bare ---- */

/* netCDF-C and HDF5 call nearly every failure "HDF error", and only errno tells a refusal by the
 * system from damage. So clear errno before their calls. This then gives CAIRN_OK unless the system
 * refused, by errno or by netCDF's status. */
int library_system_fault(int status, const char *action, failure *why);
/* The same, but any other failure is damage. */
int netcdf_read_fault(int status, failure *why);
/* The same for an hdf5_file, given its `why`. */
int hdf5_system_fault(const failure *of_disk, failure *why);

/* Both libraries may crash when memory runs out, so this first makes sure that there is enough for
 * them to open or define so many variables. */
int library_check_memory(int64_t variables, failure *why);

/* Both libraries give zeros for what lies past the end of a file that has been cut since it opened.
 */
int check_not_shortened(const disk_file *disk, failure *why);

/* ---- Values as netCDF-C gives them ---- */

/* netCDF-C and HDF5 are for one thread at a time. */
void library_lock(void);
void library_unlock(void);

/* The same as datafile_read, but values that are not plain are type.size bytes each and may hold
 * pointers, which stored_free frees. */
int datafile_read_stored(const datafile *file, int variable, const box *part, workspace *space,
                         const char **values, uint32_t *crc, failure *why);

/* These three return netCDF's status. */
int netcdf_open(const disk_file *disk, int mode, int *id);
/* Finds a datafile's variable in a file that has the same. */
int netcdf_find(int root, const datafile *file, const datafile_variable *values, int *group_id,
                int *id);
/* Moves a box between netCDF-C and a dense buffer. */
int netcdf_move(const datafile *file, const datafile_variable *values, int group_id, int id,
                const box *part, char *buffer, bool writing);

/* With the lock held. */
void stored_digest(const datafile *file, const datafile_type *type, const char *values,
                   int64_t count, uint64_t *digests);
void stored_free(const datafile *file, const datafile_type *type, const char *values,
                 int64_t count);
/* Has the datafile free what they point to when it is closed. */
void stored_keep(datafile *file, const datafile_type *type, const char *values, int64_t count);

#endif
