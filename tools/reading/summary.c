#include "tools/reading/summary.h"

#include "common/values.h"
#include "tools/reading/numbers.h"
#include "tools/reading/parallel.h"

#include <math.h>
#include <stdlib.h>

static const summary NOTHING = {.least = INFINITY, .most = -INFINITY};

static void merge(summary *all, const summary *some) {
  *all = (summary){all->count + some->count,     all->nans + some->nans,
                   all->missing + some->missing, MIN(all->least, some->least),
                   MAX(all->most, some->most),   all->sum + some->sum};
}

static summary summarize_block(const double *x, int count, const encoding *how) {
  /* Scaled by a power of two, which is exact, so that the largest doubles do not overflow. */
  summary out = NOTHING;
  double sum = 0;
  for (int n = 0; n < count; n++) {
    if (isnan(x[n])) {
      out.nans++;
    } else if (is_filler(how, x[n])) {
      out.missing++;
    } else {
      double value = unpack(how, x[n]);
      out.least = MIN(out.least, value);
      out.most = MAX(out.most, value);
      sum += value / NUMBER_BLOCK;
    }
  }
  out.count = count - out.nans - out.missing;
  out.sum = (long double)sum * NUMBER_BLOCK;
  return out;
}

/* Each box has its own summary, so that the mean does not depend on the order of the threads. */
static int summarize_box(const box_task *work, failure *why) {
  const queued_variable *item = work->item;
  const datafile_variable *variable = &item->file->variables[item->variable];
  cairn_type type = variable->type.type;
  const char *values;
  TRY(datafile_read(item->file, item->variable, &work->box, work->spaces, &values, NULL, why));
  summary all = NOTHING;
  encoding how = encoding_of(variable);
  int64_t count = shape_volume(work->box.rank, work->box.count);
  for (int64_t first = 0; first < count; first += NUMBER_BLOCK) {
    double block[NUMBER_BLOCK];
    int length = (int)MIN(NUMBER_BLOCK, count - first);
    numbers_load(block, values + first * type_size(type), type, length);
    summary some = summarize_block(block, length, &how);
    merge(&all, &some);
  }
  ((summary *)item->context)[work->number] = all;
  return CAIRN_OK;
}

int summarize(const datafile *file, const bool *chosen, summary **out, failure *why) {
  summary *all = *out = NEW(summary, file->variable_count);
  queued_variable *items = NEW(queued_variable, file->variable_count);
  int count = 0;
  for (int v = 0; v < file->variable_count; v++) {
    all[v] = NOTHING;
    if (chosen[v] && is_numeric(&file->variables[v].type))
      items[count++] =
          (queued_variable){file, v, NEW(summary, datafile_box_count(&file->variables[v]))};
  }
  int code = read_in_parallel(items, count, NULL, summarize_box, NULL, why);
  for (const queued_variable *item = items; item < items + count; item++) {
    for (int64_t n = 0, boxes = datafile_box_count(&file->variables[item->variable]); n < boxes;
         n++)
      merge(&all[item->variable], (summary *)item->context + n);
    free(item->context);
  }
  free(items);
  return code;
}
