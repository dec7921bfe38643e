#include "tools/reading/inspect_report.h"

#include "tools/frame/table.h"
#include "tools/reading/describe.h"
#include "tools/reading/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static json_t *text_or_null(const char *text) { return report_text(*text ? text : NULL); }

static void add_summary(const datafile_variable *values, const summary *found, table *rows,
                        json_t *entry) {
  const char *const keys[] = {"min", "max", "mean"};
  double figures[] = {found->least, found->most, (double)(found->sum / MAX(found->count, 1))};
  for (int n = 0; n < LENGTH(keys); n++) {
    table_add(rows, found->count ? "%.6g" : "-", figures[n]);
    json_object_set_new(entry, keys[n], found->count ? report_real(figures[n]) : json_null());
  }
  table_add(rows, is_numeric(&values->type) ? "%" PRId64 : "-", found->nans);
  table_add(rows, is_numeric(&values->type) ? "%" PRId64 : "-", found->missing);
  json_object_set_new(entry, "nans", json_integer(found->nans));
  json_object_set_new(entry, "missing", json_integer(found->missing));
}

static void add_storage(const datafile_variable *values, table *rows) {
  int64_t bytes = shape_volume(values->rank, values->shape) * values->type.size;
  bool shrunk = values->type.plain && values->stored_bytes > 0 && strcmp(values->filters, "none");
  table_add(rows, "%s", size_format(bytes).text);
  table_add(rows, shrunk ? "%s, %.2fx" : "%s", values->filters,
            (double)bytes / (double)MAX(values->stored_bytes, 1));
}

static json_t *packing_json(const encoding *how) {
  if (!is_packed(how)) return json_null();
  return json_pack("{s:o, s:o}", "scale_factor", report_real(how->scale), "add_offset",
                   report_real(how->offset));
}

/* With a summary, its figures take the place of the storage in the table. */
static json_t *add_field(const datafile *file, int v, bool listed, const summary *found,
                         table *rows) {
  const datafile_variable *values = &file->variables[v];
  const char *units = attribute_text(&values->attributes, "units");
  phrase dims = {""};
  json_t *names = json_array();
  for (int d = 0; d < values->dim_count; d++) {
    phrase_add(&dims, "%s%s", d ? " " : "", file->dims[values->dims[d]].name);
    json_array_append_new(names, report_text(file->dims[values->dims[d]].name));
  }
  json_t *entry = json_pack(
      "{s:o, s:o, s:o, s:o, s:o, s:o, s:I, s:o, s:s, s:b}", "name", report_text(values->name),
      "type", report_text(values->type.name), "dims", names, "shape", shape_json(file, values),
      "units", report_text(units), "long_name",
      report_text(attribute_text(&values->attributes, "long_name")), "bytes",
      (json_int_t)shape_volume(values->rank, values->shape) * values->type.size, "stored_bytes",
      values->stored_bytes < 0 ? json_null() : json_integer(values->stored_bytes), "compression",
      values->filters, "checksum", listed || values->has_crc);
  table_add(rows, "  %s", values->name);
  encoding how = encoding_of(values);
  json_object_set_new(entry, "packing", packing_json(&how));
  table_add(rows, "%s%s", values->type.name, is_packed(&how) ? ", packed" : "");
  table_add(rows, "%s", values->dim_count ? dims.text : "scalar");
  if (found)
    add_summary(values, found, rows, entry);
  else
    add_storage(values, rows);
  table_add(rows, "%s", units ? units : "");
  return entry;
}

json_t *tell_fields(const invocation *call, const datafile *file, bool listed, const bool *chosen,
                    const summary *found) {
  static const char *const plain[] = {"  FIELD",     "TYPE",  "DIMENSIONS", "SIZE",
                                      "COMPRESSION", "UNITS", NULL};
  static const char *const full[] = {"  FIELD", "TYPE", "DIMENSIONS", "MIN",   "MAX",
                                     "MEAN",    "NANS", "MISSING",    "UNITS", NULL};
  table rows = {.alignment = found ? "lllrrrrrl" : "lllrll"};
  for (const char *const *heading = found ? full : plain; *heading; heading++)
    table_add(&rows, "%s", *heading);
  json_t *fields = json_array();
  for (int v = 0; v < file->variable_count; v++)
    if (chosen[v])
      json_array_append_new(fields, add_field(file, v, listed, found ? &found[v] : NULL, &rows));
  if (json_array_size(fields)) table_finish(call, &rows);
  table_free(&rows);
  return fields;
}

static json_t *tell_dims(const invocation *call, const datafile *file) {
  json_t *dims = json_array();
  for (const datafile_dim *each = file->dims; each < file->dims + file->dim_count; each++) {
    char *name = name_in_group(file, each->group, each->name);
    tell(call, "%s %s=%" PRId64 "%s", each == file->dims ? "  dims " : "", name, each->length,
         each->unlimited ? " (unlimited)" : "");
    json_array_append_new(dims, json_pack("{s:o, s:I, s:b}", "name", report_text(name), "length",
                                          (json_int_t)each->length, "unlimited", each->unlimited));
    free(name);
  }
  if (file->dim_count) tell(call, "\n");
  return dims;
}

json_t *tell_file(const invocation *call, const datafile *file, bool listed, const char *time) {
  const char *kind = file->format->name;
  int checksums = 0;
  for (int v = 0; v < file->variable_count; v++) checksums += listed || file->variables[v].has_crc;
  phrase grid = describe_grid(file), note = describe_stretch_fault(file);
  tell(call, "%s: %s", file->path, kind);
  if (file->piece_count) tell(call, " in %d pieces", file->piece_count);
  tell(call, ", %s, %d field%s, %d with checksums\n", size_format(file->size).text,
       file->variable_count, file->variable_count == 1 ? "" : "s", checksums);
  if (file->unread) tell(call, "  not shown: %s\n", file->unread);
  if (*grid.text) tell(call, "  grid  %s\n", grid.text);
  if (*note.text) tell(call, "  note  %s\n", note.text);
  if (*time) tell(call, "  time  %s\n", time);
  return json_pack("{s:o, s:s, s:I, s:i, s:o, s:o, s:o, s:o}", "path", report_text(file->path),
                   "format", kind, "bytes", (json_int_t)file->size, "pieces",
                   MAX(file->piece_count, 1), "grid", text_or_null(grid.text), "note",
                   text_or_null(note.text), "time", text_or_null(time), "dims",
                   tell_dims(call, file));
}
