/* One writer's view of a state: which rank owns what in each of its cells. It is built from the
 * ranks' claims while the state is planned. The writer owns the band, which borrows the plan. */
#ifndef COMMON_BAND_H
#define COMMON_BAND_H

#include "common/tile.h"
#include "common/view.h"

typedef struct {
  int32_t start, count; /* within the cell */
  int32_t *index;       /* in place of start, if the indices do not run on */
} claim_axis;

/* A part, as its writer knows it. */
typedef struct {
  int peer, block, edges, weight;
  int number; /* among its peer's claims */
  uint64_t tile;
  int64_t elements;
  claim_axis axes[MAX_DIMS];
} claim;

typedef struct {
  claim *claims; /* each peer's in the order in which they travel */
  int claim_count;
  int most_edges;
  bool has_holes;
} cell_owners;

/* A compute rank that has claims in this band. */
typedef struct {
  int rank;
  uint64_t turn; /* see band_turn */
  int claim_count;
  int *weights; /* of its claims, once the band is settled */
} peer;

typedef struct {
  const plan *plan;
  int writer;
  peer *peers;
  int peer_count;
  cell_owners **cells; /* by slab, then from the band's first cell */
  int most_claims;     /* in one cell */
} band;

/* Within a window, a writer and a rank both post their messages in the order of this number. If
 * they used the order of ranks, writers that have the same peers would all pull from one node at a
 * time. The number differs for any two ranks of one writer, and for any two writers of one rank. */
uint64_t band_turn(int writer, int rank);

/* On a compute rank: tells a writer of one part. */
void claim_put(blob *message, const plan *the_plan, const part *mine, const selection *block);

void band_start(band *mine, const plan *the_plan, int writer);
/* Takes the rest of a message as one rank's claims. Add the ranks in rising order. */
void band_add_peer(band *mine, int rank, blob *claims);
/* Finds the replicas, and refuses overlaps and holes. Messages count indices from origin. */
int band_settle(band *mine, int origin, failure *why);
/* Puts the peers in the order of their turns. */
void band_order_peers(band *mine);
void band_free(band *mine);

/* How many of slab s's cells it has. */
int64_t band_cell_count(const band *mine, int s);
const cell_owners *band_cell(const band *mine, const chunk_iterator *chunk);

/* Appends the slab's axes, for a buffer in which cells have their full shape. */
void claim_add_axes(view *out, const claim *owner, const slab *the_slab);
/* Where a claim's values lie in the buffer of a chunk. */
view claim_view(const claim *owner, const chunk_iterator *chunk, char *buffer);

#endif
