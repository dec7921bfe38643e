#include "adapters/mapl/cube.h"

#include "common/memory.h"
#include "config/scan.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE_LIMIT = 1 << 20, LEVEL_LIMIT = 1 << 20 };

/* Where it can, MAPL makes the widths read the same from both ends. */
void cube_split(int cells, int parts, int *widths) {
  bool mirrored = cells % 2 == parts % 2 || (parts % 2 && parts < cells / 2);
  for (int low = 0, high = parts - 1; low <= high;) {
    int width = (int)divide_up(cells, high - low + 1);
    cells -= widths[low++] = width;
    if (mirrored && low <= high) cells -= widths[high--] = width;
  }
}

typedef struct {
  const rc_file *rc;
  const char *grid; /* NULL: no key is found */
} grid_keys;

/* Unlike a component's keys, a grid's have one spelling. */
static int find_key(grid_keys keys, const char *key, rc_entry *entry, failure *why) {
  *entry = (rc_entry){0};
  if (!keys.grid) return CAIRN_OK;
  char *label = text_format("%s.%s", keys.grid, key);
  int code = rc_find(keys.rc, NULL, label, entry, why);
  free(label);
  return code;
}

static int fill_integer(grid_keys keys, const char *key, int least, int *value, failure *why) {
  rc_entry entry;
  if (*value) return CAIRN_OK;
  TRY(find_key(keys, key, &entry, why));
  return entry.line ? rc_take_integer(keys.rc, &entry, least, value, why) : CAIRN_OK;
}

static int take_real(const rc_file *rc, rc_entry *entry, float *value, failure *why) {
  char token[RC_TOKEN];
  const char *at = token;
  double number;
  rc_token(entry, token);
  bool negative = scan_char(&at, '-');
  if (!negative) scan_char(&at, '+');
  if (!scan_number(&at, &number) || !scan_end(at))
    return rc_blame(REFUSE(why, QUOTED " is not a number", token), why, rc, entry);
  *value = (float)(negative ? -number : number);
  return CAIRN_OK;
}

static int fill_stretch(grid_keys keys, cairn_cube *cube, failure *why) {
  const char *names[] = {"STRETCH_FACTOR", "TARGET_LAT", "TARGET_LON"}, *absent = NULL;
  float *values[] = {&cube->stretch_factor, &cube->target_lat, &cube->target_lon};
  rc_entry entry, given = {0};
  if (cube->stretch_factor != 0) return CAIRN_OK;
  for (int i = 0; i < LENGTH(names); i++) {
    TRY(find_key(keys, names[i], &entry, why));
    if (!entry.line) {
      absent = names[i];
      continue;
    }
    given = entry;
    TRY(take_real(keys.rc, &entry, values[i], why));
  }
  if (!given.line || !absent) return CAIRN_OK;
  return rc_blame(REFUSE(why, "a stretched grid needs %s.%s too", keys.grid, absent), why, keys.rc,
                  &given);
}

static int take_widths(const rc_file *rc, rc_entry *entry, int cells, int parts, int *widths,
                       failure *why) {
  int64_t sum = 0;
  int count = 0;
  for (; count < parts && *entry->rest != '\n'; sum += widths[count++])
    TRY(rc_take_integer(rc, entry, 0, &widths[count], why));
  if (count == parts && sum == cells && *entry->rest == '\n') return CAIRN_OK;
  return rc_blame(REFUSE(why, "give %d widths that add up to %d", parts, cells), why, rc, entry);
}

/* One of the parts of a side. The key may list their widths. */
static int cut_side(grid_keys keys, const char *key, int cells, int parts, int part, int *start,
                    int *count, failure *why) {
  rc_entry entry;
  TRY(find_key(keys, key, &entry, why));
  int *widths = NEW(int, parts), code = CAIRN_OK;
  if (entry.line)
    code = take_widths(keys.rc, &entry, cells, parts, widths, why);
  else
    cube_split(cells, parts, widths);
  *start = 0;
  for (int before = 0; !code && before < part; before++) *start += widths[before];
  *count = widths[part];
  free(widths);
  return code;
}

