/* A model that sets its process up in its own way. Each rank appends a line of JSON to
 * process<rank> before cairn_init, while Cairn runs, and after cairn_finalize. */
#include "tests/programs/one_field_model.h"

#include <dirent.h>
#include <fenv.h>
#include <jansson.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static model self;

static json_t *signals(void) {
  json_t *all = json_array();
  sigset_t blocked;
  pthread_sigmask(SIG_SETMASK, NULL, &blocked);
  for (int number = 1; number < SIGSYS; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    json_array_append_new(all, json_pack("[Ib]", (json_int_t)(intptr_t)action.sa_handler,
                                         sigismember(&blocked, number)));
  }
  return all;
}

static json_t *limits(void) {
  json_t *all = json_array();
  struct rlimit limit;
  for (int resource = 0; !getrlimit(resource, &limit); resource++)
    json_array_append_new(all, json_integer((json_int_t)limit.rlim_cur));
  return all;
}

static json_t *environment(void) {
  json_t *all = json_array();
  for (char **entry = environ; *entry; entry++) json_array_append_new(all, json_string(*entry));
  return all;
}

static int entries(const char *path) {
  DIR *directory = opendir(path);
  int count = 0;
  CHECK(directory != NULL);
  while (readdir(directory)) count++;
  closedir(directory);
  return count;
}

static bool mpi_errors_return(void) {
  MPI_Errhandler handler;
  MPI_Comm_get_errhandler(MPI_COMM_WORLD, &handler);
  bool returns = handler == MPI_ERRORS_RETURN;
  MPI_Errhandler_free(&handler);
  return returns;
}

/* The same number each time, unless something else has drawn from the generator or seeded it. */
static int next_random(void) {
  int drawn = rand();
  srand(5);
  return drawn;
}

static void note(FILE *notes, const char *when) {
  char directory[PATH_MAX];
  cpu_set_t cores;
  mode_t mask = umask(0);
  umask(mask);
  sched_getaffinity(0, sizeof cores, &cores);
  json_t *line =
      json_pack("{ss so so so ss ss si si si si si si sb si si}", "when", when, "signals",
                signals(), "limits", limits(), "environment", environment(), "directory",
                getcwd(directory, sizeof directory), "locale", setlocale(LC_ALL, NULL), "umask",
                mask, "cores", CPU_COUNT(&cores), "priority", getpriority(PRIO_PROCESS, 0),
                "rounding", fegetround(), "traps", fegetexcept(), "random", next_random(),
                "mpi_errors_return", mpi_errors_return(), "threads", entries("/proc/self/task"),
                "files", entries("/proc/self/fd"));
  CHECK(line && !json_dumpf(line, notes, 0) && fputc('\n', notes) != EOF);
  json_decref(line);
}

static void set_up(void) {
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGALRM);
  pthread_sigmask(SIG_BLOCK, &blocked, NULL);
  signal(SIGHUP, SIG_IGN);
  umask(027);
  srand(5);
  CHECK(setlocale(LC_ALL, "C.UTF-8") != NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  fesetround(FE_UPWARD);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); /* as -ffpe-trap does */
}

static void compute(FILE *notes) {
  static double unset[CELLS]; /* as -finit-real=snan leaves an array */
  for (int i = 0; i < CELLS; i++) memcpy(&unset[i], &(uint64_t){0x7ff4000000000000}, sizeof *unset);
  cairn_add_field(self.state, "unset", CAIRN_F64, "x", unset);
  cairn_set_attribute(self.state, "unset", "_FillValue", CAIRN_F64, 1, &(double){NAN});
  cairn_clock clock = {0};
  bool flag;
  cairn_restore(self.io, &clock, &flag);
  for (; clock.step <= 4; clock.step++) cairn_step(self.io, &clock, &flag);
  cairn_restore(self.io, &clock, &flag);
  CHECK(flag);
  model_round_trip(&self, "first.nc", 1);
  note(notes, "during");
}

int main(void) {
  int rank, level;
  char path[32];
  MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  snprintf(path, sizeof path, "process%d", rank);
  FILE *notes = fopen(path, "w");
  CHECK(notes != NULL);
  json_object_seed(0);
  set_up();
  note(notes, "before");
  if (model_start(&self, MPI_COMM_WORLD, NULL)) compute(notes);
  model_end(&self);
  note(notes, "after");
  fclose(notes);
  fesetround(FE_TONEAREST); /* netCDF-C may start HDF5 again at exit, which needs this mode */
  MPI_Finalize();
  return 0;
}
