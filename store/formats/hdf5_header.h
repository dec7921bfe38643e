/* Reads the dimensions and attributes of an open HDF5 file, as netCDF-C would show them. netCDF-C
 * itself could open the file only with a lock, or through a mapping, which kills the process if the
 * file is cut short meanwhile. Only the metadata thread may call these. */
#ifndef STORE_FORMATS_HDF5_HEADER_H
#define STORE_FORMATS_HDF5_HEADER_H

#include "store/formats/format.h"
#include "store/formats/hdf5_file.h"

/* Refuses a file that is marked as open for writing, as HDF5 does without saying why. */
int hdf5_check_closed(const disk_file *file, failure *why);

/* Leaves text as it is unless the attribute is one string. */
void hdf5_read_text(hid_t object, const char *name, char *text, size_t room);

/* Gives whether a type in this machine's byte order is one of Cairn's numbers. */
bool hdf5_number_type_of(hid_t type, cairn_type *out);

/* As a format_reader's ask. Returns false if HDF5 fails. */
bool hdf5_ask(const hdf5_file *file, const question *asked, header_item *out);

/* A hash of the names and checksums of the fields, which all pieces of one split output share. It
 * is 0 unless Cairn wrote the file as such a piece. */
uint64_t hdf5_piece_signature(const hdf5_file *file);

#endif
