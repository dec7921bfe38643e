/* The parts of the classic netCDF formats from which the server makes PnetCDF's table too. */
#ifndef STORE_FORMATS_CLASSIC_H
#define STORE_FORMATS_CLASSIC_H

#include "store/formats/netcdf_header.h"

int classic_check_record_dim(const datafile *header, failure *why);
int classic_make_template(header_template *out, const datafile *header, failure *why);
int classic_complete(const header_template *from, const contents *written, metadata *out,
                     failure *why);

/* The members that all their tables share. */
#define CLASSIC_FORMAT                                                                             \
  .suffix = ".nc", .reader = &classic_reader, .data = &contiguous_data, .relabel = netcdf_relabel, \
  .wide_bands = true, .big_endian = true, .make_template = classic_make_template,                  \
  .complete = classic_complete

#endif
