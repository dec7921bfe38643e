#include "comm/orders.h"

#include "common/memory.h"
#include "common/values.h"

#include <stdlib.h>
#include <string.h>

blob write_order_pack(const write_order *order) {
  blob body = {0};
  PUT(&body, order->state);
  blob_put_text(&body, order->path);
  PUT(&body, order->clock);
  PUT(&body, order->overwrite);
  PUT(&body, order->seconds_ago);
  attributes_put(&body, &order->attributes);
  return body;
}

write_order write_order_unpack(blob *body) {
  write_order order = {0};
  GET(body, order.state);
  order.path = blob_get_text(body);
  GET(body, order.clock);
  GET(body, order.overwrite);
  GET(body, order.seconds_ago);
  attributes_get(body, &order.attributes);
  return order;
}

blob commit_order_pack(const commit_order *order) {
  blob body = {0};
  PUT(&body, order->clock);
  PUT(&body, order->permanent);
  PUT(&body, order->stall);
  PUT(&body, order->waited);
  blob_put_failure(&body, &order->why);
  return body;
}

commit_order commit_order_unpack(blob *body) {
  commit_order order = {0};
  GET(body, order.clock);
  GET(body, order.permanent);
  GET(body, order.stall);
  GET(body, order.waited);
  blob_get_failure(body, &order.why);
  return order;
}

blob commit_result_pack(const commit_result *result) {
  blob body = {0};
  blob_put_failure(&body, &result->why);
  PUT(&body, result->stats);
  return body;
}

commit_result commit_result_unpack(blob *body) {
  commit_result result = {0};
  blob_get_failure(body, &result.why);
  GET(body, result.stats);
  return result;
}

blob stop_order_pack(const stop_order *order) {
  blob body = {0};
  blob_put_failure(&body, &order->why);
  return body;
}

stop_order stop_order_unpack(blob *body) {
  stop_order order = {0};
  blob_get_failure(body, &order.why);
  return order;
}

blob query_answer_pack(const query_answer *answer) {
  blob body = {0};
  blob_put_failure(&body, &answer->why);
  blob_put_nested(&body, &answer->body);
  return body;
}

query_answer query_answer_unpack(blob *body) {
  query_answer answer = {0};
  blob_get_failure(body, &answer.why);
  answer.body = blob_get_nested(body);
  return answer;
}

blob plan_query_pack(const plan_query *query) {
  blob body = {0};
  PUT(&body, query->state);
  PUT(&body, query->origin);
  schema_put(&body, &query->schema);
  blob_put_array(&body, query->spreads, query->schema.dim_count, sizeof(spread));
  blob_put_array(&body, query->peer_counts, query->writer_count, sizeof(uint64_t));
  return body;
}

plan_query plan_query_unpack(blob *body) {
  plan_query query = {0};
  GET(body, query.state);
  GET(body, query.origin);
  schema_get(body, &query.schema);
  query.spreads = blob_get_array(body, &(int){0}, sizeof(spread));
  query.peer_counts = blob_get_array(body, &query.writer_count, sizeof(uint64_t));
  return query;
}

blob path_query_pack(const path_query *query) {
  blob body = {0};
  blob_put_text(&body, query->path);
  return body;
}

path_query path_query_unpack(blob *body) {
  path_query query = {0};
  query.path = blob_get_text(body);
  return query;
}

blob header_query_pack(const header_query *query) {
  blob body = {0};
  blob_put_text(&body, query->path);
  blob_put_text(&body, query->state);
  PUT(&body, query->optional);
  for (const question *asked = query->questions; asked < query->questions + query->count; asked++) {
    PUT(&body, asked->of_length);
    PUT(&body, asked->type);
    PUT(&body, asked->lenient);
    blob_put_text(&body, asked->field ? asked->field : "");
    blob_put_text(&body, asked->name ? asked->name : "");
  }
  return body;
}

header_query header_query_unpack(blob *body) {
  header_query query = {0};
  query.path = blob_get_text(body);
  query.state = blob_get_text(body);
  GET(body, query.optional);
  while (!blob_ended(body)) {
    question *asked = APPEND(query.questions, query.count);
    GET(body, asked->of_length);
    GET(body, asked->type);
    GET(body, asked->lenient);
    asked->field = blob_get_text(body);
    asked->name = blob_get_text(body);
  }
  return query;
}

blob header_answer_pack(const header_answer *answer) {
  blob body = {0};
  PUT(&body, answer->version);
  for (const header_item *item = answer->items; item < answer->items + answer->count; item++) {
    PUT(&body, item->count);
    PUT(&body, item->type);
    blob_put_array(&body, item->values, item->values ? (int)item->count : 0, type_size(item->type));
  }
  return body;
}

header_answer header_answer_unpack(blob *body) {
  header_answer answer = {0};
  GET(body, answer.version);
  while (!blob_ended(body)) {
    header_item *item = APPEND(answer.items, answer.count);
    GET(body, item->count);
    GET(body, item->type);
    blob values = blob_get_nested(body);
    item->values = duplicate(values.bytes, values.size);
  }
  return answer;
}

void header_answer_free(header_answer *answer) {
  for (int n = 0; n < answer->count; n++) free(answer->items[n].values);
  free(answer->items);
  *answer = (header_answer){0};
}

blob map_query_pack(const map_query *query) {
  blob body = {0};
  PUT(&body, query->of_set);
  PUT(&body, query->again);
  blob_put_text(&body, query->remedy);
  for (const file_to_map *file = query->files; file < query->files + query->count; file++) {
    PUT(&body, file->state);
    blob_put_text(&body, file->path);
    PUT(&body, file->asked);
  }
  return body;
}

map_query map_query_unpack(blob *body) {
  map_query query = {0};
  GET(body, query.of_set);
  GET(body, query.again);
  query.remedy = blob_get_text(body);
  while (!blob_ended(body)) {
    file_to_map *file = APPEND(query.files, query.count);
    GET(body, file->state);
    file->path = blob_get_text(body);
    GET(body, file->asked);
  }
  return query;
}

blob map_answer_pack(const map_answer *answer) {
  blob body = {0};
  PUT(&body, answer->found);
  PUT(&body, answer->clock);
  for (int n = 0; n < answer->count; n++) {
    PUT(&body, answer->files[n].found);
    blob_put_array(&body, answer->files[n].fields, answer->files[n].field_count, sizeof(bool));
  }
  return body;
}

map_answer map_answer_unpack(blob *body) {
  map_answer answer = {0};
  GET(body, answer.found);
  GET(body, answer.clock);
  while (!blob_ended(body)) {
    mapped_file *file = APPEND(answer.files, answer.count);
    GET(body, file->found);
    file->fields = blob_get_array(body, &file->field_count, sizeof(bool));
  }
  return answer;
}

blob finish_query_pack(const finish_query *query) {
  blob body = {0};
  for (int n = 0; n < query->count; n++) schema_put(&body, &query->states[n]);
  return body;
}

finish_query finish_query_unpack(blob *body) {
  finish_query query = {0};
  while (!blob_ended(body)) schema_get(body, APPEND(query.states, query.count));
  return query;
}
