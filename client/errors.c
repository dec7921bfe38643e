#include "client/errors.h"

static void move_failure(failure *into, failure *from) {
  failure_keep_first(into, from);
  from->code = CAIRN_OK;
}

/* The first error gives the code. */
static void add_failure(failure *first, const failure *next) {
  if (first->code && next->code)
    failure_set(first, first->code, "%s. Also: %s", first->message, next->message);
  else
    failure_keep_first(first, next);
}

int errors_add_local(call_errors *errors, int rank, const failure *why) {
  errors->last = *why;
  if (!errors->local.code)
    failure_set(&errors->local, why->code, "on rank %d: %s", rank, why->message);
  return why->code;
}

void errors_take_local(call_errors *errors, failure *into) { move_failure(into, &errors->local); }

void errors_add_unshared(call_errors *errors, const failure *why) {
  /* There is room for one, so any more are printed at once. */
  if (why->code && errors->unshared.code) say("%s", why->message);
  failure_keep_first(&errors->unshared, why);
}

failure errors_share_background(call_errors *errors) {
  failure shared = {0};
  failure_keep_first(&shared, &errors->background);
  if (!shared.code) move_failure(&shared, &errors->unshared);
  return shared;
}

void errors_take_calendar(call_errors *errors) {
  add_failure(&errors->call, &errors->calendar);
  errors->calendar.code = CAIRN_OK;
}

int errors_end_call(call_errors *errors) {
  failure *outcome = errors->call.code ? &errors->call : &errors->background;
  int code = outcome->code;
  if (code) errors->last = *outcome;
  outcome->code = CAIRN_OK;
  return code;
}

void errors_mention_background(call_errors *errors) {
  if (errors->background.code) add_failure(&errors->last, &errors->background);
}
