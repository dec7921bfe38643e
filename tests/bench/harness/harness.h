/* What the benchmark's programs share, so that every system gets the same arrays, the same clock
 * and the same checks. All ranks are on one machine. A program calls bench_start; on its compute
 * ranks bench_join, then bench_measure or a measurement of its own; and last bench_finish. */
#ifndef BENCH_HARNESS_H
#define BENCH_HARNESS_H

#include "common/memory.h"

#include <mpi.h>

enum { BENCH_NAME = 32 };

/* Each is an option, such as --levels=72. All but the directory are numbers. */
typedef struct {
  int n, levels, fields; /* a field is levels x 6n x n */
  int nx, ny;            /* it is cut into this many blocks */
  int blocks;            /* on each compute rank; any other ranks come last, and are writers */
  int arrays;            /* field v is held in array v % arrays; 0: one each */
  int states;            /* the fields are shared out among this many files */
  int halo, float32, shuffled;
  int smooth;     /* no noise and few distinct values, so that fields compress well */
  int not_netcdf; /* the settings make Cairn write what netCDF-C cannot read */
  int warm_ups, repeats;
  int restore, limits; /* whether to time these too */
  int existing;        /* time only restores, of the files that an earlier launch left */
  int interval_ms;     /* time a model that computes this long after each checkpoint */
  int checkpoints;     /* and whether it writes them */
  int threads;         /* whether to ask for MPI_THREAD_MULTIPLE */
  int poll;            /* whether a busy model calls cairn_poll */
  int subset;          /* whether ParallelIO takes that rearranger, which suits small files */
  const char *directory;
} bench_options;

typedef struct {
  int j0, nj, i0, ni;
  int top; /* its first row in a level of the array */
} bench_block;

/* This rank's part of every field. A level of an array holds the blocks one below another, each
 * inside its halo. */
typedef struct {
  bench_block *blocks;
  int count;
  int row;               /* the length of one in the array */
  int64_t points, plane; /* of one level: owned, and with the halos */
  int64_t *index;        /* each point's flat place in the field's level */
  int64_t *offset;       /* and in the array's */
  int64_t array_bytes;
  pages memory; /* all arrays, end to end */
} bench_tile;

typedef struct {
  bench_options options;
  int writers;
  MPI_Comm comm; /* of the compute ranks */
  int rank, size;
  bench_tile tile;
  struct bench_gate *gate;
  char *output;   /* a directory for the system's files, emptied before each write */
  int checkpoint; /* the number of the one that bench_path names */
  bool recording;
  double starting; /* the seconds that start-up took before the arrays were made */
  double since;    /* when the present stretch of start-up or of finalizing began */
} bench;

/* A system under test. Every step is collective over the compute ranks. */
typedef struct {
  void (*write)(bench *run, void *self);  /* until the arrays may be overwritten */
  void (*finish)(bench *run, void *self); /* until the file is closed */
  void (*read)(bench *run, void *self);   /* may be NULL if it writes netCDF */
  bool syncs;                             /* whether finish also makes the file durable */
  bool writes_netcdf;
} bench_driver;

/* ---- run.c ---- */
void bench_start(bench *run, int argc, char **argv);
void bench_join(bench *run, MPI_Comm comm); /* makes and fills the arrays */
void bench_finish(bench *run);              /* reports finalizing, and the writers' peak memory */
_Noreturn void bench_fail(const char *format, ...) PRINTF_LIKE(1, 2);
pages bench_pages(int64_t size);
void bench_record(const bench *run, const char *figure, double value);

/* ---- measure.c ---- */
/* Start-up ends at this call, and finalizing begins at its return. */
void bench_measure(bench *run, const bench_driver *driver, void *self);
void bench_check_output(bench *run, const bench_driver *driver, void *self);

/* ---- computing.c ---- */
void bench_measure_model(bench *run, const bench_driver *driver, void *self);

/* ---- timing.c ---- */
double bench_now(void);
void bench_open_gate(bench *run, MPI_Comm comm);
void bench_barrier(const bench *run);
double bench_begin(const bench *run);
/* Collective. From the earliest begin to the latest end of any rank. */
double bench_span(const bench *run, double begin, double end);

/* ---- tile.c ---- */
int bench_value_bytes(const bench_options *options);
int64_t bench_level_points(const bench_options *options);
/* A state's fields run from its first to the next state's. */
int bench_first_field(const bench_options *options, int state);
void bench_field_name(int field, char name[BENCH_NAME]);
/* The layout of a rank's arrays, without their memory. */
bench_tile bench_make_tile(const bench_options *options, int rank);
void bench_free_tile(bench_tile *tile);
void *bench_array(const bench *run, int field);

/* ---- values.c ---- */
void bench_fill(bench *run);
void bench_wipe(const bench *run);
void bench_check_arrays(const bench *run);
void bench_check_netcdf(const bench *run);
void bench_netcdf(int status);

/* ---- files.c: collective, apart from the first ---- */
char *bench_path(const bench *run, int state);
void bench_clear_output(const bench *run);
void bench_sync_output(const bench *run);
void bench_evict_output(const bench *run);
void bench_cache_output(const bench *run);

/* ---- limits.c: collective; each records what the machine can do with this many bytes ---- */
void bench_limit_copy(const bench *run, const pages *scratch);
void bench_limit_disk(const bench *run);

#endif
