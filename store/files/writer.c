#include "store/files/writer.h"

#include "store/files/box_sink.h"
#include "store/formats/chunk_list.h"
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"

#include <errno.h>
#include <netcdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

/* As many threads as keep a disk busy. Each has at most four buffers of BATCH_BYTES. */
enum { WRITING_THREADS = 8 };
enum { COPY_STEP = 64 << 20 };

/* ---- What a format without groups cannot hold ---- */

static int check_attributes(const attribute_list *list, const char *owner, failure *why) {
  for (const datafile_attribute *item = list->items; item < list->items + list->count; item++)
    if (!item->type.plain)
      return FAIL(why, CAIRN_ERR_SETTING, "the %s attribute \"%s:%s\"", item->type.name, owner,
                  item->name);
  return CAIRN_OK;
}

static int check_flat(const datafile *header, failure *why) {
  if (header->group_count > 1)
    return FAIL(why, CAIRN_ERR_SETTING, "the group \"%s\"", header->groups[1].path);
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *values = &header->variables[v];
    if (!values->summable)
      return FAIL(why, CAIRN_ERR_SETTING, "the %s field \"%s\"%s", values->type.name, values->name,
                  values->type.plain ? ", which has more than seven dimensions" : "");
    TRY(check_attributes(&values->attributes, values->name, why));
  }
  TRY(check_attributes(&header->groups[0].attributes, "", why));
  /* If fields were left out, a type that none of the rest has is taken to go with them. */
  if (!header->types_from || header->variable_count < header->types_from->variable_count)
    return CAIRN_OK;
  char *name = first_type_name(header->types_from);
  failure_set(why, CAIRN_ERR_SETTING, "the type \"%s\"", name);
  free(name);
  return CAIRN_ERR_SETTING;
}

int datafile_check_format(const datafile *header, failure *why) {
  if (header->format->has_netcdf_groups || !check_flat(header, why)) return CAIRN_OK;
  return FAIL(why, why->code, "%s: format %s cannot hold %s; use netcdf4", header->path,
              header->format->name, why->message);
}

/* ---- Writing ---- */

typedef struct {
  box_sink sink;
  const value_supplier *supplier;
  queued_variable *placed; /* the summable variables, which the threads write */
  int placed_count;
  uint32_t *crcs; /* by variable */
} file_writer;

static int make_template(void *shared, failure *why) {
  box_sink *file = &((file_writer *)shared)->sink;
  const datafile *header = file->header;
  library_lock();
  errno = 0;
  int code = format_check_header(header, why);
  /* Only HDF5 takes much memory for each variable. */
  if (!code && header->format->has_netcdf_groups)
    code = library_check_memory(header->variable_count, why);
  if (!code) code = header->format->make_template(&file->template, header, why);
  if (code && !is_system_fault(code) && library_system_fault(NC_EHDFERR, "make the header", why))
    code = why->code;
  library_unlock();
  return in_file(header->path, code, why);
}

static int move_box(const box_task *work, failure *why) {
  file_writer *out = work->shared;
  const datafile *header = out->sink.header;
  const format_data *data = header->format->data;
  const int v = work->item->variable;
  const int64_t *room = data->pads_boxes ? header->variables[v].box_shape : work->box.count;
  const char *values;
  uint32_t share = 0;
  TRY(pages_map(staging_buffer(work), MIN(out->sink.bytes, BATCH_BYTES) + READ_SLACK, why));
  TRY(out->supplier->fill(out->supplier->context, v, &work->box, room, work->spaces,
                          gather_buffer(work), &values, &share, why));
  pthread_mutex_lock(work->lock);
  out->crcs[v] ^= share;
  pthread_mutex_unlock(work->lock);
  return data->write_box(&out->sink, work, values, why);
}

static int move_boxes(file_writer *out, int (*meanwhile)(void *, failure *), failure *why) {
  box_sink *file = &out->sink;
  memset(out->crcs, 0, file->header->variable_count * sizeof *out->crcs);
  TRY(file->header->format->data->begin_boxes(file, why));
  work_queue queue = {.items = out->placed,
                      .count = out->placed_count,
                      .run = move_box,
                      .shared = out,
                      .threads = (int)MIN(1 + file->bytes / (2L * BATCH_BYTES), WRITING_THREADS),
                      .batch_bytes = BATCH_BYTES,
                      .progress = out->supplier->progress,
                      .meanwhile = meanwhile};
  TRY(work_queue_run(&queue, why));
  return in_file(file->path, runs_write_edges(&file->edges, &file->disk, why), why);
}

/* Defining hundreds of variables takes as long as writing hundreds of megabytes. Where the room
 * that it wastes is slight, the values start after a guess at the header, and go first. */
static int write_values(file_writer *out, failure *why) {
  const datafile *header = out->sink.header;
  header_template *template = &out->sink.template;
  int64_t room = header->format->guess_header ? header->format->guess_header(header) : 0, bytes = 0;
  for (int n = 0; n < out->placed_count; n++)
    bytes += variable_bytes(&header->variables[out->placed[n].variable]);
  if (!room || bytes < 256 * room) {
    TRY(make_template(out, why));
    return move_boxes(out, NULL, why);
  }
  template->data_start = room;
  TRY(move_boxes(out, make_template, why));
  if (template->data_start > room) return move_boxes(out, NULL, why);
  template->data_start = room;
  return CAIRN_OK;
}

