#include "client/prepare.h"

#include "client/instance.h"
#include "client/replicas.h"
#include "comm/job_messages.h"
#include "common/band.h"
#include "server/formats.h"

#include <stdlib.h>
#include <string.h>

static void compare_with_root(model_state *state, blob *roots) {
  cairn_io *io = state->io;
  schema model;
  schema_get(roots, &model);
  for (int n = 0, more = 1; more && !io->errors.call.code; n++) {
    char *theirs = schema_describe(&model, n), *ours = schema_describe(&state->schema, n);
    more = theirs || ours;
    if (more && (!theirs || !ours || strcmp(theirs, ours) != 0))
      failure_set(&io->errors.call, CAIRN_ERR_LAYOUT,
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
  const schema *the_schema = &state->schema;
  contribution mine = {.sums = NEW(uint64_t, the_schema->dim_count),
                       .sum_count = the_schema->dim_count};
  for (int b = 0; !state->io->errors.call.code && b < state->block_count; b++)
    for (int d = 0; d < the_schema->dim_count; d++) {
      spread own = selection_spread(&state->blocks[b]->selections[d], &the_schema->dims[d]);
      mine.sums[d] |= (uint64_t)(own == DECOMPOSED) << 32 | (own == WHOLE_OR_NOTHING);
    }
  int code = call_agree(state->io, &mine);
  for (int d = 0; d < the_schema->dim_count; d++)
    spreads[d] = mine.sums[d] >> 32 ? DECOMPOSED
                 : mine.sums[d]     ? WHOLE_OR_NOTHING
                                    : WHOLE_EVERYWHERE;
  free(mine.sums);
  return code;
}

static int agree_on_schema(model_state *state, spread *spreads) {
  cairn_io *io = state->io;
  blob roots = {0};
  if (is_root(io)) schema_put(&roots, &state->schema);
  int code = call_broadcast(io, &roots);
  if (!code && !is_root(io)) compare_with_root(state, &roots);
  blob_free(&roots);
  if (code) return code;
  failure why;
  if (!io->errors.call.code && (format_check(writer_format(&state->schema), &state->schema, &why) ||
                                state_complete(state, &why)))
    failure_set(&io->errors.call, why.code, "state \"%s\": %s", state->schema.name, why.message);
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
      claim_put(to_writer, &state->plan, mine, state->blocks[mine->block]->selections);
    }
  }
  for (int w = 0; w < state->plan.writer_count; w++) {
    if (!claims[w].size) continue;
    channel_send(&io->net.control, io->net.writers.ranks[w], CLAIMS,
                 rank_claims_pack(&(rank_claims){state->number, claims[w]}));
    blob_free(&claims[w]);
    peer_counts[w] = 1;
    io->grants.left++;
  }
  free(claims);
}

static void order_plan(model_state *state, const spread *spreads, const uint64_t *peer_counts) {
  cairn_io *io = state->io;
  plan_query query = {state->number, io->caller.origin, state->schema,
                      spreads,       peer_counts,       state->plan.writer_count};
  leader_link_send(&io->leader, &io->net, PLAN, plan_query_pack(&query));
}

/* A grant has a weight for each claim, in the order in which send_claims made them. */
static void take_grants(model_state *state) {
  blob *bodies = state->io->grants.by_writer;
  send_grant *grants = NEW(send_grant, state->plan.writer_count);
  state->credits = NEW(int, state->plan.writer_count);
  for (int w = 0; w < state->plan.writer_count; w++) {
    if (bodies[w].size) grants[w] = send_grant_unpack(&bodies[w]);
    state->credits[w] = grants[w].credit;
  }
  for (part *mine = state->parts.items; mine < state->parts.items + state->parts.count; mine++)
    for (int writer_group = 0; writer_group < slab_of(state, mine)->writer_group_count;
         writer_group++)
      mine->weight = *grants[slab_writer(slab_of(state, mine), mine->cell, writer_group)].weights++;
  for (int w = 0; w < state->plan.writer_count; w++) blob_free(&bodies[w]);
  free(grants);
}

static void consult_writers(model_state *state, const spread *spreads) {
  cairn_io *io = state->io;
  contribution mine = {.sums = NEW(uint64_t, state->plan.writer_count),
                       .sum_count = state->plan.writer_count};
  send_claims(state, mine.sums);
  call_agree(io, &mine);
  if (is_root(io)) order_plan(state, spreads, mine.sums);
  AWAIT(io, !io->grants.left);
  take_grants(state);
  call_await_answer(io);
  free(mine.sums);
}

/* In inline mode the rank waits for the file anyway, so a whole copy would only cost memory. */
static void allocate_snapshot(model_state *state) {
  cairn_io *io = state->io;
  flow_make(&state->writes, state, NULL,
            is_inline(io) ? SMALL_RING : io->settings->snapshot_memory);
  failure why;
  if (pages_map(&state->snapshot, state->writes.buffer_bytes, &why))
    failure_set(&io->errors.call, why.code,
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
              server_plan_options(&state->schema, io->net.compute.count, io->net.writers.count,
                                  io->settings->writer_memory));
    cut_tiles(state);
    consult_writers(state, spreads);
    replicas_find(state);
    if (!io->errors.call.code) allocate_snapshot(state);
    code = call_agree(io, NULL);
  }
  free(spreads);
  state->prepared = !code;
  return code;
}

bool all_prepared(model_state *const *states, int count) {
  for (int n = 0; n < count; n++)
    if (!states[n]->prepared) return false;
  return true;
}

int agree_and_prepare(cairn_io *io, model_state **states, int count, uint64_t *sum, bool *planned) {
  contribution mine = {.sums = NEW(uint64_t, count + 1), .sum_count = count + 1};
  for (int n = 0; n < count; n++) mine.sums[n] = !states[n]->prepared;
  mine.sums[count] = *sum;
  int code = call_agree(io, &mine);
  *sum = mine.sums[count];
  *planned = false;
  for (int n = 0; !code && n < count; n++) {
    if (mine.sums[n]) code = prepare(states[n]);
    *planned |= mine.sums[n] != 0;
  }
  free(mine.sums);
  return code;
}
