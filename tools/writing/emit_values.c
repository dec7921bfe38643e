/* Moves a file's values. Each thread takes a batch of boxes, reads them, and makes one write. */
#include "common/values.h"
#include "store/formats/filters.h"
#include "tools/frame/progress.h"
#include "tools/writing/emit.h"

#include <stdlib.h>
#include <string.h>

/* As many as keep a disk busy. Each has at most four buffers of BATCH_BYTES. */
enum { MOST_THREADS = 8 };

/* A compressed file's size is not known, so its space is taken as it grows. */
#define RESERVE_STEP (128 * MIB)

typedef struct {
  int field;
  int64_t box, number; /* within the field, and within the file */
} cursor;

typedef struct {
  emission *out;
  pthread_mutex_t lock;
  cursor next;
  int64_t bytes, reserved;
  bool failed;
  int running;
} conveyor;

typedef struct {
  task task;
  conveyor *shared;
  pages gathered, staged;
  compressor *tables;
} mover;

static const datafile_variable *variable_at(const emission *out, int f) {
  return &out->recipe->header.variables[out->variables[f]];
}

static int64_t piece_bytes(const datafile_variable *values) {
  return shape_volume(values->rank, values->box_shape) * values->type.size;
}

/* Moves past fields that have no boxes left, and returns whether there is one. */
static bool has_box(const emission *out, cursor *at) {
  for (; at->field < out->schema.field_count; at->field++, at->box = 0)
    if (at->box < datafile_box_count(variable_at(out, at->field))) return true;
  return false;
}

/* Returns how many boxes it has. */
static int take_batch(conveyor *shared, cursor *first) {
  int count = 0;
  pthread_mutex_lock(&shared->lock);
  cursor *at = &shared->next;
  *first = *at;
  for (int64_t bytes = 0; !shared->failed && has_box(shared->out, at); at->box++, at->number++) {
    if ((bytes += piece_bytes(variable_at(shared->out, at->field))) > BATCH_BYTES) break;
    count++;
  }
  pthread_mutex_unlock(&shared->lock);
  return count;
}

static int64_t claim(conveyor *shared, int64_t size) {
  pthread_mutex_lock(&shared->lock);
  int64_t address = shared->out->data_end;
  shared->out->data_end += size;
  if (shared->out->data_end > shared->reserved && shared->bytes > BATCH_BYTES) {
    /* It only lets writes run side by side. If the disk is really full, they will say so. */
    int64_t step = MIN(RESERVE_STEP, shared->bytes);
    disk_reserve(&shared->out->sink.disk, shared->reserved, step, &(failure){0});
    shared->reserved += step;
  }
  pthread_mutex_unlock(&shared->lock);
  return address;
}

/* Puts a chunk into the staging buffer, at where->address. */
static int stage(mover *self, const datafile_variable *written, const char *values,
                 workspace *space, location *where, failure *why) {
  char *to = self->staged.bytes + where->address;
  int64_t bytes = piece_bytes(written);
  int size = written->type.size;
  if (written->big_endian) {
    TRY(pages_map(&self->gathered, bytes, why));
    values_swap_bytes(self->gathered.bytes, values, bytes / size, size);
    values = self->gathered.bytes;
  }
  if (self->tables && written->rank) {
    TRY(pages_map(&space->scratch, bytes + READ_SLACK, why));
    where->size = compress_chunk(self->tables, values, bytes, size, space->scratch.bytes, to);
  }
  where->filters = where->size ? SHUFFLED | DEFLATED : 0;
  if (!where->size) memcpy(to, values, where->size = bytes);
  return CAIRN_OK;
}

static int write_staged(mover *self, placed_chunk *chunks, int count, failure *why) {
  emission *out = self->shared->out;
  int64_t size = chunks[count - 1].where.address + chunks[count - 1].where.size;
  int64_t padded = round_up(size, file_alignment()), address = claim(self->shared, padded);
  memset(self->staged.bytes + size, 0, padded - size);
  for (int n = 0; n < count; n++) chunks[n].where.address += address;
  return in_file(out->path, disk_write(&out->sink.disk, self->staged.bytes, padded, address, why),
                 why);
}

