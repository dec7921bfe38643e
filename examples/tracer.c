/* A volcanic plume, carried around the globe by the wind: a small model that checkpoints with
 * Cairn.
 *
 *   mpiexec -n 6 tracer tracer.yaml 1000
 *
 * runs to step 1000, from the newest checkpoint if there is one. Each compute rank owns a band of
 * latitudes, with a halo of one row on either side. */
#include <cairn.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEVELS = 32, LATS = 180, LONS = 360 };

typedef double row[LEVELS][LONS]; /* one latitude, so that a halo is one message */

typedef struct {
  MPI_Comm comm;
  int rank, size;
  int first, count; /* the latitudes that this rank owns, which are rows 1 to count */
  row *q, *next;    /* the tracer, now and after this step */
  double emitted;   /* the same on every rank */
} model;

static model create(MPI_Comm comm) {
  model m = {.comm = comm};
  MPI_Comm_rank(comm, &m.rank);
  MPI_Comm_size(comm, &m.size);
  m.first = LATS * m.rank / m.size;
  m.count = LATS * (m.rank + 1) / m.size - m.first;
  m.q = calloc(m.count + 2, sizeof(row));
  m.next = calloc(m.count + 2, sizeof(row));
  if (m.size > LATS || !m.q || !m.next) {
    fprintf(stderr, "tracer: needs at most %d compute ranks, and memory for its arrays\n", LATS);
    MPI_Abort(comm, 1);
    exit(1);
  }
  return m;
}

static void exchange_halos(model *m) {
  int south = m->rank > 0 ? m->rank - 1 : MPI_PROC_NULL;
  int north = m->rank < m->size - 1 ? m->rank + 1 : MPI_PROC_NULL;
  MPI_Sendrecv(m->q[m->count], LEVELS * LONS, MPI_DOUBLE, north, 0, m->q[0], LEVELS * LONS,
               MPI_DOUBLE, south, 0, m->comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(m->q[1], LEVELS * LONS, MPI_DOUBLE, south, 0, m->q[m->count + 1], LEVELS * LONS,
               MPI_DOUBLE, north, 0, m->comm, MPI_STATUS_IGNORE);
}

/* Upwind advection by a westerly jet that grows with height, and mixing between latitudes. */
static void advance(model *m, int64_t step) {
  const double mixing = 0.2, emission = 1 + sin(0.05 * (double)step);
  exchange_halos(m);
  for (int j = 1; j <= m->count; j++) {
    int lat = m->first + j - 1;
    int south = lat > 0 ? j - 1 : j, north = lat < LATS - 1 ? j + 1 : j; /* the poles are walls */
    for (int k = 0; k < LEVELS; k++) {
      double wind = 0.5 * sin(acos(-1) * (lat + 0.5) / LATS) * (k + 1) / LEVELS;
      const double *q = m->q[j][k];
      for (int i = 0; i < LONS; i++)
        m->next[j][k][i] = q[i] + wind * (q[i > 0 ? i - 1 : LONS - 1] - q[i]) +
                           mixing * (m->q[south][k][i] - 2 * q[i] + m->q[north][k][i]);
      if (lat == 105) m->next[j][k][120] += emission / LEVELS;
    }
  }
  m->emitted += emission;
  row *old = m->q;
  m->q = m->next;
  m->next = old;
}

/* The file has the usual order of dimensions and no halos; the strides say how memory differs. */
static void bind_tracer(cairn_state *state, const model *m) {
  cairn_bind(state, "q", m->q[1], (int64_t[]){LONS, LEVELS * LONS, 1});
}

static cairn_state *describe(cairn_io *io, model *m) {
  cairn_state *state;
  cairn_add_state(io, "plume", &state);
  cairn_add_dim(state, "lev", LEVELS, 0, LEVELS);
  cairn_add_dim(state, "lat", LATS, m->first, m->count);
  cairn_add_dim(state, "lon", LONS, 0, LONS);
  cairn_add_field(state, "q", CAIRN_F64, "lev lat lon", NULL);
  cairn_add_field(state, "emitted", CAIRN_F64, "", &m->emitted);
  cairn_set_attribute(state, "q", "units", CAIRN_TEXT, 2, "kg");
  bind_tracer(state, m);
  return state;
}

static void print_cost(const cairn_io *io, double seconds) {
  cairn_stats stats;
  cairn_get_stats(io, &stats);
  if (stats.published == 0) return;
  double n = (double)stats.published;
  printf("tracer: %.0f checkpoints of %.1f MB; each held the model for %.1f ms (%.1f%% of the run) "
         "and was durable after %.1f ms\n",
         n, 1e-6 * (double)stats.total.bytes / n, 1e3 * stats.total.stall / n,
         100 * stats.total.stall / seconds, 1e3 * stats.total.durable / n);
}

static void run(cairn_io *io, MPI_Comm comm, int64_t last_step) {
  model m = create(comm);
  cairn_state *state = describe(io, &m);
  cairn_clock clock = {0};
  bool found, stop = false;
  cairn_restore(io, &clock, &found);
  if (m.rank == 0)
    printf("tracer: %s at step %lld on %d compute ranks\n", found ? "resuming" : "starting",
           (long long)clock.step, m.size);
  fflush(stdout);

  double begin = MPI_Wtime();
  while (clock.step < last_step && !stop) {
    advance(&m, clock.step++);
    bind_tracer(state, &m);        /* the arrays have changed places */
    cairn_step(io, &clock, &stop); /* checkpoints when the settings say so */
  }
  cairn_write(state, "plume_final.nc");
  cairn_wait(io);

  if (m.rank == 0) print_cost(io, MPI_Wtime() - begin);
  free(m.q);
  free(m.next);
}

int main(int argc, char **argv) {
  char *rest = "";
  int64_t last_step = argc == 3 ? strtoll(argv[2], &rest, 10) : 0;
  if (last_step < 1 || *rest) {
    fprintf(stderr, "usage: mpiexec -n RANKS %s SETTINGS.yaml LAST_STEP\n", argv[0]);
    return 2;
  }
  int level;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  cairn_io *io;
  MPI_Comm comm;
  /* No call's result needs a check: by default an error prints its cause and aborts the job. */
  cairn_init(MPI_COMM_WORLD, argv[1], &io, &comm);
  if (comm != MPI_COMM_NULL) run(io, comm, last_step); /* the other ranks were writers */
  cairn_finalize(io);
  if (comm != MPI_COMM_NULL) MPI_Comm_free(&comm);
  MPI_Finalize();
  return 0;
}
