/* What the root orders of the leader, and what the leader replies. Paths are absolute, since the
 * two may have different working directories. message.h says who owns what. */
#ifndef COMM_ORDERS_H
#define COMM_ORDERS_H

#include "comm/message.h"
#include "common/attributes.h"
#include "common/file_version.h"
#include "common/plan.h"
#include "common/question.h"

/* ---- Writing ---- */

/* One state's file. Its data is already on its way. */
typedef struct {
  int state;
  const char *path;  /* "" for a file of a set */
  cairn_clock clock; /* of that set */
  bool overwrite;
  double seconds_ago;    /* since the model's call began */
  attributes attributes; /* whoever unpacks it frees these */
} write_order;

blob write_order_pack(const write_order *order);
write_order write_order_unpack(blob *body);

/* Publishes the files written since the last one, unless it has a failure. */
typedef struct {
  cairn_clock clock;
  bool permanent;
  double stall;
  double waited; /* of the stall, for an earlier checkpoint to leave */
  failure why;
} commit_order;

blob commit_order_pack(const commit_order *order);
commit_order commit_order_unpack(blob *body);

typedef struct {
  failure why;
  cairn_stats stats;
} commit_result;

blob commit_result_pack(const commit_result *result);
commit_result commit_result_unpack(blob *body);

/* Ends the writer ranks, which return this failure of cairn_init if there is one. */
typedef struct {
  failure why;
} stop_order;

blob stop_order_pack(const stop_order *order);
stop_order stop_order_unpack(blob *body);

/* ---- Queries ---- */

typedef struct {
  failure why;
  blob body; /* one of the answers below, or empty */
} query_answer;

blob query_answer_pack(const query_answer *answer);
query_answer query_answer_unpack(blob *body);

/* The leader passes it on to every writer. */
typedef struct {
  int state;
  int origin;                  /* from which errors count indices */
  schema schema;               /* whoever unpacks it frees this */
  const spread *spreads;       /* by dimension */
  const uint64_t *peer_counts; /* by writer: how many ranks have sent it claims */
  int writer_count;
} plan_query;

blob plan_query_pack(const plan_query *query);
plan_query plan_query_unpack(blob *body);

typedef struct {
  const char *path;
} path_query;

blob path_query_pack(const path_query *query);
path_query path_query_unpack(blob *body);

typedef struct {
  const char *path; /* "" for the state's file in the set that a restore would take */
  const char *state;
  bool optional;
  question *questions; /* whoever unpacks it frees the array */
  int count;
} header_query;

blob header_query_pack(const header_query *query);
header_query header_query_unpack(blob *body);

/* Unpacked, it owns its items and their values. */
typedef struct {
  file_version version;
  header_item *items; /* one for each question */
  int count;
} header_answer;

blob header_answer_pack(const header_answer *answer);
header_answer header_answer_unpack(blob *body);
void header_answer_free(header_answer *answer);

typedef struct {
  int state;
  const char *path;   /* "" in a set */
  file_version asked; /* which the file must still be; all 0 if no query has looked at it */
} file_to_map;

/* Finds where the fields of some states lie: in named files, or in the newest whole set. */
typedef struct {
  bool of_set;
  bool again;         /* the set that was mapped last has turned out damaged */
  const char *remedy; /* ends the error for a field that a named file lacks */
  file_to_map *files; /* whoever unpacks it frees the array */
  int count;
} map_query;

blob map_query_pack(const map_query *query);
map_query map_query_unpack(blob *body);

typedef struct {
  bool found;
  const bool *fields; /* which the file gives, if it is found */
  int field_count;
} mapped_file;

typedef struct {
  bool found; /* false for a cold start, which has no files */
  cairn_clock clock;
  mapped_file *files; /* as in the query; whoever unpacks it frees the array */
  int count;
} map_answer;

blob map_answer_pack(const map_answer *answer);
map_answer map_answer_unpack(blob *body);

/* The states of which some field may never have been read. */
typedef struct {
  schema *states; /* whoever unpacks it frees each, and the array */
  int count;
} finish_query;

blob finish_query_pack(const finish_query *query);
finish_query finish_query_unpack(blob *body);

#endif
