/* Strings and netCDF-4's user-defined types, whose values may hold padding and pointers. */
#include "store/formats/library.h"
#include "store/formats/netcdf_file.h"

#include <netcdf.h>
#include <stdlib.h>
#include <string.h>

/* ---- Values ---- */

/* Hashes what a value holds, and then frees or keeps each pointer in it. */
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

/* Strings need no file. */
static int root_of(const datafile *types) { return types ? types->access->group_ids[0] : -1; }

void stored_digest(const datafile *types, const datafile_type *type, const char *values,
                   int64_t count, uint64_t *digests) {
  for (int64_t n = 0; n < count; n++) {
    value_visitor self = {.file_id = root_of(types)};
    visit_values(&self, type->id, values + n * type->size, 1);
    digests[n] = self.digest;
  }
}

void stored_free(const datafile *types, const datafile_type *type, const char *values,
                 int64_t count) {
  if (type->plain) return;
  visit_values(&(value_visitor){.file_id = root_of(types), .frees = true}, type->id, values, count);
}

void stored_keep(datafile *file, const datafile_type *type, const char *values, int64_t count) {
  visit_values(&(value_visitor){.file_id = root_of(file), .keeper = file}, type->id, values, count);
}

/* ---- Copying the types, each after those that it is made of ---- */

typedef struct type_entry {
  nc_type old, copy; /* the latter is NC_NAT until it is made */
  int old_group, group;
} type_entry;

static type_entry *entry_of(const type_map *map, nc_type id) {
  for (int n = 0; n < map->count; n++)
    if (map->entries[n].old == id) return &map->entries[n];
  return NULL;
}

int types_find(const type_map *map, int id) {
  const type_entry *found = entry_of(map, id);
  return found ? found->copy : id;
}

/* These return netCDF's status. */
static int copy_type(const type_map *map, nc_type id);

static int copy_compound(const type_map *map, type_entry *type, const char *name, size_t size,
                         int members) {
  for (int m = 0; m < members; m++) {
    nc_type member;
    TRY(nc_inq_compound_fieldtype(type->old_group, type->old, m, &member));
    TRY(copy_type(map, member));
  }
  TRY(nc_def_compound(type->group, size, name, &type->copy));
  for (int m = 0; m < members; m++) {
    char label[NC_MAX_NAME + 1];
    size_t offset;
    nc_type member;
    int rank, shape[NC_MAX_VAR_DIMS];
    TRY(nc_inq_compound_field(type->old_group, type->old, m, label, &offset, &member, &rank,
                              shape));
    TRY(nc_insert_array_compound(type->group, type->copy, label, offset, types_find(map, member),
                                 rank, shape));
  }
  return NC_NOERR;
}

static int copy_enum(type_entry *type, const char *name, nc_type base, int members) {
  TRY(nc_def_enum(type->group, base, name, &type->copy));
  for (int m = 0; m < members; m++) {
    char label[NC_MAX_NAME + 1];
    int64_t value;
    TRY(nc_inq_enum_member(type->old_group, type->old, m, label, &value));
    TRY(nc_insert_enum(type->group, type->copy, label, &value));
  }
  return NC_NOERR;
}

static int copy_type(const type_map *map, nc_type id) {
  type_entry *type = entry_of(map, id);
  if (!type || type->copy) return NC_NOERR;
  char name[NC_MAX_NAME + 1];
  size_t size, members;
  nc_type base;
  int kind;
  TRY(nc_inq_user_type(type->old_group, id, name, &size, &base, &members, &kind));
  if (kind == NC_COMPOUND) return copy_compound(map, type, name, size, (int)members);
  if (kind == NC_ENUM) return copy_enum(type, name, base, (int)members);
  if (kind == NC_OPAQUE) return nc_def_opaque(type->group, size, name, &type->copy);
  TRY(copy_type(map, base));
  return nc_def_vlen(type->group, name, types_find(map, base), &type->copy);
}

int types_copy(const datafile *from, const int *group_ids, type_map *out, failure *why) {
  for (int g = 0; from && g < from->group_count; g++) {
    int old_group = from->access->group_ids[g], count = 0;
    nc_inq_typeids(old_group, &count, NULL);
    nc_type *ids = NEW(nc_type, count);
    nc_inq_typeids(old_group, NULL, ids);
    for (int n = 0; n < count; n++)
      *APPEND(out->entries, out->count) = (type_entry){ids[n], NC_NAT, old_group, group_ids[g]};
    free(ids);
  }
  for (const type_entry *type = out->entries; type < out->entries + out->count; type++) {
    char name[NC_MAX_NAME + 1] = "";
    nc_inq_type(type->old_group, type->old, name, NULL);
    TRY(netcdf_defined(copy_type(out, type->old), "type", name, why));
  }
  return CAIRN_OK;
}

char *first_type_name(const datafile *file) {
  char name[NC_MAX_NAME + 1] = "";
  nc_inq_type(file->access->group_ids[0], NC_FIRSTUSERTYPEID, name, NULL);
  return text_copy(name);
}
