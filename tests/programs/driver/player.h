/* What the driver keeps while it plays one rank's calls, and the arguments of the current call. */
#ifndef TESTS_PROGRAMS_DRIVER_PLAYER_H
#define TESTS_PROGRAMS_DRIVER_PLAYER_H

#include "client/cairn.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* What a group of calls returns for a call that belongs to another group. */
enum { NOT_MINE = -1 };

typedef struct {
  cairn_io *io;
  MPI_Comm model;
  void **states, **buffers; /* by the numbers that the script gives them */
  FILE *loads, *dumps, *results;
  json_t *call, *result;
} player;

/* A failure of the driver itself, as opposed to one that Cairn reports. */
static inline void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "driver: failed at %s (errno: %s)\n", what, strerror(errno));
  MPI_Abort(MPI_COMM_WORLD, 99);
  abort();
}

static inline json_t *argument(const player *p, const char *key) {
  json_t *value = json_object_get(p->call, key);
  require(value != NULL, key);
  return value;
}

static inline int64_t number(const player *p, const char *key) {
  return json_integer_value(argument(p, key));
}

/* JSON's null is NULL. */
static inline const char *text(const player *p, const char *key) {
  return json_string_value(argument(p, key));
}

/* Null, or [buffer, offset in bytes]. */
static inline void *address(const player *p, const char *key) {
  json_t *pair = argument(p, key);
  if (json_is_null(pair)) return NULL;
  char *buffer = p->buffers[json_integer_value(json_array_get(pair, 0))];
  return buffer + json_integer_value(json_array_get(pair, 1));
}

static inline cairn_state *state(const player *p) { return p->states[number(p, "state")]; }
static inline cairn_type type(const player *p) { return (cairn_type)number(p, "type"); }
static inline bool is(const player *p, const char *op) { return strcmp(text(p, "op"), op) == 0; }

static inline void report(player *p, const char *key, json_t *value) {
  json_object_set_new(p->result, key, value);
}

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static inline void nap(double seconds) {
  struct timespec left = {(time_t)seconds, (long)(1e9 * (seconds - (double)(time_t)seconds))};
  while (nanosleep(&left, &left) != 0 && errno == EINTR) continue;
}

#endif
