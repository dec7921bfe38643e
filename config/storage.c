#include "config/storage.h"

#include "common/memory.h"
#include "common/names.h"
#include "config/values.h"

#include <stdio.h>
#include <string.h>

typedef int value_parser(const char *text, int *value, failure *why);

int parse_format(const char *text, int *value, failure *why) {
  static const choice formats[] = {{"netcdf4", FORMAT_NETCDF4}, {"netcdf-4", FORMAT_NETCDF4},
                                   {"nc4", FORMAT_NETCDF4},     {"hdf5", FORMAT_HDF5},
                                   {"h5", FORMAT_HDF5},         {"cdf5", FORMAT_CDF5},
                                   {"cdf-5", FORMAT_CDF5},      {"cdf2", FORMAT_CDF2},
                                   {"cdf-2", FORMAT_CDF2},      {"cdf1", FORMAT_CDF1},
                                   {"cdf-1", FORMAT_CDF1},      {"pnetcdf", FORMAT_PNETCDF},
                                   {"binary", FORMAT_BINARY},   {0}};
  int64_t chosen;
  if (choose(text, formats, "format", &chosen, why))
    return REFUSE(why, "%s Cairn has netcdf4, hdf5, cdf5, cdf2, cdf1, pnetcdf and binary",
                  why->message);
  *value = (int)chosen;
  return CAIRN_OK;
}

int parse_compression(const char *text, int *value, failure *why) {
  *value = is_one_of(text, "fast") ? COMPRESSION_FAST : COMPRESSION_NONE;
  if (*value || is_none(text) || (!parse_count(text, 0, value, why) && *value <= 9))
    return CAIRN_OK;
  return REFUSE(
      why, "Cairn cannot compress with " QUOTED "; give none, fast, or a level from 1 to 9", text);
}

static int parse_split(const char *text, int *value, failure *why) {
  bool split;
  TRY(parse_logical(text, &split, why));
  *value = split;
  return CAIRN_OK;
}

/* The name "" stands for every state that has no item of its own. */
static const int *value_for(const by_state *list, const char *state) {
  for (int i = 0; i < list->count; i++)
    if (!strcasecmp(list->items[i].state, state)) return &list->items[i].value;
  return NULL;
}

static int chosen_for(const by_state *list, const char *state) {
  const int *value = value_for(list, state);
  if (!value) value = value_for(list, "");
  return value ? *value : 0;
}

/* The length of the text before `end`, and the text after it, without the blanks next to it. */
static int length_before(const char *text, const char *end) {
  while (end > text && strchr(" \t", end[-1])) end--;
  return (int)(end - text);
}

static const char *text_after(const char *end) { return end + 1 + strspn(end + 1, " \t"); }

static int add_item(by_state *list, value_parser *parse, const char *text, failure *why) {
  const char *equals = strrchr(text, '=');
  int length = equals ? length_before(text, equals) : 0;
  if (equals && (length == 0 || length > NAME_LIMIT))
    return REFUSE(why, QUOTED " needs a state's name, of at most %d bytes, before the =", text,
                  NAME_LIMIT);
  if (!equals && strchr(text, ':'))
    return REFUSE(why, QUOTED " has a colon; for one state, write state=value", text);
  if (list->count == LENGTH(list->items))
    return REFUSE(why, "the list is over the limit of %d items", LENGTH(list->items));
  char *state = list->items[list->count].state;
  snprintf(state, sizeof list->items->state, "%.*s", length, text);
  TRY(parse(equals ? text_after(equals) : text, &list->items[list->count].value, why));
  if (value_for(list, state))
    return equals
               ? REFUSE(why, "the state \"%s\" is named twice; remove one of the two", state)
               : REFUSE(why, QUOTED " is a second value for every state; write state=value", text);
  list->count++;
  return CAIRN_OK;
}

int add_format(settings *out, const char *text, failure *why) {
  return add_item(&out->format, parse_format, text, why);
}

int add_compression(settings *out, const char *text, failure *why) {
  return add_item(&out->compression, parse_compression, text, why);
}

