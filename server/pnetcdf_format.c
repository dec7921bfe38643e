#include "server/pnetcdf_format.h"

#include "common/values.h"
#include "common/view.h"
#include "store/formats/classic.h"
#include "store/sink.h"

static int check(const datafile *header, failure *why) {
#ifdef CAIRN_HAS_PNETCDF
  return classic_check_record_dim(header, why);
#else
  (void)header;
  return FAIL(why, CAIRN_ERR_SETTING,
              "needs a Cairn built with PnetCDF; cdf5 writes the same file");
#endif
}

/* PnetCDF will read the header, perhaps on another node. */
static int write_header_early(disk_file *file, const header_template *from, failure *why) {
  TRY(disk_write(file, from->header.bytes, (int64_t)from->header.size, 0, why));
  return disk_sync_and_close(file, why);
}

/* Each chunk keeps its place, but loses its padding. */
static int stage_dense(sink *file, write_batch *batch, failure *why) {
  (void)file, (void)why;
  chunk_iterator chunk = batch->first;
  for (int n = 0; n < batch->chunk_count; n++, chunk_iterator_next(&chunk)) {
    int64_t at = chunk.offset - chunk.batch_offset, strides[MAX_DIMS];
    view values = {.first = batch->values + at,
                   .size = type_size(chunk.plan->schema->fields[chunk.field].type),
                   .rank = chunk.box.rank};
    shape_strides(values.rank, chunk.plan->fields[chunk.field].chunk, values.size, strides);
    for (int d = 0; d < values.rank; d++)
      values.axes[d] = (view_axis){chunk.box.count[d], strides[d], NULL};
    view_copy(&values, OUT_OF_VIEW, batch->staged + at, NULL);
  }
  return CAIRN_OK;
}

const format pnetcdf_format = {.name = "pnetcdf",
                               .netcdf_mode = NC_64BIT_DATA,
                               .stages = true,
                               .check = check,
                               .begin = write_header_early,
                               .write = stage_dense,
                               CLASSIC_FORMAT};
