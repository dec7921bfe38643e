#include "store/source.h"

#include "common/name_list.h"
#include "common/values.h"
#include "store/formats/netcdf_header.h"
#include "store/formats/split.h"

#include <stdlib.h>
#include <string.h>

/* Dimensions of length 1, such as time, may be on either side alone. */
static bool match_shape(const field *values, const stored_variable *found, stored_field *out) {
  int s = 0;
  for (int d = 0; d < values->rank; d++) {
    out->chunk[d] = 1;
    if (values->shape[d] == 1) continue;
    while (s < found->rank && found->shape[s] == 1) s++;
    if (s == found->rank || found->shape[s] != values->shape[d]) return false;
    out->chunk[d] = found->chunk[s];
    out->strides[d] = found->strides[s++];
  }
  while (s < found->rank && found->shape[s] == 1) s++;
  return s == found->rank;
}

/* How many of the field's last dimensions make up one of the variable's records. */
static int record_rank_in(const field *values, const stored_variable *found) {
  int rank = 0;
  for (int64_t bytes = type_size(found->type); bytes < found->records.bytes; rank++)
    bytes *= values->shape[values->rank - 1 - rank];
  return rank;
}

static int match_type(const field *values, const stored_variable *found, bool allow_narrowing,
                      failure *why) {
  const char *stored = found->plain_type ? type_name(found->type) : "of a compound or string type";
  const char *remedy = NULL;
  if (!found->plain_type || (found->type == CAIRN_TEXT) != (values->type == CAIRN_TEXT))
    remedy = "convert the file, or register it as it is";
  else if (found->scaled && found->type != values->type)
    remedy = "it is packed with scale_factor or add_offset, so unpack it first (ncpdq -U)";
  else if (!type_widens(found->type, values->type) && !allow_narrowing)
    remedy = "to accept the loss, set allow_narrowing";
  if (!remedy) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "field \"%s\" is %s in the file, but the model registered %s; %s", values->name,
              stored, type_name(values->type), remedy);
}

/* A later piece of a split file adds its chunks to those of the earlier ones. */
static int take_locations(const field *values, const stored_variable *found, int piece,
                          stored_field *out, failure *why) {
  int64_t count = found->locations ? grid_count(values->rank, values->shape, out->chunk) : 0;
  if (!piece) {
    out->location_count = count;
    out->locations = duplicate(found->locations, count * sizeof(location));
  }
  if (count != out->location_count)
    return FAIL(why, CAIRN_ERR_DAMAGED,
                "field \"%s\" differs between its pieces; use those of one checkpoint",
                values->name);
  for (int64_t n = 0; n < count; n++) {
    if (found->locations[n].address < 0) continue;
    out->locations[n] = found->locations[n];
    out->locations[n].piece = piece;
  }
  return CAIRN_OK;
}

/* Names of dimensions need not agree, but on a square grid the model's own, swapped, are the only
 * sign of a transposed array. */
static int match_order(const source *file, const field *values, const stored_variable *found,
                       failure *why) {
  const dim *dims = file->schema->dims;
  int ids[MAX_DIMS];
  for (int d = 0, s = 0; d < values->rank; d++) {
    while (values->shape[d] != 1 && found->shape[s] == 1) s++;
    ids[d] = values->shape[d] == 1 ? 0 : found->dim_ids[s++];
    for (int e = 0; ids[d] && e < d; e++)
      if (ids[e] && ids[e] != ids[d] && values->shape[e] == values->shape[d] &&
          values->dims[e] != values->dims[d] &&
          file->format->find_dim(file->reader, dims[values->dims[e]].name) == ids[d])
        return FAIL(why, CAIRN_ERR_MISMATCH,
                    "field \"%s\" has \"%s\" and \"%s\" in another order than the model's; "
                    "transpose it (ncpdq -a)",
                    values->name, dims[values->dims[e]].name, dims[values->dims[d]].name);
  }
  return CAIRN_OK;
}

static int match_field(source *file, int f, const stored_variable *found, int piece,
                       bool allow_narrowing, failure *why) {
  const field *values = &file->requested[f];
  stored_field *out = &file->fields[f];
  if (!match_shape(values, found, out))
    return FAIL(why, CAIRN_ERR_MISMATCH,
                "field \"%s\" is %s in the file, but the model registered %s; use a restart for "
                "this grid",
                values->name, shape_format(found->rank, found->shape, " x ").text,
                shape_format(values->rank, values->shape, " x ").text);
  if (file->schema) TRY(match_order(file, values, found, why));
  TRY(match_type(values, found, allow_narrowing, why));
  out->type = found->type;
  out->big_endian = found->big_endian;
  out->unwritten = found->unwritten;
  out->chunk_bytes = shape_volume(found->rank, found->chunk) * type_size(found->type);
  out->records = found->records;
  out->records.rank = record_rank_in(values, found);
  file->wanted[f] = true;
  out->has_crc = label_read(found->label.text, found->type, found->rank, found->shape, &out->crc,
                            &out->mislabelled);
  return take_locations(values, found, piece, out, why);
}

