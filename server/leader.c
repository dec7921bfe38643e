#include "server/leader.h"

#include <stdlib.h>

leader *leader_new(writer_context *writer) {
  leader *self = NEW(leader, 1);
  self->writer = writer;
  self->jobs.writer = writer;
  self->token = token_new();
  return self;
}

void leader_free(leader *self) {
  if (!self) return;
  report_close(&self->report);
  set_search_free(&self->reading.search);
  chosen_set_free(&self->reading.chosen);
  free(self->reading.states);
  history_free(&self->history);
  catalog_close(&self->catalog);
  dispatch_free(&self->jobs);
  free(self);
}

void leader_reply(const leader *self, message_kind kind, blob body) {
  network *net = self->writer->net;
  channel_send(&net->control, network_root(net), kind, body);
}
