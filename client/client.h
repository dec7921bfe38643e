/* A compute rank's insides. */
#ifndef CLIENT_CLIENT_H
#define CLIENT_CLIENT_H

#include "client/files.h"
#include "client/state.h"
#include "client/vote.h"
#include "common/calendar.h"
#include "config/settings.h"
#include "server/server.h"

#include <pthread.h>

/* What differs between the languages that call Cairn. */
typedef struct {
  int origin;         /* from which messages count indices */
  bool return_errors; /* whatever the settings say */
  bool started_mpi;   /* and so cairn_finalize ends it */
  bool only_serves;   /* it came by cairn_serve, and so has no model */
} caller;

/* What cairn_step keeps between calls. */
typedef struct {
  bool has_clock, has_saved;
  cairn_clock clock, saved; /* of the last step, and of the last checkpoint or restore */
  bool decided;             /* by cairn_due, for the next cairn_step */
  cairn_clock decided_at;
  unsigned reasons;
  bool stopping;
  unsigned owed;     /* the reasons for a checkpoint that was refused */
  failure refusal;   /* what cairn_due has reported, and so refuses this step's checkpoint */
  bool off_calendar; /* the last step's date was one that the calendar lacks */
  clock_history histories[SCHEDULE_LIMIT], keep_history;
  bool followed;    /* those have taken in the move to decided_at */
  bool keep_is_due; /* one of keep_every's marks has passed since the last checkpoint */

  ballot ballot;    /* what only some ranks can know is voted on in the background */
  unsigned voted;   /* reasons from the last verdict, not yet acted on */
  bool wall_is_due; /* likewise */
  int lag, steps_left, steps_in_round; /* a round runs from one vote to the next */
  unsigned signals_seen;

  /* The root's. */
  bool writer_signalled;
  bool timing; /* a round has begun */
  double round_began, longest_round, longest_durable;
  int64_t largest_timed;
  double deadline, margin, saved_at, next_stop_file_check;
} scheduler;

/* The thread that moves data while the model computes, if MPI allows one. */
typedef struct {
  bool running, stopping;
  pthread_t thread;
  pthread_mutex_t lock; /* held throughout every call that uses MPI */
  pthread_cond_t work;
  double last_poll;
} background;

/* How a hook that cannot be taken back finds the instance, which it may outlive. */
typedef struct hook hook;

struct cairn_io {
  caller caller;
  settings settings;
  network net;
  bool connected; /* false on a writer rank, and after a failed cairn_init */
  server *server; /* in inline mode, on the ranks that write */
  model_state **states;
  int state_count;
  names state_names;
  int numbered; /* the states that have a number: the model's, and the images of mapl.h */
  mover mover;
  vote vote;
  background background;
  scheduler scheduler;
  uint64_t signals; /* those that it handles */
  hook *on_mpi_finalize, *on_exit;
  int outcome_of_hook; /* for a cairn_finalize that a later hook of the model's makes */
  struct {
    bool names_files, started;
    cairn_clock start;
    MPI_Comm with_servers;
  } mapl;

  char *call; /* the collective one under way, in words */
  double call_began;
  bool all_arrived; /* a vote has shown that every compute rank is inside it */
  failure why;      /* of that call, on this rank until a vote makes it everyone's */
  failure deferred; /* of a local call, for the next collective one */
  failure news;     /* from the background, agreed but not yet returned */
  failure misfit;   /* of the clock, to be returned once its checkpoint is durable */
  failure last;     /* what cairn_error_message gives */
  cairn_stats stats;

  blob *grants; /* by writer, during cairn_prepare */
  int grants_left;
  struct {
    bool open, begun; /* begun: the leader has had a file of it */
    failure why;
  } group;
  commit_order commit; /* of the files written since the last one */

  /* The root's dealings with the leader. */
  int unanswered;
  blob answer;
  failure unannounced;
  cairn_stats newest_stats;
};

static inline bool is_root(const cairn_io *io) { return io->net.compute.index == 0; }
static inline bool is_inline(const cairn_io *io) { return io->settings.writers.count == 0; }

static inline bool returns_errors(const cairn_io *io) {
  return io->settings.return_errors || io->caller.return_errors;
}

static inline void watch_as_set(watchdog *dog, const settings *chosen) {
  dog->timeout = chosen->timeout;
  dog->compute_timeout = chosen->compute_timeout;
}

/* init.c. Starts MPI for a model that has not, and tells whether it did. */
bool client_start_mpi(void);
int client_init(MPI_Comm world, const char *config_path, caller who, cairn_io **out,
                MPI_Comm *model);

/* Fails once MPI has ended. */
int check_mpi_unfinished(const char *call, failure *why);
/* Collective over all ranks: ends the writers, which return `parting`, and closes the network. */
void client_disconnect(cairn_io *io, const failure *parting);

