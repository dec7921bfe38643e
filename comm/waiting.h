/* How a rank waits. Blocking MPI calls spin, so every wait is a loop that polls and then sleeps.
 *
 * All that works round one MPI, or serves only a node with more ranks than cores, is in this
 * module. */
#ifndef COMM_WAITING_H
#define COMM_WAITING_H

#include <mpi.h>
#include <stdbool.h>

/* ---- Sleeping between polls ---- */

typedef struct {
  double last_moved;
} backoff;

backoff backoff_start(void);
/* How long to sleep: a small share of the time since anything moved, which keeps both the delay and
 * the cost small. */
double backoff_seconds(backoff *wait, bool moved, double longest);

/* ---- A node with more ranks than cores ----
 *
 * There, polling takes the core of the very rank that is awaited. If the whole job is on one node,
 * each rank sleeps on a futex in shared memory instead, and whoever gives it something to poll for
 * wakes it. No lock is held, so a rank that is stopped or killed holds up no other. */

typedef struct wake_flag wake_flag;

/* Start it as {0}, with which waking does nothing. */
typedef struct {
  wake_flag *flags; /* by rank */
  MPI_Win window;
  int rank;
  double slowdown; /* of this rank's polls */
} wakeups;

/* Both are collective. `pollers` is how many ranks poll as this one does, or 0 for a writer, whose
 * polls move everyone's data. */
void wakeups_open(wakeups *shared, MPI_Comm comm, int pollers);
void wakeups_close(wakeups *shared);

/* From any thread. */
void wakeups_wake(const wakeups *shared, int rank);
/* One sleep of a wait, on the flag if there is one. One thread of a rank alone may call it. */
void waiting_sleep(const wakeups *shared, backoff *wait, bool moved, double longest);

/* ---- Open MPI's shared memory ---- */

/* How many messages of field data a rank has under way. Open MPI stalls at a few times this while
 * the sender is computing. */
enum { IN_FLIGHT_LIMIT = 64 };

/* How many sends a writer lets all its peers have open, unless it has more peers than this; each
 * may always have one. Open MPI has 512 fragments of shared memory for a rank. Each acknowledgement
 * holds one until its receiver polls, and with none left the writers could not even tell each other
 * that they have finished. */
enum { OPEN_SENDS_LIMIT = 448 };

/* A longer message may not leave, or be seen to have left, until its sender polls again. */
enum { SHORT_MESSAGE_BYTES = 256 };

/* Once Open MPI 5.0 has run out of fragments, it queues its acknowledgements, and retries them only
 * after the next large message. So a rank that has waited a while for a send sends one that means
 * nothing, a nudge, at growing intervals. Zero the timer whenever something moves. */
enum { NUDGE_BYTES = 8192 };
typedef struct {
  double next, interval;
} nudge_timer;
bool nudge_is_due(nudge_timer *timer);

#endif
