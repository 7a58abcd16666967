/* Percent escapes and HTML character references. Each result is a block for the caller to free. */
#include <event2/http.h>

#include <errno.h>
#include <string.h>

#include "sys/alloc.h"
#include "wire/uri.h"

/* Whether `len` bytes can each grow `factor` times and still be counted. */
static bool
can_grow(size_t len, size_t factor)
{
	if (len < PTRDIFF_MAX / factor)
		return true;
	errno = ENOMEM;
	return false;
}

char *
evhttp_uriencode(const char *text, ev_ssize_t size, int space_to_plus)
{
	struct et_span span = { text, size < 0 ? strlen(text) : (size_t)size };
	if (!can_grow(span.len, strlen("%XX")))
		return NULL;
	size_t len = et_uri_encoded_size(span, space_to_plus);
	char *encoded = et_malloc(len + 1);
	if (encoded == NULL)
		return NULL;
	et_uri_encode(span, space_to_plus, encoded);
	encoded[len] = '\0';
	return encoded;
}

char *
evhttp_encode_uri(const char *text)
{
	return evhttp_uriencode(text, -1, 0);
}

/* A plus is a space from offset `plus_from` on. */
static char *
decode(struct et_span text, size_t plus_from, size_t *size_out)
{
	char *decoded = et_malloc(text.len + 1);
	if (decoded == NULL)
		return NULL;
	struct et_span front = { text.data, plus_from };
	struct et_span back = { text.data + plus_from, text.len - plus_from };
	size_t len = et_uri_decode(front, false, decoded);
	len += et_uri_decode(back, true, decoded + len);
	decoded[len] = '\0';
	if (size_out != NULL)
		*size_out = len;
	return decoded;
}

char *
evhttp_uridecode(const char *text, int decode_plus, size_t *size_out)
{
	size_t len = strlen(text);
	return decode((struct et_span){ text, len }, decode_plus ? 0 : len, size_out);
}

char *
evhttp_decode_uri(const char *uri)
{
	return decode((struct et_span){ uri, strlen(uri) }, strcspn(uri, "?"), NULL);
}

/* Each is padded to one word, and so copied in one move. */
static const struct reference {
	char text[7];
	uint8_t growth; /* Its length less one. */
} references[256] = {
	['<'] = { "&lt;", 3 },   ['>'] = { "&gt;", 3 },    ['&'] = { "&amp;", 4 },
	['"'] = { "&quot;", 5 }, ['\''] = { "&#039;", 5 },
};

char *
evhttp_htmlescape(const char *text)
{
	if (text == NULL)
		return NULL;
	const unsigned char *bytes = (const unsigned char *)text;
	size_t len = strlen(text), plain = strcspn(text, "<>&\"'"), growth = 0;
	if (!can_grow(len, sizeof references[0]))
		return NULL;
	for (size_t i = plain; i < len; i++)
		growth += references[bytes[i]].growth;
	char *escaped = et_malloc(len + growth + sizeof references[0]);
	if (escaped == NULL)
		return NULL;

	char *end = (char *)memcpy(escaped, text, plain) + plain;
	for (size_t i = plain; i < len; i++, end++) {
		const struct reference *reference = &references[bytes[i]];
		if (reference->growth == 0) {
			*end = text[i];
		} else {
			memcpy(end, reference, sizeof *reference);
			end += reference->growth;
		}
	}
	*end = '\0';
	return escaped;
}
