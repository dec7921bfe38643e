/* Counts what each rank sends and receives. simulation.py checks that nothing communicates by any
 * other call. Cairn sends field data, and nothing else, by MPI_Issend. */
#include "common/memory.h"
#include "tests/scale/observer.h"

#include <inttypes.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define FIGURES(X)                                                                                 \
  X(peers)            /* ranks that it sent anything to, or got anything from */                   \
  X(messages)         /* both ways */                                                              \
  X(bytes)            /* likewise */                                                               \
  X(sources)          /* ranks that it got field data from */                                      \
  X(targets)          /* ranks that it sent field data to */                                       \
  X(field_bytes)      /* sent */                                                                   \
  X(collective_bytes) /* that it gave to collectives, or got from a broadcast */                   \
  X(receives)         /* the most that were outstanding */

#define AS_CONSTANT(name) OF_##name,
#define AS_TEXT(name) #name,
enum { FIGURES(AS_CONSTANT) FIGURE_COUNT };

typedef struct {
  int64_t figures[PHASES][FIGURE_COUNT];
  int peers_ever;
  int letters;           /* sent to it, and not yet found */
  MPI_Request *receives; /* outstanding */
  int receive_count;
} tally;

static int rank_count;
static tally *tallies;
static phase now;
/* A bit for each pair of ranks. */
static unsigned char *ever_met, *met[PHASES], *fed[PHASES];

void traffic_start(int ranks) {
  int64_t size = divide_up((int64_t)ranks * ranks, 8);
  rank_count = ranks;
  tallies = uncounted(ranks, sizeof *tallies);
  ever_met = uncounted(size, 1);
  for (int p = 0; p < PHASES; p++) {
    met[p] = uncounted(size, 1);
    fed[p] = uncounted(size, 1);
  }
}

void traffic_enter(phase next) { now = next; }

static int64_t *figures_of(int rank) { return tallies[rank].figures[now]; }

static bool is_new(unsigned char *pairs, int a, int b) {
  int64_t pair = (int64_t)a * rank_count + b;
  bool known = pairs[pair / 8] >> pair % 8 & 1;
  pairs[pair / 8] |= 1 << pair % 8;
  return !known;
}

static void count_end(int rank, int other, int64_t bytes) {
  figures_of(rank)[OF_messages]++;
  figures_of(rank)[OF_bytes] += bytes;
  figures_of(rank)[OF_peers] += is_new(met[now], rank, other);
  tallies[rank].peers_ever += is_new(ever_met, rank, other);
}

/* The simulated jobs leave no rank out, so every communicator numbers the ranks as world does. */
static void count_message(int from, int to, int64_t bytes, bool of_fields) {
  if (of_fields) figures_of(from)[OF_field_bytes] += bytes;
  if (from == to) return;
  count_end(from, to, bytes);
  count_end(to, from, bytes);
  if (!of_fields || !is_new(fed[now], from, to)) return;
  figures_of(from)[OF_targets]++;
  figures_of(to)[OF_sources]++;
}

void traffic_print(phase which) {
  static const char *const names[] = {FIGURES(AS_TEXT)};
  int64_t moved = 0;
  for (int f = 0; f < FIGURE_COUNT; f++) {
    int64_t most = 0;
    for (int r = 0; r < rank_count; r++) most = MAX(most, tallies[r].figures[which][f]);
    printf("\"%s\": %" PRId64 ", ", names[f], most);
  }
  for (int r = 0; r < rank_count; r++) moved += tallies[r].figures[which][OF_field_bytes];
  printf("\"all_field_bytes\": %" PRId64, moved);
}

int traffic_most_peers(void) {
  int most = 0;
  for (int r = 0; r < rank_count; r++) most = MAX(most, tallies[r].peers_ever);
  return most;
}

/* SimGrid calls the error handler only from the functions that these replace. */
static int checked(int code) {
  if (code != MPI_SUCCESS) abort();
  return code;
}

