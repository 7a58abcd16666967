/* Lines and words of the files that people edit by hand, however their editor saved them. */
#ifndef ET_WIRE_CONFIG_TEXT_H
#define ET_WIRE_CONFIG_TEXT_H

#include <stdbool.h>

#include "wire/span.h"

struct et_config_text {
	struct et_span rest;
	unsigned line_number; /* Of the line last taken. Start at 0. */
};

/* Takes a line, up to its comment, which starts at `#` or `other_mark`. False at the end. */
bool et_config_take_line(struct et_config_text *text, char other_mark, struct et_span *line);

/* Takes the next run of characters that are not blank. False if there is none. */
bool et_config_take_word(struct et_span *line, struct et_span *word);

#endif
