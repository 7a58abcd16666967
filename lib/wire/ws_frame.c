#include "wire/ws_frame.h"

#include "wire/sha1.h"
#include "wire/utf8.h"

enum { FINAL = 0x80, RESERVED = 0x70, OPCODE = 0x0f };
enum { MASKED = 0x80, LENGTH = 0x7f, LENGTH_IN_2 = 126, LENGTH_IN_8 = 127 };

static bool
starts_well(uint8_t first, uint8_t second, enum et_ws_side sender)
{
	unsigned opcode = first & OPCODE;
	if (first & RESERVED || ((second & MASKED) != 0) != (sender == ET_WS_CLIENT))
		return false;
	if (opcode < ET_WS_CLOSE)
		return opcode <= ET_WS_BINARY;
	return opcode <= ET_WS_PONG && first & FINAL && (second & LENGTH) <= ET_WS_LONGEST_CONTROL;
}

/* How many bytes the shortest form of `length` adds to a head. */
static size_t
extension_for(uint64_t length)
{
	return length < LENGTH_IN_2 ? 0 : length <= UINT16_MAX ? 2 : 8;
}

enum et_parse
et_ws_take_head(struct et_span *in, enum et_ws_side sender, struct et_ws_head *head)
{
	const uint8_t *bytes = (const uint8_t *)in->data;
	if (in->len < 2)
		return ET_NEED_MORE;
	if (!starts_well(bytes[0], bytes[1], sender))
		return ET_MALFORMED;

	unsigned mark = bytes[1] & LENGTH;
	size_t extension = mark == LENGTH_IN_8 ? 8 : mark == LENGTH_IN_2 ? 2 : 0;
	size_t size = 2 + extension + (sender == ET_WS_CLIENT ? sizeof head->mask : 0);
	if (in->len < size)
		return ET_NEED_MORE;
	uint64_t length = extension ? 0 : mark;
	for (size_t i = 0; i < extension; i++)
		length = length << 8 | bytes[2 + i];
	if (length > INT64_MAX)
		return ET_MALFORMED;

	head->length = length;
	head->opcode = bytes[0] & OPCODE;
	head->final = bytes[0] & FINAL;
	memset(head->mask, 0, sizeof head->mask);
	if (sender == ET_WS_CLIENT)
		memcpy(head->mask, bytes + 2 + extension, sizeof head->mask);
	*in = (struct et_span){ in->data + size, in->len - size };
	return ET_DONE;
}

size_t
et_ws_format_head(enum et_ws_opcode opcode, uint64_t length, const uint8_t *mask,
                  uint8_t out[static ET_WS_LONGEST_HEAD])
{
	size_t extension = extension_for(length);
	out[0] = FINAL | opcode;
	out[1] = extension == 8 ? LENGTH_IN_8 : extension == 2 ? LENGTH_IN_2 : length;
	for (size_t i = 0; i < extension; i++)
		out[1 + extension - i] = length >> 8 * i;
	if (mask == NULL)
		return 2 + extension;
	out[1] |= MASKED;
	memcpy(out + 2 + extension, mask, 4);
	return 2 + extension + 4;
}

void
et_ws_unmask(uint8_t mask[static 4], struct et_span piece, char *out)
{
	uint32_t word;
	memcpy(&word, mask, sizeof word);
	uint32_t wide __attribute__((vector_size(16))) = { word, word, word, word };
	uint32_t block __attribute__((vector_size(16)));
	size_t at = 0;
#pragma GCC unroll 4
	for (; piece.len - at >= sizeof block; at += sizeof block) {
		memcpy(&block, piece.data + at, sizeof block);
		block ^= wide;
		memcpy(out + at, &block, sizeof block);
	}
	for (; at < piece.len; at++)
		out[at] = (char)(piece.data[at] ^ mask[at % 4]);
	memcpy(mask, (const char *)&wide + piece.len % 4, sizeof word);
}

/* RFC 6455 section 7.4, with IANA's later 1012 to 1014. */
bool
et_ws_may_send_code(unsigned code)
{
	return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
	       (code >= 3000 && code <= 4999);
}

uint16_t
et_ws_answer_close(struct et_span payload)
{
	if (payload.len < 2)
		return payload.len == 0 ? ET_WS_NO_CODE : ET_WS_PROTOCOL_ERROR;
	uint16_t code = (uint8_t)payload.data[0] << 8 | (uint8_t)payload.data[1];
	if (!et_ws_may_send_code(code))
		return ET_WS_PROTOCOL_ERROR;
	struct et_utf8 text = { 0 };
	struct et_span reason = { payload.data + 2, payload.len - 2 };
	return et_utf8_check(&text, reason) && text.owed == 0 ? code : ET_WS_BAD_TEXT;
}

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static void
write_base64(const uint8_t *bytes, size_t len, char *out)
{
	for (size_t bit = 0; bit < 8 * len; bit += 6) {
		unsigned pair = bytes[bit / 8] << 8 | (bit / 8 + 1 < len ? bytes[bit / 8 + 1] : 0);
		*out++ = base64[pair >> (10 - bit % 8) & 63];
	}
	for (; len % 3 != 0; len++)
		*out++ = '=';
	*out = '\0';
}

void
et_ws_format_key(const uint8_t nonce[static ET_WS_NONCE_SIZE], char key[static ET_WS_KEY_SIZE])
{
	write_base64(nonce, ET_WS_NONCE_SIZE, key);
}

bool
et_ws_accept_key(const char *key, char accept[static ET_WS_ACCEPT_SIZE])
{
	static const char guid[] = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
	enum { KEY_DIGITS = 22, KEY_LEN = ET_WS_KEY_SIZE - 1 };
	if (strspn(key, base64) != KEY_DIGITS || strcmp(key + KEY_DIGITS, "==") != 0)
		return false;

	char joined[KEY_LEN + sizeof guid];
	memcpy(joined, key, KEY_LEN);
	memcpy(joined + KEY_LEN, guid, sizeof guid);
	uint8_t digest[ET_SHA1_SIZE];
	et_sha1(et_span_of(joined), digest);
	write_base64(digest, sizeof digest, accept);
	return true;
}
