/* The names of MAPL's files. */
#include "adapters/mapl/keys/keys.h"

#include "common/calendar.h"
#include "common/memory.h"
#include "config/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_month(FILE *out, const char *token, int month) {
  const char *names = !strncmp(token, "mc", 2)   ? "janfebmaraprmayjunjulaugsepoctnovdec"
                      : !strncmp(token, "Mc", 2) ? "JanFebMarAprMayJunJulAugSepOctNovDec"
                      : !strncmp(token, "MC", 2) ? "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"
                                                 : NULL;
  return names ? fprintf(out, "%.3s", names + 3 * (month - 1)) : 0;
}

/* One of the tokens that MAPL takes from GrADS: a letter, and the least number of digits. */
static int print_date_token(FILE *out, const char *token, const cairn_clock *date, failure *why) {
  if (!date->month)
    return FAIL(why, CAIRN_ERR_USAGE, "the name needs a date, but the clock's month is 0");
  cairn_clock new_year = {.year = date->year, .month = 1, .day = 1};
  int64_t into_year =
      calendar_seconds(CALENDAR_GREGORIAN, date) - calendar_seconds(CALENDAR_GREGORIAN, &new_year);
  const choice numbers[] = {
      {"y4", date->year},   {"y2", date->year % 100}, {"m1", date->month},
      {"m2", date->month},  {"d1", date->day},        {"d2", date->day},
      {"h1", date->hour},   {"h2", date->hour},       {"h3", date->hour},
      {"n2", date->minute}, {"S2", date->second},     {"D3", into_year / DAY_SECONDS + 1}};
  for (const choice *next = numbers; next < numbers + LENGTH(numbers); next++) {
    if (strncmp(token, next->name, 2)) continue;
    fprintf(out, "%0*d", token[1] - '0', (int)next->value);
    return CAIRN_OK;
  }
  if (print_month(out, token, date->month)) return CAIRN_OK;
  return REFUSE(why, "%%%.2s is not a token; use %%y4, %%m2, %%d2, %%h2, %%n2, or %%%% for a %%",
                token);
}

static int print_filled(FILE *out, const char *at, const char *id, const cairn_clock *date,
                        failure *why) {
  for (; *at; at++) {
    if (*at != '%' || *++at == '%')
      fputc(*at, out);
    else if (*at == 's')
      fputs(id, out);
    else
      TRY(print_date_token(out, at++, date, why));
  }
  return CAIRN_OK;
}

/* With `stamp`, the name of a mid-run file. */
static int make_name(const mapl_state_keys *state, const char *pattern, const cairn_clock *date,
                     const cairn_clock *stamp, char path[SETTING_PATH], failure *why) {
  char *name = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&name, &length);
  if (!out) return FAIL(why, CAIRN_ERR_MEMORY, "out of memory");
  int code = CAIRN_OK;
  if (state->has_tokens)
    code = print_filled(out, pattern, state->ensemble_id, date, why);
  else
    fputs(pattern, out);
  const char *ending = state->binary ? ".%y4%m2%d2_%h2%n2z.bin" : ".%y4%m2%d2_%h2%n2z.nc4";
  if (!code && stamp) code = print_filled(out, ending, "", stamp, why);
  fclose(out);
  if (!code && length >= SETTING_PATH)
    code = REFUSE(why, "the name is over the limit of %d bytes", SETTING_PATH - 1);
  strcpy(path, code ? "" : name);
  free(name);
  return code ? FAIL(why, code, "%.200s: %s", pattern, why->message) : CAIRN_OK;
}

int mapl_restart_name(const mapl_state_keys *state, const cairn_clock *start,
                      char path[SETTING_PATH], failure *why) {
  return make_name(state, state->restart, start, NULL, path, why);
}

int mapl_checkpoint_name(const mapl_state_keys *state, const cairn_clock *start,
                         const cairn_clock *now, bool final, char path[SETTING_PATH],
                         failure *why) {
  *path = '\0';
  if (!(final ? state->writes_final : state->writes_mid_run)) return CAIRN_OK;
  if (final || !state->stamped) return make_name(state, state->checkpoint, now, NULL, path, why);
  return make_name(state, state->checkpoint, start, now, path, why);
}

char *mapl_part_name(const char *path, int part) { return text_format("%s_%d", path, part); }

char *mapl_face_name(const char *path, int face) {
  const char *at = strstr(basename(path), "_checkpoint");
  if (!at) at = strstr(basename(path), "_rst");
  if (!at) at = strchr(path, '\0');
  return text_format("%.*s_face_%d%s", (int)(at - path), path, face, at);
}
