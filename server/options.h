/* The settings that the writers and the leader act on, so that server/ needs nothing of config/. */
#ifndef SERVER_OPTIONS_H
#define SERVER_OPTIONS_H

#include "store/sets/retention.h"

/* The texts outlive the server; "" is none. */
typedef struct {
  int64_t memory;
  const char *directory, *start_from;
  bool directory_given;
  retention_policy retention;
  bool overwrite, allow_narrowing;
  const char *hints; /* for MPI-IO, as lines of key=value */
  bool log;
  const char *stats_file, *trace_file;
} server_options;

#endif
