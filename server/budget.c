/* How a writer spends its memory: up to 9/16 on three windows, a quarter on the disk threads' two
 * buffers each, and an eighth on what MPI takes in unasked. */
#include "server/writer.h"

/* Open MPI's shared memory has 512 fragments. Each acknowledgement holds one until its rank polls,
 * and with none left the writers could not even tell each other that they have finished. */
enum { MOST_GRANTED = 448 };

int server_grant(int64_t memory, int peer_count) {
  /* The most that a transport sends before the receive is posted. */
  const int64_t eager_bytes = 64L * 1024;
  int64_t messages = MIN(memory / 8 / eager_bytes, MOST_GRANTED);
  return (int)MAX(MIN(messages / MAX(peer_count, 1), IN_FLIGHT_LIMIT), 1);
}

plan_options server_plan_options(const schema *state, const network *net, int64_t memory) {
  const int usual_count = 16;
  bool staged = sink_stages(writer_format(state), state), wide = writer_format(state)->wide_bands;
  int64_t bytes = schema_bytes(state) / net->writers.count, share = MIN(memory, 256 * MIB) / 16;
  int64_t window = MIN(bytes / usual_count + BATCH_BYTES, staged || wide ? share : 2 * share);
  /* Larger ones are worth their memory if the whole state can then leave with no further call. */
  int peers = (int)divide_up(net->compute.count, net->writers.count);
  int64_t enough = bytes / server_grant(memory, peers) + BATCH_BYTES;
  if (!staged && !wide && enough <= memory / 16 * 3) window = MAX(window, enough);
  /* Every peer must be granted one send, so wide bands stop where there would be too many. */
  int least_bands = (int)divide_up(net->compute.count, MOST_GRANTED);
  return (plan_options){net->writers.count, MAX(window, BATCH_BYTES), wide, least_bands};
}

int server_disk_threads(int64_t memory) { return (int)MAX(MIN(memory / 8 / BATCH_BYTES, 8), 1); }
