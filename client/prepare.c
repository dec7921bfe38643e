/* Makes a state's plan. No rank learns what all the others own: each tells only its own writers,
 * who check their bands and say what to send. */
#include "client/client.h"
#include "common/band.h"
#include "server/pnetcdf_format.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void compare_with_root(model_state *state, blob *roots) {
  cairn_io *io = state->io;
  schema model;
  schema_get(roots, &model);
  for (int n = 0, more = 1; more && !io->why.code; n++) {
    char *theirs = schema_describe(&model, n), *ours = schema_describe(&state->schema, n);
    more = theirs || ours;
    if (more && (!theirs || !ours || strcmp(theirs, ours) != 0))
      failure_set(&io->why, CAIRN_ERR_LAYOUT,
                  "state \"%s\": rank %d has %s%s where rank %d has %s%s; every rank must describe "
                  "the same things in the same order",
                  model.name, io->net.compute.first, theirs ? "the " : "nothing",
                  theirs ? theirs : "", io->net.rank, ours ? "the " : "nothing", ours ? ours : "");
    free(theirs);
    free(ours);
  }
  schema_free(&model);
}

/* Counts the ranks on which a dimension is decomposed in the high half of its sum, and those that
 * have nothing of it in the low half. */
static int agree_on_spreads(model_state *state, spread *spreads) {
  const schema *names = &state->schema;
  ballot mine = {.sums = NEW(uint64_t, names->dim_count), .sum_count = names->dim_count};
  for (int b = 0; !state->io->why.code && b < state->block_count; b++)
    for (int d = 0; d < names->dim_count; d++) {
      spread own = selection_spread(&state->blocks[b]->selections[d], &names->dims[d]);
      mine.sums[d] |= (uint64_t)(own == DECOMPOSED) << 32 | (own == WHOLE_OR_NOTHING);
    }
  int code = call_agree(state->io, &mine);
  for (int d = 0; d < names->dim_count; d++)
    spreads[d] = mine.sums[d] >> 32 ? DECOMPOSED
                 : mine.sums[d]     ? WHOLE_OR_NOTHING
                                    : WHOLE_EVERYWHERE;
  free(mine.sums);
  blob_free(&mine.payload);
  return code;
}

static int agree_on_schema(model_state *state, spread *spreads) {
  cairn_io *io = state->io;
  ballot mine = {0};
  if (is_root(io)) schema_put(&mine.payload, &state->schema);
  int code = call_agree(io, &mine);
  if (!code && !is_root(io)) compare_with_root(state, &mine.payload);
  blob_free(&mine.payload);
  if (code) return code;
  failure why;
  if (!io->why.code && (format_check(writer_format(&state->schema), &state->schema, &why) ||
                        state_complete(state, &why)))
    failure_set(&io->why, why.code, "state \"%s\": %s", state->schema.name, why.message);
  return agree_on_spreads(state, spreads);
}

/* What every rank holds whole travels to and from the root alone. */
static void cut_tiles(model_state *state) {
  for (int s = 0; s < state->plan.slab_count; s++) {
    int blocks = state->plan.slabs[s].everywhere ? is_root(state->io) : state->block_count;
    for (int b = 0; b < blocks; b++)
      tile_cut(&state->plan, s, state->blocks[b]->selections, b, &state->parts);
  }
  parts_sort(&state->parts);
}

static const slab *slab_of(const model_state *state, const part *mine) {
  return &state->plan.slabs[mine->slab];
}

static void send_claims(model_state *state, uint64_t *peer_counts) {
  cairn_io *io = state->io;
  blob *claims = NEW(blob, state->plan.writer_count);
  for (int p = 0; p < state->parts.count; p++) {
    const part *mine = &state->parts.items[p];
    for (int writer_group = 0; writer_group < slab_of(state, mine)->writer_group_count;
         writer_group++) {
      blob *to_writer = &claims[slab_writer(slab_of(state, mine), mine->cell, writer_group)];
      if (!to_writer->size) blob_put_int(to_writer, state->number);
      claim_put(to_writer, &state->plan, mine, state->blocks[mine->block]->selections);
    }
  }
  for (int w = 0; w < state->plan.writer_count; w++) {
    if (!claims[w].size) continue;
    post_send(&io->net.mail, io->net.writers.ranks[w], CLAIMS, &claims[w]);
    blob_free(&claims[w]);
    peer_counts[w] = 1;
    io->grants_left++;
  }
  free(claims);
}

