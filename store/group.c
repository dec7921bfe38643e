#include "store/group.h"

#include "common/memory.h"
#include "common/names.h"
#include "store/journal.h"

#include <stdlib.h>
#include <string.h>

/* Where one file of a group stands. */
enum {
  WAITING = 1,   /* the path has the old file, and the temporary file is there */
  SWAPPING = 2,  /* the old one has made way for split output, or was such */
  PUBLISHED = 4, /* the path has the new file */
  REPLACED = 8,  /* the temporary file is gone, and the path has something else than either */
  BLOCKED = 16,  /* the temporary file is there, but the path has changed */
  LOST = 32,     /* the path has the old file, and the temporary file is gone */
  BEGUN = SWAPPING | PUBLISHED | REPLACED
};

static bool stamps_equal(file_stamp a, file_stamp b) {
  return a.size == b.size && a.modified == b.modified;
}

static int find_status(const journal_entry *file, unsigned *status, failure *why) {
  file_stamp temporary, now;
  TRY(file_stamp_take(file->temporary, &temporary, why));
  TRY(file_stamp_take(file->path, &now, why));
  bool is_old = stamps_equal(now, file->before);
  bool swaps = file->before.size == A_DIRECTORY || file->after.size == A_DIRECTORY;
  /* With coarse times, the old file and the new may have the same stamp. */
  if (stamps_equal(now, file->after) && !(is_old && stamps_equal(temporary, file->after)))
    *status = PUBLISHED;
  else if (temporary.size == NO_FILE)
    *status = is_old ? LOST : REPLACED;
  else
    *status = is_old ? WAITING : swaps && now.size == NO_FILE ? SWAPPING : BLOCKED;
  return CAIRN_OK;
}

/* Gives every status that some file has. */
static int find_statuses(const journal *group, unsigned *all, failure *why) {
  *all = 0;
  for (int n = 0; n < group->count; n++) {
    unsigned own;
    TRY(find_status(&group->entries[n], &own, why));
    *all |= own;
  }
  return CAIRN_OK;
}

/* Another job may be finishing the same group. */
static int rename_into_place(const journal_entry *file, const char *shown, failure *why) {
  if (!named_publish(file->temporary, shown, file->overwrite, why)) return CAIRN_OK;
  file_stamp now;
  bool done = !path_exists(file->temporary) && !file_stamp_take(file->path, &now, &(failure){0}) &&
              stamps_equal(now, file->after);
  return done ? CAIRN_OK : why->code;
}

/* ---- An interrupted group ---- */

static int rename_the_rest(const journal *group, failure *why) {
  for (const journal_entry *file = group->entries; file < group->entries + group->count; file++) {
    unsigned status;
    TRY(find_status(file, &status, why));
    if (status & (WAITING | SWAPPING)) TRY(rename_into_place(file, file->path, why));
  }
  say("finished publishing %s and the rest of its group, which an earlier job had begun",
      group->entries[0].path);
  return journal_sync_directories(group, why);
}

/* One that has not begun may be a living job's, and its files are all the old ones anyway. */
static int finish(const journal *group, bool *begun, failure *why) {
  unsigned all;
  *begun = true;
  TRY(find_statuses(group, &all, why));
  if (!(*begun = all & BEGUN)) return CAIRN_OK;
  if (all & ~(PUBLISHED | REPLACED)) {
    if (all & (REPLACED | BLOCKED | LOST))
      return FAIL(why, CAIRN_ERR_CONFLICT, "some are missing or have changed since");
    TRY(rename_the_rest(group, why));
  }
  journal_remove(group);
  return CAIRN_OK;
}

static int settle_in_directory(const char *path, failure *why) {
  char *directory = path_parent(path);
  journal *all;
  int count, code = journals_load(directory, &all, &count, why);
  for (int n = 0; !code && n < count; n++)
    if (journal_find(&all[n], path) && finish(&all[n], &(bool){false}, why))
      code = FAIL(
          why, why->code,
          "%s belongs to a group of which only some files were published, and the rest cannot be: "
          "%s. Put the files of one checkpoint in place, and then remove %s",
          path, why->message, all[n].path);
  journals_free(all, count);
  free(directory);
  return code;
}

