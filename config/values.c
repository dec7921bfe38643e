#include "config/values.h"

#include "common/memory.h"

#include <limits.h>
#include <signal.h>
#include <string.h>

int parse_logical(const char *text, bool *value, failure *why) {
  *value = is_one_of(text, "true yes on 1 t y .true. .t.");
  if (*value || is_one_of(text, "false no off 0 f n .false. .f.")) return CAIRN_OK;
  return REFUSE(why, QUOTED " is neither true nor false; write one of those, or yes or no", text);
}

static bool scan_count(const char **at, int *value) {
  double number;
  int64_t whole;
  scan_char(at, '+');
  if (!scan_number(at, &number) || !as_whole(number, &whole) || whole > INT_MAX) return false;
  *value = (int)whole;
  return true;
}

int parse_count(const char *text, int least, int *value, failure *why) {
  const char *at = text;
  if (scan_count(&at, value) && scan_end(at) && *value >= least) return CAIRN_OK;
  return REFUSE(why, QUOTED " is not a whole number from %d to %d", text, least, INT_MAX);
}

int parse_size(const char *text, int64_t *bytes, failure *why) {
  /* clang-format off */
  static const choice units[] = {
      {"MiB", MIB},       {"M", MIB},       {"Mi", MIB},       {"MB", 1000000},
      {"GiB", MIB << 10}, {"G", MIB << 10}, {"Gi", MIB << 10}, {"GB", 1000000000},
      {"TiB", MIB << 20}, {"T", MIB << 20}, {"Ti", MIB << 20}, {"TB", 1000000000000},
      {"KiB", 1024},      {"K", 1024},      {"Ki", 1024},      {"kB", 1000},
      {"bytes", 1},       {"byte", 1},      {"B", 1},          {0}};
  /* clang-format on */
  const char *at = text;
  char word[WORD_SIZE] = "B";
  double number;
  int64_t unit;
  if (!scan_number(&at, &number) || !(scan_end(at) || (scan_word(&at, word) && scan_end(at))))
    return REFUSE(why, QUOTED " is not a size; write one like \"256 MiB\" or \"1.5 GB\"", text);
  TRY(choose(word, units, "unit", &unit, why));
  double size = number * (double)unit;
  if (size > 0x1p50) return REFUSE(why, QUOTED " is over the limit of 1024 TiB", text);
  if (size > 0 && size < 1) return REFUSE(why, QUOTED " is less than a byte; add a unit", text);
  *bytes = (int64_t)(size + 0.5);
  return CAIRN_OK;
}

int parse_share(const char *text, rank_share *share, failure *why) {
  static const choice units[] = {{"per node", SHARE_PER_NODE},
                                 {"/node", SHARE_PER_NODE},
                                 {"/ node", SHARE_PER_NODE},
                                 {"rank per node", SHARE_PER_NODE},
                                 {"ranks per node", SHARE_PER_NODE},
                                 {"nodes", SHARE_NODES},
                                 {"node", SHARE_NODES},
                                 {"ranks", SHARE_RANKS},
                                 {"rank", SHARE_RANKS},
                                 {0}};
  const char *at = text;
  int64_t unit = SHARE_RANKS;
  if (!scan_count(&at, &share->count))
    return REFUSE(
        why, QUOTED " is not a number of ranks; write one like 4, \"1 per node\" or \"2 nodes\"",
        text);
  if (!scan_end(at)) TRY(choose(at + strspn(at, " \t"), units, "unit", &unit, why));
  share->unit = share->count ? (share_unit)unit : SHARE_RANKS;
  return CAIRN_OK;
}

int parse_signal(const char *text, int *number, failure *why) {
  /* clang-format off */
  static const choice usable[] = {
      {"USR1", SIGUSR1}, {"USR2", SIGUSR2}, {"TERM", SIGTERM}, {"INT", SIGINT},
      {"HUP", SIGHUP},   {"QUIT", SIGQUIT}, {"ALRM", SIGALRM}, {"XCPU", SIGXCPU},
      {"URG", SIGURG},   {"CONT", SIGCONT}, {"TSTP", SIGTSTP}, {"WINCH", SIGWINCH}, {0}};
  /* clang-format on */
  const char *name = strncasecmp(text, "SIG", 3) ? text : text + 3, *at = text;
  bool numbered = scan_count(&at, number) && scan_end(at);
  if (numbered ? *number == SIGKILL || *number == SIGSTOP : is_one_of(name, "KILL STOP"))
    return REFUSE(why, "no program can catch signal " QUOTED "; use SIGUSR1 or SIGTERM", text);
  for (const choice *next = usable; numbered && next->name; next++)
    if (next->value == *number) return CAIRN_OK;
  if (numbered || is_one_of(name, "SEGV BUS FPE ILL ABRT TRAP SYS PIPE CHLD XFSZ"))
    return REFUSE(why, "signal " QUOTED " cannot ask for a checkpoint; use SIGUSR1 or SIGTERM",
                  text);
  int64_t chosen;
  TRY(choose(name, usable, "signal", &chosen, why));
  *number = (int)chosen;
  return CAIRN_OK;
}

static bool starts_with(const char *text, const char *start) {
  return !strncmp(text, start, strlen(start));
}

int parse_path(const char *text, char path[SETTING_PATH], failure *why) {
  if (strlen(text) >= SETTING_PATH)
    return REFUSE(why, "the path is over the limit of %d bytes", SETTING_PATH - 1);
  if (starts_with(text, "~/") || !strcmp(text, "~"))
    return REFUSE(why, "only a shell expands the ~ in " QUOTED "; write the whole path", text);
  if (starts_with(text, "\u201c") || starts_with(text, "\u2018"))
    return REFUSE(why, "%.200s has typographic quotes; use plain ones", text);
  strcpy(path, text);
  return CAIRN_OK;
}
