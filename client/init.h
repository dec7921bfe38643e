/* Starts an instance. On a writer rank, this also runs the server until the model ends. */
#ifndef CLIENT_INIT_H
#define CLIENT_INIT_H

#include "client/cairn.h"

/* What differs between the ways into Cairn: from C, from Fortran, and by cairn_serve. */
typedef struct {
  int origin;         /* from which messages count indices */
  bool return_errors; /* whatever the settings say */
  bool started_mpi;   /* and so cairn_finalize ends it */
  bool only_serves;   /* it came by cairn_serve, and so has no model */
} caller;

/* cairn_init. Even after a failure, *out is for cairn_finalize to free. */
int client_init(MPI_Comm world, const char *config_path, caller who, cairn_io **out,
                MPI_Comm *model);

#endif
