#include "tools/reading/stretching.h"

#include "tools/reading/numbers.h"

#include <math.h>

const char *const MAPL_STRETCH_NAMES[] = {"STRETCH_FACTOR", "TARGET_LAT", "TARGET_LON"};
const char *const OLD_STRETCH_NAMES[] = {"stretch_factor", "target_latitude", "target_longitude"};

stretching stretching_of(const datafile *file) {
  const attribute_list *own = &file->groups->attributes;
  stretching found = {UNSTRETCHED, {0}};
  bool mapl_reads = true, can_be_repaired = true;
  for (int n = 0; n < STRETCH_ITEMS; n++) {
    float mapl = (float)attribute_number(own, MAPL_STRETCH_NAMES[n], NAN);
    float old = (float)attribute_number(own, OLD_STRETCH_NAMES[n], NAN);
    found.values[n] = isnan(mapl) ? old : mapl;
    mapl_reads &= !isnan(mapl);
    can_be_repaired &= isfinite(found.values[n]) && (isnan(old) || old == found.values[n]);
  }
  float factor = found.values[STRETCH_FACTOR];
  if (factor > 0 && factor != 1)
    found.state = mapl_reads ? STRETCHED : can_be_repaired ? STRETCH_MISSPELT : STRETCH_INCOMPLETE;
  return found;
}
