/* A libFuzzer target for the settings; tests/fuzz/run builds and runs it. An input is read as an rc
 * file, or as YAML if FUZZ_YAML is defined, and what loads is then put to use. */
#include "adapters/mapl/keys/keys.h"
#include "common/memory.h"

#include <assert.h>
#include <string.h>

#ifdef FUZZ_YAML
#define NAME "fuzz.yaml"
#else
#define NAME "fuzz.rc"
#endif

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const cairn_clock START = {0, 2019, 7, 1, 0, 0, 0}, NOW = {36, 2019, 7, 1, 6, 0, 0};

static void use_roles(settings *s) {
  static const int node[] = {0, 0, 0, 0, 4, 4, 4, 4, 8, 8, 8, 8};
  rank_role roles[LENGTH(node)];
  mapl_census census;
  if (mapl_resolve(s, LENGTH(node), node, roles, &census, &(failure){0})) return;
  int total = 0;
  for (int role = 0; role < ROLE_COUNT; role++) total += census.ranks[role];
  assert(total == LENGTH(node) && s->inline_writers.count > 0);
  assert(census.ranks[ROLE_EITHER] || census.ranks[ROLE_WRITER] == s->writers.count);
}

static void use_state(const settings *s, const char *name) {
  mapl_state_keys state;
  char path[SETTING_PATH];
  failure why;
  if (mapl_find_state(s, name, &state, &why)) return;
  mapl_restart_name(&state, &START, path, &why);
  mapl_checkpoint_name(&state, &START, &NOW, false, path, &why);
  mapl_checkpoint_name(&state, &START, &NOW, true, path, &why);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static mapl_settings loaded;
  settings *s = &loaded.cairn;
  failure why;
  bool due;
  int code = settings_parse(s, &MAPL_DIALECT, NAME, (const char *)bytes, size, NULL, &why);
  if (code) {
    assert(code == CAIRN_ERR_SETTING && !strncmp(why.message, NAME, strlen(NAME)));
    return 0;
  }
  assert(s->writer_memory >= 32 * MIB && s->timeout >= 0 && *s->directory);
  use_roles(s);
  if (!mapl_start_segment(s, &START, &due, &why))
    schedule_advance(&s->schedule, (clock_history[SCHEDULE_LIMIT]){0}, &START, &NOW);
  use_state(s, "GCHPchem_INTERNAL");
  use_state(s, "a:b_EXPORT");
  return 0;
}
