#include "client/leader_link.h"

#include "comm/orders.h"

void leader_link_send(leader_link *link, network *net, message_kind kind, blob body) {
  if (net->rank != network_root(net)) {
    blob_free(&body);
    return;
  }
  channel_send(&net->control, network_leader(net), kind, body);
  link->unanswered++;
}

void leader_link_receive(leader_link *link, control_message *arrived, call_errors *errors) {
  if (arrived->kind == SIGNAL) {
    link->signalled = true;
    return;
  }
  link->unanswered--;
  if (arrived->kind == ANSWER) link->answer = blob_move(&arrived->body);
  if (arrived->kind != PUBLISHED) return;
  commit_result result = commit_result_unpack(&arrived->body);
  link->stats = result.stats;
  errors_add_unshared(errors, &result.why);
}
