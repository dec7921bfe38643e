/* MAPL's keys for checkpoints, and what a user should be told about a file that has them. */
#include "adapters/mapl/keys/parsing.h"

#include "common/memory.h"
#include "config/values.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* MAPL compares some switches as text, where Cairn takes any logical. */
typedef enum { PLAIN, ON_IF_YES, OFF_IF_NO, OFF_IF_CAPITAL_NO } switch_rule;

typedef struct {
  const char *name;
  switch_rule rule;
  bool whole_job;        /* it has no effect under a component's name */
  bool hint;             /* for MPI-IO */
  const char *no_effect; /* why it never has one */
} mapl_key;

static const mapl_key KEYS[] = {
    {.name = "RESTART_FILE"},
    {.name = "RESTART_TYPE", .no_effect = "a restart's own bytes give its type"},
    {.name = "CHECKPOINT_FILE"},
    {.name = "CHECKPOINT_TYPE"},
    {.name = "CHECKPOINT_POSITIVE"},
    {.name = "INTERNAL_HEADER"},
    {.name = "WRITE_RESTART_BY_OSERVER", .rule = ON_IF_YES, .whole_job = true},
    {.name = "NUM_WRITERS"},
    {.name = "NUM_READERS"},
    {.name = "SPLIT_CHECKPOINT", .rule = ON_IF_YES},
    {.name = "SPLIT_RESTART", .rule = ON_IF_YES},
    {.name = "WRITE_RESTART_BY_FACE"},
    {.name = "READ_RESTART_BY_FACE"},
    {.name = "overwrite_checkpoint"},
    {.name = "MAPL_ENABLE_BOOTSTRAP", .rule = OFF_IF_NO},
    {.name = "RESTORE_EXPORT_STATE"},
    {.name = "RECORD_FREQUENCY", .whole_job = true},
    {.name = "RECORD_REF_DATE", .whole_job = true},
    {.name = "RECORD_REF_TIME", .whole_job = true},
    {.name = "RECORD_FINAL", .rule = OFF_IF_CAPITAL_NO},
    {.name = "ROMIO_CB_WRITE", .whole_job = true, .hint = true},
    {.name = "ROMIO_CB_READ", .whole_job = true, .hint = true},
    {.name = "CB_BUFFER_SIZE", .whole_job = true, .hint = true},
};

void mapl_note(mapl_settings *mapl, const char *format, ...) {
  char line[FAILURE_TEXT];
  va_list args;
  va_start(args, format);
  vsnprintf(line, sizeof line, format, args);
  va_end(args);
  char *end = strchr(mapl->cairn.notes, '\0');
  if (strlen(line) + 2 > (size_t)(mapl->cairn.notes + sizeof mapl->cairn.notes - end)) return;
  strcpy(stpcpy(end, line), "\n");
}

/* A component named a:b puts a colon inside the key. */
static int key_length(const rc_entry *entry) {
  const char *after = entry->key + entry->key_length;
  if (*after != ':') return 0;
  size_t more = strcspn(after + 1, ": \n");
  bool inner =
      !memchr(entry->key, '_', (size_t)entry->key_length) && more && after[1 + more] == ':';
  return entry->key_length + (inner ? 1 + (int)more : 0);
}

/* Finds which of MAPL's keys the line's key ends with, ignoring letter case and blanks before the
 * colon. *exact says whether it matches as written, which ESMF demands. */
static const mapl_key *key_of(const rc_entry *entry, bool *exact) {
  int whole = key_length(entry), length = whole;
  while (length && entry->key[length - 1] == ' ') length--;
  for (const mapl_key *key = KEYS; key < KEYS + LENGTH(KEYS); key++) {
    int size = (int)strlen(key->name), start = length - size;
    if (start < 0 || strncasecmp(entry->key + start, key->name, (size_t)size)) continue;
    if (start && !strchr("_.", entry->key[start - 1]) && *entry->key != '@') continue;
    *exact = length == whole && !strncmp(entry->key + start, key->name, (size_t)size);
    return key;
  }
  return NULL;
}

bool mapl_rc_owns(const rc_entry *entry) {
  bool exact;
  return key_of(entry, &exact) && exact;
}

static bool mapl_reads_otherwise(switch_rule rule, const char *token) {
  bool on;
  if (rule == PLAIN || parse_logical(token, &on, &(failure){0})) return false;
  if (rule == ON_IF_YES) return on != is_one_of(token, "YES");
  return on == (rule == OFF_IF_NO ? is_one_of(token, "NO") : !strcmp(token, "NO"));
}

/* What to say of one line, in two pieces, or NULL. */
static const char *remark_on(const mapl_key *key, bool exact, bool uses_mpi_io, rc_entry entry,
                             const char **detail) {
  char token[RC_TOKEN];
  rc_token(&entry, token);
  *detail = "";
  if (!exact) {
    *detail = key->name;
    return "is ignored, as in MAPL: a key's letter case counts, and no blank may precede its "
           "colon; see ";
  }
  if (key->no_effect) {
    *detail = key->no_effect;
    return "has no effect: ";
  }
  if (key->hint && !uses_mpi_io) return "has no effect: only the format pnetcdf uses MPI-IO";
  if (key->whole_job && entry.key_length != (int)strlen(key->name)) {
    *detail = key->name;
    return "has no effect: the whole job follows ";
  }
  if (mapl_reads_otherwise(key->rule, token))
    return "is taken as written, but MAPL would take the opposite; write YES or NO";
  if (!strcmp(key->name, "RESTART_FILE") && (*token == '+' || *token == '-'))
    return "keeps its leading sign as part of the name; to bootstrap, set MAPL_ENABLE_BOOTSTRAP";
  return NULL;
}

void mapl_rc_review(mapl_settings *mapl, bool uses_mpi_io) {
  bool said[LENGTH(KEYS)][2] = {0}, exact;
  for (rc_entry entry = {0}; rc_next(&mapl->cairn.rc, &entry);) {
    const mapl_key *key = key_of(&entry, &exact);
    if (!key || said[key - KEYS][exact]) continue;
    const char *detail, *remark = remark_on(key, exact, uses_mpi_io, entry, &detail);
    if (!remark) continue;
    said[key - KEYS][exact] = true;
    mapl_note(mapl, "%s:%d: %.*s %s%s", mapl->cairn.rc.path, entry.line,
              MIN(key_length(&entry), 100), entry.key, remark, detail);
  }
}
