/* model cube|tiles|blocks cairn|gatherv|start FIELDS LAYERS POINTS
 *
 * Starts up from GCHP.rc, writes a checkpoint, spoils its arrays, restores them, checks every
 * value, and prints what was counted as JSON. `start` stops after the first of these. The POINTS of
 * a layer are the cube's, or tiles that are dealt to the ranks at random, or in equal blocks. */
#include "tests/scale/model.h"

#include "common/checksum.h"
#include "common/memory.h"
#include "common/system.h"
#include "tests/scale/observer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static const char *const path = "Restarts/gcchem_internal_checkpoint";

/* Shared by all ranks. */
static struct {
  int running;
  int *mask;
  double began[PHASES], ended[PHASES], stalled;
  int64_t wrong;
  struct {
    int64_t all, most, most_computing, resident;
  } memory[PHASES];
  double cpu[PHASES];
} job;

static void own_cube(model *self, cairn_state *state) {
  cairn_cube cube = {0};
  cairn_find_cube(self->io, "GCHP", &cube);
  cairn_add_cube(state, &cube);
  self->index = uncounted(cube.lat_count * cube.lon_count, sizeof(int));
  for (int j = cube.lat_start; j < cube.lat_start + cube.lat_count; j++)
    for (int i = cube.lon_start; i < cube.lon_start + cube.lon_count; i++)
      self->index[self->points++] = j * cube.n + i;
}

static void own_tiles(model *self, cairn_state *state, bool shuffled) {
  if (!job.mask) {
    job.mask = uncounted(self->total, sizeof(int));
    for (int64_t t = 0; t < self->total; t++)
      job.mask[t] =
          (int)(shuffled ? (int64_t)(hash_mix(1, t) % self->size) : t * self->size / self->total);
  }
  cairn_add_tiles(state, self->total, job.mask);
  cairn_add_dim(state, "subtile", self->layers, 0, self->layers);
  self->index = uncounted(self->total, sizeof(int)); /* untouched, and so free, past its points */
  for (int t = 0; t < self->total; t++)
    if (job.mask[t] == self->rank) self->index[self->points++] = t;
}

static void describe(model *self, const char *kind) {
  cairn_state *state;
  cairn_add_state(self->io, "GCHPchem_INTERNAL", &state);
  bool on_cube = !strcmp(kind, "cube");
  if (on_cube)
    own_cube(self, state);
  else
    own_tiles(self, state, !strcmp(kind, "tiles"));
  self->values = uncounted((int64_t)self->fields * self->layers * self->points, sizeof(double));
  for (int f = 0; f < self->fields; f++) {
    char name[16];
    snprintf(name, sizeof name, "F%d", f);
    cairn_add_field(state, name, CAIRN_F64, on_cube ? "lev lat lon" : "subtile tile",
                    layer_of(self, f, 0));
  }
}

/* Each value is its place among all of them, from 1. Returns how many were not so already. */
static int64_t fill(const model *self) {
  int64_t changed = 0;
  double *at = self->values;
  for (int64_t layer = 0; layer < (int64_t)self->fields * self->layers; layer++)
    for (int p = 0; p < self->points; p++, at++) {
      double value = (double)(layer * self->total + self->index[p] + 1);
      changed += *at != value;
      *at = value;
    }
  return changed;
}

static void note_costs(const model *self, phase which) {
  int ranks;
  PMPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (int r = 0; r < ranks; r++) {
    job.memory[which].all += heap_peak(r);
    job.memory[which].most = MAX(job.memory[which].most, heap_peak(r));
    if (r == self->size - 1) job.memory[which].most_computing = job.memory[which].most;
  }
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  job.memory[which].resident = usage.ru_maxrss * 1024;
  job.cpu[which] = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
}

/* A phase lasts until the last rank is through it, and the next starts on all ranks at once. */
static void move_on(const model *self, phase from, phase to) {
  job.ended[from] = seconds_now();
  PMPI_Barrier(self->comm);
  if (self->rank == 0) {
    note_costs(self, from);
    traffic_enter(to);
    job.began[to] = seconds_now() + 0.1;
  }
  PMPI_Barrier(self->comm);
  sleep_for(job.began[to] - seconds_now());
}

static void write_and_restore(model *self, bool gathers) {
  cairn_clock now = {0, 2019, 7, 1, 0, 0, 0};
  baseline plan = gathers ? baseline_plan(self) : (baseline){0};
  fill(self);
  move_on(self, START, WRITE);
  gathers ? baseline_write(self, &plan, path) : (void)cairn_checkpoint(self->io, &now);
  job.stalled = seconds_now();
  if (!gathers) cairn_wait(self->io);
  memset(self->values, 0, sizeof(double) * self->fields * self->layers * self->points);
  move_on(self, WRITE, RESTORE);
  gathers ? baseline_read(self, &plan, path) : (void)cairn_restore(self->io, &now, &(bool){false});
  job.wrong += fill(self);
  move_on(self, RESTORE, FINISH);
}

static void print_figures(void) {
  static const char *const names[] = {"start", "write", "restore"};
  printf("{\"wrong\": %" PRId64 ", \"peers\": %d, \"stall\": %g", job.wrong, traffic_most_peers(),
         job.stalled - job.began[WRITE]);
  for (int p = 0; p < LENGTH(names); p++) {
    printf(", \"%s\": {\"seconds\": %g, \"cpu\": %g, \"resident\": %" PRId64
           ", \"all_memory\": %" PRId64 ", \"memory\": %" PRId64 ", \"compute_memory\": %" PRId64
           ", ",
           names[p], job.ended[p] - job.began[p], job.cpu[p], job.memory[p].resident,
           job.memory[p].all, job.memory[p].most, job.memory[p].most_computing);
    traffic_print(p);
    printf("}");
  }
  printf("}\n");
}

static int number(const char *word) { return (int)strtol(word, NULL, 10); }

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (argc != 6) abort();
  int ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (!job.running++) {
    heap_start(ranks);
    traffic_start(ranks);
  }
  model self = {.fields = number(argv[3]), .layers = number(argv[4]), .total = number(argv[5])};
  cairn_init(MPI_COMM_WORLD, "GCHP.rc", &self.io, &self.comm);
  if (self.comm != MPI_COMM_NULL) {
    MPI_Comm_rank(self.comm, &self.rank);
    MPI_Comm_size(self.comm, &self.size);
    describe(&self, argv[1]);
    bool gathers = !strcmp(argv[2], "gatherv");
    if (!gathers) cairn_prepare(self.io);
    if (strcmp(argv[2], "start") != 0)
      write_and_restore(&self, gathers);
    else
      move_on(&self, START, FINISH);
    MPI_Comm_free(&self.comm);
  }
  cairn_finalize(self.io);
  if (!--job.running) {
    print_figures();
    heap_stop();
  }
  MPI_Finalize();
  return 0;
}