static int map_field(source *file, int f, int piece, bool allow_narrowing, failure *why) {
  const char *name = file->requested[f].name;
  stored_variable found = {0};
  int code = file->format->describe(file->reader, name, &found, why);
  if (code)
    failure_set(why, code, "field \"%s\": %s", name, why->message);
  else if (found.found)
    code = match_field(file, f, &found, piece, allow_narrowing, why);
  free(found.locations);
  return code;
}

/* The library gives fill values for chunks that a file lacks. A split file must lack none. */
static int check_locations(source *file, int f, failure *why) {
  stored_field *stored = &file->fields[f];
  for (int64_t n = 0; n < stored->location_count; n++)
    if (stored->locations[n].address < 0) stored->location_count = 0;
  if (stored->location_count || !file->wanted[f] || !field_bytes(&file->requested[f]))
    return CAIRN_OK;
  stored->big_endian = false;
  if (!file->piece_count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "field \"%s\": a piece is missing or rewritten; use a whole copy of the directory",
              file->requested[f].name);
}

static name_list list_missing(const source *file, bool optional) {
  name_list missing = {0};
  for (int f = 0; f < file->field_count; f++) {
    const field *values = &file->requested[f];
    if (!file->wanted[f] && values->marks == (optional ? CAIRN_OPTIONAL : 0))
      name_list_add(&missing, values->name);
  }
  return missing;
}

static int check_missing(source *file, failure *why) {
  name_list missing = list_missing(file, false);
  file->lacks_fields = missing.count;
  if (!missing.count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "the file lacks the %s; mark what the model can start without as CAIRN_OPTIONAL",
              name_list_format(&missing, "field").text);
}

void source_report_missing(const source *file) {
  name_list missing = list_missing(file, true);
  if (missing.count)
    say("%s lacks the optional %s, so the model's own values stay", file->path,
        name_list_format(&missing, "field").text);
}

/* Every element of a field that allows no holes has an owner. In split output, check_locations has
 * found each chunk in some piece. */
int source_check_written(const source *file, failure *why) {
  name_list unwritten = {0};
  for (int f = 0; !file->piece_count && f < file->field_count; f++)
    if (file->fields[f].unwritten && !file->requested[f].may_have_holes)
      name_list_add(&unwritten, file->requested[f].name);
  if (!unwritten.count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "%s: values of the %s were never written, and there is no _FillValue to stand for "
              "them; use a whole copy, or if the model can do without, remove the field (cairn "
              "convert --drop) and mark it CAIRN_OPTIONAL. If you have filled them in, remove the "
              "attribute " UNWRITTEN_ATTRIBUTE,
              file->path, name_list_format(&unwritten, "field").text);
}

static int map_piece(source *file, const char *path, int piece, const schema *layout,
                     bool allow_narrowing, failure *why) {
  disk_file disk;
  int code = disk_open(&disk, path, DISK_READ, why);
  file->versions = reallocate(file->versions, (piece + 1) * sizeof(file_version));
  file->versions[piece] = disk.version;
  if (!code) code = format_recognize(&disk, &file->format, why);
  if (!code) code = file->format->open(&disk, layout, &file->reader, why);
  for (int f = 0; !code && f < file->field_count; f++)
    if (!(file->requested[f].marks & CAIRN_WRITE_ONLY))
      code = map_field(file, f, piece, allow_narrowing, why);
  if (disk_was_edited(&disk)) code = refuse_changed_file(why);
  source_close(file);
  disk_close(&disk);
  return in_file(path, code, why);
}

static source source_new(const char *path, const schema *state) {
  return (source){.schema = state,
                  .requested = state->fields,
                  .field_count = state->field_count,
                  .path = text_copy(path),
                  .wanted = NEW(bool, state->field_count),
                  .fields = NEW(stored_field, state->field_count)};
}