static int64_t bytes_of(int count, MPI_Datatype type) {
  int size;
  PMPI_Type_size(type, &size);
  return (int64_t)count * size;
}

/* ---- Between two ranks ---- */

int MPI_Send(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm) {
  count_message(current_rank(), to, bytes_of(count, type), false);
  return checked(PMPI_Send(data, count, type, to, tag, comm));
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
  count_message(current_rank(), to, bytes_of(count, type), false);
  tallies[to].letters++;
  return checked(PMPI_Isend(data, count, type, to, tag, comm, request));
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request) {
  count_message(current_rank(), to, bytes_of(count, type), true);
  return checked(PMPI_Issend(data, count, type, to, tag, comm, request));
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
  checked(PMPI_Irecv(data, count, type, from, tag, comm, request));
  tally *own = &tallies[current_rank()];
  if (!own->receives) own->receives = uncounted(4 * rank_count, sizeof(MPI_Request));
  if (own->receive_count == 4 * rank_count) abort();
  own->receives[own->receive_count++] = *request;
  own->figures[now][OF_receives] = MAX(own->figures[now][OF_receives], own->receive_count);
  return MPI_SUCCESS;
}

static bool test(MPI_Request *request, MPI_Status *status) {
  MPI_Request tested = *request;
  int done;
  checked(PMPI_Test(request, &done, status));
  tally *own = &tallies[current_rank()];
  for (int n = 0; done && n < own->receive_count; n++)
    if (own->receives[n] == tested) own->receives[n] = own->receives[--own->receive_count];
  return done;
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
  if (!(*done = test(request, status))) charge_poll();
  return MPI_SUCCESS;
}

int MPI_Testsome(int count, MPI_Request *requests, int *done, int *which, MPI_Status *statuses) {
  int live = *done = 0;
  for (int n = 0; n < count; n++) {
    if (requests[n] == MPI_REQUEST_NULL) continue;
    live++;
    if (test(&requests[n], statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[*done]))
      which[(*done)++] = n;
  }
  if (!*done) charge_poll();
  if (!live) *done = MPI_UNDEFINED;
  return MPI_SUCCESS;
}

/* SimGrid is slow to find nothing, and is spared where nothing has been sent. */
int MPI_Iprobe(int from, int tag, MPI_Comm comm, int *found, MPI_Status *status) {
  tally *own = &tallies[current_rank()];
  *found = false;
  if (own->letters) checked(PMPI_Iprobe(from, tag, comm, found, status));
  own->letters -= *found;
  if (!*found) charge_poll();
  return MPI_SUCCESS;
}

/* ---- Collectives ---- */

int MPI_Bcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  figures_of(current_rank())[OF_collective_bytes] += bytes_of(count, type);
  return checked(PMPI_Bcast(data, count, type, root, comm));
}

int MPI_Allreduce(const void *mine, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  figures_of(current_rank())[OF_collective_bytes] += bytes_of(count, type);
  return checked(PMPI_Allreduce(mine, all, count, type, op, comm));
}

/* These two count as a message between the root and each rank, which is how MPI does them. */
int MPI_Gatherv(const void *mine, int count, MPI_Datatype type, void *all, const int *counts,
                const int *starts, MPI_Datatype all_type, int root, MPI_Comm comm) {
  figures_of(current_rank())[OF_collective_bytes] += bytes_of(count, type);
  count_message(current_rank(), root, bytes_of(count, type), true);
  return checked(PMPI_Gatherv(mine, count, type, all, counts, starts, all_type, root, comm));
}

int MPI_Scatterv(const void *all, const int *counts, const int *starts, MPI_Datatype all_type,
                 void *mine, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  figures_of(current_rank())[OF_collective_bytes] += bytes_of(count, type);
  count_message(root, current_rank(), bytes_of(count, type), true);
  return checked(PMPI_Scatterv(all, counts, starts, all_type, mine, count, type, root, comm));
}
