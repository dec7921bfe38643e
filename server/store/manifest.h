/* manifest.json: what a set holds, and the authority on what is in its files. */
#ifndef STORE_MANIFEST_H
#define STORE_MANIFEST_H

#include "common/schema.h"
#include "server/store/disk.h"
#include "server/store/paths.h"

#define MANIFEST_NAME "manifest.json"

typedef struct {
  char *name;
  uint32_t crc;
} listed_field;

/* Of a split file's pieces, the first has the fields. */
typedef struct {
  char *state, *name;
  int64_t size;
  /* Everything outside this range is metadata, which is checked before a library sees it. */
  int64_t data_start, data_end;
  uint32_t metadata_crc;
  listed_field *fields;
  int field_count;
  schema layout; /* if the file does not describe itself */
} listed_file;

typedef struct {
  token run;
  cairn_clock clock;
  bool permanent; /* never pruned */
  listed_file *files;
  int file_count;
} manifest;

/* Writes a new file, durably; errors are bare. */
int manifest_store(const manifest *listing, const char *path, failure *why);
/* One that cannot be trusted is CAIRN_ERR_DAMAGED or CAIRN_ERR_IO. It is then empty. */
int manifest_load(manifest *listing, const char *set, failure *why);
void manifest_free(manifest *listing);
void listed_file_add_field(listed_file *file, const char *name, uint32_t crc);
void listed_file_clear_fields(listed_file *file);
/* The path that reading takes: for a piece, its directory. The caller frees it. */
char *listed_file_path(const listed_file *file, const char *set);

const listed_file *manifest_find(const manifest *listing, const char *state);
/* False for the later pieces of a split file. */
bool manifest_starts_state(const manifest *listing, int file);

/* The CRC of the bytes of a file that lie outside the listed data. */
int metadata_checksum(const disk_file *disk, const listed_file *file, uint32_t *crc, failure *why);

#endif
