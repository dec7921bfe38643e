/* What a job knows of each field from one file to the next: whether it has gone to NaN, and whether
 * the model has read the copy that a set holds. It logs both, and the manifests carry them on to
 * the next job. The leader owns one history, and uses it only on the metadata thread. */
#ifndef STORE_SETS_HISTORY_H
#define STORE_SETS_HISTORY_H

#include "store/sets/set_list.h"
#include "store/source.h"

typedef struct state_history state_history;

/* Start it as {0}. */
typedef struct {
  names index;
  state_history *states;
  int count;
  char *set; /* that was restored, or NULL */
} history;

/* ---- Reading ---- */

/* Has the writers count the NaNs of those fields for which nothing else gives a count. `listed` is
 * NULL for a named file. */
void history_ask_counts(history *past, source *file, const listed_file *listed);
/* Starts over from a set that has been restored, and warns of its fields that have gone bad. */
void history_restore(history *past, const char *set, const manifest *listing);
/* After a read has succeeded. */
void history_note_read(history *past, const source *file, const field_digest *digests, bool named);

/* ---- Writing. Note every file of a publication first, since several may share a state. ---- */

void history_note_written(history *past, const schema *model, const field_digest *digests);
/* Warns of the fields that have gone bad. `sequence` is the next set's number. */
void history_judge(history *past, const schema *model, const char *path, int64_t sequence);

/* Warns of the state's fields that a set holds and the model has not read. */
void history_check_read(history *past, const schema *model, int64_t sequence);
/* Once every state of a set has been through history_check_read, warns of what is left. */
void history_check_dropped(history *past);
/* Gives each listed field its health. */
void history_fill(history *past, listed_file *file);

void history_free(history *past);

#endif
