#include "tools/writing/emit.h"

#include "common/values.h"
#include "store/formats/chunk_list.h"
#include "store/formats/netcdf_header.h"
#include "store/formats/runs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const format *format_for(const output_spec *spec) {
  return format_of(&(schema){.storage = spec->storage});
}

static int check_attributes(const attribute_list *list, const char *owner, failure *why) {
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++)
    if (!item->type.plain)
      return FAIL(why, CAIRN_ERR_SETTING, "the %s attribute \"%s:%s\"", item->type.name, owner,
                  item->name);
  return CAIRN_OK;
}

static int check_flat(const output_spec *spec, failure *why) {
  const datafile *header = &spec->header;
  const datafile_access *from = spec->base->file.access;
  if (header->group_count > 1)
    return FAIL(why, CAIRN_ERR_SETTING, "the group \"%s\"", header->groups[1].path);
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    if (!values->summable)
      return FAIL(why, CAIRN_ERR_SETTING, "the %s field \"%s\"%s", values->type.name, values->name,
                  values->type.plain ? ", which has more than seven dimensions" : "");
    TRY(check_attributes(&values->attributes, values->name, why));
  }
  TRY(check_attributes(&header->groups[0].attributes, "", why));
  /* A type that only fields which were left out had goes with them. */
  char name[NC_MAX_NAME + 1] = "";
  if (!from->has_user_types || header->variable_count < spec->base->file.variable_count) return 0;
  nc_inq_type(from->group_ids[0], NC_FIRSTUSERTYPEID, name, NULL);
  return FAIL(why, CAIRN_ERR_SETTING, "the type \"%s\"", name);
}

int emit_check(const output_spec *spec, failure *why) {
  const format *kind = format_for(spec);
  if (!kind->contiguous || !check_flat(spec, why)) return CAIRN_OK;
  return FAIL(why, why->code, "%s: format %s cannot hold %s; use netcdf4", spec->header.path,
              kind->name, why->message);
}

static void make_schema(emission *out) {
  const datafile *header = &out->recipe->header;
  int *dim_of = NEW(int, header->dim_count);
  out->schema = (schema){.name = text_copy("file"), .storage = out->recipe->storage};
  for (int d = 0; d < header->dim_count; d++) {
    const datafile_dim *axis = &header->dims[d];
    dim_of[d] = out->schema.dim_count;
    if (axis->name)
      schema_add_dim(&out->schema, &(dim){text_copy(axis->name),
                                          axis->length,
                                          axis->unlimited ? CAIRN_UNLIMITED : 0,
                                          1,
                                          {dim_of[d]}});
  }
  out->variables = NEW(int, header->variable_count);
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    if (!values->summable) continue;
    field added = {text_copy(values->name), values->type.type, .rank = values->rank};
    for (int d = 0; d < values->rank; d++) added.dims[d] = dim_of[values->dims[d]];
    memcpy(added.shape, values->shape, sizeof added.shape);
    out->variables[out->schema.field_count] = v;
    schema_add_field(&out->schema, &added);
  }
  out->plan.schema = &out->schema;
  out->crcs = NEW(uint32_t, out->schema.field_count);
  free(dim_of);
}

/* The limits that attributes_set puts on a model's attributes are not those of the format. */
static void add_attribute(attributes *all, int field, const datafile_attribute *item) {
  *APPEND(all->items, all->count) =
      (attribute){field, text_copy(item->name), item->type.type, item->count,
                  duplicate(item->values, item->count * item->type.size)};
}

static int make_classic_template(emission *out, failure *why) {
  const datafile *header = &out->recipe->header;
  for (int f = OF_FILE; f < header->variable_count; f++) {
    const attribute_list *list =
        f < 0 ? &header->groups->attributes : &header->variables[f].attributes;
    for (const datafile_attribute *item = list->items; item < list->items + list->count; item++)
      add_attribute(&out->attributes, f, item);
  }
  TRY(format_check(format_of(&out->schema), &out->schema, why));
  out->swaps = true;
  return format_of(&out->schema)->make_template(&out->template, &out->plan, &out->attributes, why);
}

/* A field may have other dimensions of length 1 than the layout gives it. */
static placement place_as(const field *values, const field *listed, const placement *place) {
  placement out = {.begin = place->begin, .records = {.bytes = place->records.bytes}};
  for (int d = 0, l = 0; d < values->rank; d++) {
    while (l < listed->rank && listed->shape[l] == 1) l++;
    if (values->shape[d] != 1) out.strides[d] = place->strides[l++];
  }
  for (int64_t bytes = type_size(values->type); bytes < out.records.bytes;)
    bytes *= values->shape[values->rank - ++out.records.rank];
  return out;
}

