#include <event2/tag.h>
#include <event2/tag_compat.h>

#include <stdlib.h>
#include <string.h>

#include "bytes.h"
#include "support/test.h"

int evtag_encode_tag(struct evbuffer *out, ev_uint32_t tag);
int evtag_decode_tag(ev_uint32_t *tag, struct evbuffer *in);
int evtag_decode_int(ev_uint32_t *number, struct evbuffer *in);
int evtag_decode_int64(ev_uint64_t *number, struct evbuffer *in);

TEST_FIXTURE(wire_set_up, wire_tear_down)

TEST(bare_numbers_are_nibbles_with_the_lowest_first)
{
	static const struct {
		uint64_t number;
		const char *hex;
	} examples[] = {
		{ 0, "00" },
		{ 15, "0f" },
		{ 16, "10 10" },
		{ 0x123, "23 21" },
		{ 0x1234, "34 32 10" },
		{ UINT32_MAX, "7f ff ff ff f0" },
		{ 0xfedcba9876543210, "f0 12 34 56 78 9a bc de f0" },
	};
	evtag_init();
	for (int i = 0; i < COUNT(examples); i++) {
		uint64_t number;
		encode_int64(wire, examples[i].number);
		ck_assert_str_eq(wire_text(), examples[i].hex);
		wire_holds(examples[i].hex);
		ck_assert_int_eq(evtag_decode_int64(&number, wire), 0);
		ck_assert_uint_eq(number, examples[i].number);
	}
}

TEST(bare_tags_are_groups_of_seven_bits)
{
	uint32_t tag, number;
	ck_assert_int_eq(evtag_encode_tag(NULL, 0x80), 2);
	ck_assert_int_eq(evtag_encode_tag(wire, UINT32_MAX), 5);
	encode_int(wire, 16);
	ck_assert_mem_eq(evbuffer_pullup(wire, -1), "\xff\xff\xff\xff\x0f\x10\x10", 7);
	ck_assert_int_eq(evtag_decode_tag(&tag, wire), 5);
	ck_assert_int_eq(evtag_decode_int(&number, wire), 0);
	ck_assert(tag == UINT32_MAX && number == 16);
}

TEST(items_are_tag_length_and_payload)
{
	evtag_marshal_string(wire, 0x166, "hi");
	evtag_marshal_int(wire, 1, 0x1234);
	evtag_marshal_timeval(wire, 2, &(struct timeval){ 1, 2 });
	evtag_marshal(wire, 3, "", 0);
	ck_assert_str_eq(wire_text(), "e6 02 02 68 69 01 03 34 32 10 02 02 01 02 03 00");
}

TEST(each_reader_takes_its_item_and_skips_spare_bytes)
{
	uint32_t number, tag;
	uint64_t wide;
	struct timeval time;
	char *text, pair[2];
	wire_holds("01 04 34 32 10 99  02 02 10 10  03 02 01 02  04 02 68 69  05 02 61 62  06 01 00"
	           " 07 01 ff");
	ck_assert_int_eq(evtag_unmarshal_int(wire, 1, &number), 3);
	ck_assert_int_eq(evtag_unmarshal_int64(wire, 2, &wide), 2);
	ck_assert_int_eq(evtag_unmarshal_timeval(wire, 3, &time), 0);
	ck_assert_int_eq(evtag_unmarshal_string(wire, 4, &text), 0);
	ck_assert_int_eq(evtag_unmarshal_fixed(wire, 5, pair, 2), 0);
	ck_assert_int_eq(evtag_consume(wire), 0);
	ck_assert_int_eq(evtag_unmarshal_header(wire, &tag), 1);
	ck_assert(number == 0x1234 && wide == 16 && time.tv_sec == 1 && time.tv_usec == 2);
	ck_assert(strcmp(text, "hi") == 0 && memcmp(pair, "ab", 2) == 0 && tag == 7);
	ck_assert_str_eq(wire_text(), "ff");
	free(text);
}

TEST(looking_ahead_needs_no_payload)
{
	uint32_t tag, whole, payload;
	wire_holds("e6 02 10 10");
	ck_assert_int_eq(evtag_peek(wire, &tag), 2);
	ck_assert_int_eq(evtag_peek_length(wire, &whole), 0);
	ck_assert_int_eq(evtag_payload_length(wire, &payload), 0);
	ck_assert(tag == 0x166 && whole == 20 && payload == 16);
	ck_assert_str_eq(wire_text(), "e6 02 10 10");
}

