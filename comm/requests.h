/* A set of MPI requests that are under way, each with a note of what it is for. The channel and the
 * transport keep theirs in one. Start it as {0}. */
#ifndef COMM_REQUESTS_H
#define COMM_REQUESTS_H

#include <mpi.h>
#include <stdbool.h>

typedef struct {
  int rank;    /* at the other end */
  void *owner; /* this and the next are the caller's, to know the request by */
  int number;
  int tag;
  bool receives;
} request_note;

typedef struct {
  MPI_Request *requests;
  request_note *notes; /* oldest first */
  int count, capacity;
  int *finished; /* room for MPI_Testsome, as is the next */
  MPI_Status *statuses;
} request_set;

/* Gives the request for an MPI call to fill in at once. */
MPI_Request *request_set_add(request_set *set, request_note note);

/* Drops the requests that have finished, and returns whether there were any. `done` is called for
 * each, with the bytes that a receive got, and may not add to the set. */
typedef void request_callback(void *context, const request_note *note, int received);
bool request_set_test(request_set *set, request_callback *done, void *context);

void request_set_free(request_set *set);

#endif
