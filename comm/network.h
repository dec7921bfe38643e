/* A rank's place among the others, and its means of reaching them. */
#ifndef COMM_NETWORK_H
#define COMM_NETWORK_H

#include "comm/pace.h"
#include "comm/watchdog.h"

typedef struct {
  int rank; /* in the communicator given to cairn_init, as in every message to the user */
  team compute, writers;
  MPI_Comm data;
  MPI_Comm writers_comm; /* only for PnetCDF; MPI_COMM_NULL on other ranks */
  post mail;
  MPI_Win bell_memory;
  watchdog watchdog;
} network;

/* Collective over world. The teams are filled in afterwards. */
void network_open(network *net, MPI_Comm world);

/* Takes over the list, which is rising. Writers that are not dedicated compute as well. */
void network_form_teams(network *net, int *writers, int writer_count, bool dedicated);

/* Collective. Where ranks outnumber the cores, polling takes the core of the very rank that is
 * awaited. If they are all on one node, they can sleep until they are rung instead. */
void network_hang_bells(network *net);
/* The bell that wakes this rank, or NULL. */
static inline bell *network_bell(const network *net) {
  return net->mail.bells ? &net->mail.bells[net->rank] : NULL;
}
/* One nap of a wait. */
void network_nap(network *net, pace *wait, bool moved, double longest);

/* The next letter that is not the watchdog's. The caller frees its body. */
bool network_receive(network *net, letter *out);

/* Collective. No rank leaves until all have arrived and no letter is under way. */
void network_close(network *net);

#endif
