/* Where the boxes of a whole file go. It is to writer.c what a `sink` is to one of the server's
 * writers. writer.c owns it, and the format's `begin_boxes` and `write_box` fill it. */
#ifndef STORE_FILES_BOX_SINK_H
#define STORE_FILES_BOX_SINK_H

#include "store/files/work_queue.h"
#include "store/formats/filters.h"
#include "store/formats/runs.h"

typedef struct box_sink {
  const datafile *header;
  const char *path;
  disk_file disk;
  header_template template;
  int64_t box_count, bytes; /* of all the boxes, at their whole size */
  int64_t data_end;

  /* For chunks. */
  blob chunks;      /* a placed_chunk for each box */
  int64_t reserved; /* how much of the file has its space */
  compressor *compressors[MOST_QUEUE_THREADS];
  /* For runs. */
  held_edges edges;
} box_sink;

/* A thread reads into its first workspace. The second has the box as it was gathered, and the
 * bytes that are to be written. */
static inline pages *gather_buffer(const box_task *work) { return &work->spaces[1].chunk; }
static inline pages *staging_buffer(const box_task *work) { return &work->spaces[1].scratch; }

#endif
