/* The one description of a file's header: its groups, dimensions, variables and attributes, and how
 * it is stored. Every format writes its header from this, and can give one for a file that it
 * reads.
 *
 * The library makes one from a state, with datafile_from_state. The command gets one by opening a
 * file (files/reader.h), edits a copy, and has that written (files/writer.h).
 *
 * A datafile owns what has been given to datafile_keep. A copy that is being edited may point into
 * the original, which must then outlive it. */
#ifndef STORE_DATAFILE_H
#define STORE_DATAFILE_H

#include "common/attributes.h"
#include "common/checksum.h"
#include "common/memory.h"
#include "common/plan.h"

struct format;

/* Types that are not plain are strings and netCDF-4's user-defined ones. Their values are read as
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
  int order;    /* in a state: its place among all that the model has set */
} datafile_attribute;

/* It leaves out the checksum, and the attributes that only hold netCDF-4 or HDF5 together. */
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
  char *name; /* NULL if it is not to be written */
  int group;
  int64_t length;
  bool unlimited;
} datafile_dim;

typedef struct {
  char *name; /* with its group's path: "T", or "g/h/T" */
  int group;
  datafile_type type;
  attribute_list attributes;
  int dim_count, *dims; /* indices into the file's */

  /* The shape in which it is read. Past MAX_DIMS dimensions, the leading ones count as one. */
  int rank;
  int64_t shape[MAX_DIMS];
  /* The boxes in which it is quickest to read, which become its chunks when it is written. */
  int64_t box_shape[MAX_DIMS];
  /* It is plain and has at most MAX_DIMS dimensions. Only then can it have a checksum, and be moved
   * by Cairn's own threads. */
  bool summable;
  bool no_fill, big_endian; /* as netCDF-4 has them */

  /* The rest is known only of a file that has been opened. The checksum is the manifest's, or else
   * that of the variable's own attribute. */
  bool has_crc, mislabelled;
  uint32_t crc;
  bool unwritten;       /* some of it was never written, and it states no fill value */
  int64_t stored_bytes; /* -1 if that is not known */
  char filters[48];     /* "none", "shuffle+deflate 1", "szip", "filter 32015" */
  int compression;      /* the nearest of Cairn's own */
} datafile_variable;

/* GEOS's header is two records, of the date and of the grid. */
enum { DATE_ITEMS = 6, GRID_ITEMS = 5 };

/* What a layout does not say of a binary file. */
typedef struct {
  bool big_endian, has_header;
  int32_t header[DATE_ITEMS + GRID_ITEMS];
} binary_style;

typedef struct datafile {
  char *path; /* for messages; a state's has the state's name instead */
  const struct format *format;
  int compression;    /* with which it is to be written */
  bool of_state;      /* it was made by datafile_from_state */
  bool classic_model; /* netCDF-4's flag of that name */

  datafile_group *groups;
  datafile_dim *dims;
  datafile_variable *variables;
  int group_count, dim_count, variable_count;
  names variable_names;
  /* The open file whose user-defined types it has, or NULL if there are none. */
  const struct datafile *types_from;

  /* For a format that stores no names or shapes: the order of its fields. It is not owned. */
  const schema *layout;
  binary_style style;

  /* Only in a file that has been opened. */
  int piece_count; /* 0 unless it is Cairn's split output */
  int64_t size;    /* on disk */
  char *unread;    /* the first thing in an HDF5 file that is not described here, or NULL */
  struct datafile_access *access;

  void **kept;
  int kept_count;
} datafile;

/* ---- Building and editing ---- */

/* Variable f is the state's field f, and its boxes are the plan's chunks. `the_plan` and `wanted`
 * may be NULL if no header is to be written. The state must outlive the result. */
void datafile_from_state(datafile *out, const schema *state, const struct format *kind,
                         const plan *the_plan, const attributes *wanted);
/* For one that was built. One that was opened is closed with datafile_close. */
void datafile_free(datafile *file);
/* Frees this along with the datafile, and returns it. */
void *datafile_keep(datafile *file, void *owned);

