#include <stdio.h>

#include "support/test.h"
#include "wire/sha1.h"
#include "wire/utf8.h"
#include "wire/ws_frame.h"

static const struct {
	const char *message, *digest;
} digests[] = {
	{ "", "da39a3ee5e6b4b0d3255bfef95601890afd80709" },
	{ "abc", "a9993e364706816aba3e25717850c26c9cd0d89d" },
	{ "abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq",
	  "84983e441c3bd26ebaae4aa1f95129e5e54670f1" },
	{ "abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmn"
	  "hijklmnoijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqrstu",
	  "a49b2446a02c645bf419f995b67091253a04a259" },
};

TEST_EACH(sha1_gives_the_published_digests, COUNT(digests))
{
	uint8_t digest[ET_SHA1_SIZE];
	char hex[2 * ET_SHA1_SIZE + 1];
	et_sha1(et_span_of(digests[_i].message), digest);
	for (size_t i = 0; i < ET_SHA1_SIZE; i++)
		snprintf(hex + 2 * i, 3, "%02x", digest[i]);
	ck_assert_str_eq(hex, digests[_i].digest);
}

/* How many ways there are to finish a character with exactly `left` more bytes. */
static long
count_endings(struct et_utf8 state, int left) /* NOLINT(misc-no-recursion) */
{
	long count = 0;
	for (int byte = 0; byte < 256; byte++) {
		struct et_utf8 next = state;
		if (!et_utf8_check(&next, (struct et_span){ &(char){ (char)byte }, 1 }))
			continue;
		if (next.owed == 0)
			count += left == 1;
		else if (left > 1)
			count += count_endings(next, left - 1);
	}
	return count;
}

TEST_EACH(utf8_has_one_form_for_each_scalar_value, 4)
{
	const long scalars[] = { 0x80, 0x800 - 0x80, 0x10000 - 0x800 - 0x800, 0x100000 };
	ck_assert_int_eq(count_endings((struct et_utf8){ 0 }, _i + 1), scalars[_i]);
}

TEST(a_bad_byte_is_found_anywhere_in_ascii)
{
	for (int at = 0; at < 40; at++) {
		char text[40];
		memset(text, 'a', sizeof text);
		text[at] = '\x80';
		ck_assert(!et_utf8_check(&(struct et_utf8){ 0 }, (struct et_span){ text, 40 }));
	}
}

TEST(heads_round_trip_and_wait_for_their_last_byte)
{
	const uint64_t lengths[] = { 0, 125, 126, 65535, 65536, INT64_MAX };
	const size_t sizes[] = { 2, 2, 4, 4, 10, 10 };
	for (int i = 0; i < COUNT(lengths); i++) {
		uint8_t bytes[ET_WS_LONGEST_HEAD] = { 0 };
		ck_assert_uint_eq(et_ws_format_head(ET_WS_BINARY, lengths[i], NULL, bytes),
		                  sizes[i]);
		bytes[1] |= 0x80;
		struct et_ws_head head;
		struct et_span in = { (char *)bytes, 0 };
		for (; in.len < sizes[i] + 4; in.len++)
			ck_assert_int_eq(et_ws_take_head(&in, ET_WS_CLIENT, &head), ET_NEED_MORE);
		ck_assert_int_eq(et_ws_take_head(&in, ET_WS_CLIENT, &head), ET_DONE);
		ck_assert(in.len == 0 && head.length == lengths[i] && head.final);
	}
}

TEST(unmasking_is_the_same_wherever_it_is_split)
{
	static const char zeros[70];
	char expected[sizeof zeros], clear[sizeof zeros];
	for (size_t i = 0; i < sizeof zeros; i++)
		expected[i] = (char)(1 + i % 4);
	for (size_t cut = 0; cut <= sizeof zeros; cut++) {
		uint8_t mask[] = { 1, 2, 3, 4 };
		et_ws_unmask(mask, (struct et_span){ zeros, cut }, clear);
		et_ws_unmask(mask, (struct et_span){ zeros, sizeof zeros - cut }, clear + cut);
		ck_assert_mem_eq(clear, expected, sizeof zeros);
	}
}
