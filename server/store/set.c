#include "server/store/set.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define STEP_MARK "_step"

char *set_name(int64_t sequence, const cairn_clock *clock) {
  if (!clock->month) return text_format("%06" PRId64 STEP_MARK "%" PRId64, sequence, clock->step);
  return text_format("%06" PRId64 STEP_MARK "%" PRId64 "_%04d%02d%02dT%02d%02d%02d", sequence,
                     clock->step, clock->year, clock->month, clock->day, clock->hour, clock->minute,
                     clock->second);
}

typedef struct {
  const char *directory;
  set_list *sets;
} listing;

/* A copy that the user has named "....bak" or "....tar" is not a set. */
static void note_if_set(const char *name, void *context) {
  listing *found = context;
  size_t digits = strspn(name, "0123456789");
  if (digits < 6 || digits > 18 || strncmp(name + digits, STEP_MARK, strlen(STEP_MARK)) != 0)
    return;
  const char *clock = name + digits + strlen(STEP_MARK);
  if (!*clock || clock[strspn(clock, "0123456789_T-")]) return;
  char *path = path_join(found->directory, name);
  *APPEND(found->sets->entries, found->sets->count) =
      (set_entry){strtoll(name, NULL, 10), path, path + strlen(path) - strlen(clock)};
}

static int newest_first(const void *a, const void *b) {
  const set_entry *x = a, *y = b;
  if (x->sequence != y->sequence) return x->sequence < y->sequence ? 1 : -1;
  return strcmp(y->path, x->path);
}

int sets_list(set_list *sets, const char *directory, failure *why) {
  *sets = (set_list){0};
  TRY(directory_list(directory, note_if_set, &(listing){directory, sets}, why));
  if (sets->count) qsort(sets->entries, sets->count, sizeof(set_entry), newest_first);
  return CAIRN_OK;
}

void sets_free(set_list *sets) {
  for (int n = 0; n < sets->count; n++) free(sets->entries[n].path);
  free(sets->entries);
  *sets = (set_list){0};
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

int set_check_file(const char *path, const listed_file *file, failure *why) {
  char *name = path_join(path, file->name);
  disk_file disk;
  int code = disk_open(&disk, name, DISK_READ, why);
  if (!code) code = check_open_file(&disk, file, why);
  in_file(name, code, why);
  disk_close(&disk);
  free(name);
  return code;
}

int set_check(const char *path, manifest *listing, failure *why) {
  TRY(manifest_load(listing, path, why));
  int worst = CAIRN_OK;
  /* An edited file stops the run, even if another is missing. */
  for (int n = 0; n < listing->file_count && worst != CAIRN_ERR_CHECKSUM; n++) {
    failure found;
    if (set_check_file(path, &listing->files[n], &found)) worst = (*why = found).code;
  }
  return worst;
}

int set_map(source *out, const char *path, const listed_file *file, const schema *state,
            bool allow_narrowing, failure *why) {
  char *name = listed_file_path(file, path);
  int code = source_map(out, name, state, &file->layout, allow_narrowing, why);
  free(name);
  for (int n = 0; n < file->field_count; n++) {
    int f = names_find(&state->field_names, file->fields[n].name);
    if (f < 0) continue;
    out->fields[f].has_crc = true;
    out->fields[f].mislabelled = false;
    out->fields[f].crc = file->fields[n].crc;
  }
  return code;
}

static bool holds(const char *directory, const char *name) {
  char *path = path_join(directory, name);
  bool exists = path_exists(path);
  free(path);
  return exists;
}

bool path_is_set(const char *path) { return holds(path, MANIFEST_NAME); }

/* Starting cold by mistake would waste the run, so any sign of a lost set is an error. */
static int list_candidates(set_list *sets, const char *directory, const char *start_from,
                           bool *inherited, failure *why) {
  TRY(sets_list(sets, directory, why));
  if (sets->count) return CAIRN_OK;
  if (holds(directory, LATEST_NAME))
    return FAIL(why, CAIRN_ERR_DAMAGED,
                "%s/" LATEST_NAME " is there, but no set is; put the set back, or remove the link "
                "to start afresh",
                directory);
  if (path_is_set(directory))
    return FAIL(why, CAIRN_ERR_SETTING,
                "directory %s is itself a set; give it as start_from, and a new directory",
                directory);
  if (!*start_from) return CAIRN_OK;
  *inherited = true;
  if (path_is_set(start_from))
    *APPEND(sets->entries, sets->count) = (set_entry){.path = text_copy(start_from)};
  else
    TRY(sets_list(sets, start_from, why));
  if (sets->count) return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_DAMAGED,
              "start_from: there is no set at %s; give a set's directory, or a directory of sets",
              start_from);
}

bool set_falls_back(const failure *why, int position, int count, bool announce) {
  if (!is_damage(why->code) || position + 1 >= count) return false;
  if (announce) say("falling back past a damaged set: %s", why->message);
  return true;
}

static int first_whole(chosen_set *out, const set_list *sets, bool announce, failure *why) {
  for (; out->position < sets->count; out->position++) {
    const char *path = sets->entries[out->position].path;
    manifest_free(&out->manifest);
    int code = set_check(path, &out->manifest, why);
    if (!is_damage(code)) {
      out->path = text_copy(path);
      return code;
    }
    if (!set_falls_back(why, out->position, sets->count, announce))
      return FAIL(why, CAIRN_ERR_DAMAGED,
                  "no whole set is left to restore; repair one, or to start afresh, use a new "
                  "directory. The oldest of %d: %s",
                  sets->count, why->message);
  }
  return CAIRN_OK;
}

/* Falling back must not carry one experiment on from another's state, nor hand it that one's sets
 * to prune. */
static int check_run(chosen_set *out, const set_list *sets, failure *why) {
  out->is_own_run = !out->position;
  for (int n = 0; n < out->position && !out->is_own_run; n++) {
    manifest newer;
    failure ignored;
    bool known = !manifest_load(&newer, sets->entries[n].path, &ignored);
    out->is_own_run = known && !strcmp(newer.run.text, out->manifest.run.text);
    manifest_free(&newer);
    if (known && !out->is_own_run)
      return FAIL(why, CAIRN_ERR_CONFLICT,
                  "%s is damaged, and the newest whole set, %s, is of another run; to resume from "
                  "that, move the later ones away",
                  sets->entries[n].path, out->path);
  }
  return CAIRN_OK;
}

int set_choose(chosen_set *out, const char *directory, const char *start_from, int skip,
               bool announce, failure *why) {
  *out = (chosen_set){.position = skip};
  set_list sets;
  int code = list_candidates(&sets, directory, start_from, &out->inherited, why);
  out->count = sets.count;
  out->highest = sets.count ? sets.entries[0].sequence : 0;
  if (!code) code = first_whole(out, &sets, announce, why);
  if (!code && out->path) code = check_run(out, &sets, why);
  sets_free(&sets);
  return code;
}

void chosen_set_free(chosen_set *chosen) {
  free(chosen->path);
  manifest_free(&chosen->manifest);
  *chosen = (chosen_set){0};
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
