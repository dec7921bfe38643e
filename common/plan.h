/* How a state is cut among the writers. Every rank derives the same plan from the schema and a few
 * numbers; it says nothing of who owns what. A plan borrows its schema, and plan_free frees the
 * rest.
 *
 * A field is a sequence of layers, such as levels. Each layer is a slab: the field's axes from the
 * first that is decomposed. A slab is cut into cells, and a writer's band is a run of cells. A
 * chunk is one group of layers of one cell. Fields with the same slab share one list of owners,
 * which keeps planning linear in ranks and in fields. */
#ifndef COMMON_PLAN_H
#define COMMON_PLAN_H

#include "common/schema.h"

enum { CHUNK_ELEMENTS = 512 * 1024, BATCH_BYTES = 8 * CHUNK_ELEMENTS };
enum { LARGE_ALIGNMENT = 64 * 1024 }; /* of a batch in a large file */

/* How a dimension is owned, over all ranks. */
typedef enum { WHOLE_EVERYWHERE, WHOLE_OR_NOTHING, DECOMPOSED } spread;

/* Cells along one axis: each period is cut in steps. Only a span has more than one period. */
typedef struct {
  int dim;
  int64_t length, period, step;
} slab_axis;

typedef struct {
  /* Layer axes of which some ranks own nothing, and so have no tile. */
  int optional_axis_count, optional_axes[MAX_DIMS];
  int axis_count;
  slab_axis axes[MAX_DIMS];
  int rank;
  int64_t shape[MAX_DIMS], cell[MAX_DIMS];
  int64_t cell_count, cells_per_band;
  /* Each group of writers has one for every band, and the groups take turns at the layer groups. */
  int band_count, writer_group_count;
  bool decomposed;
  bool everywhere; /* every rank holds all of it */
  int *fields, field_count;
} slab;

typedef struct {
  int slab;
  int layer_rank;            /* how many dimensions come before the slab */
  int64_t chunk[MAX_DIMS];   /* the shape of its chunks */
  int64_t layer_group_count; /* chunks on each cell */
  int64_t first_layer_group; /* among all fields' */
} field_plan;

typedef struct {
  int writer_count;
  int64_t window_bytes;
  bool wide_bands; /* for a contiguous format, in which a narrow band would be many small writes */
  int least_bands; /* even if they are then narrower, so that no writer has too many peers */
} plan_options;

typedef struct {
  const schema *schema;
  int writer_count;
  int64_t window_bytes;
  int64_t alignment; /* of a batch in the file */
  slab *slabs;
  int slab_count;
  field_plan *fields;
} plan;

/* spreads has an entry for each dimension. */
void plan_make(plan *out, const schema *state, const spread *spreads, plan_options options);
void plan_free(plan *the_plan);

static inline int slab_writer(const slab *the_slab, int64_t cell, int writer_group) {
  return writer_group * the_slab->band_count + (int)(cell / the_slab->cells_per_band);
}
/* A writer's band, which may be empty. */
int64_t slab_first_cell(const slab *the_slab, int writer);
int64_t slab_end_cell(const slab *the_slab, int writer);

/* The cells along an axis: how many, which one holds an index, and where one starts and ends. */
int64_t axis_cell_count(const slab_axis *axis);
int64_t axis_cell_of(const slab_axis *axis, int64_t index);
void axis_cell_range(const slab_axis *axis, int64_t cell, int64_t *start, int64_t *end);

/* Sets the layer dimensions of a box to those of one layer group; returns how many layers. */
int64_t plan_layer_group(const plan *the_plan, int field, int64_t layer_group, box *chunk);

/* What direct I/O needs, and what keeps two writers off one page. */
int64_t file_alignment(void);

/* A writer's chunks, in the order in which they travel and lie in its region of the file. A window
 * is a run of them that travels as one message from each rank. A batch is a run within a window
 * that is one aligned write. */
typedef struct {
  const plan *plan;
  int writer;
  const bool *wanted; /* by field; NULL: all */

  int field;
  int64_t layer_group, cell;
  box box;
  int64_t layers;
  int64_t bytes, offset; /* of the chunk, padded to its full shape */
  int64_t window, batch;
  int64_t window_offset, batch_offset;
} chunk_iterator;

/* An iterator starts before the first chunk. Past the last, field is the number of fields, and
 * offset is the size of the region. */
chunk_iterator chunk_iterator_start(const plan *the_plan, int writer, const bool *wanted);
bool chunk_iterator_next(chunk_iterator *chunk);
static inline bool chunk_iterator_ended(const chunk_iterator *chunk) {
  return chunk->field == chunk->plan->schema->field_count;
}

/* The bytes that a part, of so many elements in each layer, has in this chunk. Messages have no
 * header, so both ends size them by this. */
int64_t chunk_part_bytes(const chunk_iterator *chunk, int64_t elements);

/* The size of a writer's region, uncompressed. */
int64_t region_bytes(const plan *the_plan, int writer);
/* Whether two writers have as many chunks of each field, and so regions of one size. */
bool bands_alike(const plan *the_plan, int writer, int other);

#endif