int add_split(settings *out, const char *text, failure *why) {
  return add_item(&out->split, parse_split, text, why);
}

int set_stripe_size(settings *out, const char *text, failure *why) {
  enum { PAGE = 4096 }; /* to which every file is aligned anyway */
  if (is_one_of(text, "auto")) return CAIRN_OK;
  out->stripe_size = PAGE;
  if (is_none(text)) return CAIRN_OK;
  TRY(parse_size(text, &out->stripe_size, why));
  if (out->stripe_size && out->stripe_size % PAGE == 0) return CAIRN_OK;
  return REFUSE(why,
                QUOTED " is %lld bytes; give auto, none, or a multiple of 4 KiB such as \"4 MiB\"",
                text, (long long)out->stripe_size);
}

bool settings_give_format(const settings *chosen, const char *state) {
  return value_for(&chosen->format, state);
}

storage settings_storage(const settings *chosen, const char *state) {
  return (storage){(format_id)chosen_for(&chosen->format, state),
                   chosen_for(&chosen->compression, state), chosen_for(&chosen->split, state),
                   chosen->stripe_size};
}

static void report_strays(by_state *list, const char *key, const char *const *states, int count) {
  for (int i = 0; count && i < list->count; i++) {
    const char *name = list->items[i].state, *nearest = states[0];
    bool known = !*name || list->items[i].reported;
    for (int s = 0; !known && s < count; s++) {
      known = !strcasecmp(name, states[s]);
      if (slips_between(name, states[s]) < slips_between(name, nearest)) nearest = states[s];
    }
    if (known) continue;
    list->items[i].reported = true;
    say("warning: %s: the model has added no state \"%s\", so that item has no effect; did you "
        "mean \"%s\"?",
        key, name, nearest);
  }
}

void settings_report_strays(settings *chosen, const char *const *states, int count) {
  report_strays(&chosen->format, "format", states, count);
  report_strays(&chosen->compression, "compression", states, count);
  report_strays(&chosen->split, "split", states, count);
}

bool uses_mpi_io(const settings *chosen) {
  for (int i = 0; i < chosen->format.count; i++)
    if (chosen->format.items[i].value == FORMAT_PNETCDF) return true;
  return false;
}

bool has_hint(const settings *chosen, const char *key) {
  size_t length = strlen(key);
  for (const char *line = chosen->hints; *line; line = strchr(line, '\n') + 1)
    if (!strncmp(line, key, length) && line[length] == '=') return true;
  return false;
}

/* Open MPI's limits: its MPI_Info_set ends the job on anything longer. */
enum { HINT_KEY_LIMIT = 35, HINT_VALUE_LIMIT = 255 };

int add_hint(settings *out, const char *text, failure *why) {
  if (is_none(text)) return CAIRN_OK;
  const char *equals = strchr(text, '='), *value = equals ? text_after(equals) : "";
  int length = equals ? length_before(text, equals) : 0;
  if (!length || !*value || strpbrk(text, "\r\n"))
    return REFUSE(why, QUOTED " is not a hint; write one like striping_factor=16", text);
  if (length > HINT_KEY_LIMIT || strlen(value) > HINT_VALUE_LIMIT)
    return REFUSE(why, QUOTED " is over the limit of %d bytes for a key or %d for a value", text,
                  HINT_KEY_LIMIT, HINT_VALUE_LIMIT);
  char key[HINT_KEY_LIMIT + 1], *end = strchr(out->hints, '\0');
  snprintf(key, sizeof key, "%.*s", length, text);
  if (has_hint(out, key)) return REFUSE(why, "\"%s\" is given twice; remove one of the two", key);
  size_t room = (size_t)(out->hints + sizeof out->hints - end);
  if ((size_t)snprintf(end, room, "%s=%s\n", key, value) < room) return CAIRN_OK;
  *end = '\0';
  return REFUSE(why, "the hints are over the limit of %zu bytes", sizeof out->hints - 1);
}
