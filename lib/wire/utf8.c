#include "wire/utf8.h"

/* The narrower ranges exclude overlong forms, surrogates and what lies past U+10FFFF. */
static struct et_utf8
after_lead(uint8_t lead)
{
	struct et_utf8 state = { 1 + (lead >= 0xe0) + (lead >= 0xf0), 0x80, 0xbf };
	if (lead == 0xe0)
		state.lowest = 0xa0;
	else if (lead == 0xed)
		state.highest = 0x9f;
	else if (lead == 0xf0)
		state.lowest = 0x90;
	else if (lead == 0xf4)
		state.highest = 0x8f;
	return state;
}

/* May stop up to a word short. */
static const uint8_t *
skip_ascii(const uint8_t *at, const uint8_t *end)
{
	for (uint64_t word; (size_t)(end - at) >= sizeof word; at += sizeof word) {
		memcpy(&word, at, sizeof word);
		if (word & 0x8080808080808080)
			break;
	}
	return at;
}

bool
et_utf8_check(struct et_utf8 *state, struct et_span piece)
{
	struct et_utf8 now = *state;
	for (const uint8_t *at = (const uint8_t *)piece.data, *end = at + piece.len; at < end;) {
		uint8_t byte = *at++;
		if (now.owed > 0) {
			if (byte < now.lowest || byte > now.highest)
				return false;
			now = (struct et_utf8){ now.owed - 1, 0x80, 0xbf };
		} else if (byte < 0x80) {
			at = skip_ascii(at, end);
		} else if (byte >= 0xc2 && byte <= 0xf4) {
			now = after_lead(byte);
		} else {
			return false;
		}
	}
	*state = now;
	return true;
}