static int cut_block(grid_keys keys, int rank, cairn_cube *cube, failure *why) {
  rc_entry entry;
  TRY(find_key(keys, "JMS_FILE", &entry, why));
  if (entry.line)
    return rc_blame(REFUSE(why, "Cairn does not read this file; set the cube's members to the "
                                "model's block, in place of cairn_find_cube"),
                    why, keys.rc, &entry);
  int row = rank / cube->nx, rows = cube->ny / CUBE_FACES;
  TRY(cut_side(keys, "IMS", cube->n, cube->nx, rank % cube->nx, &cube->lon_start, &cube->lon_count,
               why));
  TRY(cut_side(keys, "JMS", cube->n, rows, row % rows, &cube->lat_start, &cube->lat_count, why));
  cube->lat_start += row / rows * cube->n;
  return CAIRN_OK;
}

static int check_ranks(const cairn_cube *cube, int ranks, failure *why) {
  if (cube->nx < 1 || cube->ny < 1 || cube->ny % CUBE_FACES)
    return REFUSE(why, "NX x NY is %d x %d; a cube needs both, and NY a multiple of 6", cube->nx,
                  cube->ny);
  if ((int64_t)cube->nx * cube->ny != ranks)
    return REFUSE(why, "NX x NY is %d x %d, but the model has %d ranks; make them equal", cube->nx,
                  cube->ny, ranks);
  if (cube->nx > cube->n || cube->ny / CUBE_FACES > cube->n)
    return REFUSE(why, "NX x NY is %d x %d, more than C%d has cells for; use at most %d x %d",
                  cube->nx, cube->ny, cube->n, cube->n, CUBE_FACES * cube->n);
  return CAIRN_OK;
}

int cube_check(const cairn_cube *cube, failure *why) {
  if (cube->n < 1 || cube->n > SIDE_LIMIT || cube->levels < 0 || cube->levels > LEVEL_LIMIT)
    return FAIL(why, CAIRN_ERR_USAGE,
                "the cube has n = %d and %d levels; give n from 1, and levels from 0, up to %d",
                cube->n, cube->levels, SIDE_LIMIT);
  if (cube->stretch_factor >= 0 && isfinite(cube->stretch_factor) &&
      fabsf(cube->target_lat) <= 90 && isfinite(cube->target_lon))
    return CAIRN_OK;
  return FAIL(why, CAIRN_ERR_USAGE,
              "the cube is stretched by %g towards latitude %g, longitude %g; give a positive "
              "factor and a latitude from -90 to 90",
              cube->stretch_factor, cube->target_lat, cube->target_lon);
}

int cube_find(const rc_file *rc, const char *grid, int rank, int ranks, cairn_cube *cube,
              failure *why) {
  grid_keys keys = {rc, grid};
  TRY(fill_integer(keys, "IM_WORLD", 1, &cube->n, why));
  if (grid && !cube->n)
    return REFUSE(why, "there is no %s.IM_WORLD in the rc file; add it, or set the cube's n", grid);
  TRY(fill_integer(keys, "LM", 0, &cube->levels, why));
  TRY(fill_integer(keys, "NX", 1, &cube->nx, why));
  TRY(fill_integer(keys, "NY", 1, &cube->ny, why));
  if (!cube->nx) TRY(rc_integer(rc, NULL, "NX", 1, &cube->nx, why));
  if (!cube->ny) TRY(rc_integer(rc, NULL, "NY", 1, &cube->ny, why));
  TRY(fill_stretch(keys, cube, why));
  TRY(cube_check(cube, why));
  TRY(check_ranks(cube, ranks, why));
  return cut_block(keys, rank, cube, why);
}
