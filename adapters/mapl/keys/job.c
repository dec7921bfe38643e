/* MAPL's keys, applied to one job: who does what, and when the schedule starts. */
#include "adapters/mapl/keys/keys.h"

#include "adapters/mapl/keys/parsing.h"
#include "common/calendar.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

const settings_dialect MAPL_DIALECT = {.size = sizeof(mapl_settings),
                                       .owns_rc_line = mapl_rc_owns,
                                       .answer_rc = mapl_rc_answer,
                                       .read_rc = mapl_rc_read,
                                       .answer_yaml = mapl_yaml_answer,
                                       .read_yaml = mapl_yaml_read};

typedef struct {
  int ranks;
  const int *node;
  rank_role *roles;
  int *count;      /* of each role */
  int model_nodes; /* that have a model rank */
  int other_nodes;
} job_roles;

static const char *model_size_key(const mapl_settings *mapl) {
  return mapl->keys == MAPL_RC_KEYS ? "NX x NY" : "model_petcount";
}

static void change_roles(job_roles *all, rank_role from, rank_role to, int most) {
  for (int rank = 0; rank < all->ranks && most > 0; rank++) {
    if (all->roles[rank] != from) continue;
    all->roles[rank] = to;
    all->count[from]--;
    all->count[to]++;
    most--;
  }
}

/* MAPL's order: the model's ranks come first, and servers take the next whole nodes. */
static void place(job_roles *all, int model_ranks, int server_nodes) {
  enum { UNSEEN, SPARE, SERVING };
  char *use = NEW(char, all->ranks);
  for (int rank = 0; rank < all->ranks; rank++) {
    char *node = &use[all->node[rank]];
    if (*node == UNSEEN && rank < model_ranks) {
      *node = SPARE;
      all->model_nodes++;
    } else if (*node == UNSEEN) {
      *node = all->other_nodes++ < server_nodes ? SERVING : SPARE;
    }
    all->roles[rank] = rank < model_ranks ? ROLE_MODEL
                       : *node == SERVING ? ROLE_OTHER_SERVER
                                          : ROLE_IDLE;
    all->count[all->roles[rank]]++;
  }
  free(use);
}

static int check_servers(mapl_settings *mapl, job_roles *all, failure *why) {
  if (all->other_nodes >= mapl->server_nodes) return CAIRN_OK;
  if (mapl->keys == MAPL_YAML_KEYS)
    return REFUSE(why,
                  "mapl.servers asks for %d nodes beyond the model's %d, but the job has %d; add "
                  "nodes, or lower num_nodes",
                  mapl->server_nodes, all->model_nodes, all->other_nodes);
  /* The server is off, or shares the model's nodes. In that case any rank beyond the model's may
   * belong to it. */
  change_roles(all, ROLE_IDLE, ROLE_OTHER_SERVER, all->ranks);
  if (all->count[ROLE_OTHER_SERVER])
    mapl_note(mapl,
              "IOSERVER_NODES is %d, but the job has %d nodes beyond the model's, so all %d ranks "
              "beyond NX x NY are left to History's server",
              mapl->server_nodes, all->other_nodes, all->count[ROLE_OTHER_SERVER]);
  return CAIRN_OK;
}

static int choose_writers(settings *s, job_roles *all, failure *why) {
  mapl_settings *mapl = mapl_keys(s);
  int spare = all->count[ROLE_IDLE];
  if (!mapl->cairn.writers_given)
    s->writers = (rank_share){mapl->spare_ranks_write ? spare : 0, SHARE_RANKS};
  if (s->writers.count > spare)
    return REFUSE(why,
                  "\"writers\" is %d, but of %d ranks %d are the model's (%s) and %d its servers', "
                  "which leaves %d; start more ranks",
                  s->writers.count, all->ranks, mapl->model_ranks, model_size_key(mapl),
                  all->count[ROLE_OTHER_SERVER], spare);
  change_roles(all, ROLE_IDLE, ROLE_WRITER, s->writers.count);
  if (all->count[ROLE_IDLE])
    mapl_note(mapl, "%d ranks beyond %s are not used; to make them writers, %s",
              all->count[ROLE_IDLE], model_size_key(mapl),
              mapl->cairn.writers_given ? "raise \"writers\""
                                        : "set WRITE_RESTART_BY_OSERVER: YES");
  return CAIRN_OK;
}