/* Job scripts often link a restart's usual name to a file elsewhere. */
int group_settle(const char *path, failure *why) {
  TRY(settle_in_directory(path, why));
  char *real = realpath(path, NULL);
  int code = real && strcmp(real, path) != 0 ? settle_in_directory(real, why) : CAIRN_OK;
  free(real);
  return code;
}

/* Finishes or drops what it can of the groups beside a path that is being written. Returns whether
 * any is left whose temporary files must stay. Once the path is `rewritten`, an older temporary
 * file of it need not. */
static bool clear_groups(const char *path, bool rewritten) {
  char *directory = path_parent(path);
  journal *all;
  failure why;
  int count;
  bool loaded = !journals_load(directory, &all, &count, &why), left = !loaded;
  for (const journal *group = all; loaded && group < all + count; group++) {
    const journal_entry *own = journal_find(group, path);
    bool begun;
    if (own && rewritten) path_remove(own->temporary, &why);
    left |= finish(group, &begun, &why) != CAIRN_OK;
    if (!begun && (own || journal_starts_with(group, path) || group->age > ABANDONED_AFTER_SECONDS))
      journal_remove(group);
  }
  journals_free(all, count);
  free(directory);
  return left;
}

/* ---- Publishing ---- */

char *group_begin_file(const char *path, const token *job) {
  if (!clear_groups(path, false)) named_sweep(path, job);
  return named_temporary_path(path, job);
}

/* `taken` has the content that each earlier file of the group has put at its path. */
static int rename_unless_taken(const journal_entry *entry, const group_file *file, names *taken,
                               failure *why) {
  int earlier = names_find(taken, entry->path);
  if (earlier >= 0 && earlier != file->content)
    return FAIL(why, CAIRN_ERR_CONFLICT,
                "%s is the path of two states of one group; give each its own", file->path);
  names_add(taken, entry->path, file->content);
  return rename_into_place(entry, file->path, why);
}

/* Once one file has replaced its old version, the rest are the only ones that go with it. So none
 * is thrown away, and one that fails does not cost the others their names. */
static int rename_all(const journal *group, const group_file *files, bool *begun, int *renamed,
                      failure *why) {
  names taken = {0};
  int later = 0;
  why->code = CAIRN_OK;
  for (int n = 0; n < group->count; n++) {
    failure next;
    int code = rename_unless_taken(&group->entries[n], &files[n], &taken, &next);
    if (is_system_fault(code) && !*begun) {
      *why = next;
      break;
    }
    if (is_system_fault(code))
      failure_set(&next, code, "%s. The new file waits as %s, for the next read or write there",
                  next.message, files[n].temporary);
    else if (code)
      named_keep(files[n].temporary, files[n].path, &next);
    if (code && why->code && ++later) say("%s", next.message);
    if (code) failure_keep_first(why, &next);
    *renamed += !code;
    *begun = true;
  }
  names_free(&taken);
  if (!later) return why->code;
  return FAIL(why, why->code, "%s. It goes with %d more, named above", why->message, later);
}

static int prepare(journal *group, const group_file *files, int count, failure *why) {
  for (const group_file *file = files; file < files + count; file++) {
    clear_groups(file->path, false);
    TRY(named_pass_on_permissions(file->temporary, file->path, why));
    TRY(journal_add(group, file->temporary, file->path, file->overwrite, why));
  }
  return CAIRN_OK;
}

static bool takes_one_rename(const journal *group) {
  const journal_entry *only = group->entries;
  return group->count == 1 && (only->before.size == NO_FILE || (only->before.size != A_DIRECTORY &&
                                                                only->after.size != A_DIRECTORY));
}

int group_publish(const group_file *files, int count, bool *begun, failure *why) {
  journal group = {0};
  int renamed = 0, code = prepare(&group, files, count, why);
  bool journalled = !code && !takes_one_rename(&group);
  *begun = false;
  if (journalled) code = journal_store(&group, why);
  if (!code) code = rename_all(&group, files, begun, &renamed, why);
  failure later;
  bool synced = renamed && !journal_sync_directories(&group, &later);
  if (renamed && !synced && !code) code = (*why = later).code;
  /* Files that are kept need it too, in case the user puts only some of them in place. */
  if (journalled && (!*begun || !code)) journal_remove(&group);
  for (int n = 0; !code && n < count; n++) clear_groups(files[n].path, true);
  journal_free(&group);
  return code;
}
