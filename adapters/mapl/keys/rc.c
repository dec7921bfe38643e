/* MAPL's keys in an rc file that hold for the whole job. */
#include "adapters/mapl/keys/parsing.h"

#include "common/calendar.h"
#include "common/memory.h"
#include "config/storage.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

void mapl_rc_answer(settings *out, answers *all) {
  const rc_file *rc = &out->rc;
  failure why;
  for (rc_entry entry = {0}; rc_next(rc, &entry);)
    if (mapl_rc_owns(&entry)) mapl_keys(out)->keys = MAPL_RC_KEYS;
  answers_give(all, FROM_MODELS_KEYS, "allow_narrowing", rc->path, "true");
  if (mapl_keys(out)->keys != MAPL_RC_KEYS) return;
  bool overwrite = false;
  if (rc_logical(rc, NULL, "overwrite_checkpoint", &overwrite, &why))
    failure_keep_first(&all->first, &why);
  answers_give(all, FROM_MODELS_KEYS, "overwrite", rc->path, overwrite ? "true" : "false");
}

static int64_t packed_seconds(int hhmmss) {
  return (int64_t)(hhmmss / 10000) * HOUR_SECONDS + hhmmss / 100 % 100 * MINUTE_SECONDS +
         hhmmss % 100;
}

/* The three RECORD_ lists, each at its next item. */
typedef struct {
  rc_entry frequency, date, time;
} record_lists;

static int take_reference(const rc_file *rc, record_lists *lists, calendar kind,
                          cairn_clock *origin, failure *why) {
  if (!lists->date.line || !lists->time.line || *lists->date.rest == '\n' ||
      *lists->time.rest == '\n')
    return rc_blame(REFUSE(why, "give each frequency its own RECORD_REF_DATE (YYYYMMDD) and "
                                "RECORD_REF_TIME (HHMMSS), with blanks between them"),
                    why, rc, &lists->frequency);
  int date, time;
  TRY(rc_take_integer(rc, &lists->date, 0, &date, why));
  TRY(rc_take_integer(rc, &lists->time, 0, &time, why));
  *origin = (cairn_clock){.year = date / 10000, .month = date / 100 % 100, .day = date % 100};
  if (clock_check(kind, origin, true, why))
    return rc_blame(REFUSE(why, "%08d is not a date of the model's calendar; write YYYYMMDD", date),
                    why, rc, &lists->date);
  *origin = calendar_add(kind, origin, 0, packed_seconds(time));
  return CAIRN_OK;
}

/* Yields whether the next frequency is "monthly", and if so takes it and its unused references. */
static bool take_monthly(record_lists *lists) {
  char token[RC_TOKEN];
  rc_entry next = lists->frequency;
  if (!rc_token(&next, token) || !is_one_of(token, "monthly")) return false;
  lists->frequency = next;
  if (lists->date.line) rc_token(&lists->date, token);
  if (lists->time.line) rc_token(&lists->time, token);
  return true;
}

static int read_record(const rc_file *rc, record_lists *lists, schedule *marks, failure *why) {
  interval every = {.unit = IN_MONTHS, .count = 1};
  if (!take_monthly(lists)) {
    int hhmmss;
    if (rc_take_integer(rc, &lists->frequency, 0, &hhmmss, why))
      return REFUSE(why, "%s; write HHMMSS or monthly, with blanks between items", why->message);
    every = (interval){.unit = IN_SECONDS, .count = packed_seconds(hhmmss)};
    TRY(take_reference(rc, lists, marks->calendar, &every.origin, why));
  }
  return rc_blame(schedule_add(marks, &every, why), why, rc, &lists->frequency);
}

