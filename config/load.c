#include "config/load.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of a key in the environment, or in an rc file. */
static const char PREFIX[] = "CAIRN_";

static int read_file(const char *path, char *bytes, size_t *size, failure *why) {
  FILE *file = fopen(path, "rb");
  if (file) *size = fread(bytes, 1, SETTINGS_FILE_LIMIT + 1, file);
  bool failed = !file || ferror(file);
  if (failed) failure_set_errno(why, "cannot read the settings in %s", path);
  if (file) fclose(file);
  if (!failed) return CAIRN_OK;
  if (why->code != CAIRN_ERR_MEMORY) why->code = CAIRN_ERR_SETTING;
  return why->code;
}

int clean_text(const char *bytes, size_t size, char **text, failure *why) {
  if (size > SETTINGS_FILE_LIMIT)
    return REFUSE(why, "the file is over the limit of 1 MiB for settings; check the path");
  if (memchr(bytes, '\0', size))
    return REFUSE(why, "the file is UTF-16, or is not text; save it as UTF-8");
  char *out = *text = strncpy(NEW(char, size + 1), size ? bytes : "", size);
  const char *in = strncmp(out, "\xef\xbb\xbf", 3) ? out : out + 3;
  while (*in) {
    bool no_break = !strncmp(in, "\xc2\xa0", 2), pair = no_break || !strncmp(in, "\r\n", 2);
    *out++ = no_break ? ' ' : *in == '\r' ? '\n' : *in;
    in += pair ? 2 : 1;
  }
  *out = '\0';
  return CAIRN_OK;
}

/* Module systems and scripts set CAIRN_ROOT and the like, so only near misses are refused. */
static void answer_from_environment(char *const *environment, answers *all) {
  for (char *const *entry = environment; entry && *entry; entry++) {
    if (strncmp(*entry, PREFIX, strlen(PREFIX))) continue;
    char *variable = text_copy(*entry), *value = variable;
    const char *name = strsep(&value, "=") + strlen(PREFIX);
    if (value && !scan_end(value) && resembles_key(name))
      answers_give(all, FROM_ENVIRONMENT, name, variable, value);
    free(variable);
  }
}

/* Quoted tokens are items. Anything else is one text, so that 6 hours needs no quotes. */
static void add_items(key_answer *to, const char *where, rc_entry entry) {
  char token[RC_TOKEN];
  if (*entry.rest == '"' || *entry.rest == '\'') {
    while (to->count <= 2 * SCHEDULE_LIMIT && rc_token(&entry, token)) answer_add(to, where, token);
  } else if (*entry.rest != '\n') {
    char *text = text_format("%.*s", (int)strcspn(entry.rest, "\n"), entry.rest);
    answer_add(to, where, text);
    free(text);
  }
}

static int answer_line(const rc_file *rc, const rc_entry *entry, answers *all, failure *why) {
  size_t skip = strlen(PREFIX), length = (size_t)entry->key_length;
  bool switched = *entry->key == '@' && memmem(entry->key, length, PREFIX, skip);
  if (!switched && strncasecmp(entry->key, PREFIX, skip)) return CAIRN_OK;
  TRY(rc_check_filled(rc, entry, why));
  if (entry->key[length] != ':')
    return rc_blame(REFUSE(why, "write this as \"CAIRN_KEY: value\""), why, rc, entry);
  while (entry->key[length - 1] == ' ') length--;
  char *name = text_format("%.*s", (int)(length - skip), entry->key + skip);
  char *where = text_format("%s:%d", rc->path, entry->line);
  key_answer *to = answers_open(all, FROM_FILE, name, where);
  if (to) add_items(to, where, *entry);
  free(name);
  free(where);
  return CAIRN_OK;
}

static int read_job_end(char *const *environment, double *job_end, failure *why) {
  static const char start[] = "SLURM_JOB_END_TIME=";
  for (char *const *entry = environment; entry && *entry; entry++) {
    if (strncmp(*entry, start, strlen(start))) continue;
    const char *at = *entry + strlen(start);
    scan_number(&at, job_end);
    if (!scan_end(at))
      return REFUSE(why, "%.200s is not in seconds since 1970; unset it, and set \"walltime\"",
                    *entry);
  }
  return CAIRN_OK;
}

static int apply(answers *all, settings *out, failure *why) {
  out->directory_given = answers_have(all, "directory");
  out->writers_given = answers_have(all, "writers");
  out->inline_writers_given = answers_have(all, "inline_writers");
  out->overwrite_given = answers_have(all, "overwrite");
  return answers_apply(all, out, why);
}

static int apply_yaml(answers *all, settings *out, const settings_dialect *dialect,
                      const char *path, const char *text, failure *why) {
  yaml_file file;
  if (yaml_file_parse(&file, path, text, why)) failure_keep_first(&all->first, why);
  yaml_file_answer(&file, dialect->answer_yaml(out, &file, all), all);
  int code = apply(all, out, why);
  if (!code) code = dialect->read_yaml(out, &file, why);
  yaml_file_close(&file);
  return code;
}

static int apply_rc(answers *all, settings *out, const settings_dialect *dialect, const char *path,
                    const char *text, failure *why) {
  if (rc_parse(&out->rc, path, text, why)) failure_keep_first(&all->first, why);
  for (rc_entry entry = {0}; rc_next(&out->rc, &entry);)
    if (!dialect->owns_rc_line(&entry) && answer_line(&out->rc, &entry, all, why))
      failure_keep_first(&all->first, why);
  dialect->answer_rc(out, all);
  TRY(apply(all, out, why));
  return dialect->read_rc(out, why);
}

static bool is_rc(const char *path) {
  const char *name = basename(path);
  return strcasestr(name, ".rc") && !is_one_of(strrchr(name, '.'), ".yaml .yml");
}

static int parse(settings *out, const settings_dialect *dialect, const char *path,
                 const char *bytes, size_t size, char *const *environment, answers *all,
                 failure *why) {
  char *text = NULL;
  memset(out, 0, dialect->size);
  if (path) blame(clean_text(bytes, size, &text, &all->first), &all->first, "%s", path);
  answer_from_environment(environment, all);
  int code = !text         ? apply(all, out, why)
             : is_rc(path) ? apply_rc(all, out, dialect, path, text, why)
                           : apply_yaml(all, out, dialect, path, text, why);
  free(text);
  return code ? code : read_job_end(environment, &out->job_end, why);
}

int settings_parse(settings *out, const settings_dialect *dialect, const char *path,
                   const char *bytes, size_t size, char *const *environment, failure *why) {
  answers all = {0};
  int code = parse(out, dialect, path, bytes, size, environment, &all, why);
  answers_free(&all);
  return code;
}

int settings_trace(settings *out, const settings_dialect *dialect, const char *path, answers *all,
                   failure *why) {
  char *bytes = NEW(char, SETTINGS_FILE_LIMIT + 1);
  size_t size = 0;
  failure unread = {0};
  if (path && (!*path || read_file(path, bytes, &size, &unread))) path = NULL;
  int code = parse(out, dialect, path, bytes, size, environ, all, why);
  free(bytes);
  if (unread.code) *why = unread;
  return unread.code ? unread.code : code;
}

int settings_load(settings *out, const settings_dialect *dialect, const char *path, failure *why) {
  answers all = {0};
  int code = settings_trace(out, dialect, path, &all, why);
  answers_free(&all);
  return code;
}
