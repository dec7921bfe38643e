#include "store/sets/set_removal.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* Gives whether the file must be read to tell. */
static int check_piece(const char *path, listed_file *file, bool *doubtful, failure *why) {
  char *name = path_join(path, file->name);
  disk_file disk;
  int code = in_file(name, set_file_open(&disk, name, why), why);
  disk_close(&disk);
  free(name);
  if (code || file_unchanged(&file->checked, &disk.version)) return code;
  TRY(set_check_file(path, file, why));
  file->checked = disk.version;
  /* With no data apart from the metadata, the check above has covered every byte. */
  *doubtful |= disk.version.modified != file->modified && file->data_end > file->data_start;
  return CAIRN_OK;
}

int set_check_unchanged(const char *path, manifest *listing, failure *why) {
  for (int first = 0, end; first < listing->file_count; first = end) {
    bool doubtful = false;
    int code = CAIRN_OK;
    for (end = first; !code && end < listing->file_count &&
                      (end == first || !manifest_starts_state(listing, end));
         end++)
      code = check_piece(path, &listing->files[end], &doubtful, why);
    if (!code && doubtful) code = set_check_values(path, &listing->files[first], why);
    if (!code) continue;
    for (int n = first; n < end; n++) listing->files[n].checked = (file_version){0};
    return code;
  }
  return CAIRN_OK;
}

/* ---- What the user has done to it ---- */

/* chattr's flags. A filesystem that has none refuses the question. */
static bool is_immutable(const char *path) {
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), flags = 0;
  if (descriptor < 0) return false;
  ioctl(descriptor, FS_IOC_GETFLAGS, &flags);
  close(descriptor);
  return flags & (FS_IMMUTABLE_FL | FS_APPEND_FL);
}

typedef struct {
  const char *set, *directory;
  const names *own; /* the paths that Cairn made, with the type of each */
  failure *why;
} set_contents;

static void check_entry(const char *name, void *context);

static void check_path(const set_contents *within, const char *path) {
  failure *why = within->why;
  const char *shown = path + strlen(within->set);
  shown = *shown ? shown + 1 : "its directory";
  struct stat status;
  if (why->code) return;
  if (lstat(path, &status))
    failure_set_errno(why, "%s: cannot look at it", path);
  else if (names_find(within->own, path) != (int)(status.st_mode & S_IFMT))
    failure_set(why, CAIRN_ERR_CONFLICT, "Cairn did not make %s", shown);
  else if (!(status.st_mode & S_IWUSR) || is_immutable(path))
    failure_set(why, CAIRN_ERR_CONFLICT, "%s is protected", shown);
  else if (S_ISDIR(status.st_mode))
    directory_list(path, check_entry, &(set_contents){within->set, path, within->own, why}, why);
}

static void check_entry(const char *name, void *context) {
  const set_contents *within = context;
  char *path = path_join(within->directory, name);
  check_path(within, path);
  free(path);
}

static void add_own(names *own, char *path, int type) {
  names_add(own, path, type);
  free(path);
}

int set_check_removable(const char *path, const manifest *listing, failure *why) {
  if (listing->edited) return FAIL(why, CAIRN_ERR_CONFLICT, "it has been edited");
  names own = {0};
  names_add(&own, path, S_IFDIR);
  add_own(&own, path_join(path, MANIFEST_NAME), S_IFREG);
  for (const listed_file *file = listing->files; file < listing->files + listing->file_count;
       file++) {
    add_own(&own, path_join(path, file->name), S_IFREG);
    if (strchr(file->name, '/')) add_own(&own, listed_file_path(file, path), S_IFDIR);
  }
  why->code = CAIRN_OK;
  check_path(&(set_contents){path, path, &own, why}, path);
  names_free(&own);
  return why->code;
}

/* ---- Removing ---- */

/* These free the path. */
static void remove_file(char *path, failure *why) {
  if (unlink(path) && errno != ENOENT && !why->code) failure_set_errno(why, "cannot remove it");
  pool_pulse();
  free(path);
}

static void remove_directory(char *path) {
  rmdir(path); /* the last of a split file's pieces empties it */
  free(path);
}

/* NFS and FUSE keep a removed file under such a name while any process has it open. */
static void note_if_added(const char *name, void *added) {
  *(bool *)added |= strncmp(name, ".nfs", 4) != 0 && strncmp(name, ".fuse_hidden", 12) != 0;
}

static bool has_additions(const char *directory) {
  bool added = false;
  return directory_list(directory, note_if_added, &added, &(failure){0}) || added;
}

static void remove_listed(const char *set, const manifest *listing, failure *why) {
  for (const listed_file *file = listing->files; file < listing->files + listing->file_count;
       file++) {
    remove_file(path_join(set, file->name), why);
    if (strchr(file->name, '/')) remove_directory(listed_file_path(file, set));
  }
  remove_file(path_join(set, MANIFEST_NAME), why);
}

/* What the user has added since the check goes back under the set's name. */
static void remove_renamed(const char *trash, const char *path, const manifest *listing,
                           failure *why) {
  remove_listed(trash, listing, why);
  if (why->code || !rmdir(trash)) return;
  remove_listed(trash, listing, why); /* a file may only have seemed to be gone */
  if (why->code || !rmdir(trash)) return;
  failure_set_errno(why, "cannot remove it");
  if (why->system_error == ENOTEMPTY && has_additions(trash)) rename(trash, path);
}

int set_remove(const char *path, const manifest *listing, failure *why) {
  char *parent = path_parent(path), *trash = path_hidden_in(parent, "trash");
  why->code = CAIRN_OK;
  if (rename(path, trash))
    failure_set_errno(why, "cannot remove it");
  else
    remove_renamed(trash, path, listing, why);
  free(trash);
  free(parent);
  return in_file(path, why->code, why);
}
