/* Makes the spec of one file from its pieces, and refuses pieces that disagree. */
#include "common/values.h"
#include "tools/reading/stretching.h"
#include "tools/writing/pieces.h"

#include <math.h>
#include <string.h>

static int refuse_difference(const input *first, const input *other, const char *what,
                             const char *name, failure *why) {
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "%s differs from %s in %s \"%s\"; give the pieces of one checkpoint",
              other->file.path, first->file.path, what, name);
}

/* MAPL's date and FMS's checksum are attributes, so these tell one checkpoint from another. */
static bool same_attributes(const attribute_list *a, const attribute_list *b) {
  for (const datafile_attribute *item = a->items; item < a->items + a->count; item++) {
    const datafile_attribute *other = attribute_find(b, item->name);
    if (!other || other->type.type != item->type.type || other->count != item->count) return false;
    if (strcmp(item->name, RANGE_ATTRIBUTE) != 0 &&
        memcmp(item->values, other->values, item->count * type_size(item->type.type)) != 0)
      return false;
  }
  return a->count == b->count;
}

/* Works out where a piece's variable goes. */
static int place_input_box(const datafile_variable *written, const input *first, file_piece *part,
                           input_box *out, failure *why) {
  input *from = &part->from.input;
  *out = (input_box){from, datafile_find(&from->file, written->name), .region.rank = written->rank};
  const datafile_variable *own = out->variable < 0 ? NULL : &from->file.variables[out->variable];
  bool fits = own && own->dim_count == written->dim_count && own->type.id == written->type.id &&
              own->type.size == written->type.size;
  for (int d = 0; fits && d < written->dim_count; d++) {
    const index_range *range = &part->ranges[written->dims[d]];
    fits = from->file.dims[own->dims[d]].length == range->count;
    if (written->dim_count == written->rank) out->region.start[d] = range->start;
  }
  if (!fits) return refuse_difference(first, from, "the shape or type of", written->name, why);
  memcpy(out->region.count, own->shape, sizeof own->shape);
  if (same_attributes(&written->attributes, &own->attributes)) return CAIRN_OK;
  return refuse_difference(first, from, "the attributes of", written->name, why);
}

/* What several pieces hold is taken from the first, so the others must agree with it. */
static int check_replica(const input_box *kept, const input_box *other, failure *why) {
  const datafile_variable *values = &other->from->file.variables[other->variable];
  uint32_t expected, crc;
  TRY(input_sum(kept->from, kept->variable, &expected, why));
  TRY(input_sum(other->from, other->variable, &crc, why));
  if (crc == expected) return CAIRN_OK;
  return refuse_difference(kept->from, other->from, "the values of", values->name, why);
}

static int join_variable(const piece_set *all, output_spec *spec, int v, failure *why) {
  const datafile_variable *written = &spec->header.variables[v];
  value_map *map = &spec->value_maps[v];
  map->count = 0;
  for (int d = 0; d < written->dim_count; d++) {
    if (all->lengths[written->dims[d]] == all->pieces->ranges[written->dims[d]].count) continue;
    TRY(in_file(spec->header.path, variable_axis(written, written->dims[d], &(int){0}, why), why));
    map->has_holes = all->has_holes;
  }
  for (file_piece *part = all->pieces; part < all->pieces + all->count; part++) {
    input_box next;
    TRY(place_input_box(written, spec->base, part, &next, why));
    int n = 0;
    while (n < map->count &&
           memcmp(map->boxes[n].region.start, next.region.start, sizeof next.region.start) != 0)
      n++;
    if (n < map->count)
      TRY(check_replica(&map->boxes[n], &next, why));
    else
      *APPEND(map->boxes, map->count) = next;
  }
  return CAIRN_OK;
}

/* Each of MAPL's bands numbers its rows from 1. */
static void renumber_rows(output_spec *spec) {
  int lat = datafile_find_dim(&spec->header, "lat");
  int c = lat < 0 ? -1 : datafile_coordinate(&spec->header, lat);
  if (c < 0) return;
  value_map *map = &spec->value_maps[c];
  for (const input_box *from = map->boxes; from < map->boxes + map->count; from++)
    if (!input_counts(from->from, from->variable, 1, 1)) return;
  map->count = 0;
}

static int check_no_extras(const piece_set *all, failure *why) {
  const input *first = &all->pieces->from.input;
  for (const file_piece *part = all->pieces; part < all->pieces + all->count; part++) {
    const datafile *file = &part->from.input.file;
    for (int v = 0; v < file->variable_count; v++)
      if (datafile_find(&first->file, file->variables[v].name) < 0)
        return refuse_difference(first, &part->from.input, "having", file->variables[v].name, why);
  }
  return CAIRN_OK;
}

/* The output's global attributes are the first piece's, and these say which grid it is on. */
static int check_one_grid(const piece_set *all, failure *why) {
  const input *first = &all->pieces->from.input;
  stretching expected = stretching_of(&first->file);
  for (const file_piece *part = all->pieces; part < all->pieces + all->count; part++) {
    stretching found = stretching_of(&part->from.input.file);
    if (!found.state && !expected.state) continue;
    for (int n = 0; n < STRETCH_ITEMS; n++)
      if (found.values[n] != expected.values[n] &&
          !(isnan(found.values[n]) && isnan(expected.values[n])))
        return refuse_difference(first, &part->from.input, "its", MAPL_STRETCH_NAMES[n], why);
  }
  return CAIRN_OK;
}

int spec_join(output_spec *spec, piece_set *all, const invocation *call, failure *why) {
  static const char *const marks[] = {BAND_ATTRIBUTE, FACE_ATTRIBUTE, COUNT_ATTRIBUTE};
  /* Cairn's own split output already reads as one file. */
  bool is_whole = all->count == 1 && all->pieces->from.input.file.piece_count;
  if (!is_whole) TRY(pieces_arrange(all, option_given(call, "allow-missing"), why));
  TRY(check_no_extras(all, why));
  TRY(check_one_grid(all, why));
  spec_copy(spec, &all->pieces->from.input);
  TRY(choose_for_pieces(call, call->operands[call->operand_count - 1], spec, why));
  if (is_whole) return CAIRN_OK;
  datafile *header = &spec->header;
  for (int v = 0; v < header->variable_count; v++) {
    TRY(join_variable(all, spec, v, why));
    attribute_remove(header, &header->variables[v].attributes, RANGE_ATTRIBUTE);
  }
  for (int d = 0; d < header->dim_count; d++) header->dims[d].length = all->lengths[d];
  for (int n = 0; n < LENGTH(marks); n++)
    attribute_remove(header, &header->groups->attributes, marks[n]);
  if (!all->is_fms) renumber_rows(spec);
  return spec_refresh(spec, why);
}
