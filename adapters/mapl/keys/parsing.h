/* The parts of MAPL_DIALECT, which config/load.h describes. */
#ifndef ADAPTERS_MAPL_KEYS_PARSING_H
#define ADAPTERS_MAPL_KEYS_PARSING_H

#include "adapters/mapl/keys/keys.h"

void mapl_rc_answer(settings *out, answers *all);
int mapl_rc_read(settings *out, failure *why);

bool mapl_yaml_answer(settings *out, yaml_file *file, answers *all);
int mapl_yaml_read(settings *out, yaml_file *file, failure *why);

/* Whether a line's key is one of MAPL's for checkpoints, for any component. */
bool mapl_rc_owns(const rc_entry *entry);

/* Notes the keys that do nothing, or that MAPL would read in another way. */
void mapl_rc_review(mapl_settings *mapl, bool uses_mpi_io);

/* Adds a line to the notes, if there is room. */
void mapl_note(mapl_settings *mapl, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
