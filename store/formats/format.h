/* A format is a table of functions, through which all of its files are written and read. Code
 * outside this directory calls the table, or asks it what the format can hold.
 *
 * The `format` table itself makes headers. It points to two more tables, which several formats
 * share: a `format_reader`, and a `format_data`, which places and writes the values. All three are
 * static. Every function in them is required, unless its comment says that it may be NULL or when
 * it is needed. Errors are bare, as in disk.h, unless a comment says otherwise. */
#ifndef STORE_FORMATS_FORMAT_H
#define STORE_FORMATS_FORMAT_H

#include "common/question.h"
#include "store/datafile.h"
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
  location *locations; /* whoever called `describe` frees them */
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
  attributes attributes; /* a state's, as they were when the header was made */
  int64_t data_start;
  int64_t data_end;      /* these two only if it is contiguous */
  placement *placements; /* by variable */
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
struct box_sink;
struct box_task;
struct datafile_options;
struct value_supplier;

/* What is known of a file once its data is written. */
typedef struct {
  const datafile *header;
  const uint32_t *crcs; /* by variable */
  chunk_list *chunks;
  int64_t data_end;
} contents;

/* All of a file but its data, which lies between these. */
typedef struct {
  blob head, tail;
} metadata;

/* The writes that one writer would make, for `cairn plan`. */
typedef struct {
  int64_t count, bytes, smallest, largest;
  int64_t unit, held; /* with stripes: a whole write, and how much of the next is held back */
} write_counts;

void write_counts_add(write_counts *counts, int64_t count, int64_t size);

/* ---- The tables ---- */

typedef struct {
  /* Whether the file starts as this format's do. It may leave the error of a read. */
  bool (*recognizes)(const disk_file *file, failure *seen);
  /* Refuses a file that is cut short, without trusting it to a library. NULL if it cannot tell. */
  int (*check_length)(const disk_file *file, failure *why);
  /* This checks the length too. A reader that is only asked needs no layout. Close the reader even
   * if it fails. */
  int (*open)(const disk_file *file, const schema *layout, void **reader, failure *why);
  void (*close)(void *reader);
  /* Finds one variable, and where its values lie. One that is absent is no error. */
  int (*describe)(void *reader, const char *name, stored_variable *out, failure *why);
  /* The id of the dimension of this name, or 0. May be NULL. */
  int (*find_dim)(void *reader, const char *name);
  /* Reads a box of a variable into a dense buffer, in this machine's byte order. start and count
   * have an entry for each dimension that is longer than 1. */
  int (*read)(void *reader, const char *name, const int64_t *start, const int64_t *count,
              char *values, failure *why);
  /* Leaves the item as it is for what the file lacks. */
  int (*ask)(void *reader, const question *asked, header_item *out, failure *why);

  /* For files/reader.h, which opens a file with no state to go by. The first describes all of the
   * file. The second reads a box of a variable that `describe` cannot locate, and its errors name
   * the file. */
  int (*describe_file)(datafile *file, const struct datafile_options *options, failure *why);
  int (*read_unmapped)(const datafile *file, int variable, const box *part, char *values,
                       failure *why);

  bool self_describing; /* its files have names, shapes and attributes of their own */
} format_reader;

/* How values lie in a file: in chunks that the header indexes, or in one run for each variable. */
typedef struct {
  bool compresses, splits;

  /* ---- A state's file, which several writers fill with batches ---- */

  /* The stripe on which regions start, on a filesystem that reports this block size; or 0. */
  int64_t (*choose_stripe)(const plan *the_plan, int64_t reported);
  /* Sets where each writer of a piece starts, and returns where its data ends, if that is known. */
  int64_t (*place_regions)(const plan *the_plan, const header_template *from, int64_t stripe,
                           int piece, int64_t *regions);
  /* A piece's chunks, for `complete`. `reports` has those that the writers have reported. */
  chunk_list (*list_chunks)(const plan *the_plan, const int64_t *regions, blob *reports, int piece);
  /* Writes what the format's `write` has held back. */
  int (*flush)(struct sink *file, failure *why);
  /* Counts what `write` would do with a batch, which takes `bytes` of the writer's region. */
  void (*count_writes)(chunk_iterator first, int chunk_count, int64_t bytes, write_counts *counts);
  bool uses_scratch; /* `write` needs a workspace's second buffer, even without compression */

  /* ---- A whole file, which one process fills with boxes. Errors name the file. ---- */

  int (*begin_boxes)(struct box_sink *file, failure *why);
  /* From any thread. */
  int (*write_box)(struct box_sink *file, const struct box_task *work, const char *values,
                   failure *why);
  bool pads_boxes; /* the values of a clipped box come in an array of a whole box's shape */
} format_data;

