/* What checkpoints cost: the log, the statistics and the trace. Only the leader writes them. */
#ifndef SERVER_REPORT_H
#define SERVER_REPORT_H

#include "server/server.h"

#include <stdio.h>

/* One publication. */
typedef struct {
  const char *path;
  int file_count;
  const cairn_clock *clock; /* NULL unless it is a set */
  int64_t bytes;
  double stall;
  double waited;                                     /* by the model, for an earlier checkpoint */
  double starved;                                    /* by the disk, for the model's data */
  double called, created, filled, sealed, published; /* instants */
} record;

typedef struct {
  bool log, is_inline;
  int writer_count;
  FILE *stats_file, *trace_file;
  double began, waited, starved;
  cairn_stats stats;
} report;

int report_open(report *out, const server_options *options, int writer_count, bool is_inline,
                failure *why);
void report_add(report *so_far, const record *done, const failure *why);
void report_summary(report *so_far);
void report_close(report *so_far);

#endif
