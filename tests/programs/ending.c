/* Models that start late, end in their own ways, or meet a limit: ending CASE [RANK]. Each
 * case returns to MPI_Finalize. */
#include "tests/programs/one_field_model.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static model first, second;
static int rank, chosen; /* in the world; the chosen one does what the others do not */

static void checkpoint(model *self, int step) {
  model_fill(self, step);
  cairn_checkpoint(self->io, &(cairn_clock){.step = step});
}

static bool start(void) { return model_start(&first, MPI_COMM_WORLD, NULL); }

static _Noreturn void stay(void) {
  for (;;) pause();
}

/* The array is gone by the time of MPI_Finalize. */
static void forgets_to_finalize(void) {
  if (!start()) return;
  double *array =
      mmap(NULL, sizeof first.v, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  model_fill(&first, 1);
  cairn_bind(first.state, "v", memcpy(array, first.v, sizeof first.v), NULL);
  cairn_checkpoint(first.io, &(cairn_clock){.step = 1});
  cairn_step(first.io, &(cairn_clock){.step = 2}, &(bool){false});
  munmap(array, sizeof first.v);
}

static void forgets_on_one_rank(void) {
  if (start()) checkpoint(&first, 1);
  if (rank != chosen) model_end(&first);
}

static void forgets_two_instances(void) {
  if (!model_start(&first, MPI_COMM_WORLD, "first.yaml")) return;
  checkpoint(&first, 1);
  if (model_start(&second, first.comm, "second.yaml")) checkpoint(&second, 2);
}

static void leaves_while_the_others_go_on(void) {
  if (start()) checkpoint(&first, 1);
  if (rank == chosen) return;
  if (first.comm != MPI_COMM_NULL) checkpoint(&first, 2);
  if (rank == 0) printf("%s\n", cairn_error_message(first.io));
  model_end(&first);
}

static int finalize_in_hook(MPI_Comm self, int key, void *value, void *unused) {
  (void)self, (void)key, (void)value, (void)unused;
  CHECK(cairn_finalize(first.io) == CAIRN_OK);
  return MPI_SUCCESS;
}

static void install_hook(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, finalize_in_hook, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

static void has_an_older_hook_of_its_own(void) {
  install_hook();
  if (start()) checkpoint(&first, 1);
}

static void has_a_newer_hook_of_its_own(void) {
  if (start()) checkpoint(&first, 1);
  install_hook();
}

static void end_everything(void) {
  model_end(&first);
  MPI_Finalize();
}

static void finalizes_in_an_exit_handler(void) {
  atexit(end_everything);
  if (start()) checkpoint(&first, 1);
  exit(0);
}

/* The processes never quite end, so that mpiexec notices no more than srun would. */
static void exits_without_ending_mpi(void) {
  atexit(stay);
  if (start()) {
    checkpoint(&first, 1);
    cairn_wait(first.io);
  }
  exit(0);
}

static void has_a_child_that_exits(void) {
  if (start()) {
    pid_t child = fork();
    if (!child) exit(0);
    waitpid(child, NULL, 0);
    sleep(2);
    checkpoint(&first, 1);
  }
  model_end(&first);
}

static void calls_after_mpi_has_ended(void) {
  start();
  MPI_Finalize();
  CHECK(cairn_wait(first.io) == CAIRN_ERR_USAGE);
  CHECK(cairn_finalize(first.io) == CAIRN_ERR_USAGE);
  CHECK(cairn_init(MPI_COMM_WORLD, NULL, &second.io, &second.comm) == CAIRN_ERR_USAGE);
  printf("%s\n", cairn_error_message(second.io));
  exit(0);
}

static void never_calls_init(void) {
  if (rank == chosen) stay();
  start();
}

/* The others are signalled while they wait, and a message of the model's is waiting too. */
static void calls_init_late(void) {
  int sent = 7, received = 0, tag = 32749;
  MPI_Request request;
  pid_t waiting = getpid();
  MPI_Bcast(&waiting, sizeof waiting, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Isend(&sent, 1, MPI_INT, 0, tag, MPI_COMM_WORLD, &request);
    sleep(2);
    kill(waiting, SIGUSR1);
  }
  bool stop = false;
  start();
  if (rank == 0) MPI_Irecv(&received, 1, MPI_INT, 1, tag, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  for (int step = 1; step < 100 && !stop; step++)
    cairn_step(first.io, &(cairn_clock){.step = step}, &stop);
  CHECK(stop && (rank || received == sent));
  model_end(&first);
}

static void writes_as_a_writer(void) {
  static char buffer[BUFSIZ];
  setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
  if (!start()) cairn_wait(first.io);
  model_end(&first);
  stay();
}

/* MPI has made its own files by now. */
static void has_a_limit_on_file_size(void) {
  if (rank == chosen) setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
  if (start()) {
    int code = cairn_checkpoint(first.io, &(cairn_clock){.step = 1});
    if (!code) code = cairn_wait(first.io);
    if (rank == 0) printf("code %d: %s\n", code, cairn_error_message(first.io));
  }
  model_end(&first);
}

#define CASE(run)                                                                                  \
  { #run, run }

static const struct {
  const char *name;
  void (*run)(void);
} cases[] = {CASE(forgets_to_finalize),
             CASE(forgets_on_one_rank),
             CASE(forgets_two_instances),
             CASE(leaves_while_the_others_go_on),
             CASE(has_an_older_hook_of_its_own),
             CASE(has_a_newer_hook_of_its_own),
             CASE(finalizes_in_an_exit_handler),
             CASE(exits_without_ending_mpi),
             CASE(has_a_child_that_exits),
             CASE(calls_after_mpi_has_ended),
             CASE(never_calls_init),
             CASE(calls_init_late),
             CASE(writes_as_a_writer),
             CASE(has_a_limit_on_file_size)};

int main(int argc, char **argv) {
  for (size_t n = 0; argc >= 2 && n < sizeof cases / sizeof *cases; n++) {
    if (strcmp(argv[1], cases[n].name)) continue;
    int level = getenv("THREAD_MULTIPLE") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED;
    MPI_Init_thread(NULL, NULL, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    chosen = argc > 2 ? (int)strtol(argv[2], NULL, 10) : -1;
    cases[n].run();
    MPI_Finalize();
    return 0;
  }
  return 2;
}