typedef struct format {
  const char *name, *suffix;
  const format_reader *reader;
  const format_data *data;

  bool has_netcdf_groups; /* and all else that netCDF-4 adds: strings, user types, reserved names */
  bool few_types;         /* it has no unsigned or 64-bit integers */
  bool big_endian;
  bool keeps_old_text; /* a header in which a text has been overwritten still has the old one */
  bool wide_bands;     /* a narrow band would be many small writes */
  bool stages;         /* `write` only stages each batch, even if it is not compressed */
  int netcdf_mode;     /* with which netCDF-C creates a header of this format */

  /* Refuses what the format cannot hold. NULL if it holds all. */
  int (*check)(const datafile *header, failure *why);
  /* Makes the header, as far as it is known before any value is written. */
  int (*make_template)(header_template *out, const datafile *header, failure *why);
  /* A generous guess at the size of that, so that values can be written while it is made. NULL if
   * their places depend on the header itself. */
  int64_t (*guess_header)(const datafile *header);
  /* Adds the checksums and the places of the chunks. The caller frees both parts of `out`. */
  int (*complete)(const header_template *from, const contents *written, metadata *out,
                  failure *why);

  /* Readies a new, empty file for `write`. May be NULL. */
  int (*begin)(disk_file *file, const header_template *from, failure *why);
  /* Writes or stages one batch, from any thread. It may overwrite the values. */
  int (*write)(struct sink *file, struct write_batch *batch, failure *why);
  /* Adds the variables that are not summable to a file that is otherwise whole. Errors name the
   * file. Only a format that has groups needs it. */
  int (*write_unplaced)(const datafile *header, const struct value_supplier *values,
                        const disk_file *file, const char *path, failure *why);
  /* Stores these checksums, by variable, in a copy of an open file. NULL if it has no place for
   * them. */
  int (*relabel)(const datafile *file, const uint32_t *crcs, const disk_file *copy,
                 const char *path, failure *why);
} format;

extern const format_reader hdf5_reader, classic_reader, binary_reader;
extern const format_data chunked_data, contiguous_data;
extern const format netcdf4_format, hdf5_format, cdf5_format, cdf2_format, cdf1_format,
    binary_format;

/* By format_id, and then NULL. For `pnetcdf` it has cdf5, whose file that is; the table that writes
 * through PnetCDF is in server/pnetcdf_format.h. */
extern const format *const FORMATS[];
const format *format_of(const schema *state);

static inline bool format_takes_layout(const format *kind) {
  return !kind->reader->self_describing;
}
bool format_holds_type(const format *kind, cairn_type type);

/* These refuse what cannot be stored as it asks, and name a way that would do. */
int format_check(const format *kind, const schema *state, failure *why);
int format_check_header(const datafile *header, failure *why);

/* Finds the format from the file's content. */
int format_recognize(const disk_file *file, const format_reader **out, failure *why);
/* The same, and checks that the file is whole, for a caller that will not open the reader. */
int format_identify(const disk_file *file, const format_reader **out, failure *why);

void header_template_copy(header_template *to, const header_template *from, const schema *state);
void header_template_free(header_template *kept);

/* Writes the metadata around data that ends at `data_end`. */
int metadata_write(const metadata *around, const disk_file *file, int64_t data_end, failure *why);
void metadata_free(metadata *around);

/* The `locations` of a variable that lies in one run. */
location *location_at(int64_t address);

#endif
