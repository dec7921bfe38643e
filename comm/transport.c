#include "comm/transport.h"

transport transport_open(network *net) { return (transport){.net = net}; }

int transport_pending(const transport *self) { return self->in_flight.count; }

const request_note *transport_pending_note(const transport *self, int n) {
  return &self->in_flight.notes[n];
}

bool transport_has_room(const transport *self) { return transport_pending(self) < IN_FLIGHT_LIMIT; }

/* The other end is woken when it has something to do. In a read, a rank posts its receives long
 * before the writer has the data, and needs no word that a send has finished. */
static void wake(const transport *self, const request_note *note, bool has_news_in_a_read) {
  if (note->tag == TO_WRITERS || has_news_in_a_read)
    wakeups_wake(&self->net->control.wakeups, note->rank);
}

void transport_send(transport *self, data_direction way, request_note note, const char *bytes,
                    int64_t size) {
  note.tag = way;
  MPI_Issend(bytes, (int)size, MPI_BYTE, note.rank, way, self->net->data,
             request_set_add(&self->in_flight, note));
  wake(self, &note, true);
}

void transport_receive(transport *self, data_direction way, request_note note, char *bytes,
                       int64_t size) {
  note.tag = way;
  note.receives = true;
  MPI_Irecv(bytes, (int)size, MPI_BYTE, note.rank, way, self->net->data,
            request_set_add(&self->in_flight, note));
  wake(self, &note, false);
}

typedef struct {
  const transport *transport;
  request_callback *done;
  void *context;
} transport_caller;

static void finish_message(void *context, const request_note *note, int received) {
  const transport_caller *caller = context;
  caller->done(caller->context, note, received);
  wake(caller->transport, note, note->receives);
}

bool transport_test(transport *self, request_callback *done, void *context) {
  return request_set_test(&self->in_flight, finish_message,
                          &(transport_caller){self, done, context});
}

void transport_free(transport *self) { request_set_free(&self->in_flight); }
