/* The lines of an HTTP/1.x head (RFC 9112), and the field values that frame a message. */
#ifndef ET_WIRE_HTTP_HEAD_H
#define ET_WIRE_HTTP_HEAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "wire/span.h"

struct et_http_version {
	char major, minor;
};

struct et_http_request_line {
	struct et_span method, target;
	struct et_http_version version;
};

struct et_http_status_line {
	struct et_http_version version;
	int code;
	struct et_span reason;
};

/* A line that goes on with the previous field has an empty name. */
struct et_http_field {
	struct et_span name, value;
	bool doubtful_name; /* It was sent with a blank or a control byte, which a server refuses.
	                     */
};

/* Takes one line off the front of `in`, without its CRLF or LF. A NUL or a lone CR is malformed.
 * `in` moves only on ET_DONE. */
enum et_parse et_http_take_line(struct et_span *in, struct et_span *line);

/* Whether a line from et_http_take_line ended in CRLF. */
static inline bool
et_http_line_has_cr(struct et_span line)
{
	return line.data[line.len] == '\r';
}

/* These three read a line from et_http_take_line, and return false if it is malformed. */
bool et_http_parse_request_line(struct et_span line, struct et_http_request_line *request);
bool et_http_parse_status_line(struct et_span line, struct et_http_status_line *status);
bool et_http_parse_field(struct et_span line, struct et_http_field *field);

/* Without the spaces and tabs at its start. */
struct et_span et_http_skip_blanks(struct et_span text);

bool et_http_is_token(struct et_span text);

/* Takes the next item off a list with commas, skipping empty ones. False if none is left. */
bool et_http_take_item(struct et_span *list, struct et_span *item);

/* Decimal digits and nothing else, up to INT64_MAX. */
bool et_http_parse_length(struct et_span text, int64_t *length);

/* Whether `text` is `word` in any case. `word` has only lower-case letters, digits and hyphens. */
static inline bool
et_http_is_word(struct et_span text, const char *word)
{
	const uint64_t letter_bits = UINT64_MAX / 255 * 0x40;
	size_t len = strlen(word);
	if (text.len != len)
		return false;
#pragma GCC unroll 3
	for (size_t i = 0; i < len; i += sizeof letter_bits) {
		size_t part = len < sizeof letter_bits ? len : sizeof letter_bits;
		size_t at = i < len - part ? i : len - part; /* The last part may overlap. */
		uint64_t have = 0, want = 0;
		memcpy(&have, text.data + at, part);
		memcpy(&want, word + at, part);
		if ((have | (want & letter_bits) >> 1) != want)
			return false;
	}
	return true;
}

#endif
