/* A rank's naps pass in simulated time. The library's disk threads are real ones, of which SimGrid
 * knows nothing, so no nap begins until all of them are idle again. Their work thus takes no
 * simulated time, however fast or busy this machine is. */
#include "tests/scale/observer.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <simgrid/actor.h>
#include <simgrid/engine.h>
#include <stdbool.h>
#include <time.h>

WRAP(clock_gettime);
WRAP(nanosleep);
WRAP(pthread_create);
WRAP(pthread_cond_wait);
WRAP(pthread_cond_timedwait);
WRAP(pthread_cond_signal);
WRAP(pthread_cond_broadcast);

typedef struct sleeper {
  pthread_cond_t *on;
  bool is_helper;
  sem_t woken;
  struct sleeper *next;
} sleeper;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t all_idle = PTHREAD_COND_INITIALIZER;
static sleeper *sleepers;
static int busy;                      /* helpers that are not waiting to be signalled */
static _Thread_local int helped = -1; /* the rank that started this thread, if one did */
static int polls;                     /* of the rank that is running, since it last napped */

int current_rank(void) { return helped >= 0 ? helped : (int)sg_actor_self_get_pid() - 1; }

/* With the lock held. */
static void add_busy(int change) {
  if (!(busy += change)) __real_pthread_cond_signal(&all_idle);
}

static void await_helpers(void) {
  pthread_mutex_lock(&lock);
  while (busy) __real_pthread_cond_wait(&all_idle, &lock);
  pthread_mutex_unlock(&lock);
}

/* ---- Time ---- */

/* By which Linux lets a sleep run over. */
static const double timer_slack = 50e-6;

static double seconds_of(const struct timespec *time) {
  return (double)time->tv_sec + 1e-9 * (double)time->tv_nsec;
}

static void nap(double seconds) {
  await_helpers();
  polls = 0;
  if (seconds > 0) sg_actor_sleep_for(seconds);
}

/* A spin must take time, or it would never end. Each nap costs the simulator an event, so a rank
 * pays for several polls at once. */
void charge_poll(void) {
  const double each = 1e-6;
  if (++polls == 16) nap(polls * each);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
  if (clock != CLOCK_MONOTONIC) return __real_clock_gettime(clock, now);
  double seconds = simgrid_get_clock();
  now->tv_sec = (time_t)seconds;
  now->tv_nsec = (long)((seconds - (double)now->tv_sec) * 1e9);
  return 0;
}

int __wrap_nanosleep(const struct timespec *length, struct timespec *left) {
  if (helped >= 0) return __real_nanosleep(length, left);
  nap(seconds_of(length) + timer_slack);
  return 0;
}

/* ---- Knowing when the helpers are idle ---- */

typedef struct {
  void *(*run)(void *);
  void *argument;
  int rank;
} helper;

static void *help(void *given) {
  const helper *self = given;
  helped = self->rank;
  void *result = self->run(self->argument);
  pthread_mutex_lock(&lock);
  add_busy(-1);
  pthread_mutex_unlock(&lock);
  return result;
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *options, void *(*run)(void *),
                          void *argument) {
  helper *self = uncounted(1, sizeof *self);
  *self = (helper){run, argument, current_rank()};
  pthread_mutex_lock(&lock);
  int error = __real_pthread_create(thread, options, help, self);
  add_busy(!error);
  pthread_mutex_unlock(&lock);
  return error;
}

/* A helper is busy from the moment that it is signalled, which a real condition would not tell. */
static bool wake(const pthread_cond_t *condition) {
  pthread_mutex_lock(&lock);
  sleeper **at = &sleepers;
  while (*at && (*at)->on != condition) at = &(*at)->next;
  sleeper *found = *at;
  if (found) {
    *at = found->next;
    add_busy(found->is_helper);
    sem_post(&found->woken);
  }
  pthread_mutex_unlock(&lock);
  return found;
}

int __wrap_pthread_cond_signal(pthread_cond_t *condition) {
  wake(condition);
  return 0;
}

int __wrap_pthread_cond_broadcast(pthread_cond_t *condition) {
  while (wake(condition)) continue;
  return 0;
}

static void lie_down(sleeper *self, pthread_cond_t *condition, pthread_mutex_t *held) {
  pthread_mutex_lock(&lock);
  *self = (sleeper){.on = condition, .is_helper = helped >= 0, .next = sleepers};
  sem_init(&self->woken, 0, 0);
  sleepers = self;
  add_busy(-self->is_helper);
  pthread_mutex_unlock(&lock);
  pthread_mutex_unlock(held);
}

int __wrap_pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *held) {
  sleeper self;
  lie_down(&self, condition, held);
  while (sem_wait(&self.woken)) continue;
  // NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): its waker took it off the list
  return pthread_mutex_lock(held);
}

/* This is how a writer naps until a helper has finished a task. */
int __wrap_pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *held,
                                  const struct timespec *until) {
  sleeper self;
  lie_down(&self, condition, held);
  await_helpers();
  bool unsignalled = wake(condition);
  if (unsignalled) nap(seconds_of(until) - simgrid_get_clock() + timer_slack);
  pthread_mutex_lock(held);
  return unsignalled ? ETIMEDOUT : 0;
}
