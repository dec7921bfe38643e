/* The messages of a job, which is one state to plan, or one file to write or read. The leader
 * starts a job on every writer, and hears when all have done their part. message.h says who owns
 * what. */
#ifndef COMM_JOB_MESSAGES_H
#define COMM_JOB_MESSAGES_H

#include "comm/message.h"
#include "common/checksum.h"

typedef enum { PLANNING, WRITING, READING } job_kind;

typedef struct {
  int64_t id;
  job_kind kind;
  int state;
  failure why;      /* a file that could not be created is still received, and thrown away */
  const char *path; /* as errors show it */
  blob details;     /* a plan_query; or as the store packs them, a write_target or a source */
} job_start;

blob job_start_pack(const job_start *order);
job_start job_start_unpack(blob *body);

/* It covers a writer and all those below it in the tree. */
typedef struct {
  int64_t id;
  failure why;
  double starved; /* seconds in which the disk had nothing to do */
  const field_digest *digests;
  int field_count;
  blob placed; /* where each compressed chunk went, as the store lists that */
} job_report;

blob job_report_pack(const job_report *report);
job_report job_report_unpack(blob *body);

/* ---- Planning ---- */

/* What one compute rank owns in one writer's band, as claim_put lists that. */
typedef struct {
  int state;
  blob claims;
} rank_claims;

blob rank_claims_pack(const rank_claims *sent);
rank_claims rank_claims_unpack(blob *body);

typedef struct {
  int writer;
  int credit;         /* how many sends the rank may have open to that writer */
  const int *weights; /* of each of the rank's claims, as in a part */
  int weight_count;
} send_grant;

blob send_grant_pack(const send_grant *grant);
send_grant send_grant_unpack(blob *body);

/* ---- Compressed files, in which a window has no size until it is made ---- */

typedef struct {
  int64_t job;
  int writer, slot; /* the latter is which of the writer's buffers holds the window */
  int64_t index;    /* among the writer's windows of the job */
  bool last;
  int64_t bytes;
} space_request;

blob space_request_pack(const space_request *request);
space_request space_request_unpack(blob *body);

typedef struct {
  int slot;
  int64_t offset; /* in the file's data */
} space_grant;

blob space_grant_pack(const space_grant *grant);
space_grant space_grant_unpack(blob *body);

#endif
