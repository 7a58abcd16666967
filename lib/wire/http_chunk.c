#include "wire/http_chunk.h"

#include "sys/text.h"
#include "wire/http_head.h"

static int
hex_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	int letter = c | 0x20;
	return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* Another reader might take the line's end for part of a quoted string that is still open. */
static bool
closes_its_quotes(const char *at, const char *end)
{
	bool quoted = false, escaped = false;
	for (; at < end; at++) {
		if (*at == '"' && !escaped)
			quoted = !quoted;
		escaped = quoted && !escaped && *at == '\\';
	}
	return !quoted;
}

bool
et_http_parse_chunk_size(struct et_span line, int64_t *size)
{
	const char *at = line.data, *end = line.data + line.len;
	int64_t value = 0;
	for (; at < end && hex_value(*at) >= 0; at++) {
		if (value > INT64_MAX / 16)
			return false;
		value = value * 16 + hex_value(*at);
	}
	if (at == line.data)
		return false;

	while (at < end && (*at == ' ' || *at == '\t'))
		at++;
	*size = value;
	/* Some proxies read on past a bare LF in an extension. */
	return at == end || (*at == ';' && et_http_line_has_cr(line) && closes_its_quotes(at, end));
}

bool
et_http_chunks_stop_short(struct et_span rest, bool in_trailers)
{
	struct et_span line;
	enum et_parse parse;
	while ((parse = et_http_take_line(&rest, &line)) == ET_DONE) {
		if (in_trailers && line.len == 0)
			return false;
		if (in_trailers || line.len == 0)
			continue;
		int64_t size;
		if (!et_http_parse_chunk_size(line, &size))
			return false;
		if ((uint64_t)size > rest.len)
			return true;
		rest = (struct et_span){ rest.data + size, rest.len - (size_t)size };
		in_trailers = size == 0;
	}
	return parse == ET_NEED_MORE;
}

size_t
et_http_format_chunk_size(uint64_t size, char line[static ET_HTTP_CHUNK_LINE_ROOM])
{
	size_t digits = et_hex_digits(size);
	et_write_text(et_write_hex(line, size, digits, ET_LOWER_CASE), "\r\n");
	return digits + 2;
}
