/* The end of an instance: by cairn_finalize, or by MPI_Finalize or exit where the model has left
 * that out. */
#ifndef CLIENT_FINALIZE_H
#define CLIENT_FINALIZE_H

#include "client/cairn.h"
#include "common/failure.h"

/* How a hook that cannot be taken back finds the instance. It may outlive that, and frees itself.
 */
typedef struct end_hook end_hook;

typedef struct {
  end_hook *on_mpi_finalize, *on_exit;
  int outcome; /* of the first, for a cairn_finalize that a later hook of the model's makes */
} end_hooks;

/* Provides for a compute rank that ends without cairn_finalize. */
void finalize_install_hooks(cairn_io *io);

/* Collective over all ranks: stops the threads, and closes the network. */
void finalize_close_network(cairn_io *io);
/* The same once the writers are running. They end, and return `parting`. */
void finalize_disconnect(cairn_io *io, const failure *parting);

#endif