static int choose_inline_writers(settings *s, const job_roles *all, failure *why) {
  mapl_settings *mapl = mapl_keys(s);
  if (mapl->keys != MAPL_RC_KEYS) return CAIRN_OK;
  if (s->writers.count || mapl->cairn.inline_writers_given) {
    if (mapl->num_writers > 1)
      mapl_note(mapl, "NUM_WRITERS only counts split files here: %s",
                s->writers.count ? "dedicated ranks write" : "\"inline_writers\" is set");
  } else if (mapl->num_writers > all->count[ROLE_MODEL]) {
    return REFUSE(why, "%s: NUM_WRITERS is %d, but the model has %d ranks; lower it",
                  mapl->cairn.rc.path, mapl->num_writers, all->count[ROLE_MODEL]);
  } else if (!mapl->spare_ranks_write || mapl->num_writers > all->model_nodes) {
    s->inline_writers = (rank_share){mapl->num_writers, SHARE_RANKS};
  }
  if (mapl->spare_ranks_write && !mapl->cairn.writers_given && !s->writers.count)
    mapl_note(mapl,
              "WRITE_RESTART_BY_OSERVER is YES, but there is no rank to spare beyond NX x NY = %d, "
              "so the model's ranks write inline (%d%s); start more ranks to write in the "
              "background",
              mapl->model_ranks, s->inline_writers.count,
              (const char *[]){" in all", " per node", " nodes"}[s->inline_writers.unit]);
  return CAIRN_OK;
}

int mapl_resolve(settings *s, int ranks, const int *node, rank_role *roles, mapl_census *census,
                 failure *why) {
  mapl_settings *mapl = mapl_keys(s);
  *census = (mapl_census){0};
  job_roles all = {.ranks = ranks, .node = node, .roles = roles, .count = census->ranks};
  bool by_nodes = s->writers.unit != SHARE_RANKS, fixed = mapl->model_ranks && !by_nodes;
  if (mapl->model_ranks > ranks)
    return REFUSE(why, "%s is %d, but the job has %d ranks; start at least that many",
                  model_size_key(mapl), mapl->model_ranks, ranks);
  if (by_nodes && mapl->server_nodes)
    return REFUSE(why, "MAPL's servers take nodes of their own, so \"writers\" cannot count by "
                       "nodes; give a number of ranks");
  place(&all, fixed ? mapl->model_ranks : ranks, mapl->server_nodes);
  TRY(check_servers(mapl, &all, why));
  if (fixed) TRY(choose_writers(s, &all, why));
  TRY(choose_inline_writers(s, &all, why));
  if (!fixed) change_roles(&all, ROLE_MODEL, ROLE_EITHER, ranks);
  return CAIRN_OK;
}

static bool names_a_file(const rc_entry *entry) {
  static const char *const endings[] = {
      "INTERNAL_RESTART_FILE:",  "INTERNAL_CHECKPOINT_FILE:", "IMPORT_RESTART_FILE:",
      "IMPORT_CHECKPOINT_FILE:", "EXPORT_RESTART_FILE:",      "EXPORT_CHECKPOINT_FILE:"};
  for (int e = 0; e < LENGTH(endings); e++)
    if (memmem(entry->key, strcspn(entry->key, " \n"), endings[e], strlen(endings[e]))) return true;
  return false;
}

/* Its line is 0 if there is none. */
static rc_entry first_file_key(const rc_file *rc) {
  rc_entry entry = {0};
  while (rc_next(rc, &entry) && !names_a_file(&entry)) continue;
  return entry;
}

bool mapl_names_files(const settings *chosen) {
  return first_file_key(&chosen->rc).line || mapl_keys(chosen)->keys == MAPL_YAML_KEYS;
}

int mapl_check_destination(const settings *chosen, failure *why) {
  const rc_file *rc = &chosen->rc;
  rc_entry entry = first_file_key(rc);
  const char *of_sets = chosen->keep                            ? "KEEP"
                        : chosen->keep_every.count              ? "KEEP_EVERY"
                        : *chosen->start_from                   ? "START_FROM"
                        : entry.line && chosen->directory_given ? "DIRECTORY"
                                                                : NULL;
  if (!mapl_names_files(chosen) || !of_sets) return CAIRN_OK;
  failure_set(why, CAIRN_ERR_SETTING,
              "checkpoints go to the files that MAPL's keys name, but CAIRN_%s is for Cairn's own "
              "sets; remove one or the other",
              of_sets);
  return entry.line ? rc_blame(why->code, why, rc, &entry) : why->code;
}

int mapl_start_segment(settings *s, const cairn_clock *start, bool *due, failure *why) {
  schedule *marks = &s->schedule;
  calendar kind = marks->calendar;
  const interval *offset = mapl_keys(s)->offsets, *end = offset + mapl_keys(s)->offset_count;
  *due = false;
  TRY(clock_check(kind, start, offset < end || schedule_needs_date(marks), why));
  for (; offset < end; offset++) {
    int64_t months = offset->unit == IN_MONTHS ? offset->count : 0;
    interval once = {IN_SECONDS, 0, calendar_add(kind, start, months, offset->count - months)};
    TRY(schedule_add(marks, &once, why));
  }
  for (const interval *every = marks->intervals; every < marks->intervals + marks->count; every++)
    if (every->origin.month)
      *due |= calendar_seconds(kind, &every->origin) == calendar_seconds(kind, start);
  mapl_keys(s)->started = true;
  mapl_keys(s)->start = *start;
  return CAIRN_OK;
}
