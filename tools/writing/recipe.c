#include "tools/writing/recipe.h"

#include <stdlib.h>
#include <string.h>

static filling *add_variable(recipe *made, const dataset_variable *values) {
  int count = made->shown.variable_count;
  dataset_add_variable(&made->shown, values);
  return APPEND(made->fillings, count);
}

void recipe_copy(recipe *out, input *from) {
  const dataset *file = &from->file;
  *out =
      (recipe){.model = from, .shown = {.path = file->path, .classic_model = file->classic_model}};
  for (int g = 0; g < file->group_count; g++)
    *APPEND(out->shown.groups, out->shown.group_count) = file->groups[g];
  for (int d = 0; d < file->dim_count; d++)
    *APPEND(out->shown.dims, out->shown.dim_count) = file->dims[d];
  for (int v = 0; v < file->variable_count; v++) {
    const dataset_variable *values = &file->variables[v];
    filling *fill = add_variable(out, values);
    portion *all = APPEND(fill->portions, fill->count);
    *all = (portion){from, v, .region.rank = values->rank};
    memcpy(all->region.count, values->shape, sizeof values->shape);
    for (int d = 0; d < MAX_DIMS; d++) fill->axes[d] = d;
  }
}

void recipe_free(recipe *made) {
  for (int v = 0; v < made->shown.variable_count; v++) free(made->fillings[v].portions);
  free(made->fillings);
  schema_free(&made->layout);
  dataset_close(&made->shown);
}

dataset_variable *recipe_add_counter(recipe *made, int dim, cairn_type type) {
  add_variable(made, &(dataset_variable){.name = made->shown.dims[dim].name,
                                         .type = plain_type(type),
                                         .dim_count = 1,
                                         .dims = &dim});
  return &made->shown.variables[made->shown.variable_count - 1];
}

/* The pieces follow a compressed input's, so that each of its chunks is inflated once. */
static void follow_chunks(dataset_variable *values, const filling *fill) {
  if (!fill->count) return;
  const dataset_variable *read = &fill->portions->from->file.variables[fill->portions->variable];
  int64_t chunk[MAX_DIMS] = {1, 1, 1, 1, 1, 1, 1};
  for (int d = 0; d < read->rank; d++)
    if (fill->axes[d] >= 0) chunk[fill->axes[d]] = read->piece[d];
  if (read->compression && read->type.plain)
    choose_piece(values->rank, values->shape, chunk, values->type.size, values->piece);
}

void recipe_drop_fms_checksum(recipe *made, dataset_variable *values) {
  if (!attribute_text(&values->attributes, FMS_CHECKSUM)) return;
  attribute_remove(&made->shown, &values->attributes, FMS_CHECKSUM);
  if (!made->dropped_fms_checksums)
    say("%s: FMS's \"" FMS_CHECKSUM
        "\" attributes are left out where the new values could fail them",
        made->shown.path);
  made->dropped_fms_checksums = true;
}

static int refuse_twin(const recipe *made, const char *kind, const char *name, failure *why) {
  return FAIL(why, CAIRN_ERR_USAGE, "%s: two %ss would be named \"%s\"; rename one of them",
              made->shown.path, kind, name);
}

static int check_dim_names(const recipe *made, failure *why) {
  names seen = {0};
  int code = CAIRN_OK;
  for (int d = 0; !code && d < made->shown.dim_count; d++) {
    const dataset_dim *axis = &made->shown.dims[d];
    if (!axis->name) continue;
    char *key = text_format("%d/%s", axis->group, axis->name);
    if (names_find(&seen, key) >= 0) code = refuse_twin(made, "dimension", axis->name, why);
    names_add(&seen, key, d);
    free(key);
  }
  names_free(&seen);
  return code;
}

int recipe_settle(recipe *made, failure *why) {
  dataset *shown = &made->shown;
  dataset_variable *old = shown->variables;
  filling *fillings = made->fillings;
  int count = shown->variable_count, code = CAIRN_OK;
  shown->variables = NULL;
  shown->variable_count = 0;
  made->fillings = NULL;
  names_free(&shown->variable_names);
  for (int v = 0; v < count; v++) {
    if (fillings[v].dropped) {
      free(fillings[v].portions);
      continue;
    }
    if (dataset_find(shown, old[v].name) >= 0) code = refuse_twin(made, "field", old[v].name, why);
    *add_variable(made, &old[v]) = fillings[v];
    follow_chunks(&shown->variables[shown->variable_count - 1], &fillings[v]);
  }
  free(fillings);
  free(old);
  return code ? code : check_dim_names(made, why);
}

bool recipe_takes_unwritten(const recipe *made, int variable) {
  const filling *fill = &made->fillings[variable];
  for (const portion *part = fill->portions; part < fill->portions + fill->count; part++)
    if (part->from->file.variables[part->variable].unwritten) return true;
  return false;
}

bool recipe_uses_dim(const recipe *made, int dim) {
  int coordinate = dataset_coordinate(&made->shown, dim);
  for (int v = 0; v < made->shown.variable_count; v++)
    for (int d = 0; d < made->shown.variables[v].dim_count; d++)
      if (made->shown.variables[v].dims[d] == dim && v != coordinate && !made->fillings[v].dropped)
        return true;
  return false;
}

int variable_axis(const dataset_variable *values, int dim, int *axis, failure *why) {
  int count = 0;
  *axis = -1;
  for (int d = 0; d < values->dim_count; d++)
    if (values->dims[d] == dim && ++count) *axis = d;
  if (!count || (count == 1 && values->dim_count <= MAX_DIMS)) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_MISMATCH,
              "the field \"%s\" has %s, so it cannot be rearranged; leave it out with --drop",
              values->name, count > 1 ? "one dimension twice" : "more than seven dimensions");
}
