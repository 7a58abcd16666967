/* A message survives being read and written again, and answers no question but its own. */
#include <string.h>

#include "fuzz/fuzz.h"
#include "wire/dns_answer.h"

enum { MOST = 32 };

static bool
holds_name(const struct et_dns_record *record)
{
	return record->type == ET_DNS_CNAME || record->type == ET_DNS_PTR;
}

/* Copies a message with one question, compressed our way. Returns the length, or 0. */
static size_t
rewrite(struct et_dns_reader in, uint8_t *copy)
{
	struct et_dns_header header;
	struct et_dns_question question;
	struct et_dns_record record;
	struct et_dns_name owner, target;
	struct et_dns_writer out;
	if (!et_dns_read_header(&in, &header) || header.counts[ET_DNS_QUESTIONS] != 1 ||
	    !et_dns_read_question(&in, &question))
		return 0;
	et_dns_write_begin(&out, copy, ET_DNS_MAX_SIZE, header.id, header.flags);
	fuzz_check(et_dns_write_question(&out, &question));
	for (enum et_dns_section section = ET_DNS_ANSWERS; section < ET_DNS_SECTIONS; section++) {
		for (unsigned i = 0; i < header.counts[section]; i++) {
			if (!et_dns_read_record(&in, &record, &owner))
				return 0;
			record.data_is_name = holds_name(&record);
			if (record.data_is_name && !et_dns_read_target(&in, &record, &target))
				return 0;
			record.data = record.data_is_name ? target.bytes : record.data;
			if (!et_dns_write_record(&out, section, &record))
				return 0;
		}
	}
	return et_dns_write_end(&out);
}

static void
check_limits(const struct et_dns_answer *answer, uint16_t type)
{
	struct et_dns_name name;
	fuzz_check(answer->count <= (type == ET_DNS_PTR ? 1 : MOST));
	fuzz_check(answer->count == 0 || (answer->rcode == ET_DNS_NOERROR && !answer->truncated));
	fuzz_check(answer->ttl <= INT32_MAX);
	fuzz_check(type != ET_DNS_PTR || answer->count == 0 || answer->has_name);
	fuzz_check(!answer->has_name || et_dns_name_from_text(&name, et_span_of(answer->name)));
}

static void
check_same(const struct et_dns_answer *a, const struct et_dns_answer *b, uint16_t type)
{
	fuzz_check(a->count == b->count && a->ttl == b->ttl && a->has_name == b->has_name);
	fuzz_check(!a->has_name || strcmp(a->name, b->name) == 0);
	fuzz_check(type == ET_DNS_PTR || a->count == 0 ||
	           memcmp(a->addresses, b->addresses, a->count * et_dns_address_size(type)) == 0);
}

FUZZ_TARGET(dns_reply)
{
	static uint8_t copy[ET_DNS_MAX_SIZE], second_copy[ET_DNS_MAX_SIZE];
	const struct et_dns_reader message = { (const uint8_t *)input.data, input.len, 0 };
	size_t len = rewrite(message, copy);
	fuzz_check(rewrite((struct et_dns_reader){ copy, len, 0 }, second_copy) == len);
	fuzz_check(memcmp(copy, second_copy, len) == 0);

	struct et_dns_reader in = message;
	struct et_dns_header header;
	struct et_dns_question asked;
	struct et_dns_answer answer, again;
	uint8_t room[MOST * 16], second_room[MOST * 16];
	if (!et_dns_read_header(&in, &header) || !et_dns_read_question(&in, &asked) ||
	    (asked.type != ET_DNS_A && asked.type != ET_DNS_AAAA && asked.type != ET_DNS_PTR))
		return;
	bool is_good = et_dns_read_answer(in.message, in.len, &asked, room, MOST, &answer);
	if (is_good)
		check_limits(&answer, asked.type);
	if (len == 0)
		return;
	fuzz_check(et_dns_read_answer(copy, len, &asked, second_room, MOST, &again) == is_good);
	if (is_good)
		check_same(&answer, &again, asked.type);
	asked.type = asked.type == ET_DNS_A ? ET_DNS_AAAA : ET_DNS_A;
	fuzz_check(!et_dns_read_answer(in.message, in.len, &asked, second_room, MOST, &again));
}
