/* What a model does besides calling Cairn: it holds arrays, computes, and meets the system. */
#ifndef TESTS_PROGRAMS_DRIVER_MODEL_H
#define TESTS_PROGRAMS_DRIVER_MODEL_H

#include "tests/programs/driver/player.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

/* The byte at an index of an array too large to pass through a file; see pattern in arrays.py. */
static unsigned char pattern(int64_t index) {
  return (unsigned char)(((uint64_t)index * UINT64_C(0x9E3779B97F4A7C15)) >> 56);
}

/* A buffer has exactly its size, so that AddressSanitizer sees any access beyond it. */
static int use_memory(player *p) {
  if (!json_object_get(p->call, "buffer")) return NOT_MINE;
  void **slot = &p->buffers[number(p, "buffer")];
  if (is(p, "free")) {
    free(*slot);
    *slot = NULL;
    return CAIRN_OK;
  }
  size_t size = (size_t)number(p, "size");
  if (!*slot) *slot = calloc(size ? size : 1, 1);
  unsigned char *bytes = *slot;
  require(bytes != NULL, "calloc");

  if (is(p, "load")) {
    require(fread(bytes, 1, size, p->loads) == size, "load");
  } else if (is(p, "dump")) {
    report(p, "offset", json_integer(ftell(p->dumps)));
    require(fwrite(bytes, 1, size, p->dumps) == size && fflush(p->dumps) == 0, "dump");
  } else if (is(p, "fill_pattern")) {
    int64_t first = number(p, "first");
    for (size_t i = 0; i < size; i++) bytes[i] = pattern(first + (int64_t)i);
  } else if (is(p, "count_pattern")) {
    int64_t first = number(p, "first"), matches = 0;
    for (size_t i = 0; i < size; i++) matches += bytes[i] == pattern(first + (int64_t)i);
    report(p, "answer", json_integer(matches));
  } else if (!is(p, "allocate")) {
    return NOT_MINE;
  }
  return CAIRN_OK;
}

static json_t *count_entries(const char *path) {
  DIR *directory = opendir(path);
  if (!directory) return json_null();
  int count = 0;
  for (struct dirent *entry; (entry = readdir(directory));) count += entry->d_name[0] != '.';
  closedir(directory);
  return json_integer(count);
}

static json_t *usage(void) {
  struct rusage used;
  getrusage(RUSAGE_SELF, &used);
  return json_pack("{sisIsfsfsoso}", "pid", (int)getpid(), "peak_bytes",
                   (json_int_t)used.ru_maxrss * 1024, "cpu", seconds_on(CLOCK_PROCESS_CPUTIME_ID),
                   "wall", seconds_on(CLOCK_MONOTONIC), "descriptors",
                   count_entries("/proc/self/fd"), "threads", count_entries("/proc/self/task"));
}

/* Stands for a long computation: unless it is told to poll, it calls neither Cairn nor MPI. */
static int await_file(player *p) {
  double deadline = seconds_on(CLOCK_MONOTONIC) + json_number_value(argument(p, "seconds"));
  int code = CAIRN_OK;
  bool there = false;
  while (!(there = access(text(p, "path"), F_OK) == 0) && code == CAIRN_OK &&
         seconds_on(CLOCK_MONOTONIC) < deadline) {
    if (json_is_true(argument(p, "poll"))) code = cairn_poll(p->io);
    nap(0.005);
  }
  report(p, "answer", json_integer(there));
  return code;
}

static void create_file(const player *p) {
  FILE *file = fopen(text(p, "path"), "w");
  require(file && fputs(text(p, "text"), file) >= 0 && fclose(file) == 0, "create_file");
}

static int use_system(player *p) {
  if (is(p, "await_file")) return await_file(p);
  if (is(p, "sleep"))
    nap(json_number_value(argument(p, "seconds")));
  else if (is(p, "barrier"))
    MPI_Barrier(p->model);
  else if (is(p, "raise"))
    raise((int)number(p, "signal"));
  else if (is(p, "create_file"))
    create_file(p);
  else if (is(p, "rename"))
    require(rename(text(p, "path"), text(p, "to")) == 0, "rename");
  else if (is(p, "usage"))
    report(p, "usage", usage());
  else
    return NOT_MINE;
  return CAIRN_OK;
}

#endif
