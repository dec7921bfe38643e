/* A datafile's description: building one, and looking things up in it. */
#include "common/values.h"
#include "store/formats/netcdf_header.h"
#include "tools/reading/dataset_parts.h"

#include <stdlib.h>
#include <string.h>

void *datafile_keep(datafile *file, void *owned) {
  return *APPEND_POINTER(file->kept, file->kept_count) = owned;
}

datafile_type plain_type(cairn_type type) {
  return (datafile_type){true, type, netcdf_type(type), type_size(type), type_name(type)};
}

void datafile_add_root(datafile *file) {
  *APPEND(file->groups, file->group_count) = (datafile_group){.path = "", .parent = -1};
}

int datafile_add_dim(datafile *file, const char *name, int group, int64_t length, bool unlimited) {
  *APPEND(file->dims, file->dim_count) =
      (datafile_dim){datafile_keep(file, text_copy(name)), group, length, unlimited};
  return file->dim_count - 1;
}

datafile_variable *datafile_add_variable(datafile *file, const datafile_variable *added) {
  names_add(&file->variable_names, added->name, file->variable_count);
  datafile_variable *out = APPEND(file->variables, file->variable_count);
  *out = *added;
  out->name = datafile_keep(file, text_copy(added->name));
  out->dims = datafile_keep(file, duplicate(added->dims, added->dim_count * sizeof(int)));
  out->rank = MIN(out->dim_count, MAX_DIMS);
  out->summable = out->type.plain && out->dim_count <= MAX_DIMS;
  for (int d = 0; d < MAX_DIMS; d++) out->shape[d] = 1;
  for (int d = 0; d < out->dim_count; d++)
    out->shape[MAX(d - (out->dim_count - out->rank), 0)] *= file->dims[out->dims[d]].length;
  /* A string or a list takes more memory than its pointer. */
  int size = out->type.plain ? out->type.size : MAX(out->type.size, 512);
  choose_box_shape(out->rank, out->shape, NULL, size, out->box_shape);
  return out;
}

int datafile_find(const datafile *file, const char *variable) {
  return names_find(&file->variable_names, variable);
}

int datafile_find_dim(const datafile *file, const char *name) {
  for (int d = 0; d < file->dim_count; d++)
    if (!file->dims[d].group && file->dims[d].name && !strcmp(file->dims[d].name, name)) return d;
  return -1;
}

int64_t datafile_length(const datafile *file, const char *dim) {
  int d = datafile_find_dim(file, dim);
  return d < 0 ? 0 : file->dims[d].length;
}

const char *variable_name(const datafile_variable *values) { return basename(values->name); }

char *name_in_group(const datafile *file, int group, const char *name) {
  return text_format("%s%s%s", file->groups[group].path, group ? "/" : "", name);
}

int datafile_coordinate(const datafile *file, int dim) {
  char *name = name_in_group(file, file->dims[dim].group, file->dims[dim].name);
  int v = datafile_find(file, name);
  free(name);
  return v >= 0 && file->variables[v].dim_count == 1 && file->variables[v].dims[0] == dim ? v : -1;
}

/* ---- Attributes ---- */

const datafile_attribute *attribute_find(const attribute_list *list, const char *name) {
  for (int n = 0; n < list->count; n++)
    if (!strcmp(list->items[n].name, name)) return &list->items[n];
  return NULL;
}

const char *attribute_text(const attribute_list *list, const char *name) {
  const datafile_attribute *item = attribute_find(list, name);
  if (item && item->type.id == NC_STRING && item->count == 1) return *(char **)item->stored;
  return item && item->type.id == NC_CHAR ? item->values : NULL;
}

static void copy_items(datafile *file, attribute_list *list) {
  datafile_attribute *items = datafile_keep(file, NEW(datafile_attribute, list->count + 1));
  for (int n = 0; n < list->count; n++) items[n] = list->items[n];
  list->items = items;
}

void attribute_put(datafile *file, attribute_list *list, const char *name, cairn_type type,
                   int64_t count, const void *values) {
  copy_items(file, list);
  const datafile_attribute *old = attribute_find(list, name);
  char *copy = datafile_keep(file, allocate(count + 1, type_size(type)));
  memcpy(copy, values, count * type_size(type));
  list->items[old ? old - list->items : list->count++] = (datafile_attribute){
      datafile_keep(file, text_copy(name)), plain_type(type), count, copy, NULL};
}

void attribute_put_text(datafile *file, attribute_list *list, const char *name, const char *text) {
  attribute_put(file, list, name, CAIRN_TEXT, (int64_t)strlen(text), text);
}

void attribute_remove(datafile *file, attribute_list *list, const char *name) {
  const datafile_attribute *old = attribute_find(list, name);
  if (!old) return;
  int64_t n = old - list->items;
  copy_items(file, list);
  memmove(list->items + n, list->items + n + 1, (--list->count - n) * sizeof *old);
}

/* ---- Boxes ---- */

bool variable_has_shape(const datafile_variable *values, int rank, const int64_t *shape) {
  for (int a = 0, b = 0;; a++, b++) {
    while (a < values->rank && values->shape[a] == 1) a++;
    while (b < rank && shape[b] == 1) b++;
    if (a == values->rank || b == rank) return a == values->rank && b == rank;
    if (values->shape[a] != shape[b]) return false;
  }
}

int64_t variable_bytes(const datafile_variable *values) {
  return shape_volume(values->rank, values->shape) * type_size(values->type.type);
}

/* A step of at most `most` that leaves little of the last one unused. */
static int64_t even_step(int64_t length, int64_t most) {
  return divide_up(length, divide_up(length, MAX(most, 1)));
}

void choose_box_shape(int rank, const int64_t *shape, const int64_t *chunk, int size,
                      int64_t *box_shape) {
  /* Every value may become a float64 or a digest. */
  int64_t limit = MAX(BATCH_BYTES / MAX(size, WIDEST_TYPE), 1);
  for (int d = 0; d < rank; d++) box_shape[d] = chunk ? MAX(MIN(chunk[d], shape[d]), 1) : 1;
  /* Large chunks are cached, so as many as fit there count as one. That makes the rows longer. */
  int inner = rank - 1; /* the last dimension that the chunks cut */
  for (bool cached = shape_volume(rank, box_shape) > limit; inner > 0; inner--) {
    int64_t whole = MAX(shape[inner], 1), others = shape_volume(rank, box_shape) / box_shape[inner];
    if (box_shape[inner] < whole && !(cached && others * whole <= CHUNK_MEMORY / 2 / size)) break;
    box_shape[inner] = whole;
  }
  /* Boxes of a larger chunk are cut so that they follow each other, while it is in the cache. */
  for (int n = 0; n < rank && shape_volume(rank, box_shape) > limit; n++) {
    int d = (inner + n) % rank;
    box_shape[d] = even_step(box_shape[d], limit / (shape_volume(rank, box_shape) / box_shape[d]));
    if (shape_volume(rank, box_shape) <= limit) return;
  }
  for (int d = rank - 1; d >= 0; d--) {
    int64_t steps = divide_up(MAX(shape[d], 1), box_shape[d]);
    box_shape[d] = MIN(box_shape[d] * even_step(steps, limit / shape_volume(rank, box_shape)),
                       MAX(shape[d], 1));
    if (box_shape[d] < shape[d]) return;
  }
}

int64_t datafile_box_count(const datafile_variable *values) {
  return grid_count(values->rank, values->shape, values->box_shape);
}

box datafile_box(const datafile_variable *values, int64_t number) {
  box part = {.rank = values->rank};
  grid_box(values->rank, values->shape, values->box_shape, number, part.start, part.count);
  return part;
}
