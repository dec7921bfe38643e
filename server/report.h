/* What checkpoints cost: the log, the statistics and the trace. The leader owns the report, and
 * only its metadata thread writes to it. */
#ifndef SERVER_REPORT_H
#define SERVER_REPORT_H

#include "server/options.h"

#include <stdio.h>

/* One publication. */
typedef struct {
  const char *path;
  int file_count;
  const cairn_clock *clock; /* NULL unless it is a set */
  int64_t bytes;
  double stall;
  double waited;  /* by the model, for an earlier checkpoint */
  double starved; /* by the disk, for the model's data */
  double called, created, filled, completed, published; /* instants */
} checkpoint_record;

typedef struct {
  bool log, is_inline;
  int writer_count;
  FILE *stats_file, *trace_file;
  double began, waited, starved;
  cairn_stats stats;
} cost_report;

int report_open(cost_report *out, const server_options *options, int writer_count, bool is_inline,
                failure *why);
void report_add(cost_report *so_far, const checkpoint_record *done, const failure *why);
void report_summary(cost_report *so_far);
void report_close(cost_report *so_far);

#endif
