/* Describes the variables of an ordinary netCDF-4 file in the one pass that maps their values.
 * netCDF-C takes three times as long again, which for hundreds of small fields is longer than
 * reading them. Whatever is unusual is left to it. */
#include "store/formats/hdf5_describe.h"
#include "store/formats/hdf5_file.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_DIMS = 1024, LARGE_CHUNK = 256 * 1024 };

typedef struct {
  char *name;
  stored_variable found;
} root_entry;

typedef struct {
  void *reader;
  root_entry *entries; /* variables, and dimensions that are none */
  int count;
  struct {
    const char *name;
    int64_t length;      /* 0 until a variable has it */
    int number;          /* in the datafile */
  } dims[MOST_DIMS + 1]; /* by the reader's id */
} root_listing;

static herr_t note_link(hid_t group, const char *name, const H5L_info_t *info, void *data) {
  (void)group;
  root_listing *listing = data;
  APPEND(listing->entries, listing->count)->name = text_copy(name);
  return info->type != H5L_TYPE_HARD || strstr(name, NOT_A_COORDINATE);
}

static bool list_root(root_listing *listing, const disk_file *disk) {
  hdf5_file opened = {.disk = disk};
  bool listed = hdf5_open(&opened) && H5Aexists(opened.id, "_NCProperties") > 0 &&
                !H5Literate(opened.id, H5_INDEX_CRT_ORDER, H5_ITER_INC, NULL, note_link, listing);
  hdf5_close(&opened);
  return listed;
}

static bool is_mapped(const stored_variable *found) {
  if (!found->plain_type || found->rank > MAX_DIMS || !found->locations) return false;
  double elements = 1;
  for (int d = 0; d < found->rank; d++) elements *= (double)found->shape[d];
  if (elements < 1 || elements > 0x1p56) return false;
  for (int64_t n = grid_count(found->rank, found->shape, found->chunk); n-- > 0;)
    if (found->locations[n].address < 0) return false;
  return true;
}

/* Along an unlimited dimension netCDF pads each variable to the longest, so lengths must agree. */
static bool note_lengths(root_listing *listing, const stored_variable *found) {
  for (int d = 0; d < found->rank; d++) {
    int id = found->dim_ids[d];
    if (id < 1 || id > MOST_DIMS) return false;
    if (listing->dims[id].length && listing->dims[id].length != found->shape[d]) return false;
    listing->dims[id].length = found->shape[d];
  }
  return true;
}

/* A group or a named type fails to be described. */
static bool describe_entry(root_listing *listing, root_entry *one) {
  stored_variable *found = &one->found;
  if (hdf5_reader.describe(listing->reader, one->name, found, &(failure){0})) return false;
  int id = found->rank == 1 ? hdf5_reader.find_dim(listing->reader, one->name) : 0;
  if (id < 0 || id > MOST_DIMS) return false;
  if (id) listing->dims[id].name = one->name;
  if (!found->found) return id;
  if (id) found->dim_ids[0] = id;
  return !found->scaled && is_mapped(found) && note_lengths(listing, found);
}

static bool describe_entries(root_listing *listing, const disk_file *disk) {
  if (!list_root(listing, disk)) return false;
  bool usual = !hdf5_reader.open(disk, NULL, &listing->reader, &(failure){0});
  for (int n = 0; usual && n < listing->count; n++)
    usual = describe_entry(listing, &listing->entries[n]);
  hdf5_reader.close(listing->reader);
  for (int id = 1; id <= MOST_DIMS; id++)
    usual &= !listing->dims[id].length || listing->dims[id].name;
  return usual;
}

static void take_variable(datafile *file, const root_listing *listing, root_entry *one) {
  stored_variable *found = &one->found;
  datafile_access *access = file->access;
  int dims[MAX_DIMS], v = file->variable_count;
  for (int d = 0; d < found->rank; d++) dims[d] = listing->dims[found->dim_ids[d]].number;
  datafile_variable *values =
      datafile_add_variable(file, &(datafile_variable){.name = one->name,
                                                       .type = plain_type(found->type),
                                                       .dim_count = found->rank,
                                                       .dims = dims});
  access->routes[v].field = v;
  source_add_found(&access->source, one->name, found);
  const stored_field *stored = &access->source.fields[v];
  values->has_crc = stored->has_crc;
  values->mislabelled = stored->mislabelled;
  values->crc = stored->crc;
  /* Nothing is to be written, so a box need not be whole rows, and one chunk needs no gathering. */
  if (stored->chunk_bytes >= LARGE_CHUNK && stored->location_count > 1)
    choose_box_shape(found->rank, found->chunk, NULL, values->type.size, values->box_shape);
}

static void take_all(datafile *file, root_listing *listing) {
  datafile_access *access = file->access;
  file->format = &netcdf4_format;
  datafile_add_root(file);
  for (int id = 1; id <= MOST_DIMS; id++)
    if (listing->dims[id].length)
      listing->dims[id].number =
          datafile_add_dim(file, listing->dims[id].name, 0, listing->dims[id].length, false);
  access->routes = NEW(variable_route, listing->count);
  source_start(&access->source, file->path);
  for (int n = 0; n < listing->count; n++)
    if (listing->entries[n].found.found) take_variable(file, listing, &listing->entries[n]);
}

bool hdf5_fast_open(datafile *file, const disk_file *disk) {
  root_listing *listing = NEW(root_listing, 1);
  bool usual = describe_entries(listing, disk);
  if (usual) take_all(file, listing);
  for (int n = 0; n < listing->count; n++) {
    free(listing->entries[n].found.locations);
    free(listing->entries[n].name);
  }
  free(listing->entries);
  free(listing);
  return usual;
}
