/* What watches the library from outside while SimGrid runs it. All ranks are one process and take
 * turns on one thread, so these files keep what they know of every rank in static arrays. */
#ifndef SCALE_OBSERVER_H
#define SCALE_OBSERVER_H

#include <stdint.h>

/* Declares both names that the linker gives a function listed in CMakeLists.txt. */
#define WRAP(name) extern __typeof__(name) __real_##name, __wrap_##name

typedef enum { START, WRITE, RESTORE, FINISH, PHASES } phase;

/* traffic.c: counts MPI calls, through PMPI. */
void traffic_start(int ranks);
/* From now on, for every rank. */
void traffic_enter(phase next);
/* As members of a JSON object. */
void traffic_print(phase which);
int traffic_most_peers(void);

/* threads.c: joins the library's clock, naps and threads to simulated time. */
/* The rank that the calling thread works for. */
int current_rank(void);
/* Charges this rank for an MPI call that found nothing to do. */
void charge_poll(void);

/* heap.c: what each rank has allocated or mapped. */
void heap_start(int ranks);
/* The library's exit handler frees memory once there is no rank left to count it for. */
void heap_stop(void);
int64_t heap_peak(int rank);
/* Zeroed memory that counts for no rank. */
void *uncounted(int64_t count, int64_t size) __attribute__((returns_nonnull));

#endif
