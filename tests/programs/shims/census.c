/* Counts what a rank holds, writers included, when asked from outside: once the file "census.N"
 * appears, for N = 0, 1, ..., each rank answers with a line of JSON in "census.N.<rank>".
 * test_endurance.py checks that Cairn makes MPI objects by no other calls than these. */
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_long requests_begun, requests_ended, objects; /* MPI's handles of other kinds */
static int rank;

static void *answer_for_ever(void *unused) {
  for (int number = 0;; number++) {
    char path[64];
    snprintf(path, sizeof path, "census.%d", number);
    while (access(path, F_OK) != 0) usleep(20000);
    snprintf(path, sizeof path, "census.%d.%d", number, rank);
    FILE *answer = fopen(path, "w");
    if (!answer) abort();
    struct mallinfo2 heap = mallinfo2();
    fprintf(answer,
            "{\"pid\": %d, \"heap\": %zu, \"requests\": %ld, \"requests_ended\": %ld, "
            "\"objects\": %ld}\n",
            (int)getpid(), heap.uordblks + heap.hblkhd, requests_begun - requests_ended,
            (long)requests_ended, (long)objects);
    fclose(answer);
  }
  return unused;
}

int MPI_Init_thread(int *argc, char ***argv, int wanted, int *given) {
  int code = PMPI_Init_thread(argc, argv, wanted, given);
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  pthread_t thread;
  if (pthread_create(&thread, NULL, answer_for_ever, NULL) || pthread_detach(thread)) abort();
  return code;
}

static int began(int code) {
  requests_begun++;
  return code;
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return began(PMPI_Isend(data, count, type, to, tag, comm, request));
}

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request) {
  return began(PMPI_Issend(data, count, type, to, tag, comm, request));
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request) {
  return began(PMPI_Irecv(data, count, type, from, tag, comm, request));
}

int MPI_Ibarrier(MPI_Comm comm, MPI_Request *request) {
  return began(PMPI_Ibarrier(comm, request));
}

int MPI_Iallreduce(const void *mine, void *all, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
  return began(PMPI_Iallreduce(mine, all, count, type, op, comm, request));
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status) {
  int was_live = *request != MPI_REQUEST_NULL, code = PMPI_Test(request, done, status);
  requests_ended += was_live && *done;
  return code;
}

int MPI_Testsome(int count, MPI_Request *requests, int *done, int *which, MPI_Status *statuses) {
  int code = PMPI_Testsome(count, requests, done, which, statuses);
  if (*done != MPI_UNDEFINED) requests_ended += *done;
  return code;
}

static int made(int code, const MPI_Comm *comm) {
  objects += *comm != MPI_COMM_NULL;
  return code;
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy) { return made(PMPI_Comm_dup(comm, copy), copy); }

int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm *part) {
  return made(PMPI_Comm_split(comm, color, key, part), part);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *part) {
  return made(PMPI_Comm_split_type(comm, type, key, info, part), part);
}

int MPI_Comm_free(MPI_Comm *comm) {
  objects--;
  return PMPI_Comm_free(comm);
}

int MPI_Comm_create_keyval(MPI_Comm_copy_attr_function *copy, MPI_Comm_delete_attr_function *drop,
                           int *key, void *extra) {
  objects++;
  return PMPI_Comm_create_keyval(copy, drop, key, extra);
}

int MPI_Comm_free_keyval(int *key) {
  objects--;
  return PMPI_Comm_free_keyval(key);
}

int MPI_Info_create(MPI_Info *info) {
  objects++;
  return PMPI_Info_create(info);
}

int MPI_Info_free(MPI_Info *info) {
  objects--;
  return PMPI_Info_free(info);
}

int MPI_Win_allocate_shared(MPI_Aint size, int unit, MPI_Info info, MPI_Comm comm, void *base,
                            MPI_Win *window) {
  int code = PMPI_Win_allocate_shared(size, unit, info, comm, base, window);
  objects += code == MPI_SUCCESS;
  return code;
}

int MPI_Win_free(MPI_Win *window) {
  objects--;
  return PMPI_Win_free(window);
}