static int map_all(source *file, const schema *layout, bool allow_narrowing, failure *why) {
  const char *path = file->path;
  for (char *piece; (piece = split_find_piece(path, file->piece_count)); file->piece_count++) {
    int code = map_piece(file, piece, file->piece_count, layout, allow_narrowing, why);
    free(piece);
    TRY(code);
  }
  if (!file->piece_count) TRY(map_piece(file, path, 0, layout, allow_narrowing, why));
  for (int f = 0; f < file->field_count; f++)
    TRY(in_file(path, check_locations(file, f, why), why));
  return in_file(path, check_missing(file, why), why);
}

int source_map(source *out, const char *path, const schema *state, const schema *layout,
               bool allow_narrowing, failure *why) {
  *out = source_new(path, state);
  return map_all(out, layout, allow_narrowing, why);
}

void source_start(source *out, const char *path) { *out = (source){.path = text_copy(path)}; }

void source_add(source *file, const char *name, cairn_type type, int rank, const int64_t *shape) {
  file->wanted = make_room(file->wanted, file->field_count, sizeof(bool));
  file->fields = make_room(file->fields, file->field_count, sizeof(stored_field));
  field *added = APPEND(file->requested, file->field_count);
  *added = (field){.name = text_copy(name), .type = type, .rank = rank};
  memcpy(added->shape, shape, rank * sizeof *shape);
}

int source_map_added(source *file, const schema *layout, failure *why) {
  return map_all(file, layout, false, why);
}

void source_add_found(source *file, const char *name, const stored_variable *found) {
  failure impossible;
  source_add(file, name, found->type, found->rank, found->shape);
  match_field(file, file->field_count - 1, found, 0, false, &impossible);
}

int source_verify(const source *file, const field_digest *sums, failure *why) {
  name_list wrong = {0};
  for (int f = 0; f < file->field_count; f++)
    if (file->wanted[f] && stored_field_differs(&file->fields[f], sums[f].crc))
      name_list_add(&wrong, file->requested[f].name);
  if (!wrong.count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_CHECKSUM, "%s: the values of the %s fail their checksum", file->path,
              name_list_format(&wrong, "field").text);
}

bool source_has_all_checksums(const source *file) {
  for (int f = 0; f < file->field_count; f++)
    if (file->wanted[f] && !file->fields[f].has_crc) return false;
  return true;
}

int source_check_unchanged(const source *file, failure *why) {
  int code = CAIRN_OK;
  for (int n = 0; !code && file->versions && n < MAX(file->piece_count, 1); n++) {
    char *piece = file->piece_count ? split_find_piece(file->path, n) : NULL;
    code = disk_check_unchanged(piece ? piece : file->path, &file->versions[n], why);
    free(piece);
  }
  return in_file(file->path, code, why);
}

void source_put(blob *message, const source *file) {
  blob_put_text(message, file->path);
  PUT(message, file->header_checked);
  PUT(message, file->piece_count);
  blob_put(message, file->versions, MAX(file->piece_count, 1) * sizeof(file_version));
  for (int f = 0; f < file->field_count; f++) {
    PUT(message, file->wanted[f]);
    PUT(message, file->fields[f]);
    blob_put(message, file->fields[f].locations, file->fields[f].location_count * sizeof(location));
  }
}

void source_get(blob *message, source *out, const schema *state) {
  *out = source_new(blob_get_text(message), state);
  GET(message, out->header_checked);
  GET(message, out->piece_count);
  out->versions = NEW(file_version, MAX(out->piece_count, 1));
  blob_get(message, out->versions, MAX(out->piece_count, 1) * sizeof(file_version));
  for (int f = 0; f < state->field_count; f++) {
    stored_field *stored = &out->fields[f];
    GET(message, out->wanted[f]);
    GET(message, *stored);
    size_t size = stored->location_count * sizeof(location);
    stored->locations = duplicate(blob_take(message, size), size);
  }
}

void source_close(source *file) {
  if (file->reader) file->format->close(file->reader);
  file->reader = NULL;
  if (!file->disks) return;
  for (int n = 0; n < MAX(file->piece_count, 1); n++) disk_close(&file->disks[n]);
  free(file->disks);
  file->disks = NULL;
  chunk_cache_free(file->cache);
  pthread_mutex_destroy(&file->lock);
}

void source_free(source *file) {
  if (!file->path) return;
  source_close(file);
  for (int f = 0; f < file->field_count; f++) free(file->fields[f].locations);
  for (int f = 0; !file->schema && f < file->field_count; f++) free(file->requested[f].name);
  if (!file->schema) free(file->requested);
  free(file->fields);
  free(file->wanted);
  free(file->versions);
  free(file->path);
  *file = (source){0};
}