/* chunk is NULL in a contiguous format. */
static int move_box(mover *self, const cursor *at, placed_chunk *chunk, workspace *space,
                    failure *why) {
  emission *out = self->shared->out;
  const datafile_variable *written = variable_at(out, at->field);
  box part = datafile_box(written, at->box);
  const char *values;
  uint32_t share = 0;
  TRY(spec_fill(out->recipe, out->variables[at->field], &part,
                chunk ? written->box_shape : part.count, space, &self->gathered, &values, &share,
                why));
  pthread_mutex_lock(&self->shared->lock);
  out->crcs[at->field] ^= share;
  pthread_mutex_unlock(&self->shared->lock);
  progress_add(shape_volume(part.rank, part.count) * written->type.size);
  if (!chunk) {
    int code = runs_put(&out->sink, &self->staged, &out->template.placements[at->field], &part,
                        written->type.size, out->swaps, values, why);
    return in_file(out->path, code, why);
  }
  chunk->field = at->field;
  memcpy(chunk->start, part.start, sizeof part.start);
  return stage(self, written, values, space, &chunk->where, why);
}

static int move_batches(mover *self, workspace *space, failure *why) {
  emission *out = self->shared->out;
  TRY(pages_map(&self->staged, MIN(self->shared->bytes, BATCH_BYTES) + READ_SLACK, why));
  cursor at;
  for (int count; (count = take_batch(self->shared, &at));) {
    placed_chunk *chunks =
        out->template.placements ? NULL : (placed_chunk *)(void *)out->chunks.bytes + at.number;
    for (int n = 0; n < count && has_box(out, &at); n++, at.box++) {
      if (chunks && n)
        chunks[n].where.address = chunks[n - 1].where.address + chunks[n - 1].where.size;
      TRY(move_box(self, &at, chunks ? &chunks[n] : NULL, space, why));
    }
    if (chunks) TRY(write_staged(self, chunks, count, why));
  }
  return CAIRN_OK;
}

static void stop(conveyor *shared) {
  pthread_mutex_lock(&shared->lock);
  shared->failed = true;
  pthread_mutex_unlock(&shared->lock);
}

static int run_mover(task *work, workspace *space) {
  mover *self = (mover *)work;
  int level = self->shared->out->schema.storage.compression;
  self->tables = level ? compressor_new(level) : NULL;
  int code = move_batches(self, space, &work->why);
  if (self->tables) compressor_free(self->tables);
  pages_unmap(&self->gathered);
  pages_unmap(&self->staged);
  if (code) stop(self->shared);
  return code;
}

static void count_down(task *work) { ((mover *)work)->shared->running--; }

static int run_movers(conveyor *shared, int (*meanwhile)(emission *, failure *), failure *why) {
  int count = (int)MIN(1 + shared->bytes / (2L * BATCH_BYTES), MOST_THREADS);
  mover *movers = NEW(mover, count);
  pool *threads;
  why->code = pool_start(&threads, count, why);
  for (; !why->code && shared->running < count; shared->running++) {
    movers[shared->running] = (mover){{.run = run_mover, .finish = count_down}, .shared = shared};
    pool_submit(threads, DISK_QUEUE, &movers[shared->running].task);
  }
  if (!why->code && meanwhile && (why->code = meanwhile(shared->out, why))) stop(shared);
  for (; shared->running; pool_collect(threads)) pool_nap(threads, 1);
  pool_stop(threads);
  for (int n = 0; n < count; n++) failure_keep_first(why, &movers[n].task.why);
  free(movers);
  return why->code;
}

int emit_values(emission *out, int (*meanwhile)(emission *, failure *), failure *why) {
  conveyor shared = {.out = out, .lock = PTHREAD_MUTEX_INITIALIZER};
  int64_t boxes = 0;
  for (int f = 0; f < out->schema.field_count; f++) {
    boxes += datafile_box_count(variable_at(out, f));
    shared.bytes += datafile_box_count(variable_at(out, f)) * piece_bytes(variable_at(out, f));
  }
  out->data_end = out->template.placements ? out->template.data_end : out->template.data_start;
  shared.reserved = out->data_end;
  if (!out->template.placements && boxes) {
    size_t size = boxes * sizeof(placed_chunk);
    out->chunks.size = 0;
    memset(blob_extend(&out->chunks, size), 0, size);
    if (!out->schema.storage.compression) shared.reserved += shared.bytes;
  }
  TRY(in_file(out->path, disk_reserve(&out->sink.disk, 0, shared.reserved, why), why));
  return run_movers(&shared, meanwhile, why);
}
