#include "store/sets/set.h"

#include "common/system.h"

#include <stdlib.h>

/* GlusterFS shows another node a file's old size for about a second. NFS caches for longer, but
 * asks its server whenever a file or a directory is opened. */
enum { STALE_CACHE_SECONDS = 2 };

bool path_is_set(const char *path) {
  char *listing = path_join(path, MANIFEST_NAME);
  bool exists = path_exists(listing);
  free(listing);
  return exists;
}

/* A whole file with other metadata may have been edited, so it is no reason to fall back. Nor may a
 * library open it to find out: one flipped bit can hang HDF5. */
static int check_open_file(const disk_file *disk, const listed_file *file, failure *why) {
  uint32_t crc = ~file->metadata_crc;
  if (disk->size == file->size) TRY(metadata_checksum(disk, file, &crc, why));
  if (crc == file->metadata_crc) return CAIRN_OK;
  const format_reader *kind;
  TRY(format_identify(disk, &kind, why));
  if (!kind->check_length && disk->size < file->size) return cut_short(disk, file->size, why);
  return FAIL(why, CAIRN_ERR_CHECKSUM, "its header or size fails the set's checksum");
}

static int check_file(const char *path, const listed_file *file, file_version *seen, failure *why) {
  char *name = path_join(path, file->name);
  disk_file disk;
  int code = set_file_open(&disk, name, why);
  if (!code) code = check_open_file(&disk, file, why);
  *seen = disk.version;
  in_file(name, code, why);
  disk_close(&disk);
  free(name);
  return code;
}

int set_check_file(const char *path, const listed_file *file, failure *why) {
  return check_file(path, file, &(file_version){0}, why);
}

/* A file that is edited, or that cannot be looked at, stops the run even if another is missing. */
static int check_once(const char *path, manifest *listing, failure *why) {
  TRY(manifest_load(listing, path, why));
  int worst = CAIRN_OK;
  for (listed_file *file = listing->files; file < listing->files + listing->file_count; file++) {
    failure found;
    if (check_file(path, file, &file->checked, &found)) worst = (*why = found).code;
    if (worst && worst != CAIRN_ERR_DAMAGED) break;
  }
  return worst;
}

/* A link to a set may lead to an archive that is not mounted. */
static int check_link(const char *path, failure *why) {
  struct stat status;
  if (!path_exists(path) || !stat(path, &status)) return CAIRN_OK;
  return FAIL_ERRNO(why, "%s: cannot reach the set", path);
}

int set_check(const char *path, manifest *listing, bool *waited, failure *why) {
  int code = check_once(path, listing, why);
  if (code != CAIRN_ERR_DAMAGED && code != CAIRN_ERR_CHECKSUM) return code;
  manifest_free(listing);
  TRY(check_link(path, why));
  if (!*waited && !path_is_local(path)) {
    sleep_for(STALE_CACHE_SECONDS);
    *waited = true;
  }
  directory_refresh(path);
  return check_once(path, listing, why);
}

static void expect_crc(stored_field *stored, uint32_t crc) {
  stored->has_crc = true;
  stored->mislabelled = false;
  stored->crc = crc;
}

static int map_listed(source *out, const char *path, const listed_file *file, const schema *state,
                      bool allow_narrowing, failure *why) {
  char *name = listed_file_path(file, path);
  int code = source_map(out, name, state, &file->layout, allow_narrowing, why);
  free(name);
  out->header_checked = true;
  for (int n = 0; n < file->field_count; n++) {
    int f = names_find(&state->field_names, file->fields[n].name);
    if (f >= 0) expect_crc(&out->fields[f], file->fields[n].crc);
  }
  return code;
}

/* A listed field that the map lacks must not pass for an optional one that the set never had. */
static int check_all_mapped(const source *mapped, const listed_file *file, failure *why) {
  for (int n = 0; n < file->field_count; n++) {
    int f = names_find(&mapped->schema->field_names, file->fields[n].name);
    if (f >= 0 && !mapped->wanted[f] && !(mapped->schema->fields[f].marks & CAIRN_WRITE_ONLY))
      return FAIL(why, CAIRN_ERR_IO,
                  "%s: cannot find the field \"%s\", which the manifest lists; "
                  "run `cairn verify` on the set",
                  mapped->path, file->fields[n].name);
  }
  return CAIRN_OK;
}

int set_map(source *out, const char *path, const listed_file *file, const schema *state,
            bool allow_narrowing, failure *why) {
  int code = map_listed(out, path, file, state, allow_narrowing, why);
  if (!is_system_fault(code) && !file_unchanged(&file->checked, &out->versions[0]))
    return in_file(out->path, refuse_changed_file(why), why);
  /* The header has passed its checksum, so what a library makes of it proves no damage. A binary
   * file has no header: it is mapped by the markers among its values. */
  if (code == CAIRN_ERR_DAMAGED && !file->layout.field_count) return why->code = CAIRN_ERR_IO;
  return code ? code : check_all_mapped(out, file, why);
}

static int add_as_stored(source *out, const char *name, const stored_variable *found,
                         failure *why) {
  if (!found->found || !found->plain_type || found->rank > MAX_DIMS)
    return FAIL(why, CAIRN_ERR_CHECKSUM, "the field \"%s\" is not as it was written", name);
  source_add(out, name, found->type, found->rank, found->shape);
  return CAIRN_OK;
}

static int describe_listed(source *out, const char *path, const listed_file *file, failure *why) {
  char *name = path_join(path, file->name);
  disk_file disk;
  const format_reader *kind = NULL;
  void *reader = NULL;
  int code = disk_open(&disk, name, DISK_READ, why);
  if (!code) code = format_recognize(&disk, &kind, why);
  if (!code) code = kind->open(&disk, &file->layout, &reader, why);
  for (int n = 0; !code && n < file->field_count; n++) {
    stored_variable found = {0};
    code = kind->describe(reader, file->fields[n].name, &found, why);
    if (!code) code = add_as_stored(out, file->fields[n].name, &found, why);
    free(found.locations);
  }
  if (reader) kind->close(reader);
  disk_close(&disk);
  in_file(name, code, why);
  free(name);
  return code;
}

int set_check_values(const char *path, const listed_file *file, failure *why) {
  char *name = listed_file_path(file, path);
  source values;
  source_start(&values, name);
  values.header_checked = true;
  int code = describe_listed(&values, path, file, why);
  if (!code) code = source_map_added(&values, &file->layout, why);
  for (int f = 0; !code && f < file->field_count; f++)
    expect_crc(&values.fields[f], file->fields[f].crc);
  if (!code) code = source_verify_all(&values, why);
  source_free(&values);
  free(name);
  return code;
}

void advise_on_checksum(const char *set, failure *why) {
  if (why->code != CAIRN_ERR_CHECKSUM) return;
  if (set)
    failure_set(why, why->code,
                "%s. If you edited it, accept that with `cairn seal` on %s. If it is damaged, move "
                "that set out of its directory, to fall back to the one before",
                why->message, set);
  else
    failure_set(why, why->code,
                "%s. If you edited the file, accept that with `cairn seal` on it. If it is "
                "damaged, fall back to another copy",
                why->message);
}
