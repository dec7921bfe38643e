/* A format is one table of functions. Nothing outside its own files asks which format it is. */
#ifndef STORE_FORMATS_FORMAT_H
#define STORE_FORMATS_FORMAT_H

#include "common/attributes.h"
#include "common/checksum.h"
#include "common/plan.h"
#include "common/question.h"
#include "store/disk.h"

/* ---- Reading ---- */

/* The filters that Cairn's own threads apply and undo. */
enum { SHUFFLED = 1, DEFLATED = 2 };

typedef struct {
  int64_t address; /* -1 if the chunk is not in the file */
  int64_t size;
  unsigned filters;
  int piece; /* which file of a split one */
} location;

/* Fortran's records: each is a field's last few dimensions, between two copies of its length. */
typedef struct {
  int64_t bytes; /* 0: there are none */
  int rank;
  int64_t first; /* the number of the field's first, from 1 */
} records;
enum { MARKER_BYTES = 4 };

/* A variable as a file has it. */
typedef struct {
  bool found;
  bool plain_type; /* one of ours; else `type` means nothing */
  cairn_type type;
  bool big_endian;
  bool scaled;    /* it has scale_factor or add_offset */
  bool unwritten; /* some of it was never written, and it states no fill value */
  int rank;
  int64_t shape[2 * MAX_DIMS];
  int dim_ids[2 * MAX_DIMS]; /* from 1; 0 if it is not known */
  checksum_label label;      /* or "" */

  /* Its values lie in a grid of chunks, or with locations NULL, only the library can get them. */
  int64_t chunk[2 * MAX_DIMS], strides[2 * MAX_DIMS];
  location *locations;
  records records;
} stored_variable;

/* ---- Writing ---- */

/* Where a field lies in a contiguous format. */
typedef struct {
  int64_t begin; /* -1 if the format leaves it out */
  int64_t strides[MAX_DIMS];
  records records;
} placement;

/* What a format works out before any data moves, and keeps from one write of a state to the next.
 */
typedef struct {
  bool made;
  blob header;
  attributes attributes; /* those that are in the header */
  int64_t data_start;
  int64_t data_end;      /* these two only if it is contiguous */
  placement *placements; /* by field */
} header_template;

/* Where a writer has put a chunk. */
typedef struct {
  int field;
  int64_t start[MAX_DIMS];
  location where;
} placed_chunk;

typedef struct chunk_list chunk_list;
struct sink;
struct write_batch;

/* What is known of a file once its data is written. */
typedef struct {
  const plan *plan;
  const attributes *attributes;
  const uint32_t *crcs;
  chunk_list *chunks;
  int64_t data_end;
} contents;

/* All of a file but its data, which lies between these. */
typedef struct {
  blob head, tail;
} metadata;

/* Errors are bare, as in disk.h. */
typedef struct {
  /* Whether the file starts as this format's do. It may leave the error of a read. */
  bool (*recognizes)(const disk_file *file, failure *seen);
  /* Refuses a file that is cut short, without trusting it to a library. NULL if it cannot tell. */
  int (*check_length)(const disk_file *file, failure *why);
  /* This checks the length too. A reader that is only asked needs no layout. Close the reader even
   * if it fails. */
  int (*open)(const disk_file *file, const schema *layout, void **reader, failure *why);
  void (*close)(void *reader);
  int (*describe)(void *reader, const char *name, stored_variable *out, failure *why);
  /* The id of the dimension of this name, or 0. May be NULL. */
  int (*find_dim)(void *reader, const char *name);
  /* Reads a box of a variable into a dense buffer, in this machine's byte order. start and count
   * have an entry for each dimension that is longer than 1. */
  int (*read)(void *reader, const char *name, const int64_t *start, const int64_t *count,
              char *values, failure *why);
  /* Leaves the item as it is for what the file lacks. */
  int (*ask)(void *reader, const question *asked, header_item *out, failure *why);
  bool needs_layout; /* the file has no names or shapes of its own */
} format_reader;

typedef struct {
  const char *name, *suffix;
  const format_reader *reader;
  bool contiguous; /* else chunked, which can be compressed and split */
  bool big_endian;
  bool keeps_old_text; /* a header in which a text has been overwritten still has the old one */
  bool wide_bands;     /* a narrow band would be many small writes */
  bool stages;         /* `write` only stages each batch, even if it is not compressed */
  /* Refuses a state that the format cannot hold. NULL if it holds all. */
  int (*check)(const schema *state, failure *why);
  int (*make_template)(header_template *out, const plan *cuts, const attributes *wanted,
                       failure *why);
  int (*complete)(const header_template *from, const contents *written, metadata *out,
                  failure *why);
  /* Readies a new, empty file for `write`. May be NULL. */
  int (*begin)(disk_file *file, const header_template *from, failure *why);
  /* Writes or stages one batch, from any thread. It may overwrite the values. */
  int (*write)(struct sink *file, struct write_batch *batch, failure *why);
} format;

extern const format_reader hdf5_reader, classic_reader, binary_reader;
extern const format netcdf4_format, hdf5_format, cdf5_format, cdf2_format, cdf1_format,
    binary_format;
/* By format_id, and then NULL. */
extern const format *const FORMATS[];

/* For `pnetcdf` this gives cdf5, whose file it is. server/pnetcdf_format.h has its own entry. */
const format *format_of(const schema *state);
/* Refuses a state that cannot be stored as it asks, and names a way that would do. */
int format_check(const format *kind, const schema *state, failure *why);

/* Finds the format from the file's content. */
int format_recognize(const disk_file *file, const format_reader **out, failure *why);
/* The same, and checks that the file is whole, for a caller that will not open the reader. */
int format_identify(const disk_file *file, const format_reader **out, failure *why);

void header_template_copy(header_template *to, const header_template *from, const schema *state);
void header_template_free(header_template *kept);

int cut_short(const disk_file *file, int64_t whole, failure *why);
location *location_at(int64_t address);

#endif
