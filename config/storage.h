/* The settings that say how states are stored: format, compression, split, stripes and hints. */
#ifndef CONFIG_STORAGE_H
#define CONFIG_STORAGE_H

#include "config/settings.h"

/* These give a format_id, and a level of compression. */
int parse_format(const char *text, int *value, failure *why);
int parse_compression(const char *text, int *value, failure *why);

/* Each takes one item of a list: a value for every state, or state=value. */
int add_format(settings *out, const char *text, failure *why);
int add_compression(settings *out, const char *text, failure *why);
int add_split(settings *out, const char *text, failure *why);

int set_stripe_size(settings *out, const char *text, failure *why);

/* Takes key=value. */
int add_hint(settings *out, const char *text, failure *why);
bool has_hint(const settings *chosen, const char *key);

bool uses_mpi_io(const settings *chosen);

#endif
