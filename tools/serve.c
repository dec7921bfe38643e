/* cairn serve: the writers as a program of their own. No other subcommand starts MPI. */
#include "tools/command.h"

#include <cairn.h>

static status run(const invocation *call) {
  (void)call;
  int level;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
  int code = cairn_serve(MPI_COMM_WORLD);
  MPI_Finalize();
  return code ? TROUBLE : SOUND;
}

const subcommand serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "be the writers of a model that the same mpirun starts",
    .details = "Put it after the model, as in: mpirun -n 96 model : -n 2 cairn serve. Its ranks "
               "are then the writers, whatever `writers` says, and take the other settings from "
               "the model. The model must give cairn_init MPI_COMM_WORLD, and use only the "
               "communicator that it gets back.",
    .options = (const option[]){{0}},
    .examples =
        (const example[]){{"", "After \"mpirun -n 96 model : -n 2\", be two writers."}, {0}},
    .run = run,
};
