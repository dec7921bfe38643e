#include "server/budget.h"

#include "comm/waiting.h"
#include "server/formats.h"
#include "store/sink.h"

int server_credit(int64_t memory, int peer_count) {
  /* The most that MPI sends before the receive is posted. */
  const int64_t eager_bytes = 64L * 1024;
  int64_t messages = MIN(memory / 8 / eager_bytes, OPEN_SENDS_LIMIT);
  return (int)MAX(MIN(messages / MAX(peer_count, 1), IN_FLIGHT_LIMIT), 1);
}

plan_options server_plan_options(const schema *state, int compute_count, int writer_count,
                                 int64_t memory) {
  const int usual_count = 16;
  bool staged = sink_stages(writer_format(state), state), wide = writer_format(state)->wide_bands;
  int64_t bytes = schema_bytes(state) / writer_count, share = MIN(memory, 256 * MIB) / 16;
  int64_t window = MIN(bytes / usual_count + BATCH_BYTES, staged || wide ? share : 2 * share);
  /* Larger windows are worth their memory if the whole state can then leave with no further call.
   */
  int peers = (int)divide_up(compute_count, writer_count);
  int64_t enough = bytes / server_credit(memory, peers) + BATCH_BYTES;
  if (!staged && !wide && enough <= memory / 16 * 3) window = MAX(window, enough);
  /* Every peer must be granted one send, so wide bands stop where there would be too many. */
  int least_bands = (int)divide_up(compute_count, OPEN_SENDS_LIMIT);
  return (plan_options){writer_count, MAX(window, BATCH_BYTES), wide, least_bands};
}

int server_disk_threads(int64_t memory) { return (int)MAX(MIN(memory / 8 / BATCH_BYTES, 8), 1); }
