/* manifest.json: what a set holds, and the authority on what is in its files. The leader and the
 * command build one as they write a set, and load one to read it. A manifest owns its files and
 * their fields. */
#ifndef STORE_SETS_MANIFEST_H
#define STORE_SETS_MANIFEST_H

#include "common/schema.h"
#include "store/disk.h"
#include "store/paths.h"

#define MANIFEST_NAME "manifest.json"

/* Each file of a set has its clock in these, for people; a restore goes by the manifest. */
#define STEP_ATTRIBUTE "cairn_step"
#define DATE_ATTRIBUTE "cairn_date"

enum { NOT_COUNTED = -1 };

/* What is known of a field's values beyond their checksum. A member that ends in `since` is the
 * number of the first set that had the trouble, or 0 if there is none. */
typedef struct {
  int64_t nonfinite; /* NaNs and infinities, or NOT_COUNTED */
  int64_t nonfinite_since;
  bool masked;          /* it had some before it turned wholly to them */
  int64_t unread_since; /* the model went on without reading it from an earlier set */
} field_health;

typedef struct {
  char *name;
  uint32_t crc;
  field_health health;
} listed_field;

/* Of a split file's pieces, the first has the fields. */
typedef struct {
  char *state, *name;
  int64_t size;
  int64_t modified; /* as in a file_version; 0 if it is not known */
  /* Everything outside this range is metadata, which is checked before a library sees it. */
  int64_t data_start, data_end;
  uint32_t metadata_crc;
  listed_field *fields;
  int field_count;
  schema layout; /* if the file does not describe itself */

  file_version checked; /* not stored: the file that set_check found to agree with this */
} listed_file;

typedef struct {
  token run;
  char name[96]; /* that Cairn gave the set; "" if it is not known */
  cairn_clock clock;
  bool permanent;      /* keep_every keeps it */
  char keep_every[32]; /* as it was set when that was decided, such as "10 steps"; or "" */
  bool edited;         /* by the user, through the command, so it is never pruned */
  listed_file *files;
  int file_count;

  /* Not stored. */
  names states;
  file_version version;
} manifest;

/* Writes a new file, durably; errors are bare. */
int manifest_store(const manifest *listing, const char *path, failure *why);
/* One that is missing or cannot be trusted is CAIRN_ERR_DAMAGED. After any error it is empty. */
int manifest_load(manifest *listing, const char *set, failure *why);
/* Loads only what comes before the list of files, which is quick but is not checked against the
 * manifest's checksum. There is nothing to free. Returns false if it cannot. */
bool manifest_load_head(manifest *listing, const char *set);
void manifest_free(manifest *listing);
listed_field *listed_file_add_field(listed_file *file, const char *name, uint32_t crc);
void listed_file_clear_fields(listed_file *file);
/* The path that reading takes: for a piece, its directory. The caller frees it. */
char *listed_file_path(const listed_file *file, const char *set);

/* In a manifest that was loaded. */
const listed_file *manifest_find(const manifest *listing, const char *state);
/* False for the later pieces of a split file. */
bool manifest_starts_state(const manifest *listing, int file);

/* Opens a file that a set must have, whose absence is therefore damage. Errors are bare. */
int set_file_open(disk_file *file, const char *path, failure *why);

/* The CRC of the bytes of a file that lie outside the listed data. */
int metadata_checksum(const disk_file *disk, const listed_file *file, uint32_t *crc, failure *why);

/* Gives a listed file its size, and that CRC. Errors name the file. */
int listed_file_measure(listed_file *file, const char *path, failure *why);

#endif
