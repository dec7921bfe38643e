/* Goes through the values of a file on several threads, in bounded memory. */
#ifndef TOOLS_VISIT_H
#define TOOLS_VISIT_H

#include "tools/reading/dataset.h"

#include <pthread.h>

typedef struct {
  const datafile *file;
  int variable;
  void *context;
  const datafile *beside; /* a second file that is read in step, or NULL */
} visit_item;

typedef struct {
  const visit_item *item;
  int64_t number; /* as datafile_box counts */
  box box;
  workspace *spaces; /* two, so that a second file can be read beside the first */
  void *shared;
  pthread_mutex_t *lock; /* for what the threads share */
} visit;

typedef int visitor(const visit *here, failure *why);

/* Calls `run` for each box of each item, and shows the progress. It ends at the first error. */
int visit_all(const visit_item *items, int count, visitor *run, void *shared, failure *why);

#endif
