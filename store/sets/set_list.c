#include "store/sets/set_list.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP_MARK "_step"

char *set_name(int64_t sequence, const cairn_clock *clock) {
  if (!clock->month) return text_format("%06" PRId64 STEP_MARK "%" PRId64, sequence, clock->step);
  return text_format("%06" PRId64 STEP_MARK "%" PRId64 "_%04d%02d%02dT%02d%02d%02d", sequence,
                     clock->step, clock->year, clock->month, clock->day, clock->hour, clock->minute,
                     clock->second);
}

int64_t set_name_number(const char *name) {
  size_t digits = strspn(name, "0123456789");
  bool fits = digits >= 1 && digits <= 18 && !strncmp(name + digits, STEP_MARK, strlen(STEP_MARK));
  return fits ? strtoll(name, NULL, 10) : -1;
}

static bool is_name_for(const char *name, const cairn_clock *clock) {
  char *own = set_name(set_name_number(name), clock);
  bool same = !strcmp(name, own);
  free(own);
  return same;
}

/* It parses loosely, and then takes only a name that set_name would give back. */
static bool parse_clock(const char *name, cairn_clock *clock) {
  char *at;
  *clock = (cairn_clock){.step = strtoll(strstr(name, STEP_MARK) + strlen(STEP_MARK), &at, 10)};
  if (*at == '_') {
    bool negative = at[1] == '-';
    unsigned long long date = strtoull(at + 1 + negative, &at, 10);
    unsigned long long time = *at ? strtoull(at + 1, NULL, 10) : 0;
    int year = (int)(date / 10000 % INT_MAX);
    *clock = (cairn_clock){clock->step,       negative ? -year : year,   (int)(date / 100 % 100),
                           (int)(date % 100), (int)(time / 10000 % 100), (int)(time / 100 % 100),
                           (int)(time % 100)};
  }
  return is_name_for(name, clock);
}

bool set_bears_name(const char *name, const manifest *listing) {
  return *listing->name ? !strcmp(name, listing->name) : is_name_for(name, &listing->clock);
}

/* The head is not checked, so it settles the matter only where its name and its clock agree. */
bool set_is_renamed(const set_entry *set) {
  const char *name = basename(set->path);
  manifest listing;
  if (manifest_load_head(&listing, set->path) &&
      set_bears_name(name, &listing) == is_name_for(name, &listing.clock) && *listing.name)
    return !set_bears_name(name, &listing);
  bool renamed =
      !manifest_load(&listing, set->path, &(failure){0}) && !set_bears_name(name, &listing);
  manifest_free(&listing);
  return renamed;
}

int latest_read(const char *directory, char **target, failure *why) {
  char *link = path_join(directory, LATEST_NAME), text[PATH_MAX] = "";
  int code = CAIRN_OK;
  /* EINVAL: it is not a link, as in a copy that followed links. */
  if (path_exists(link) && readlink(link, text, sizeof text - 1) < 0 && errno != EINVAL)
    code = FAIL_ERRNO(why, "%s: cannot read the link", link);
  *target = text_copy(text);
  free(link);
  return code;
}

typedef struct {
  const char *directory;
  set_list *sets;
} list_context;

static void note_entry(const char *name, void *context) {
  const list_context *at = context;
  set_list *sets = at->sets;
  int64_t sequence = set_name_number(name);
  cairn_clock clock;
  sets->highest = MAX(sets->highest, sequence);
  if (sequence >= 0 && parse_clock(name, &clock))
    *APPEND(sets->entries, sets->count) =
        (set_entry){sequence, clock, path_join(at->directory, name)};
  else if (!strncmp(name, RUN_START_PREFIX, strlen(RUN_START_PREFIX)))
    *APPEND(sets->run_starts, sets->run_start_count) =
        strtoll(name + strlen(RUN_START_PREFIX), NULL, 10);
  else if (!name_is_leftover(name))
    *APPEND_POINTER(sets->others, sets->other_count) = path_join(at->directory, name);
}

/* Of two with one number, the one that `latest` leads to comes first. */
static int newest_first(const void *a, const void *b, void *latest) {
  const set_entry *x = a, *y = b;
  if (x->sequence != y->sequence) return x->sequence < y->sequence ? 1 : -1;
  int linked = !strcmp(basename(y->path), latest) - !strcmp(basename(x->path), latest);
  return linked ? linked : strcmp(y->path, x->path);
}

int sets_list(set_list *sets, const char *directory, failure *why) {
  *sets = (set_list){0};
  TRY(directory_list(directory, note_entry, &(list_context){directory, sets}, why));
  TRY(latest_read(directory, &sets->latest, why));
  /* Should the set that `latest` has lost come back, it must not pass for newer than later ones. */
  sets->highest = MAX(sets->highest, set_name_number(sets->latest));
  if (sets->count)
    qsort_r(sets->entries, sets->count, sizeof(set_entry), newest_first, sets->latest);
  return CAIRN_OK;
}

void sets_free(set_list *sets) {
  for (int n = 0; n < sets->count; n++) free(sets->entries[n].path);
  for (int n = 0; n < sets->other_count; n++) free(sets->others[n]);
  free(sets->entries);
  free(sets->others);
  free(sets->run_starts);
  free(sets->latest);
  *sets = (set_list){0};
}
