/* The leader's part in reading: it finds the files, maps them for the writers, and judges what they
 * have read. All but restore_note_failure run on the metadata thread, for query.c. */
#ifndef SERVER_RESTORE_H
#define SERVER_RESTORE_H

#include "comm/orders.h"
#include "server/leader.h"

/* The caller frees the answer, even after a failure. */
int restore_ask(leader *self, const header_query *query, header_answer *answer, failure *why);

/* The caller frees the answer's array. The rest lasts until the read has ended. */
int restore_map(leader *self, const map_query *query, map_answer *answer, failure *why);

/* Keeps the error that should decide the outcome of a read. */
void restore_note_failure(failure *so_far, const failure *next);
/* Once the writers have read every file that was mapped, with their error in why. */
int restore_conclude(leader *self, field_digest *const *digests, failure *why);

#endif
