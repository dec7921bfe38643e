/* Copies netCDF-4's user-defined types, each after those that it is made of. */
#include "store/formats/netcdf_header.h"
#include "tools/writing/emit.h"

#include <stdlib.h>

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
  for (int g = 0; from->access->has_user_types && g < from->group_count; g++) {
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
