#include "store/temporary_file.h"

#include "store/formats/chunk_list.h"
#include "store/formats/split.h"

#include <libdeflate.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>

char *state_file_name(const schema *state) {
  return text_format("%s%s", state->name, format_of(state)->suffix);
}

static int piece_count(const temporary_file *file) {
  return file->plan->schema->storage.split ? file->plan->writer_count : 1;
}

static char *piece_path(const temporary_file *file, const char *path, int piece) {
  const schema *state = file->plan->schema;
  return state->storage.split ? split_piece_path(path, piece, file->format) : text_copy(path);
}

/* People compare named files with cmp, so their bytes must not depend on earlier writes. */
static bool still_fits(const temporary_file *file, const header_template *kept) {
  if (!kept->made || !attributes_alike(&kept->attributes, &file->attributes)) return false;
  if (file->in_set || !file->format->keeps_old_text) return true;
  for (int n = 0; n < file->attributes.count; n++)
    if (!attribute_values_equal(&kept->attributes.items[n], &file->attributes.items[n]))
      return false;
  return true;
}

static int renew_template(const temporary_file *file, header_template *kept, failure *why) {
  if (still_fits(file, kept)) return CAIRN_OK;
  header_template_free(kept);
  datafile header;
  datafile_from_state(&header, file->plan->schema, format_of(file->plan->schema), file->plan,
                      &file->attributes);
  int code = file->format->make_template(kept, &header, why);
  datafile_free(&header);
  TRY(code);
  /* netCDF-C has just freed some 40 KiB for each variable, which the windows should not add to. */
  malloc_trim(0);
  attributes_copy(&kept->attributes, &file->attributes);
  kept->made = true;
  return CAIRN_OK;
}

int64_t temporary_file_place_regions(temporary_file *file, int piece) {
  return file->format->data->place_regions(file->plan, &file->template, file->stripe, piece,
                                           file->regions);
}

/* Ask a file: Lustre reports only a page for a directory. */
static int find_stripe(temporary_file *file, const disk_file *disk, failure *why) {
  struct stat status;
  if (fstat(disk->buffered, &status)) return FAIL_ERRNO(why, "cannot create");
  file->stripe = file->format->data->choose_stripe(file->plan, status.st_blksize);
  return CAIRN_OK;
}

static int create_piece(temporary_file *file, int piece, failure *why) {
  char *path = piece_path(file, file->path, piece);
  disk_file disk;
  int code = disk_open(&disk, path, DISK_CREATE, why);
  if (!code && !piece) code = find_stripe(file, &disk, why);
  if (!code) code = disk_reserve(&disk, 0, temporary_file_place_regions(file, piece), why);
  if (!code && file->format->begin) code = file->format->begin(&disk, &file->template, why);
  disk_close(&disk);
  free(path);
  return code;
}

int temporary_file_create(temporary_file *file, header_template *kept, failure *why) {
  TRY(renew_template(file, kept, why));
  /* The state's next write may change its header template before this one is completed. */
  header_template_copy(&file->template, kept, file->plan->schema);
  file->regions = NEW(int64_t, file->plan->writer_count);
  if (file->plan->schema->storage.split && mkdir(file->path, 0777))
    return FAIL_ERRNO(why, "cannot create");
  for (int piece = 0; piece < piece_count(file); piece++) TRY(create_piece(file, piece, why));
  return CAIRN_OK;
}

write_target temporary_file_target(const temporary_file *file) {
  return (write_target){.path = file->path,
                        .stripe = file->stripe,
                        .regions = file->regions,
                        .placements = file->template.placements,
                        .region_count = file->plan->writer_count,
                        .placement_count =
                            file->template.placements ? file->plan->schema->field_count : 0};
}

/* A whole second in the past survives any copy that keeps times, and no later write can leave it
 * standing, however coarse the clock. Gives the time that the file then has, or 0. */
static int64_t backdate(const disk_file *disk) {
  const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_sec = time(NULL) - 2}};
  struct stat status;
  if (futimens(disk->buffered, times) || fstat(disk->buffered, &status)) return 0;
  return file_version_of(&status).modified;
}

static int write_metadata(const temporary_file *file, int piece, const metadata *around,
                          int64_t data_end, int64_t *modified, failure *why) {
  char *path = piece_path(file, file->path, piece);
  disk_file disk;
  int code = disk_open(&disk, path, DISK_WRITE, why);
  if (!code) code = metadata_write(around, &disk, data_end, why);
  *modified = !code && file->in_set ? backdate(&disk) : 0;
  if (!code) code = disk_sync_and_close(&disk, why);
  disk_close(&disk);
  free(path);
  return code;
}

static void list_piece(const temporary_file *file, int piece, const metadata *around,
                       int64_t data_end, int64_t modified, listed_file *out) {
  const schema *state = file->plan->schema;
  char *name = state_file_name(state);
  *out = (listed_file){.state = text_copy(state->name),
                       .name = piece_path(file, name, piece),
                       .size = data_end + (int64_t)around->tail.size,
                       .modified = modified,
                       .data_start = (int64_t)around->head.size,
                       .data_end = data_end};
  free(name);
  for (const blob *part = &around->head; part; part = part == &around->head ? &around->tail : NULL)
    if (part->size)
      out->metadata_crc = libdeflate_crc32(out->metadata_crc, part->bytes, part->size);
  for (int f = 0; !piece && f < state->field_count; f++) {
    if (file->template.placements && file->template.placements[f].begin < 0 &&
        field_bytes(&state->fields[f]))
      continue;
    listed_file_add_field(out, state->fields[f].name, file->digests[f].crc);
    if (format_takes_layout(file->format)) schema_copy_field(&out->layout, state, f);
  }
}

static int complete_piece(temporary_file *file, int piece, const datafile *header,
                          const uint32_t *crcs, manifest *listing, failure *why) {
  const plan *the_plan = file->plan;
  chunk_list chunks =
      file->format->data->list_chunks(the_plan, file->regions, &file->chunks, piece);
  contents written = {.header = header,
                      .crcs = crcs,
                      .chunks = &chunks,
                      .data_end = temporary_file_place_regions(file, piece)};
  written.data_end = MAX(written.data_end, round_up(chunk_list_end(&chunks), the_plan->alignment));
  metadata around = {0};
  int code = file->format->complete(&file->template, &written, &around, why);
  int64_t modified;
  if (!code) code = write_metadata(file, piece, &around, written.data_end, &modified, why);
  if (!code)
    list_piece(file, piece, &around, written.data_end, modified,
               APPEND(listing->files, listing->file_count));
  metadata_free(&around);
  chunk_list_free(&chunks);
  return code;
}

int temporary_file_complete(temporary_file *file, manifest *listing, failure *why) {
  chunks_sort(&file->chunks);
  const schema *state = file->plan->schema;
  uint32_t *crcs = NEW(uint32_t, state->field_count);
  for (int f = 0; f < state->field_count; f++) crcs[f] = file->digests[f].crc;
  datafile header;
  datafile_from_state(&header, state, format_of(state), file->plan, &file->attributes);
  int code = CAIRN_OK;
  for (int piece = 0; !code && piece < piece_count(file); piece++)
    code = complete_piece(file, piece, &header, crcs, listing, why);
  datafile_free(&header);
  free(crcs);
  return !code && state->storage.split ? directory_sync(file->path, why) : code;
}

void temporary_file_free(temporary_file *file) {
  attributes_free(&file->attributes);
  header_template_free(&file->template);
  blob_free(&file->chunks);
  free(file->regions);
  free(file->digests);
  free(file->path);
}
