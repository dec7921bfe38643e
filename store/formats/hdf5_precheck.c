/* Names what a sound HDF5 file has that netCDF-C would fail on, misread or never return from. */
#include "store/formats/hdf5_describe.h"
#include "store/formats/hdf5_header.h"
#include "store/formats/library.h"

#include <errno.h>
#include <stdlib.h>

/* Groups that nest deeper than this hold themselves. */
enum { DEEPEST_GROUP = 100 };

typedef struct {
  const char *path; /* with a closing slash, unless it is the root */
  int depth;
  bool foreign;
  int64_t *links; /* so far, in all groups */
  failure *why;
} group_check;

static const char *fault_of_dataset(hid_t object) {
  hid_t space = H5Dget_space(object), creation = H5Dget_create_plist(object);
  bool shapeless = H5Sget_simple_extent_type(space) == H5S_NULL;
  bool elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL;
  H5Pclose(creation);
  H5Sclose(space);
  return shapeless ? "is a dataset with no shape" : elsewhere ? "is a virtual dataset" : NULL;
}

static herr_t check_link(hid_t group, const char *name, const H5L_info_t *info, void *data);

static void check_group(hid_t group, group_check at) {
  H5Literate(group, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, check_link, &at);
}

static const char *fault_of_link(hid_t group, const char *name, H5L_type_t kind,
                                 const group_check *at) {
  if (kind != H5L_TYPE_HARD && kind != H5L_TYPE_SOFT) return "is a link to another file";
  /* netCDF's own datasets are ordinary, and opening each would take long. */
  bool trusted = !at->foreign && kind == H5L_TYPE_HARD;
  hid_t object = trusted ? H5Gopen2(group, name, H5P_DEFAULT) : H5Oopen(group, name, H5P_DEFAULT);
  if (object < 0) return kind == H5L_TYPE_SOFT ? "is a link to nothing" : NULL;
  const char *fault = H5Iget_type(object) == H5I_DATASET ? fault_of_dataset(object) : NULL;
  if (H5Iget_type(object) == H5I_GROUP) {
    char *path = text_format("%s%s/", at->path, name);
    if (at->depth == DEEPEST_GROUP)
      fault = "is in a loop of groups";
    else
      check_group(object, (group_check){path, at->depth + 1, at->foreign, at->links, at->why});
    free(path);
  }
  H5Oclose(object);
  return fault;
}

static herr_t check_link(hid_t group, const char *name, const H5L_info_t *info, void *data) {
  const group_check *at = data;
  ++*at->links;
  const char *fault = fault_of_link(group, name, info->type, at);
  if (fault)
    failure_set(at->why, CAIRN_ERR_MISMATCH,
                "\"%s%s\" %s, which cannot be read; remove it from a copy",
                at->depth < DEEPEST_GROUP ? at->path : ".../", name, fault);
  return at->why->code != CAIRN_OK;
}

int hdf5_precheck(const disk_file *disk, failure *why) {
  hdf5_file opened = {.disk = disk};
  int64_t links = 0;
  why->code = CAIRN_OK;
  errno = 0;
  if (hdf5_open(&opened))
    check_group(opened.id,
                (group_check){"", 0, H5Aexists(opened.id, "_NCProperties") <= 0, &links, why});
  /* What could not be opened then says nothing about the file. */
  hdf5_system_fault(&opened.why, why);
  hdf5_close(&opened);
  return why->code ? why->code : library_check_memory(links, why);
}

static herr_t seek_matrix(hid_t object, const char *name, const H5A_info_t *info, void *why) {
  (void)info;
  hid_t item = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(item);
  bool found = H5Sget_simple_extent_ndims(space) > 1;
  char owner[FAILURE_TEXT / 4] = "";
  if (found && H5Iget_name(object, owner, sizeof owner) > 0)
    failure_set(why, CAIRN_ERR_MISMATCH,
                "the attribute \"%s:%s\" has several dimensions, which netCDF cannot read; remove "
                "it from a copy",
                owner + 1, name);
  H5Sclose(space);
  H5Aclose(item);
  return found;
}

static herr_t seek_in(hid_t group, const char *name, const H5L_info_t *info, void *why) {
  (void)info;
  return H5Aiterate_by_name(group, name, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, seek_matrix, why,
                            H5P_DEFAULT) > 0;
}

int hdf5_explain(const disk_file *disk, failure *why) {
  TRY(hdf5_check_closed(disk, why));
  if (is_system_fault(why->code)) return why->code;
  hdf5_file opened = {.disk = disk};
  if (hdf5_open(&opened) && !seek_in(opened.id, ".", NULL, why))
    H5Lvisit(opened.id, H5_INDEX_NAME, H5_ITER_NATIVE, seek_in, why);
  hdf5_close(&opened);
  return why->code;
}