TEST(payloads_of_every_size_come_back_whole)
{
	static char sent[70000];
	uint64_t seed = 1;
	for (size_t i = 0; i < sizeof sent; i++)
		sent[i] = (char)random_below(&seed, 256);
	struct evbuffer *payload = evbuffer_new();
	for (uint32_t len = 1, tag; len < sizeof sent; len += 1 + len / 8) {
		evtag_marshal(wire, len, sent, len);
		ck_assert_int_eq(evtag_unmarshal(wire, &tag, payload), len);
		evtag_marshal_buffer(wire, tag, payload);
		ck_assert_uint_eq(evbuffer_get_length(payload), 0);
		static char received[sizeof sent];
		ck_assert_int_eq(evtag_unmarshal_fixed(wire, len, received, len), 0);
		ck_assert(memcmp(received, sent, len) == 0 && evbuffer_get_length(wire) == 0);
	}
	evbuffer_free(payload);
}

TEST(item_may_lie_in_many_extents)
{
	const char bytes[] = "\x81\x01\x03\x34\x32\x10";
	for (int i = 0; i < 6; i++)
		evbuffer_add_reference(wire, bytes + i, 1, NULL, NULL);
	uint32_t number;
	ck_assert_int_eq(evtag_unmarshal_int(wire, 0x81, &number), 3);
	ck_assert_uint_eq(number, 0x1234);
}

static const char *const bad_numbers[] = {
	"",                     /* No tag. */
	"81",                   /* Half a tag. */
	"81 80 80 80 10 01 00", /* A tag of 33 bits. */
	"01",                   /* No length. */
	"01 02 00",             /* Half a payload. */
	"01 7f ff ff ff f0 00", /* A length past INT_MAX. */
	"02 01 00",             /* Another tag. */
	"01 01 10 10",          /* A number longer than its payload. */
	"01 05 80 00 00 00 01", /* A number of 36 bits. */
};

TEST_EACH(bad_item_is_refused, COUNT(bad_numbers))
{
	uint32_t number;
	wire_holds(bad_numbers[_i]);
	ck_assert_int_eq(evtag_unmarshal_int(wire, 1, &number), -1);
}

TEST_OURS_EACH(refused_item_stays_in_the_buffer, COUNT(bad_numbers))
{
	uint32_t number;
	struct timeval time;
	char fixed[3];
	wire_holds(bad_numbers[_i]);
	ck_assert_int_eq(evtag_unmarshal_int(wire, 1, &number), -1);
	ck_assert_int_eq(evtag_unmarshal_timeval(wire, 1, &time), -1);
	ck_assert_int_eq(evtag_unmarshal_fixed(wire, 1, fixed, sizeof fixed), -1);
	ck_assert_str_eq(wire_text(), bad_numbers[_i]);
}

TEST_OURS(item_size_that_overflows_is_refused)
{
	uint32_t size;
	wire_holds("01 7f ff ff ff f0");
	ck_assert_int_eq(evtag_peek_length(wire, &size), -1);
}

TEST_OURS(frozen_buffer_gives_up_no_item)
{
	char bytes[64], *text = NULL;
	struct evbuffer *payload = evbuffer_new();
	evtag_marshal(wire, 1, memset(bytes, 'x', sizeof bytes), sizeof bytes);
	size_t len = evbuffer_get_length(wire);

	evbuffer_freeze(payload, 0);
	ck_assert_int_eq(evtag_unmarshal(wire, NULL, payload), -1);
	evbuffer_freeze(wire, 1);
	ck_assert_int_eq(evtag_unmarshal_string(wire, 1, &text), -1);
	ck_assert_int_eq(evtag_unmarshal_fixed(wire, 1, bytes, sizeof bytes), -1);
	ck_assert_uint_eq(evbuffer_get_length(wire), len);
	evbuffer_free(payload);
}

TEST(item_may_have_no_payload)
{
	ev_uint32_t tag;
	struct evbuffer *payload = evbuffer_new();
	wire_holds("07 00 01");
	ck_assert_int_eq(evtag_unmarshal(wire, &tag, payload), 0);
	ck_assert_uint_eq(tag, 7);
	ck_assert_str_eq(wire_text(), "01");
	evbuffer_free(payload);
}
