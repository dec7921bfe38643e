/* Reads and writes files, around the page cache where that is faster. All of the store's I/O on
 * open files comes through here, from any thread. Whoever opens a disk_file closes it. */
#ifndef STORE_DISK_H
#define STORE_DISK_H

#include "common/file_version.h"
#include "common/memory.h"

#include <sys/stat.h>

file_version file_version_of(const struct stat *status);
/* For two looks from one node. */
bool file_unchanged(const file_version *before, const file_version *now);
/* For looks from any two nodes, whose caches may disagree on a file's size and times. */
bool file_is_same(const file_version *a, const file_version *b);
/* The bare error for a file that fails either test. */
int refuse_changed_file(failure *why);

/* The errors of these calls are bare ("cannot write: ..."), because only the caller knows by which
 * name the user knows the file, and which field it was. */
typedef struct {
  bool open;
  int buffered;
  int direct;          /* -1 where the filesystem refuses it, or the cache is faster */
  bool private_caches; /* each node may cache pages of its own, as on NFS and FUSE */
  int64_t size;
  file_version version; /* as it was opened */
} disk_file;

typedef enum { DISK_READ, DISK_WRITE, DISK_CREATE } disk_mode;

/* Waits for a file that is busy. */
int disk_open(disk_file *file, const char *path, disk_mode mode, failure *why);
/* Chooses between the cache and the disk for later reads, by how much of the file is cached. */
void disk_expect_reads(disk_file *file, const char *path);
/* Takes the space at once, which finds a full disk early and lets writes run side by side. */
int disk_reserve(const disk_file *file, int64_t offset, int64_t size, failure *why);

/* Direct if the buffer, the offset and the size are aligned. */
int disk_write(const disk_file *file, const char *bytes, int64_t size, int64_t offset,
               failure *why);
/* The end of the file coming first is CAIRN_ERR_DAMAGED. */
int disk_read(const disk_file *file, char *bytes, int64_t size, int64_t offset, failure *why);
/* Reads to somewhere in a buffer with READ_SLACK to spare, so that it can be direct. */
enum { READ_SLACK = 2 * 65536 };
int disk_read_into(const disk_file *file, const pages *buffer, int64_t size, int64_t offset,
                   char **bytes, failure *why);

/* Whether an open file has been written to since it was opened. */
bool disk_was_edited(const disk_file *file);
/* Refuses a path that no longer leads to this version of its file. */
int disk_check_unchanged(const char *path, const file_version *version, failure *why);

/* Closes the file, even if it fails. */
int disk_sync_and_close(disk_file *file, failure *why);
void disk_close(disk_file *file);

/* Puts a file's name before a bare error, and yields the code. */
int in_file(const char *path, int code, failure *why);

/* The error for a file that should have `whole` bytes. */
int cut_short(const disk_file *file, int64_t whole, failure *why);

#endif