static void order_plan(model_state *state, const spread *spreads, const uint64_t *peer_counts) {
  blob order = {0};
  blob_put_int(&order, state->number);
  blob_put_int(&order, state->io->caller.origin);
  schema_put(&order, &state->schema);
  blob_put(&order, spreads, state->schema.dim_count * sizeof *spreads);
  blob_put(&order, peer_counts, state->plan.writer_count * sizeof *peer_counts);
  root_order(state->io, PLAN, &order);
  blob_free(&order);
}

static void take_grants(model_state *state) {
  blob *grants = state->io->grants;
  state->credits = NEW(int, state->plan.writer_count);
  for (int w = 0; w < state->plan.writer_count; w++)
    if (grants[w].size) state->credits[w] = (int)blob_get_int(&grants[w]);
  for (part *mine = state->parts.items; mine < state->parts.items + state->parts.count; mine++)
    for (int writer_group = 0; writer_group < slab_of(state, mine)->writer_group_count;
         writer_group++)
      GET(&grants[slab_writer(slab_of(state, mine), mine->cell, writer_group)], mine->weight);
  for (int w = 0; w < state->plan.writer_count; w++) blob_free(&grants[w]);
}

static void consult_writers(model_state *state, const spread *spreads) {
  cairn_io *io = state->io;
  ballot mine = {.sums = NEW(uint64_t, state->plan.writer_count),
                 .sum_count = state->plan.writer_count};
  send_claims(state, mine.sums);
  call_agree(io, &mine);
  if (is_root(io)) order_plan(state, spreads, mine.sums);
  AWAIT(io, !io->grants_left);
  take_grants(state);
  blob_free(&mine.payload);
  root_await_answer(io, &mine.payload);
  blob_free(&mine.payload);
  free(mine.sums);
}

/* In inline mode the rank waits for the file anyway, so a whole copy would only cost memory. */
static void allocate_snapshot(model_state *state) {
  cairn_io *io = state->io;
  flow_make(&state->writes, state, NULL, is_inline(io) ? SMALL_RING : io->settings.snapshot_memory);
  failure why;
  if (pages_map(&state->snapshot, state->writes.buffer_bytes, &why))
    failure_set(&io->why, why.code,
                "state \"%s\": rank %d %s for its snapshot; set snapshot_memory",
                state->schema.name, io->net.rank, why.message);
  pages_touch(&state->snapshot);
}

static int prepare(model_state *state) {
  cairn_io *io = state->io;
  /* The writers, too, are about to drop the old plan. */
  if (state->plan.schema) TRY(call_wait(io));
  state_forget_plan(state);
  spread *spreads = NEW(spread, state->schema.dim_count);
  int code = agree_on_schema(state, spreads);
  if (!code) {
    plan_make(&state->plan, &state->schema, spreads,
              server_plan_options(&state->schema, &io->net, io->settings.writer_memory));
    cut_tiles(state);
    consult_writers(state, spreads);
    replicas_find(state);
    if (!io->why.code) allocate_snapshot(state);
    code = call_agree(io, NULL);
  }
  free(spreads);
  state->prepared = !code;
  return code;
}

states_text states_format(const cairn_io *io) {
  states_text out = {"no state"};
  if (io && io->state_count)
    snprintf(out.text, sizeof out.text, "%d state%s \"%s\"", io->state_count,
             io->state_count > 1 ? "s, up to" : ",", io->states[io->state_count - 1]->schema.name);
  return out;
}

bool all_prepared(model_state *const *states, int count) {
  for (int n = 0; n < count; n++)
    if (!states[n]->prepared) return false;
  return true;
}

int prepare_states(cairn_io *io, model_state **states, int count, uint64_t *sum, bool *planned) {
  ballot mine = {.sums = NEW(uint64_t, count + 1), .sum_count = count + 1};
  for (int n = 0; n < count; n++) mine.sums[n] = !states[n]->prepared;
  mine.sums[count] = *sum;
  int code = call_agree(io, &mine);
  *sum = mine.sums[count];
  *planned = false;
  for (int n = 0; !code && n < count; n++) {
    if (mine.sums[n]) code = prepare(states[n]);
    *planned |= mine.sums[n] != 0;
  }
  blob_free(&mine.payload);
  free(mine.sums);
  return code;
}
