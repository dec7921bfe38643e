#include "adapters/mapl/header.h"

#include "client/ask.h"
#include "common/values.h"
#include "config/scan.h"
#include "config/times.h"

#include <stdlib.h>
#include <string.h>

enum {
  COLUMNS,
  ROWS,
  FACTOR,
  TARGET_LAT,
  TARGET_LON,
  LOWER_CASE_FACTOR,
  LOWER_CASE_TEXT,
  EDGE_POSITIVE,
  LEV_POSITIVE,
  TIME_UNITS,
  BAND,
  FACE,
  QUESTION_COUNT
};

static const question QUESTIONS[QUESTION_COUNT] = {
    [COLUMNS] = {.of_length = true, .name = "lon"},
    [ROWS] = {.of_length = true, .name = "lat"},
    [FACTOR] = {.name = "STRETCH_FACTOR", .type = CAIRN_F32},
    [TARGET_LAT] = {.name = "TARGET_LAT", .type = CAIRN_F32},
    [TARGET_LON] = {.name = "TARGET_LON", .type = CAIRN_F32},
    [LOWER_CASE_FACTOR] = {.name = "stretch_factor", .type = CAIRN_F32, .lenient = true},
    [LOWER_CASE_TEXT] = {.name = "stretch_factor", .type = CAIRN_TEXT, .lenient = true},
    [EDGE_POSITIVE] = {.field = "edge", .name = "positive", .type = CAIRN_TEXT},
    [LEV_POSITIVE] = {.field = "lev", .name = "positive", .type = CAIRN_TEXT},
    [TIME_UNITS] = {.field = "time", .name = "units", .type = CAIRN_TEXT, .lenient = true},
    [BAND] = {.name = "Split_Cubed_Sphere", .type = CAIRN_I32, .lenient = true},
    [FACE] = {.name = "Cubed_Sphere_Face_Index", .type = CAIRN_I32, .lenient = true}};

/* The first value of an attribute, or the start of its text. */
typedef struct {
  bool found;
  union {
    char text[96];
    float real;
    int32_t whole;
  };
} first_value;

static first_value take_answer(const header_item *item, const question *asked) {
  first_value out = {.found = item->count > 0, .text = ""};
  if (!out.found || asked->of_length) return out;
  size_t bytes = item->count * type_size(asked->type);
  memcpy(out.text, item->values, MIN(bytes, sizeof out.text - 1));
  return out;
}

/* MAPL looks at the coordinates in alphabetical order, and believes the first that says. */
static bool is_upward(const first_value *said) {
  const char *positive = said[said[EDGE_POSITIVE].found ? EDGE_POSITIVE : LEV_POSITIVE].text;
  return !strncmp(positive, "up", 2) && !positive[2 + strspn(positive + 2, " ")];
}

static float lower_case_factor(const first_value *said) {
  if (said[LOWER_CASE_FACTOR].found) return said[LOWER_CASE_FACTOR].real;
  const char *text = said[LOWER_CASE_TEXT].text;
  double factor;
  return scan_number(&text, &factor) ? (float)factor : 1;
}

/* "minutes since 2019-07-01 00:00:00" */
static cairn_clock date_in_units(const char *units) {
  static const char since[] = " since ";
  const char *start = strstr(units, since);
  cairn_clock date = {0};
  if (!start || parse_date(start + strlen(since), &date, &(failure){0})) return (cairn_clock){0};
  return date;
}

int mapl_header_read(model_state *state, const char *path, mapl_header *out) {
  header_answer answer;
  first_value said[QUESTION_COUNT];
  TRY(ask_file(state, path, QUESTIONS, QUESTION_COUNT, &answer));
  for (int n = 0; n < QUESTION_COUNT; n++) said[n] = take_answer(&answer.items[n], &QUESTIONS[n]);
  out->version = answer.version;
  out->columns = answer.items[COLUMNS].count;
  out->rows = answer.items[ROWS].count;
  header_answer_free(&answer);
  out->has_grid = said[COLUMNS].found;
  if (said[FACTOR].found && said[TARGET_LAT].found && said[TARGET_LON].found)
    out->stretch = (stretch){said[FACTOR].real, said[TARGET_LAT].real, said[TARGET_LON].real};
  out->lower_case_factor = lower_case_factor(said);
  out->upward = out->has_grid && is_upward(said);
  out->date = date_in_units(said[TIME_UNITS].text);
  out->band = said[BAND].found ? said[BAND].whole : said[FACE].found ? said[FACE].whole : -1;
  return CAIRN_OK;
}