static int make_binary_template(emission *out, failure *why) {
  schema layout = out->recipe->layout;
  layout.storage = out->schema.storage;
  TRY(format_check(format_of(&layout), &layout, why));
  binary_make_template(&layout, &out->recipe->style, &out->template);
  placement *listed = out->template.placements;
  out->template.placements = NEW(placement, out->schema.field_count);
  for (int f = 0; f < out->schema.field_count; f++) {
    int l = names_find(&layout.field_names, out->schema.fields[f].name);
    out->template.placements[f] = place_as(&out->schema.fields[f], &layout.fields[l], &listed[l]);
  }
  free(listed);
  out->swaps = out->recipe->style.big_endian;
  return CAIRN_OK;
}

static int make_template(emission *out, failure *why) {
  library_lock();
  errno = 0;
  int code = out->schema.storage.format == FORMAT_BINARY ? make_binary_template(out, why)
             : format_of(&out->schema)->contiguous       ? make_classic_template(out, why)
                                                   : emit_define(out->recipe, &out->template, why);
  if (code && !is_system_fault(code) && library_system_fault(NC_EHDFERR, "make the header", why))
    code = why->code;
  library_unlock();
  return in_file(out->recipe->header.path, code, why);
}

/* Defining hundreds of variables takes as long as writing hundreds of megabytes. Where the room
 * that it wastes is slight, the values start after a guess at the header, and go first. */
static int write_values(emission *out, failure *why) {
  int64_t room = emit_guess_header(out->recipe);
  if (format_of(&out->schema)->contiguous || schema_bytes(&out->schema) < 256 * room) {
    TRY(make_template(out, why));
    return emit_values(out, NULL, why);
  }
  out->template.data_start = room;
  TRY(emit_values(out, make_template, why));
  if (out->template.data_start <= room) {
    out->template.data_start = room;
    return CAIRN_OK;
  }
  memset(out->crcs, 0, out->schema.field_count * sizeof *out->crcs);
  return emit_values(out, NULL, why);
}

static int write_metadata(emission *out, listed_file *sizes, failure *why) {
  const format *kind = format_of(&out->schema);
  const disk_file *disk = &out->sink.disk;
  chunk_list chunks = chunk_list_reported(&out->chunks, 0);
  contents written = {&out->plan, &out->attributes, out->crcs, &chunks, out->data_end};
  metadata around = {0};
  int code = kind->complete ? kind->complete(&out->template, &written, &around, why) : CAIRN_OK;
  if (!kind->complete) around.head = blob_move(&out->template.header);
  *sizes = (listed_file){.size = out->data_end + (int64_t)around.tail.size,
                         .data_start = (int64_t)around.head.size,
                         .data_end = out->data_end};
  if (!code) code = runs_write_edges(&out->sink, why);
  if (!code) code = disk_write(disk, around.head.bytes, sizes->data_start, 0, why);
  if (!code)
    code = disk_write(disk, around.tail.bytes, (int64_t)around.tail.size, out->data_end, why);
  if (!code && ftruncate(disk->buffered, sizes->size)) code = FAIL_ERRNO(why, "cannot write");
  blob_free(&around.head);
  blob_free(&around.tail);
  return code;
}

/* Where netCDF-C has written, metadata may lie anywhere, so all of the file counts as that. */
static int list_file(const emission *out, const listed_file *sizes, listed_file *listed,
                     failure *why) {
  bool placed = out->schema.field_count == out->recipe->header.variable_count;
  listed->data_start = placed ? sizes->data_start : 0;
  listed->data_end = placed ? sizes->data_end : 0;
  for (int f = 0; f < out->schema.field_count; f++)
    listed_file_add_field(listed, out->schema.fields[f].name, out->crcs[f]);
  for (int f = 0; f < out->recipe->layout.field_count; f++)
    schema_copy_field(&listed->layout, &out->recipe->layout, f);
  return listed_file_measure(listed, out->path, why);
}

static int write_file(emission *out, listed_file *listed, failure *why) {
  disk_file *disk = &out->sink.disk;
  listed_file sizes;
  TRY(in_file(out->path, disk_open(disk, out->path, DISK_CREATE, why), why));
  disk_close(disk);
  TRY(in_file(out->path, disk_open(disk, out->path, DISK_WRITE, why), why));
  TRY(write_values(out, why));
  TRY(in_file(out->path, write_metadata(out, &sizes, why), why));
  if (out->schema.field_count < out->recipe->header.variable_count) TRY(emit_rest(out, why));
  TRY(in_file(out->path, disk_sync_and_close(disk, why), why));
  return listed ? list_file(out, &sizes, listed, why) : CAIRN_OK;
}

int emit(const output_spec *spec, const char *path, listed_file *listed, failure *why) {
  TRY(emit_check(spec, why));
  emission out = {.recipe = spec, .path = path, .sink.lock = PTHREAD_MUTEX_INITIALIZER};
  make_schema(&out);
  int code = write_file(&out, listed, why);
  disk_close(&out.sink.disk);
  blob_free(&out.sink.edges);
  blob_free(&out.chunks);
  header_template_free(&out.template);
  attributes_free(&out.attributes);
  schema_free(&out.schema);
  free(out.variables);
  free(out.crcs);
  return code;
}
