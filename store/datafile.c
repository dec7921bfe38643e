#include "store/datafile.h"

#include "common/values.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

void *datafile_keep(datafile *file, void *owned) {
  return *APPEND_POINTER(file->kept, file->kept_count) = owned;
}

void datafile_free(datafile *file) {
  while (file->kept_count) free(file->kept[--file->kept_count]);
  free(file->kept);
  free(file->groups);
  free(file->dims);
  free(file->variables);
  names_free(&file->variable_names);
  *file = (datafile){0};
}

void datafile_add_root(datafile *file) {
  *APPEND(file->groups, file->group_count) = (datafile_group){.path = "", .parent = -1};
}

int datafile_add_dim(datafile *file, const char *name, int group, int64_t length, bool unlimited) {
  *APPEND(file->dims, file->dim_count) =
      (datafile_dim){name ? datafile_keep(file, text_copy(name)) : NULL, group, length, unlimited};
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

static datafile_attribute new_attribute(datafile *file, const char *name, cairn_type type,
                                        int64_t count, const void *values) {
  char *copy = datafile_keep(file, allocate(count + 1, type_size(type)));
  memcpy(copy, values, count * type_size(type));
  return (datafile_attribute){.name = datafile_keep(file, text_copy(name)),
                              .type = plain_type(type),
                              .count = count,
                              .values = copy};
}

void attribute_put(datafile *file, attribute_list *list, const char *name, cairn_type type,
                   int64_t count, const void *values) {
  copy_items(file, list);
  const datafile_attribute *old = attribute_find(list, name);
  list->items[old ? old - list->items : list->count++] =
      new_attribute(file, name, type, count, values);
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

owned_attribute *datafile_attributes(const datafile *file, int *count) {
  owned_attribute *all = NULL;
  *count = 0;
  for (int g = 0; g < file->group_count; g++)
    for (int n = 0; n < file->groups[g].attributes.count; n++)
      *APPEND(all, *count) = (owned_attribute){g, -1, &file->groups[g].attributes.items[n]};
  for (int v = 0; v < file->variable_count; v++) {
    const datafile_variable *values = &file->variables[v];
    for (int n = 0; n < values->attributes.count; n++)
      *APPEND(all, *count) = (owned_attribute){values->group, v, &values->attributes.items[n]};
  }
  if (!file->of_state) return all;
  owned_attribute *ordered = NEW(owned_attribute, *count);
  for (int n = 0; n < *count; n++) ordered[all[n].item->order] = all[n];
  free(all);
  return ordered;
}

/* ---- From a state ---- */

static attribute_list *list_of(datafile *file, const attribute *item) {
  return item->field == OF_FILE ? &file->groups->attributes
                                : &file->variables[item->field].attributes;
}

/* Each list is sized first, since attribute_put would take the square of its length. */
static void add_state_attributes(datafile *file, const attributes *wanted) {
  datafile_attribute *items = datafile_keep(file, NEW(datafile_attribute, wanted->count));
  for (int n = 0; n < wanted->count; n++) list_of(file, &wanted->items[n])->count++;
  for (int n = 0; n < wanted->count; n++) {
    const attribute *item = &wanted->items[n];
    attribute_list *list = list_of(file, item);
    if (!list->items) {
      list->items = items;
      items += list->count;
      list->count = 0;
    }
    list->items[list->count] =
        new_attribute(file, item->name, item->type, item->count, item->values);
    list->items[list->count++].order = n;
  }
}

void datafile_from_state(datafile *out, const schema *state, const struct format *kind,
                         const plan *the_plan, const attributes *wanted) {
  *out = (datafile){.path = state->name,
                    .format = kind,
                    .compression = state->storage.compression,
                    .of_state = true,
                    .layout = state};
  datafile_add_root(out);
  /* A span exists only in the model's memory. */
  for (const dim *item = state->dims; item < state->dims + state->dim_count; item++)
    datafile_add_dim(out, item->rank == 1 ? item->name : NULL, 0, item->length,
                     item->marks & CAIRN_UNLIMITED);
  for (int f = 0; f < state->field_count; f++) {
    field *values = &state->fields[f];
    /* In a split file, what other writers hold must read as missing, not as zeros. */
    datafile_variable *added =
        datafile_add_variable(out, &(datafile_variable){.name = values->name,
                                                        .type = plain_type(values->type),
                                                        .dim_count = values->rank,
                                                        .dims = values->dims,
                                                        .no_fill = !state->storage.split});
    if (the_plan) memcpy(added->box_shape, the_plan->fields[f].chunk, sizeof added->box_shape);
  }
  if (wanted) add_state_attributes(out, wanted);
}

/* ---- Types ---- */

static const int netcdf_types[TYPE_COUNT] = {
    [CAIRN_I8] = NC_BYTE,    [CAIRN_U8] = NC_UBYTE,   [CAIRN_I16] = NC_SHORT,
    [CAIRN_U16] = NC_USHORT, [CAIRN_I32] = NC_INT,    [CAIRN_U32] = NC_UINT,
    [CAIRN_I64] = NC_INT64,  [CAIRN_U64] = NC_UINT64, [CAIRN_F32] = NC_FLOAT,
    [CAIRN_F64] = NC_DOUBLE, [CAIRN_TEXT] = NC_CHAR};

int netcdf_type(cairn_type type) { return netcdf_types[type]; }

bool type_from_netcdf(int stored, cairn_type *type) {
  for (*type = 0; *type < CAIRN_TEXT && netcdf_types[*type] != stored;) ++*type;
  return netcdf_types[*type] == stored;
}

datafile_type plain_type(cairn_type type) {
  return (datafile_type){true, type, netcdf_type(type), type_size(type), type_name(type)};
}

bool type_is_string(const datafile_type *type) { return type->id == NC_STRING; }

const void *default_fill(cairn_type type) {
  static const union {
    int64_t whole;
    uint64_t bits;
    float single;
    double real;
  } usual[TYPE_COUNT] = {{NC_FILL_BYTE},
                         {NC_FILL_UBYTE},
                         {NC_FILL_SHORT},
                         {NC_FILL_USHORT},
                         {NC_FILL_INT},
                         {NC_FILL_UINT},
                         {NC_FILL_INT64},
                         {.bits = NC_FILL_UINT64},
                         {.single = NC_FILL_FLOAT},
                         {.real = NC_FILL_DOUBLE}};
  return &usual[type];
}

/* ---- Shapes and checksums ---- */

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

int64_t datafile_bytes(const datafile *file) {
  int64_t bytes = 0;
  for (int v = 0; v < file->variable_count; v++) bytes += variable_bytes(&file->variables[v]);
  return bytes;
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

int64_t datafile_box_bytes(const datafile_variable *values) {
  return shape_volume(values->rank, values->box_shape) * values->type.size;
}

checksum_label variable_label(const datafile_variable *values, uint32_t crc) {
  return checksum_format(crc, values->type.type, values->rank, values->shape);
}

bool label_read(const char *text, cairn_type type, int rank, const int64_t *shape, uint32_t *crc,
                bool *mislabelled) {
  const char *lengths = strrchr(text, ' ');
  bool parsed = checksum_parse(text, crc) && lengths && lengths > text + 8;
  bool meant = parsed ? !strcmp(lengths + 1, shape_format(rank, shape, "x").text) : *text != 0;
  *mislabelled = meant && strcmp(text, checksum_format(*crc, type, rank, shape).text) != 0;
  return meant;
}
