/* The private part of an open datafile: how each variable's values are reached. A reader's
 * `describe_file` fills in the routes, open.c maps what it can, and read.c reads by them. Only the
 * store includes this. */
#ifndef STORE_FILES_ACCESS_H
#define STORE_FILES_ACCESS_H

#include "store/files/reader.h"
#include "store/source.h"

/* A variable is read through the source, or else by its reader's `read_unmapped`. */
typedef struct {
  int field;               /* in the source, or -1 */
  bool implied;            /* a coordinate that a binary file does not store */
  bool unreadable;         /* its type is one that netCDF lacks */
  int group_id, id;        /* netCDF-C's */
  unsigned missing_filter; /* one that HDF5 has no plug-in for, or 0 */
  int64_t text_width;      /* of HDF5's fixed-length strings, which netCDF-C 4.9.0 garbles */
} variable_route;

typedef struct datafile_access {
  source source;
  variable_route *routes; /* by variable */
  schema layout;          /* of a binary file */
  disk_file disk;         /* open while netCDF-C has the file */
  bool in_netcdf;
  int *group_ids, group_id_count;
  int cached; /* the variable whose chunks netCDF-C holds, or -1 */
} datafile_access;

#endif
