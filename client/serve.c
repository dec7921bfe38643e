/* The writers as a program of their own. */
#include "client/instance.h"

int cairn_serve(MPI_Comm world) {
  cairn_io *io;
  MPI_Comm model;
  int code = client_init(world, NULL, (caller){.only_serves = true}, &io, &model);
  /* Otherwise the model has the message. */
  if (code && io->net.rank == 0) say("%s", cairn_error_message(io));
  int closing = cairn_finalize(io);
  return code ? code : closing;
}
