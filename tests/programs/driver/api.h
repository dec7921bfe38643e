/* Every call of cairn.h between cairn_init and cairn_finalize, under its name less "cairn_". */
#ifndef TESTS_PROGRAMS_DRIVER_API_H
#define TESTS_PROGRAMS_DRIVER_API_H

#include "tests/programs/driver/player.h"

static int add_state_or_block(player *p) {
  cairn_state *made = NULL;
  int code = is(p, "add_state") ? cairn_add_state(p->io, text(p, "name"), &made)
                                : cairn_add_block(state(p), &made);
  p->states[number(p, "made")] = made;
  return code;
}

static int describe(player *p) {
  if (is(p, "add_state") || is(p, "add_block")) return add_state_or_block(p);
  if (is(p, "add_dim"))
    return cairn_add_dim(state(p), text(p, "name"), number(p, "length"), number(p, "start"),
                         number(p, "count"));
  if (is(p, "add_indexed_dim"))
    return cairn_add_indexed_dim(state(p), text(p, "name"), number(p, "length"),
                                 address(p, "indices"), number(p, "count"));
  if (is(p, "mark_dim"))
    return cairn_mark_dim(state(p), text(p, "name"), (unsigned)number(p, "marks"));
  if (is(p, "add_field"))
    return cairn_add_field(state(p), text(p, "name"), type(p), text(p, "dims"), address(p, "data"));
  if (is(p, "bind"))
    return cairn_bind(state(p), text(p, "field"), address(p, "first"), address(p, "strides"));
  if (is(p, "mark_field"))
    return cairn_mark_field(state(p), text(p, "field"), (unsigned)number(p, "marks"));
  if (is(p, "allow_holes"))
    return cairn_allow_holes(state(p), text(p, "field"), address(p, "value"));
  if (is(p, "set_attribute"))
    return cairn_set_attribute(state(p), text(p, "field"), text(p, "name"), type(p),
                               number(p, "count"), address(p, "values"));
  if (is(p, "prepare")) return cairn_prepare(p->io);
  return NOT_MINE;
}

static int move_files(player *p) {
  if (is(p, "write")) return cairn_write(state(p), text(p, "path"));
  if (is(p, "read")) return cairn_read(state(p), text(p, "path"));
  if (is(p, "begin_group")) return cairn_begin_group(p->io);
  if (is(p, "end_group")) return cairn_end_group(p->io);
  if (is(p, "check_path")) return cairn_check_path(p->io, text(p, "path"));
  if (is(p, "wait")) return cairn_wait(p->io);
  if (is(p, "poll")) return cairn_poll(p->io);
  return NOT_MINE;
}

static int ask(player *p) {
  int64_t answer = INT64_MIN;
  int code = CAIRN_OK;
  if (is(p, "ask_length"))
    code = cairn_ask_length(state(p), text(p, "path"), text(p, "dim"), &answer);
  else if (is(p, "ask_attribute"))
    code = cairn_ask_attribute(state(p), text(p, "path"), text(p, "field"), text(p, "name"),
                               type(p), number(p, "capacity"), address(p, "values"), &answer);
  else if (is(p, "was_read"))
    answer = cairn_was_read(state(p), text(p, "field"));
  else
    return NOT_MINE;
  report(p, "answer", json_integer(answer));
  return code;
}

/* The calls that take a clock, which travels as [step, year, month, day, hour, minute, second]. */
static int keep_sets(player *p) {
  json_t *given = json_object_get(p->call, "clock");
  if (!given) return NOT_MINE;
  cairn_clock c = {0};
  json_int_t step = 0;
  require(json_unpack(given, "[Iiiiiii]", &step, &c.year, &c.month, &c.day, &c.hour, &c.minute,
                      &c.second) == 0,
          "clock");
  c.step = step;

  bool flag = false;
  unsigned reasons = 0;
  int code = NOT_MINE;
  if (is(p, "checkpoint")) code = cairn_checkpoint(p->io, &c);
  if (is(p, "restore")) code = cairn_restore(p->io, &c, &flag);
  if (is(p, "step")) code = cairn_step(p->io, &c, &flag);
  if (is(p, "due")) code = cairn_due(p->io, &c, &reasons);
  report(p, "answer", json_integer(is(p, "due") ? reasons : flag));
  report(p, "clock",
         json_pack("[Iiiiiii]", (json_int_t)c.step, c.year, c.month, c.day, c.hour, c.minute,
                   c.second));
  return code;
}

static json_t *cost_as_json(const cairn_cost *cost) {
  return json_pack("{sIsfsf}", "bytes", (json_int_t)cost->bytes, "stall", cost->stall, "durable",
                   cost->durable);
}

static int get_stats(player *p) {
  if (!is(p, "get_stats")) return NOT_MINE;
  cairn_stats stats = {0};
  int code = cairn_get_stats(p->io, &stats);
  report(p, "published", json_integer(stats.published));
  report(p, "failed", json_integer(stats.failed));
  report(p, "last", cost_as_json(&stats.last));
  report(p, "total", cost_as_json(&stats.total));
  return code;
}

#endif