/* arrival.c. Returns once every rank of world has called cairn_init, or ends the job and names one
 * that has not. Rank 0 has read the settings; the others may overwrite theirs. */
void arrival_await(cairn_io *io, MPI_Comm world, const char *config_path);

/* finalize.c. Provides for a compute rank that ends without cairn_finalize. */
void finalize_install_hooks(cairn_io *io);

/* roles.c. Collective over all ranks: shares rank 0's settings, or its error in io->last, and fills
 * in the two teams. A rank that MAPL's keys put in neither has no network afterwards. */
int roles_assign(cairn_io *io);

/* progress.c */
bool client_progress(cairn_io *io);
/* One turn of a wait: makes progress, or naps. */
void client_idle(cairn_io *io, pace *wait);
#define AWAIT(io, condition)                                                                       \
  for (pace await_pace = pace_start(); !(condition);) client_idle(io, &await_pace)
int background_start(cairn_io *io, failure *why);
void background_stop(cairn_io *io);
void client_lock(cairn_io *io);
void client_unlock(cairn_io *io);
/* With the lock held: moves data for a small share of the time since it last did. */
void client_poll(cairn_io *io);

/* call.c. A collective call is call_begin, then steps that leave their error in io->why and agree
 * on it, then call_end. */
int client_usable(cairn_io *io);
int local_failure(cairn_io *io, const failure *why);
int call_begin(cairn_io *io, const char *format, ...) PRINTF_LIKE(2, 3);
/* Votes, with io->why. The ballot may be NULL; else the caller frees its payload. */
int call_agree(cairn_io *io, ballot *mine);
int call_end(cairn_io *io);
/* Ends the job with io->last, which one rank prints. */
_Noreturn void abort_from(cairn_io *io, bool speaks);
/* The two halves of a vote, for one that runs in the background. */
void call_open_vote(cairn_io *io, const char *call, ballot *mine);
void call_close_vote(cairn_io *io);
/* Only the root does anything in these. */
void root_order(cairn_io *io, letter_kind kind, const blob *order);
void root_await_answer(cairn_io *io, blob *answer);
/* The root puts a query to the leader, once all writes are finished, and all get the answer. Frees
 * the order; the caller frees the answer, which may be NULL. */
int call_query(cairn_io *io, letter_kind kind, blob *order, blob *answer);
/* Puts the path as the leader will need it, whatever its working directory. */
void put_path(blob *order, const char *path);
/* Leaves an error in io->why if a path is missing. */
void require_path(cairn_io *io, const char *path);
int call_wait(cairn_io *io);

/* prepare.c. Prepares those of the states that any rank has changed. A first vote finds which; it
 * also totals *sum, to spare a write a second one. *planned tells whether there were any. */
int prepare_states(cairn_io *io, model_state **states, int count, uint64_t *sum, bool *planned);
bool all_prepared(model_state *const *states, int count);
/* For the words of a call that takes every state. */
typedef struct {
  char text[NAME_LIMIT + 64];
} states_text;
states_text states_format(const cairn_io *io);

/* describe.c. Call where the model should have added all its states. */
void report_stray_settings(cairn_io *io);

/* replicas.c */
void replicas_find(model_state *state);
/* This rank's term of a sum that is 0 over all ranks if every replica agrees. */
uint64_t replicas_balance(const model_state *state);
/* Collective, once that sum is not 0: finds a field and two ranks. */
int replicas_blame(cairn_io *io, model_state **states, int count);
/* Collective: passes on from the root the fields that every rank holds whole. */
int replicas_spread(model_state *state);

/* pacing.c */
void scheduler_start(cairn_io *io);
/* With the lock held, these begin and end a step. The first leaves the reasons in io->pacing, or an
 * error that all ranks share in io->why. */
void scheduler_decide(cairn_io *io, const cairn_clock *now);
void scheduler_end_step(cairn_io *io, const cairn_clock *now);
/* Ends the vote that cairn_step may have left open. */
void scheduler_settle(cairn_io *io);
void scheduler_note_saved(cairn_io *io, const cairn_clock *now);
/* Leaves an error in io->why if the clock is wrong, or in io->misfit if only the calendar is. */
void require_clock(cairn_io *io, const cairn_clock *now);
/* Fails if the schedule needs a date, and the calendar lacks this one. */
int scheduler_check_calendar(const cairn_io *io, const cairn_clock *now, failure *why);
/* Whether keep_every keeps a checkpoint of this moment. Call it once, before scheduler_note_saved.
 */
bool scheduler_is_permanent(cairn_io *io, const cairn_clock *now);

/* signals.c. Returns the signals that it could take. */
uint64_t signals_install(uint64_t wanted, bool announce);
void signals_remove(uint64_t installed);
/* How many of those signals have come. */
unsigned signals_caught(uint64_t among);

#endif