void datafile_add_root(datafile *file);
int datafile_add_dim(datafile *file, const char *name, int group, int64_t length, bool unlimited);
/* Copies the name and the list of dimensions, and works out the shape and the boxes. */
datafile_variable *datafile_add_variable(datafile *file, const datafile_variable *added);

/* These leave the old items as they are, since another datafile may share them. */
void attribute_put(datafile *file, attribute_list *list, const char *name, cairn_type type,
                   int64_t count, const void *values);
void attribute_put_text(datafile *file, attribute_list *list, const char *name, const char *text);
void attribute_remove(datafile *file, attribute_list *list, const char *name);

/* ---- Looking things up ---- */

/* These give -1, -1, 0 and NULL for what is absent. Dimensions are the root group's. */
int datafile_find(const datafile *file, const char *variable);
int datafile_find_dim(const datafile *file, const char *name);
int64_t datafile_length(const datafile *file, const char *dim);
const datafile_attribute *attribute_find(const attribute_list *list, const char *name);
/* NULL unless it is text, or one string. */
const char *attribute_text(const attribute_list *list, const char *name);
/* The variable that has a dimension's name and only that dimension, or -1. */
int datafile_coordinate(const datafile *file, int dim);

/* "T" in the root, or "g/h/T". The caller frees it. */
char *name_in_group(const datafile *file, int group, const char *name);
/* Its name within its group. */
const char *variable_name(const datafile_variable *values);

typedef struct {
  int group;
  int variable; /* -1 for the group's own */
  const datafile_attribute *item;
} owned_attribute;

/* Every attribute of the file. A state's come in the order in which the model set them, because
 * the bytes of an HDF5 file depend on that. The caller frees the list. */
owned_attribute *datafile_attributes(const datafile *file, int *count);

/* ---- Types ---- */

datafile_type plain_type(cairn_type type);
/* Between Cairn's types and netCDF's ids for them. The second returns whether there is one. */
int netcdf_type(cairn_type type);
bool type_from_netcdf(int stored, cairn_type *type);
bool type_is_string(const datafile_type *type);
/* What netCDF gives for a value that was never written, if there is no _FillValue. */
const void *default_fill(cairn_type type);

/* ---- Shapes and checksums ---- */

/* Dimensions of length 1 do not count, as in a restore. */
bool variable_has_shape(const datafile_variable *values, int rank, const int64_t *shape);
/* These count 8 bytes, a digest's, for each value that is not plain. */
int64_t variable_bytes(const datafile_variable *values);
int64_t datafile_bytes(const datafile *file);

/* The boxes that cover a variable. An empty one has none. */
int64_t datafile_box_count(const datafile_variable *values);
box datafile_box(const datafile_variable *values, int64_t number);
/* The size of a box that the end of the variable does not clip. */
int64_t datafile_box_bytes(const datafile_variable *values);

/* The memory for compressed chunks that are larger than a box. */
#define CHUNK_MEMORY (64 * MIB)
/* Chooses a box of at most BATCH_BYTES, for values of this size, that wastes little of the stored
 * chunks. `chunk` may be NULL. */
void choose_box_shape(int rank, const int64_t *shape, const int64_t *chunk, int size,
                      int64_t *box_shape);

/* The text of the attribute that holds a variable's checksum. */
checksum_label variable_label(const datafile_variable *values, uint32_t crc);

static inline bool variable_differs(const datafile_variable *values, uint32_t crc) {
  return values->has_crc && (values->mislabelled || values->crc != crc);
}

/* Whether the variable can have a checksum, and lacks this one. */
static inline bool variable_needs_label(const datafile_variable *values, uint32_t crc) {
  return values->summable && (!values->has_crc || variable_differs(values, crc));
}

/* Returns whether a label is meant for a variable. With another shape, a tool has made a new array
 * and carried the attribute along. One that is garbled, or of another type, is mislabelled. */
bool label_read(const char *text, cairn_type type, int rank, const int64_t *shape, uint32_t *crc,
                bool *mislabelled);

#endif
