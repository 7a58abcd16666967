/* Names, messages and answers. Inputs sit in blocks of their exact size, for the sanitizers. */
#include "wire/dns_answer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"

static bool
make_name(struct et_dns_name *name, const char *text)
{
	return et_dns_name_from_text(name, et_span_of(text));
}

static struct et_dns_name
name_of(const char *text)
{
	struct et_dns_name name;
	if (!make_name(&name, text))
		ck_abort_msg("not a name: %s", text);
	return name;
}

TEST(text_becomes_labels_with_or_without_a_final_dot)
{
	ck_assert_mem_eq(name_of("a.Bc").bytes, "\1a\2Bc", 6);
	ck_assert_uint_eq(name_of("a.Bc.").len, 6);
	ck_assert_uint_eq(name_of("").len, 1);
	ck_assert_uint_eq(name_of(".").len, 1);
}

TEST(empty_labels_and_long_ones_are_refused)
{
	struct et_dns_name name;
	char text[256] = "";
	ck_assert(!make_name(&name, "..") && !make_name(&name, ".a") && !make_name(&name, "a..b") &&
	          !make_name(&name, "a.."));
	ck_assert(make_name(&name, memset(text, 'x', 63)));
	ck_assert(!make_name(&name, memset(text, 'x', 64)));
	memset(text, 'x', 253);
	text[50] = text[100] = text[150] = text[200] = '.';
	ck_assert(make_name(&name, text) && name.len == ET_DNS_MAX_NAME);
	text[253] = 'x';
	ck_assert(!make_name(&name, text));
}

TEST(only_ascii_letters_compare_without_case)
{
	int wrong = 0;
	for (int a = 0; a < 256; a++) {
		for (int b = 0; b < 256; b++) {
			uint8_t left[11] = "0123456789", right[11] = "0123456789";
			left[b % 11] = a;
			right[b % 11] = b;
			wrong += et_dns_same_bytes(left, right, 11) != (tolower(a) == tolower(b));
		}
	}
	ck_assert_int_eq(wrong, 0);
}

TEST(mixing_flips_each_letter_by_one_bit_and_nothing_else)
{
	uint8_t bytes[ET_DNS_MAX_NAME], flips[ET_DNS_MAX_NAME] = { 0 };
	int wrong = 0;
	for (int bit = 0; bit < 256; bit++) {
		uint64_t random[4] = { 0 };
		random[bit / 64] = UINT64_C(1) << bit % 64;
		for (int i = 0; i < COUNT(bytes); i++)
			bytes[i] = i;
		et_dns_mix_case(bytes, sizeof bytes, random);
		for (int i = 0; i < COUNT(bytes); i++)
			flips[i] += bytes[i] ^ i;
	}
	for (int i = 0; i < COUNT(bytes); i++)
		wrong += flips[i] != (isalpha(i) ? 'a' ^ 'A' : 0);
	ck_assert_int_eq(wrong, 0);
}

static bool
reads_as_question(const char *bytes, size_t len)
{
	struct et_dns_question question;
	uint8_t *copy = memcpy(malloc(len), bytes, len);
	bool result = et_dns_read_question(&(struct et_dns_reader){ copy, len, 0 }, &question);
	free(copy);
	return result;
}

#define READS(literal) reads_as_question(literal, sizeof(literal) - 1)

TEST(names_that_loop_overrun_or_use_reserved_bits_are_refused)
{
	ck_assert(READS("\1a\0TTCC"));
	ck_assert(READS("\1a\300\10TTCC\1b\0"));
	ck_assert(!READS("\300\0TTCC"));
	ck_assert(!READS("\1a\300\0TTCC"));
	ck_assert(!READS("\300\100TTCC"));
	ck_assert(!READS("\100\6TTCC\0"));
	ck_assert(!READS("\200\6TTCC\0"));
	ck_assert(!READS("\7a\0TTCC"));
	ck_assert(!READS("\1a\300"));
	ck_assert(!READS("\1a\0TTC"));
}

static struct et_dns_name
random_name(uint64_t *seed)
{
	static const char *const labels[] = { "a.", "A.", "bc.", "test.", "a-longer-label." };
	char text[128] = "", *end = text;
	for (uint32_t left = random_below(seed, 6); left > 0; left--)
		end = stpcpy(end, labels[random_below(seed, COUNT(labels))]);
	return name_of(text);
}

