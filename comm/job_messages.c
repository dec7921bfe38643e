#include "comm/job_messages.h"

blob job_start_pack(const job_start *order) {
  blob body = {0};
  PUT(&body, order->id);
  PUT(&body, order->kind);
  PUT(&body, order->state);
  blob_put_failure(&body, &order->why);
  blob_put_text(&body, order->path);
  blob_put_nested(&body, &order->details);
  return body;
}

job_start job_start_unpack(blob *body) {
  job_start order = {0};
  GET(body, order.id);
  GET(body, order.kind);
  GET(body, order.state);
  blob_get_failure(body, &order.why);
  order.path = blob_get_text(body);
  order.details = blob_get_nested(body);
  return order;
}

blob job_report_pack(const job_report *report) {
  blob body = {0};
  PUT(&body, report->id);
  blob_put_failure(&body, &report->why);
  PUT(&body, report->starved);
  blob_put_nested(&body, &report->placed);
  blob_put_array(&body, report->digests, report->field_count, sizeof(field_digest));
  return body;
}

job_report job_report_unpack(blob *body) {
  job_report report = {0};
  GET(body, report.id);
  blob_get_failure(body, &report.why);
  GET(body, report.starved);
  report.placed = blob_get_nested(body);
  report.digests = blob_get_array(body, &report.field_count, sizeof(field_digest));
  return report;
}

blob rank_claims_pack(const rank_claims *sent) {
  blob body = {0};
  PUT(&body, sent->state);
  blob_put_nested(&body, &sent->claims);
  return body;
}

rank_claims rank_claims_unpack(blob *body) {
  rank_claims sent = {0};
  GET(body, sent.state);
  sent.claims = blob_get_nested(body);
  return sent;
}

blob send_grant_pack(const send_grant *grant) {
  blob body = {0};
  PUT(&body, grant->writer);
  PUT(&body, grant->credit);
  blob_put_array(&body, grant->weights, grant->weight_count, sizeof(int));
  return body;
}

send_grant send_grant_unpack(blob *body) {
  send_grant grant = {0};
  GET(body, grant.writer);
  GET(body, grant.credit);
  grant.weights = blob_get_array(body, &grant.weight_count, sizeof(int));
  return grant;
}

blob space_request_pack(const space_request *request) {
  blob body = {0};
  PUT(&body, request->job);
  PUT(&body, request->writer);
  PUT(&body, request->slot);
  PUT(&body, request->index);
  PUT(&body, request->last);
  PUT(&body, request->bytes);
  return body;
}

space_request space_request_unpack(blob *body) {
  space_request request = {0};
  GET(body, request.job);
  GET(body, request.writer);
  GET(body, request.slot);
  GET(body, request.index);
  GET(body, request.last);
  GET(body, request.bytes);
  return request;
}

blob space_grant_pack(const space_grant *grant) {
  blob body = {0};
  PUT(&body, grant->slot);
  PUT(&body, grant->offset);
  return body;
}

space_grant space_grant_unpack(blob *body) {
  space_grant grant = {0};
  GET(body, grant.slot);
  GET(body, grant.offset);
  return grant;
}
