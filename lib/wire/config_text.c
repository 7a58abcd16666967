#include "wire/config_text.h"

#include <string.h>

static void
skip(struct et_span *text, size_t len)
{
	text->data += len;
	text->len -= len;
}

static bool
skip_prefix(struct et_span *text, const char *prefix)
{
	size_t len = strlen(prefix);
	bool found = text->len >= len && memcmp(text->data, prefix, len) == 0;
	if (found)
		skip(text, len);
	return found;
}

bool
et_config_take_line(struct et_config_text *text, char other_mark, struct et_span *line)
{
	struct et_span *rest = &text->rest;
	skip_prefix(rest, "\xef\xbb\xbf"); /* A byte order mark; joined files have several. */
	if (rest->len == 0)
		return false;

	size_t len = 0, comment = rest->len;
	for (; len < rest->len && rest->data[len] != '\n' && rest->data[len] != '\r'; len++)
		if ((rest->data[len] == '#' || rest->data[len] == other_mark) && len < comment)
			comment = len;
	*line = (struct et_span){ rest->data, comment < len ? comment : len };
	skip(rest, len);
	skip_prefix(rest, "\r");
	skip_prefix(rest, "\n");
	text->line_number++;
	return true;
}

/* The size of the blank that starts `text`, or 0. Text pasted from a page has no-break spaces. */
static size_t
blank_size(struct et_span text)
{
	if ((unsigned char)text.data[0] <= ' ')
		return 1;
	return text.len >= 2 && text.data[0] == '\xc2' && text.data[1] == '\xa0' ? 2 : 0;
}

bool
et_config_take_word(struct et_span *line, struct et_span *word)
{
	while (line->len > 0 && blank_size(*line) > 0)
		skip(line, blank_size(*line));
	word->data = line->data;
	while (line->len > 0 && blank_size(*line) == 0)
		skip(line, 1);
	word->len = (size_t)(line->data - word->data);
	return word->len > 0;
}