static bool
is_spelled_as(const struct et_dns_name *a, const struct et_dns_name *b)
{
	return a->len == b->len && memcmp(a->bytes, b->bytes, a->len) == 0;
}

/* Writing goes on after a record has not fitted, and past the reach of a pointer. */
TEST_EACH(whatever_fits_reads_back_as_it_was_spelled, 20)
{
	enum { RECORDS = 1500 };
	static struct et_dns_name owners[RECORDS], targets[RECORDS];
	uint64_t seed = _i;
	size_t room = ET_DNS_HEADER_SIZE + random_below(&seed, _i % 2 ? 500 : 40000), count = 0;
	uint8_t *message = malloc(room);
	struct et_dns_writer out;
	et_dns_write_begin(&out, message, room, 7, ET_DNS_QR);
	for (int i = 0; i < RECORDS; i++) {
		owners[count] = random_name(&seed);
		targets[count] = random_name(&seed);
		struct et_dns_record record = { owners[count].bytes, .ttl = count << 12,
			                        .data_is_name = true,
			                        .data = targets[count].bytes };
		count += et_dns_write_record(&out, ET_DNS_AUTHORITY, &record);
	}

	struct et_dns_reader in = { message, et_dns_write_end(&out), 0 };
	struct et_dns_header header;
	struct et_dns_record record;
	struct et_dns_name owner, target;
	size_t same = 0;
	ck_assert(et_dns_read_header(&in, &header));
	ck_assert(header.id == 7 && header.counts[ET_DNS_AUTHORITY] == count);
	while (et_dns_read_record(&in, &record, &owner) &&
	       et_dns_read_target(&in, &record, &target) && record.ttl == same << 12 &&
	       is_spelled_as(&owner, &owners[same]) && is_spelled_as(&target, &targets[same]))
		same++;
	ck_assert_uint_eq(same, count);
	ck_assert_uint_eq(in.at, in.len);
	free(message);
}

static struct et_dns_question question;
static uint8_t reply[1024], address[4];

/* "a" is an alias of "b", and so on, and the last has an address. Returns the length. */
static size_t
write_chain(int aliases)
{
	struct et_dns_writer out;
	question = (struct et_dns_question){ name_of("a"), ET_DNS_A, ET_DNS_CLASS_IN };
	et_dns_write_begin(&out, reply, sizeof reply, 1, ET_DNS_QR);
	et_dns_write_question(&out, &question);
	for (int i = 0; i <= aliases; i++) {
		const uint8_t owner[] = { 1, 'a' + i, 0 }, target[] = { 1, 'b' + i, 0, 0 };
		struct et_dns_record record = {
			owner,
			i < aliases ? ET_DNS_CNAME : ET_DNS_A,
			ET_DNS_CLASS_IN,
			60,
			4,
			i < aliases,
			target,
		};
		et_dns_write_record(&out, ET_DNS_ANSWERS, &record);
	}
	return et_dns_write_end(&out);
}

TEST(chain_may_have_sixteen_aliases)
{
	struct et_dns_answer answer;
	ck_assert(et_dns_read_answer(reply, write_chain(16), &question, address, 1, &answer));
	ck_assert(answer.count == 1 && answer.has_name);
	ck_assert_str_eq(answer.name, "q");
	ck_assert(!answer.is_doubtful);
	ck_assert(et_dns_read_answer(reply, write_chain(20), &question, address, 1, &answer));
	ck_assert(answer.count == 1 && answer.is_doubtful && !answer.has_name);
}

TEST(damaged_replies_are_refused_or_read_within_bounds)
{
	static const uint8_t telling[] = { 0, 1, 5, 12, 63, 64, 0xc0, 0xff };
	uint64_t seed = 1;
	int read = 0, unsound = 0;
	for (int i = 0; i < 20000; i++) {
		struct et_dns_answer answer;
		size_t len = write_chain(i % 4) - (i % 7 == 0 ? random_below(&seed, 20) : 0);
		for (int hits = 1 + i % 3; hits > 0; hits--)
			reply[random_below(&seed, len)] =
				telling[random_below(&seed, COUNT(telling))];
		uint8_t *copy = memcpy(malloc(len), reply, len);
		if (et_dns_read_answer(copy, len, &question, address, 1, &answer)) {
			read++;
			unsound += answer.count > 1 || answer.ttl > INT32_MAX ||
			           (answer.has_name && strlen(answer.name) >= len);
		}
		free(copy);
	}
	ck_assert_int_eq(unsound, 0);
	ck_assert(read > 1000 && read < 19000);
}
