/* Any restart, opened with no model to go by: netCDF-4, CDF-1/2/5, HDF5, Cairn's split output, or
 * GEOS binary with its layout. */
#ifndef TOOLS_DATASET_H
#define TOOLS_DATASET_H

#include "store/pool.h"
#include "store/sets/manifest.h"

/* Types that are not plain are strings and netCDF-4's user-defined ones. Their values are given as
 * uint64 digests, which are equal where the values are. */
typedef struct {
  bool plain;
  cairn_type type; /* CAIRN_U64 if it is not plain */
  int id, size;    /* as netCDF-C has them */
  const char *name;
} datafile_type;

typedef struct {
  char *name;
  datafile_type type;
  int64_t count;
  void *values; /* text has a NUL after its count */
  void *stored; /* if it is not plain: as netCDF-C gives them, so char *[] for strings */
} datafile_attribute;

/* Without the checksum, and those that only hold netCDF-4 or HDF5 together. */
typedef struct {
  datafile_attribute *items;
  int count;
} attribute_list;

/* The root is first, with the path "". A group comes after its parent. */
typedef struct {
  char *path;
  int parent;
  attribute_list attributes;
} datafile_group;

typedef struct {
  char *name;
  int group;
  int64_t length;
  bool unlimited;
} datafile_dim;

typedef struct {
  char *name; /* with its group's path: "T", or "g/h/T" */
  int group;
  datafile_type type;
  attribute_list attributes;
  int dim_count, *dims; /* among the datafile's */

  /* The shape in which it is read. Past MAX_DIMS dimensions, the leading ones count as one. */
  int rank;
  int64_t shape[MAX_DIMS];
  /* The boxes in which it is quickest to read all of it: see datafile_box. */
  int64_t box_shape[MAX_DIMS];

  /* The checksum that it should have: the manifest's, or else its own attribute's. */
  bool summable; /* it is plain and has at most MAX_DIMS dimensions, so it can have one */
  bool has_crc, mislabelled;
  uint32_t crc;
  bool unwritten; /* as in a variable of the store */

  int64_t stored_bytes;     /* in the file; -1 if that is not known */
  char filters[48];         /* "none", "shuffle+deflate 1", "szip", "filter 32015" */
  int compression;          /* the nearest of Cairn's own */
  bool no_fill, big_endian; /* as netCDF-4 has them */
} datafile_variable;

typedef struct {
  char *path;
  format_id format;
  int piece_count; /* 0 unless it is Cairn's split output */
  int64_t size;    /* on disk */
  bool classic_model;
  char *unread; /* the first thing in an HDF5 file that is not described here, or NULL */

  datafile_group *groups;
  datafile_dim *dims;
  datafile_variable *variables;
  int group_count, dim_count, variable_count;
  names variable_names;

  void **kept; /* all that the above point to, apart from the three arrays */
  int kept_count;
  struct datafile_access *access;
} datafile;

typedef struct {
  const char *layout;        /* the path of a bin2nc YAML file, used if the file is binary */
  const listed_file *listed; /* if it is in a set: gives checksums and a binary file's layout */
  int others;                /* how many more are open with it, to share the memory for chunks */
  /* It may then lack `filters`, unused dimensions, and the attributes of what is not packed. */
  bool values_only;
} datafile_options;

/* Errors name the file. Close the datafile even if this fails. Opening and closing are for one
 * thread, while no other reads any datafile. */
int datafile_open(datafile *out, const char *path, datafile_options options, failure *why);
void datafile_close(datafile *file);

/* -1, -1 and NULL for what is absent. Dimensions are the root group's. */
int datafile_find(const datafile *file, const char *variable);
int datafile_find_dim(const datafile *file, const char *name);
const datafile_attribute *attribute_find(const attribute_list *list, const char *name);
/* NULL unless it is text, or one string. */
const char *attribute_text(const attribute_list *list, const char *name);

/* The length of a dimension of the root group, or 0. */
int64_t datafile_length(const datafile *file, const char *dim);

/* "T" in the root, or "g/h/T". The caller frees it. */
char *name_in_group(const datafile *file, int group, const char *name);
/* Its name within its group. */
const char *variable_name(const datafile_variable *values);
/* The variable that has a dimension's name and only that dimension, or -1. */
int datafile_coordinate(const datafile *file, int dim);

/* Dimensions of length 1 do not count, as in a restore. */
bool variable_has_shape(const datafile_variable *values, int rank, const int64_t *shape);

/* What netCDF gives for a value that was never written, if there is no _FillValue. */
const void *default_fill(cairn_type type);

/* As it is read, so 8 for each value that is not plain. */
int64_t variable_bytes(const datafile_variable *values);

/* The boxes, of at most BATCH_BYTES, that cover a variable. An empty one has none. */
int64_t datafile_box_count(const datafile_variable *values);
box datafile_box(const datafile_variable *values, int64_t number);

/* Reads any box of at most BATCH_BYTES, from any thread. *values is dense, in this machine's byte
 * order and perhaps not aligned; it is not to be written to, and lasts until the workspace is used
 * again. A workspace starts zeroed, and ends with workspace_free.
 * Unless crc is NULL, the box's share of the variable's checksum is XORed into it. */
int datafile_read(const datafile *file, int variable, const box *part, workspace *space,
                  const char **values, uint32_t *crc, failure *why);

static inline bool variable_differs(const datafile_variable *values, uint32_t crc) {
  return values->has_crc && (values->mislabelled || values->crc != crc);
}

#endif