/* Gives where the data starts. */
static int write_metadata(file_writer *out, int64_t *data_start, failure *why) {
  box_sink *file = &out->sink;
  chunk_list chunks = chunk_list_reported(&file->chunks, 0);
  contents written = {file->header, out->crcs, &chunks, file->data_end};
  metadata around = {0};
  int code = file->header->format->complete(&file->template, &written, &around, why);
  if (!code) code = metadata_write(&around, &file->disk, file->data_end, why);
  if (!code && ftruncate(file->disk.buffered, file->data_end + (int64_t)around.tail.size))
    code = FAIL_ERRNO(why, "cannot write");
  *data_start = (int64_t)around.head.size;
  metadata_free(&around);
  return code;
}

/* Where netCDF-C has written, metadata may lie anywhere, so all of the file counts as that. */
static int list_file(const file_writer *out, int64_t data_start, listed_file *listed,
                     failure *why) {
  const datafile *header = out->sink.header;
  bool all_placed = out->placed_count == header->variable_count;
  listed->data_start = all_placed ? data_start : 0;
  listed->data_end = all_placed ? out->sink.data_end : 0;
  for (int v = 0; v < header->variable_count; v++)
    if (header->variables[v].summable)
      listed_file_add_field(listed, header->variables[v].name, out->crcs[v]);
  for (int f = 0; header->layout && f < header->layout->field_count; f++)
    schema_copy_field(&listed->layout, header->layout, f);
  return listed_file_measure(listed, out->sink.path, why);
}

static int write_file(file_writer *out, listed_file *listed, failure *why) {
  const datafile *header = out->sink.header;
  const char *path = out->sink.path;
  disk_file *disk = &out->sink.disk;
  int64_t data_start;
  TRY(in_file(path, disk_open(disk, path, DISK_CREATE, why), why));
  disk_close(disk);
  TRY(in_file(path, disk_open(disk, path, DISK_WRITE, why), why));
  TRY(write_values(out, why));
  TRY(in_file(path, write_metadata(out, &data_start, why), why));
  if (out->placed_count < header->variable_count)
    TRY(header->format->write_unplaced(header, out->supplier, disk, path, why));
  TRY(in_file(path, disk_sync_and_close(disk, why), why));
  return listed ? list_file(out, data_start, listed, why) : CAIRN_OK;
}

int datafile_write(const datafile *header, const value_supplier *values, const char *path,
                   listed_file *listed, failure *why) {
  TRY(datafile_check_format(header, why));
  file_writer out = {
      .sink = {.header = header, .path = path, .edges.lock = PTHREAD_MUTEX_INITIALIZER},
      .supplier = values,
      .placed = NEW(queued_variable, header->variable_count),
      .crcs = NEW(uint32_t, header->variable_count)};
  box_sink *file = &out.sink;
  for (int v = 0; v < header->variable_count; v++) {
    const datafile_variable *each = &header->variables[v];
    if (!each->summable) continue;
    out.placed[out.placed_count++] = (queued_variable){header, v, NULL};
    file->box_count += datafile_box_count(each);
    file->bytes += datafile_box_count(each) * datafile_box_bytes(each);
  }
  int code = write_file(&out, listed, why);
  for (int n = 0; n < LENGTH(file->compressors); n++)
    if (file->compressors[n]) compressor_free(file->compressors[n]);
  disk_close(&file->disk);
  blob_free(&file->edges.bytes);
  blob_free(&file->chunks);
  header_template_free(&file->template);
  free(out.placed);
  free(out.crcs);
  return code;
}

/* ---- Relabelling ---- */

static int copy_file(const disk_file *from, const disk_file *to, void (*progress)(int64_t bytes),
                     failure *why) {
  for (off_t at = 0; at < from->size;) {
    ssize_t copied = sendfile(to->buffered, from->buffered, &at, MIN(from->size - at, COPY_STEP));
    if (copied < 0) return FAIL_ERRNO(why, "cannot copy it");
    if (!copied) return cut_short(&(disk_file){.size = at}, from->size, why);
    progress(copied);
  }
  return CAIRN_OK;
}

int datafile_write_relabelled(const datafile *file, const uint32_t *crcs, const char *path,
                              void (*progress)(int64_t bytes), failure *why) {
  disk_file from, to = {0};
  int code = disk_open(&from, file->path, DISK_READ, why);
  if (!code) code = disk_open(&to, path, DISK_CREATE, why);
  if (!code) code = copy_file(&from, &to, progress, why);
  if (!code) code = library_check_memory(file->variable_count, why);
  errno = 0;
  if (!code) code = file->format->relabel(file, crcs, &to, path, why);
  if (!code) code = disk_sync_and_close(&to, why);
  disk_close(&from);
  disk_close(&to);
  return code;
}
