/* Checksums a whole file, as one writer would when restoring it. */
#include "tools/tally.h"
#include "server/store/inquiry.h"

#include <stdio.h>
#include <stdlib.h>

enum { READERS = 8 };

/* Takes every READERS-th chunk, or as the last one, all that need the library. */
typedef struct {
  task task;
  source *file;
  const plan *plan;
  int number;
  uint32_t *crcs;
  int *running;
} reader;

static int read_chunks(task *work, workspace *space) {
  reader *self = (reader *)work;
  int64_t n = 0;
  char *values;
  for (walk chunk = walk_start(self->plan, 0, NULL); walk_next(&chunk); n++)
    if (self->number ==
        (source_lane(self->file, chunk.field) == CLERK_LANE ? READERS : n % READERS))
      TRY(source_read(self->file, &chunk, space, &values, &self->crcs[chunk.field], &work->why));
  return CAIRN_OK;
}

static void count_down(task *work) { --*((reader *)work)->running; }

static int read_all(tally *out, const plan *cuts, pool *threads, failure *why) {
  reader *readers = NEW(reader, READERS + 1);
  int running = READERS + 1;
  for (int n = 0; n <= READERS; n++) {
    readers[n] = (reader){{.run = read_chunks, .finish = count_down}, &out->source, cuts, n,
                          NEW(uint32_t, out->schema.field_count),     &running};
    pool_submit(threads, n == READERS ? CLERK_LANE : DISK_LANE, &readers[n].task);
  }
  for (; running; pool_collect(threads)) pool_nap(threads, 1);
  why->code = CAIRN_OK;
  for (int n = 0; n <= READERS; n++) {
    failure_keep_first(why, &readers[n].task.why);
    for (int f = 0; f < out->schema.field_count; f++) out->crcs[f] ^= readers[n].crcs[f];
    free(readers[n].crcs);
  }
  free(readers);
  return why->code;
}

int tally_file(tally *out, const char *path, const listed_file *listed, failure *why) {
  *out = (tally){0};
  for (int f = 0; listed && f < listed->layout.field_count; f++)
    schema_copy_field(&out->schema, &listed->layout, f);
  if (!out->schema.field_count) TRY(inquiry_schema(path, &out->schema, why));
  TRY(source_map(&out->source, path, &out->schema, &out->schema, false, why));
  source_open(&out->source, 64 * MIB);
  out->source.sums_all = true;
  out->crcs = NEW(uint32_t, out->schema.field_count);
  spread *whole = NEW(spread, out->schema.dim_count);
  plan cuts;
  plan_make(&cuts, &out->schema, whole,
            (plan_options){.writer_count = 1, .window_bytes = BATCH_BYTES});
  pool *threads;
  int code = pool_start(&threads, READERS, why);
  if (!code) code = read_all(out, &cuts, threads, why);
  source_close(&out->source);
  pool_stop(threads);
  plan_free(&cuts);
  free(whole);
  return code;
}

void tally_free(tally *sums) {
  source_free(&sums->source);
  schema_free(&sums->schema);
  free(sums->crcs);
}

static int announce(const tally *sums, const char *name, const char *verdict) {
  printf("%s: field \"%s\" %s\n", sums->source.path, name, verdict);
  return 1;
}

int tally_compare(const tally *sums, const listed_file *listed, const char *verdict) {
  int count = 0;
  for (int f = 0; !listed && f < sums->schema.field_count; f++)
    if (stored_field_differs(&sums->source.fields[f], sums->crcs[f]))
      count += announce(sums, sums->schema.fields[f].name, verdict);
  for (int n = 0; listed && n < listed->field_count; n++) {
    int f = names_find(&sums->schema.field_names, listed->fields[n].name);
    if (f < 0 || sums->crcs[f] != listed->fields[n].crc)
      count += announce(sums, listed->fields[n].name, f < 0 ? "is gone" : verdict);
  }
  return count;
}

int target_find(target *out, const char *path, failure *why) {
  *out = (target){0};
  if (path_is_set(path)) return manifest_load(&out->manifest, out->set = text_copy(path), why);
  char *parent = path_parent(path);
  int code = path_is_set(parent) ? manifest_load(&out->manifest, parent, why) : CAIRN_OK;
  out->only = basename(path);
  for (int n = 0; !code && n < out->manifest.file_count; n++)
    if (!out->set && target_has(out, &out->manifest.files[n])) out->set = text_copy(parent);
  free(parent);
  return code;
}

void target_free(target *found) {
  free(found->set);
  manifest_free(&found->manifest);
}
