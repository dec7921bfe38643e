/* What the two formats built on HDF5 share. Each defines a state's header once, in memory. For each
 * file, HDF5 then adds to a copy of it the addresses of the chunks, the checksums, and the
 * attribute values that have changed. */
#ifndef STORE_FORMATS_HDF5_INDEX_H
#define STORE_FORMATS_HDF5_INDEX_H

#include "store/formats/format.h"
#include "store/formats/hdf5_file.h"

/* Takes the header from a file of HDF5's core driver. */
int hdf5_take_template(hid_t file, header_template *out, failure *why);
int hdf5_complete(const header_template *from, const contents *written, metadata *out,
                  failure *why);

/* A name for a file in memory, which no file on disk can have. The caller frees it. */
char *hdf5_memory_name(void);
/* The file that netCDF-C has open under such a name. */
hid_t hdf5_find_open(const char *name);
/* Adds an attribute as format hdf5 has them. */
bool hdf5_put_attribute(hid_t object, const attribute *item);
/* Writes an open attribute, of `size` bytes, and closes it. */
bool hdf5_fill_attribute(hid_t item, const void *values, size_t size);

#endif
