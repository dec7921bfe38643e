#include "config/settings.h"

#include "adapters/mapl/keys/parsing.h"
#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
  static const char prefix[] = "CAIRN_";
  for (char *const *entry = environment; entry && *entry; entry++) {
    if (strncmp(*entry, prefix, strlen(prefix))) continue;
    char *variable = text_copy(*entry), *value = variable;
    const char *name = strsep(&value, "=") + strlen(prefix);
    if (value && !scan_end(value) && resembles_key(name))
      answers_give(all, FROM_ENVIRONMENT, name, variable, value);
    free(variable);
  }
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
  out->mapl.writers_given = answers_have(all, "writers");
  out->mapl.inline_writers_given = answers_have(all, "inline_writers");
  out->mapl.overwrite_given = answers_have(all, "overwrite");
  return answers_apply(all, out, why);
}

static int apply_yaml(answers *all, settings *out, const char *path, const char *text,
                      failure *why) {
  yaml_file file;
  if (yaml_file_parse(&file, path, text, why)) failure_keep_first(&all->first, why);
  mapl_yaml_answer(out, &file, all);
  yaml_file_answer(&file, out->mapl.keys == MAPL_YAML_KEYS, all);
  int code = apply(all, out, why);
  if (!code) code = mapl_yaml_read(out, &file, why);
  yaml_file_close(&file);
  return code;
}

static int apply_rc(answers *all, settings *out, const char *path, const char *text, failure *why) {
  if (rc_parse(&out->mapl.rc, path, text, why)) failure_keep_first(&all->first, why);
  mapl_rc_answer(out, all);
  TRY(apply(all, out, why));
  return mapl_rc_read(out, why);
}

static bool is_rc(const char *path) {
  const char *name = basename(path);
  return strcasestr(name, ".rc") && !is_one_of(strrchr(name, '.'), ".yaml .yml");
}

static int parse(settings *out, const char *path, const char *bytes, size_t size,
                 char *const *environment, answers *all, failure *why) {
  char *text = NULL;
  memset(out, 0, sizeof *out);
  if (path) blame(clean_text(bytes, size, &text, &all->first), &all->first, "%s", path);
  answer_from_environment(environment, all);
  int code = !text         ? apply(all, out, why)
             : is_rc(path) ? apply_rc(all, out, path, text, why)
                           : apply_yaml(all, out, path, text, why);
  free(text);
  return code ? code : read_job_end(environment, &out->job_end, why);
}

int settings_parse(settings *out, const char *path, const char *bytes, size_t size,
                   char *const *environment, failure *why) {
  answers all = {0};
  int code = parse(out, path, bytes, size, environment, &all, why);
  answers_free(&all);
  return code;
}

int settings_trace(settings *out, const char *path, answers *all, failure *why) {
  char *bytes = NEW(char, SETTINGS_FILE_LIMIT + 1);
  size_t size = 0;
  failure unread = {0};
  if (path && (!*path || read_file(path, bytes, &size, &unread))) path = NULL;
  int code = parse(out, path, bytes, size, environ, all, why);
  free(bytes);
  if (unread.code) *why = unread;
  return unread.code ? unread.code : code;
}

int settings_load(settings *out, const char *path, failure *why) {
  answers all = {0};
  int code = settings_trace(out, path, &all, why);
  answers_free(&all);
  return code;
}
