/* How a file says that its cubed sphere is stretched, for inspect to report and convert to repair.
 */
#ifndef TOOLS_STRETCHING_H
#define TOOLS_STRETCHING_H

#include "store/files/reader.h"

enum { STRETCH_FACTOR, TARGET_LAT, TARGET_LON, STRETCH_ITEMS };

/* The global attributes that MAPL reads, and those that older regridding tools write instead. */
extern const char *const MAPL_STRETCH_NAMES[STRETCH_ITEMS], *const OLD_STRETCH_NAMES[STRETCH_ITEMS];
#define MAPL_STRETCH_LIST "STRETCH_FACTOR, TARGET_LAT and TARGET_LON"

typedef enum {
  UNSTRETCHED,
  STRETCHED,         /* as MAPL reads it */
  STRETCH_MISSPELT,  /* MAPL would read it, given the items that have only their old names */
  STRETCH_INCOMPLETE /* an item is absent, or the two spellings disagree; MAPL ignores it all */
} stretch_state;

typedef struct {
  stretch_state state;
  float values[STRETCH_ITEMS]; /* NaN for one that is absent */
} stretching;

stretching stretching_of(const datafile *file);

#endif
