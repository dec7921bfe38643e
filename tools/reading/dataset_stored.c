/* Strings and values of user-defined types, which may hold padding and pointers. */
#include "tools/reading/dataset_parts.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

/* A walk through a value hashes what it holds, and hands on each pointer once it is done with it.
 */
typedef struct {
  int file_id;
  uint64_t digest;
  bool frees;
  datafile *keeper;
} value_visitor;

static void hash_bytes(value_visitor *self, const char *bytes, size_t size) {
  self->digest = hash_mix(self->digest, size);
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, MIN(size - at, sizeof word));
    self->digest = hash_mix(self->digest, word);
  }
}

static void leave_pointer(const value_visitor *self, void *pointer) {
  if (self->frees)
    free(pointer);
  else if (self->keeper)
    datafile_keep(self->keeper, pointer);
}

static void visit_values(value_visitor *self, nc_type type, const char *values, size_t count);

static void visit_members(value_visitor *self, nc_type type, size_t members, const char *value) {
  for (int m = 0; m < (int)members; m++) {
    size_t offset, count = 1;
    nc_type member;
    int rank = 0, shape[NC_MAX_VAR_DIMS];
    if (nc_inq_compound_field(self->file_id, type, m, NULL, &offset, &member, &rank, shape)) return;
    while (rank) count *= shape[--rank];
    visit_values(self, member, value + offset, count);
  }
}

static void visit_values(value_visitor *self, nc_type type, const char *values, size_t count) {
  size_t size = sizeof(char *), members = 0;
  nc_type base = NC_NAT;
  int kind = type;
  if (type > NC_STRING) nc_inq_user_type(self->file_id, type, NULL, &size, &base, &members, &kind);
  if (type < NC_STRING) nc_inq_type(self->file_id, type, NULL, &size);
  for (const char *value = values; value < values + count * size; value += size) {
    if (kind == NC_STRING) {
      char *text;
      memcpy(&text, value, sizeof text);
      hash_bytes(self, text, text ? strlen(text) : 0);
      leave_pointer(self, text);
    } else if (kind == NC_VLEN) {
      nc_vlen_t list;
      memcpy(&list, value, sizeof list);
      self->digest = hash_mix(self->digest, list.len);
      if (list.len) visit_values(self, base, list.p, list.len);
      leave_pointer(self, list.p);
    } else if (kind == NC_COMPOUND) {
      visit_members(self, type, members, value);
    } else {
      hash_bytes(self, value, size);
    }
  }
}

void stored_digest(const datafile *file, const datafile_type *type, const char *values,
                   int64_t count, uint64_t *digests) {
  for (int64_t n = 0; n < count; n++) {
    value_visitor self = {.file_id = file->access->group_ids[0]};
    visit_values(&self, type->id, values + n * type->size, 1);
    digests[n] = self.digest;
  }
}

void stored_free(const datafile *file, const datafile_type *type, const char *values,
                 int64_t count) {
  if (type->plain) return;
  visit_values(&(value_visitor){.file_id = file->access->group_ids[0], .frees = true}, type->id,
               values, count);
}

void stored_keep(datafile *file, const datafile_type *type, const char *values, int64_t count) {
  visit_values(&(value_visitor){.file_id = file->access->group_ids[0], .keeper = file}, type->id,
               values, count);
}
