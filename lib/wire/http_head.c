#include "wire/http_head.h"

/* RFC 9110 §5.6.2, sixteen bytes to a row. */
static const char token_bytes[256] = "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
				     "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
				     "\0!\0#$%&'\0\0*+\0-.\0"
				     "0123456789\0\0\0\0\0\0"
				     "\0ABCDEFGHIJKLMNO"
				     "PQRSTUVWXYZ\0\0\0^_"
				     "`abcdefghijklmno"
				     "pqrstuvwxyz\0|\0~";

static bool
is_blank(char c)
{
	return c == ' ' || c == '\t';
}

static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static struct et_span
after(struct et_span text, size_t len)
{
	return (struct et_span){ text.data + len, text.len - len };
}

struct et_span
et_http_skip_blanks(struct et_span text)
{
	while (text.len > 0 && is_blank(text.data[0]))
		text = after(text, 1);
	return text;
}

static inline struct et_span
trimmed(struct et_span text)
{
	text = et_http_skip_blanks(text);
	while (text.len > 0 && is_blank(text.data[text.len - 1]))
		text.len--;
	return text;
}

/* Text is scanned this many bytes at a time. A comparison sets all bits of the bytes that pass. */
enum { BLOCK = 16 };
typedef unsigned char block __attribute__((vector_size(BLOCK)));

/* The index of the first byte that is set, or BLOCK. */
static inline size_t
first_set(const block *stops)
{
	uint64_t halves[2];
	memcpy(halves, stops, sizeof halves);
	if ((halves[0] | halves[1]) == 0)
		return BLOCK;
	uint64_t half = halves[0] != 0 ? halves[0] : halves[1];
	if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
		half = __builtin_bswap64(half);
	return (halves[0] != 0 ? 0 : sizeof half) + (unsigned)__builtin_ctzll(half) / 8;
}

static inline size_t
token_length(struct et_span text)
{
	size_t len = 0;
	for (block bytes; text.len - len >= BLOCK; len += BLOCK) {
		memcpy(&bytes, text.data + len, BLOCK);
		/* Most tokens have only letters and hyphens. */
		block stops = (block)((((bytes | 0x20) - 'a') > 'z' - 'a') & (bytes != '-'));
		if (first_set(&stops) < BLOCK) {
			len += first_set(&stops);
			break;
		}
	}
	while (len < text.len && token_bytes[(unsigned char)text.data[len]])
		len++;
	return len;
}

bool
et_http_is_token(struct et_span text)
{
	return text.len > 0 && token_length(text) == text.len;
}

/* The place of the first byte from `len` on that is CR or below, or the end. */
static inline size_t
skip_high_bytes(struct et_span text, size_t len)
{
	for (block bytes; text.len - len >= BLOCK; len += BLOCK) {
		memcpy(&bytes, text.data + len, BLOCK);
		block stops = (block)(bytes <= '\r');
		if (first_set(&stops) < BLOCK)
			return len + first_set(&stops);
	}
	while (len < text.len && (unsigned char)text.data[len] > '\r')
		len++;
	return len;
}

/* How many bytes come before the first CR, LF or NUL. */
static inline size_t
text_length(struct et_span text)
{
	for (size_t len = 0;; len++) {
		len = skip_high_bytes(text, len);
		if (len == text.len || text.data[len] == '\r' || text.data[len] == '\n' ||
		    text.data[len] == '\0')
			return len;
	}
}

enum et_parse
et_http_take_line(struct et_span *in, struct et_span *line)
{
	size_t len = text_length(*in);
	size_t lf = len + (len < in->len && in->data[len] == '\r');
	if (lf == in->len)
		return ET_NEED_MORE;
	if (in->data[lf] != '\n')
		return ET_MALFORMED;

	*line = (struct et_span){ in->data, len };
	*in = after(*in, lf + 1);
	return ET_DONE;
}

/* Takes the digits that `text` starts with. False if there are none, or they come to over `most`.
 */
static bool
take_number(struct et_span *text, int64_t most, int64_t *number)
{
	struct et_span digits = { text->data, 0 };
	while (digits.len < text->len && is_digit(text->data[digits.len]))
		digits.len++;
	*text = after(*text, digits.len);
	return et_http_parse_length(digits, number) && *number <= most;
}

static bool
take_prefix(struct et_span *text, const char *prefix)
{
	size_t len = strlen(prefix);
	if (text->len < len || memcmp(text->data, prefix, len) != 0)
		return false;
	*text = after(*text, len);
	return true;
}

