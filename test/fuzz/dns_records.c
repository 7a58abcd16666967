/* Whatever records a reply is found to have can be unpacked, and stay within their block. */
#include <stdlib.h>
#include <string.h>

#include "dns/resolver/records.h"
#include "fuzz/fuzz.h"
#include "sys/alloc.h"

static void
check_name(const char *name)
{
	fuzz_check(name[0] != '\0' && strlen(name) < ET_DNS_ESCAPED_TEXT_SIZE);
	for (; *name != '\0'; name++)
		fuzz_check((unsigned char)*name >= ' ' && *name != 0x7f);
}

static void
check_strings(const struct eventail_dns_record *record)
{
	const unsigned char *data = record->data;
	for (int i = 0; i < record->parsed.txt.count; i++) {
		struct eventail_dns_string string = record->parsed.txt.strings[i];
		fuzz_check(string.len == *data && string.bytes[string.len] == '\0');
		fuzz_check(memcmp(string.bytes, data + 1, string.len) == 0);
		data += 1 + string.len;
	}
	fuzz_check(data == record->data + record->data_len);
}

static void
check_record(const struct eventail_dns_record *record)
{
	const union eventail_dns_parsed *parsed = &record->parsed;
	check_name(record->name);
	fuzz_check(record->ttl <= INT32_MAX);
	if (record->type == ET_DNS_TXT) {
		check_strings(record);
	} else if (record->type == ET_DNS_SRV) {
		fuzz_check(parsed->srv.port == et_dns_get16(record->data + 4));
		check_name(parsed->srv.target);
	} else if (record->type == ET_DNS_MX) {
		fuzz_check(parsed->mx.preference == et_dns_get16(record->data));
		check_name(parsed->mx.exchange);
	} else if (record->type == ET_DNS_SOA) {
		fuzz_check(parsed->soa.minimum ==
		           et_dns_get32(record->data + record->data_len - 4));
		check_name(parsed->soa.primary);
		check_name(parsed->soa.mailbox);
	} else if (parsed->target != NULL) {
		check_name(parsed->target);
	}
}

static void
check_answer(const struct et_dns_answer *answer, uint16_t type)
{
	struct eventail_dns_record *records = et_dns_unpack_records(answer);
	fuzz_check(records != NULL);
	eventail_dns_sort_srv(records, (int)answer->count);
	for (unsigned i = 0; i < answer->count; i++) {
		fuzz_check(records[i].type == type || type == ET_DNS_ANY);
		check_record(&records[i]);
		if (i > 0 && records[i].type == ET_DNS_SRV)
			fuzz_check(records[i - 1].type == ET_DNS_SRV &&
			           records[i - 1].parsed.srv.priority <=
			                   records[i].parsed.srv.priority);
	}
	et_free(records);
}

FUZZ_TARGET(dns_records)
{
	struct et_dns_reader in = { (const uint8_t *)input.data, input.len, 0 };
	struct et_dns_header header;
	struct et_dns_question asked;
	struct et_dns_answer answer;
	if (in.len > ET_DNS_MAX_SIZE || !et_dns_read_header(&in, &header) ||
	    !et_dns_read_question(&in, &asked))
		return;
	size_t most = in.len / ET_DNS_SMALLEST_RECORD;
	uint16_t *offsets = malloc(most * sizeof *offsets);
	if (et_dns_read_records(in.message, in.len, &asked, offsets, most, &answer) &&
	    answer.count > 0)
		check_answer(&answer, asked.type);
	free(offsets);
}
