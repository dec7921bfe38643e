/* The plain types of Cairn's API. Programs include cairn.h, which includes this. */
#ifndef CAIRN_TYPES_H
#define CAIRN_TYPES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
  CAIRN_I8,
  CAIRN_U8,
  CAIRN_I16,
  CAIRN_U16,
  CAIRN_I32,
  CAIRN_U32,
  CAIRN_I64,
  CAIRN_U64,
  CAIRN_F32,
  CAIRN_F64,
  CAIRN_TEXT
} cairn_type;

/* A model without dates leaves month 0. */
typedef struct {
  int64_t step;
  int year, month, day, hour, minute, second;
} cairn_clock;

/* What calls return. */
enum {
  CAIRN_OK,
  CAIRN_ERR_USAGE,    /* a bad argument, or ranks that made different calls */
  CAIRN_ERR_SETTING,  /* a bad setting */
  CAIRN_ERR_LAYOUT,   /* descriptions or replicas differ; tiles overlap or leave a hole */
  CAIRN_ERR_IO,       /* the system refused */
  CAIRN_ERR_MISMATCH, /* a sound file that does not fit the model */
  CAIRN_ERR_DAMAGED,  /* a file that is cut short or unreadable */
  CAIRN_ERR_CHECKSUM, /* a file that has changed since it was written */
  CAIRN_ERR_CONFLICT, /* another job's set, or a file that may not be replaced, is in the way */
  CAIRN_ERR_MEMORY
};

/* Marks of a dimension. */
enum {
  CAIRN_UNLIMITED = 1,   /* netCDF's record dimension */
  CAIRN_SHARED_EDGES = 2 /* a range may end on the index where the next one starts */
};

/* Marks of a field. */
enum {
  CAIRN_OPTIONAL = 1,  /* keeps its values when the file lacks it */
  CAIRN_WRITE_ONLY = 2 /* is never read */
};

/* Why a checkpoint is due. The last three also ask the model to stop. */
enum {
  CAIRN_DUE_SCHEDULE = 1,
  CAIRN_DUE_SIGNAL = 2,
  CAIRN_DUE_STOP_FILE = 4,
  CAIRN_DUE_WALLTIME = 8
};

/* The cost of one checkpoint, or of several together. */
typedef struct {
  int64_t bytes;  /* of field values */
  double stall;   /* seconds for which the slowest rank was held */
  double durable; /* seconds from the call until publication */
} cairn_cost;

/* A set, a group and a lone file each count as one checkpoint. */
typedef struct {
  int64_t published, failed;
  cairn_cost last, total; /* of the published ones */
} cairn_stats;

#endif