static int read_records(const rc_file *rc, schedule *marks, failure *why) {
  record_lists lists = {0};
  TRY(rc_find(rc, NULL, "RECORD_FREQUENCY", &lists.frequency, why));
  if (!lists.frequency.line) return CAIRN_OK;
  record_lists ahead = lists;
  while (take_monthly(&ahead)) continue;
  if (*ahead.frequency.rest != '\n') {
    TRY(rc_find(rc, NULL, "RECORD_REF_DATE", &lists.date, why));
    TRY(rc_find(rc, NULL, "RECORD_REF_TIME", &lists.time, why));
  }
  while (*lists.frequency.rest != '\n') TRY(read_record(rc, &lists, marks, why));
  return CAIRN_OK;
}

static int read_ranks(mapl_settings *mapl, failure *why) {
  const rc_file *rc = &mapl->cairn.rc;
  mapl->num_writers = 1;
  TRY(rc_integer(rc, NULL, "NX", 1, &mapl->nx, why));
  TRY(rc_integer(rc, NULL, "NY", 1, &mapl->ny, why));
  TRY(rc_integer(rc, NULL, "IOSERVER_NODES", 0, &mapl->server_nodes, why));
  TRY(rc_integer(rc, NULL, "NUM_WRITERS", 1, &mapl->num_writers, why));
  TRY(rc_logical(rc, NULL, "WRITE_RESTART_BY_OSERVER", &mapl->spare_ranks_write, why));
  if ((int64_t)mapl->nx * mapl->ny > INT_MAX)
    return REFUSE(why, "%s: NX x NY is %d x %d, more ranks than MPI has", rc->path, mapl->nx,
                  mapl->ny);
  mapl->model_ranks = mapl->nx * mapl->ny;
  if (mapl->model_ranks ||
      !(mapl->server_nodes || (mapl->spare_ranks_write && !mapl->cairn.writers_given)))
    return CAIRN_OK;
  return REFUSE(why, "%s: %s concerns the ranks beyond NX x NY; add %s", rc->path,
                mapl->server_nodes ? "IOSERVER_NODES" : "WRITE_RESTART_BY_OSERVER",
                mapl->nx ? "NY" : "NX");
}

static int note_readers(mapl_settings *mapl, failure *why) {
  int readers = 1;
  TRY(rc_integer(&mapl->cairn.rc, NULL, "NUM_READERS", 1, &readers, why));
  if (readers > 1)
    mapl_note(mapl, "%s: NUM_READERS only counts split files: the ranks that write also read",
              mapl->cairn.rc.path);
  return CAIRN_OK;
}

static int read_hints(settings *out, failure *why) {
  static const struct {
    const char *key, *hint;
  } names[] = {{"ROMIO_CB_WRITE", "romio_cb_write"},
               {"ROMIO_CB_READ", "romio_cb_read"},
               {"CB_BUFFER_SIZE", "cb_buffer_size"}};
  for (int i = 0; i < LENGTH(names); i++) {
    rc_entry entry;
    char token[RC_TOKEN];
    if (has_hint(out, names[i].hint)) continue;
    TRY(rc_find(&out->rc, NULL, names[i].key, &entry, why));
    if (!entry.line) continue;
    rc_token(&entry, token);
    char *hint = text_format("%s=%s", names[i].hint, token);
    int code = add_hint(out, hint, why);
    free(hint);
    TRY(rc_blame(code, why, &out->rc, &entry));
  }
  return CAIRN_OK;
}

int mapl_rc_read(settings *out, failure *why) {
  mapl_settings *mapl = mapl_keys(out);
  mapl_rc_review(mapl, uses_mpi_io(out));
  if (mapl->keys == MAPL_RC_KEYS) {
    TRY(read_ranks(mapl, why));
    TRY(note_readers(mapl, why));
    if (uses_mpi_io(out)) TRY(read_hints(out, why));
    return read_records(&mapl->cairn.rc, &out->schedule, why);
  }
  rc_entry root;
  char name[RC_TOKEN];
  if (!rc_find(&mapl->cairn.rc, NULL, "ROOT_CF", &root, &(failure){0}) && root.line &&
      rc_token(&root, name))
    mapl_note(mapl, "%s has no keys for checkpoints; give Cairn its ROOT_CF, %.200s",
              mapl->cairn.rc.path, name);
  return CAIRN_OK;
}
