/* Values as users type them. The text has no blanks around it. A message names the value and the
 * remedy; the caller adds the place. */
#ifndef CONFIG_VALUES_H
#define CONFIG_VALUES_H

#include "config/scan.h"
#include "config/settings.h"

int parse_logical(const char *text, bool *value, failure *why);

/* A whole number from `least` to INT_MAX. */
int parse_count(const char *text, int least, int *value, failure *why);

int parse_size(const char *text, int64_t *bytes, failure *why);
int parse_share(const char *text, rank_share *share, failure *why);
int parse_signal(const char *text, int *number, failure *why);
int parse_path(const char *text, char path[SETTING_PATH], failure *why);

#endif