static inline bool
take_version(struct et_span *text, struct et_http_version *version)
{
	int64_t major, minor;
	if (!take_prefix(text, "HTTP/"))
		return false;
	take_prefix(text, "+");
	if (!take_number(text, 1, &major) || !take_prefix(text, "."))
		return false;
	take_prefix(text, "+");
	if (!take_number(text, INT8_MAX, &minor))
		return false;
	*version = (struct et_http_version){ (char)major, (char)minor };
	return true;
}

/* The target is all that lies between the first space and the last: deployed clients leave spaces
 * in it. Any word will do for a method, since the server refuses those that it does not know. */
bool
et_http_parse_request_line(struct et_span line, struct et_http_request_line *request)
{
	while (line.len > 0 && line.data[line.len - 1] == ' ')
		line.len--;
	size_t first = 0, after_last = line.len;
	while (first < line.len && line.data[first] != ' ')
		first++;
	while (after_last > first && line.data[after_last - 1] != ' ')
		after_last--;
	if (first == 0 || after_last - first < strlen(" / "))
		return false;

	request->method = (struct et_span){ line.data, first };
	request->target = (struct et_span){ line.data + first + 1, after_last - first - 2 };
	struct et_span version = after(line, after_last);
	return take_version(&version, &request->version) && version.len == 0;
}

/* The code is the number that its word starts with: IIS sends "404.1", and a server built on
 * libevent sends whatever int its program chose. */
bool
et_http_parse_status_line(struct et_span line, struct et_http_status_line *status)
{
	int64_t code;
	if (!take_version(&line, &status->version) || !take_prefix(&line, " "))
		return false;

	const char *space = memchr(line.data, ' ', line.len);
	size_t word_len = space ? (size_t)(space - line.data) : line.len;
	struct et_span word = trimmed((struct et_span){ line.data, word_len });
	bool negative = !take_prefix(&word, "+") && take_prefix(&word, "-");
	if (!take_number(&word, INT32_MAX, &code) || code == 0)
		return false;
	status->code = (int)(negative ? -code : code);
	status->reason = after(line, word_len + (space != NULL));
	return true;
}

static bool
is_invisible(char c)
{
	return (unsigned char)c <= ' ' || c == 0x7f;
}

/* For a name that is not a token. Other readers strip what is invisible from its ends, so this one
 * must too, or a framing header could pass here in disguise. */
static bool
parse_odd_field(struct et_span line, struct et_http_field *field)
{
	const char *colon = memchr(line.data, ':', line.len);
	if (colon == NULL)
		return false;
	struct et_span name = { line.data, (size_t)(colon - line.data) };
	field->value = trimmed(after(line, name.len + 1));
	for (size_t i = 0; i < name.len; i++)
		field->doubtful_name |= is_invisible(name.data[i]);

	while (name.len > 0 && is_invisible(name.data[0]))
		name = after(name, 1);
	while (name.len > 0 && is_invisible(name.data[name.len - 1]))
		name.len--;
	field->name = name;
	return name.len > 0;
}

bool
et_http_parse_field(struct et_span line, struct et_http_field *field)
{
	size_t name_len = token_length(line);
	if (name_len == line.len)
		return false;
	field->doubtful_name = false;
	char next = line.data[name_len];
	if (name_len > 0 ? next != ':' : !is_blank(next))
		return parse_odd_field(line, field);

	field->name = (struct et_span){ line.data, name_len };
	field->value = trimmed(after(line, name_len + 1));
	return true;
}

bool
et_http_take_item(struct et_span *list, struct et_span *item)
{
	while (list->len > 0) {
		const char *comma = memchr(list->data, ',', list->len);
		size_t len = comma ? (size_t)(comma - list->data) : list->len;
		*item = trimmed((struct et_span){ list->data, len });
		*list = after(*list, len + (comma != NULL));
		if (item->len > 0)
			return true;
	}
	return false;
}

bool
et_http_parse_length(struct et_span text, int64_t *length)
{
	int64_t value = 0;
	for (size_t i = 0; i < text.len; i++) {
		int digit = text.data[i] - '0';
		if (!is_digit(text.data[i]) || value > (INT64_MAX - digit) / 10)
			return false;
		value = value * 10 + digit;
	}
	*length = value;
	return text.len > 0;
}
