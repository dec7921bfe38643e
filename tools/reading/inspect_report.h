/* What `cairn inspect` says of one file. Each call prints its lines, and returns the same as JSON,
 * which the caller owns. `listed` says that a manifest has the file's checksums. */
#ifndef TOOLS_READING_INSPECT_REPORT_H
#define TOOLS_READING_INSPECT_REPORT_H

#include "tools/frame/report.h"
#include "tools/reading/summary.h"

json_t *tell_file(const invocation *call, const datafile *file, bool listed, const char *time);
/* `chosen` and `found` are by variable. `found` is NULL without --stats. */
json_t *tell_fields(const invocation *call, const datafile *file, bool listed, const bool *chosen,
                    const summary *found);

#endif
