#include "wire/dns_answer.h"

#include <string.h>

#include "wire/dns_fields.h"

enum { MIN_SOA_SIZE = 2 + 5 * 4 }; /* Two root names and five numbers. */

struct reading {
	struct et_dns_reader records; /* At the start of the answer section. */
	struct et_dns_header header;
	const struct et_dns_question *asked;
	struct et_dns_answer *answer;
	size_t most, record_at;
	bool takes_any_owner, saw_other_owner, saw_alias, saw_soa;
	unsigned extended_rcode, alias_count;
	struct et_dns_name aliases[ET_DNS_MAX_ALIASES + 1];
};

/* RFC 2181 section 8: a TTL with the top bit set means zero. */
static void
limit_ttl(struct et_dns_answer *answer, uint32_t ttl)
{
	if (ttl > INT32_MAX)
		ttl = 0;
	if (ttl < answer->ttl)
		answer->ttl = ttl;
}

/* Leaves `records` after the questions, or at the end if they cannot be read. */
static bool
is_about_question(struct reading *reply)
{
	struct et_dns_question echoed;
	unsigned read = 0, count = reply->header.counts[ET_DNS_QUESTIONS];
	bool matches = false;
	for (; read < count && et_dns_read_question(&reply->records, &echoed); read++)
		matches |= echoed.type == reply->asked->type &&
		           echoed.class == reply->asked->class &&
		           et_dns_same_name(&echoed.name, &reply->asked->name);
	if (read < count)
		reply->records.at = reply->records.len;
	if (read > 0)
		return matches;
	return reply->answer->rcode != ET_DNS_NOERROR || reply->answer->truncated;
}

static bool
is_name_or_alias(const struct reading *reply, const struct et_dns_name *name)
{
	for (unsigned i = 0; i < reply->alias_count; i++)
		if (et_dns_same_name(name, &reply->aliases[i]))
			return true;
	return et_dns_same_name(name, &reply->asked->name);
}

/* Adds the alias of `name`, if it has one. Records may come in any order. */
static bool
find_alias(struct reading *reply, const struct et_dns_name *name)
{
	struct et_dns_reader in = reply->records;
	struct et_dns_record record;
	struct et_dns_name owner;
	unsigned left = reply->header.counts[ET_DNS_ANSWERS];
	while (left-- > 0 && et_dns_read_record(&in, &record, &owner)) {
		if (record.type != ET_DNS_CNAME || record.class != reply->asked->class ||
		    !et_dns_same_name(&owner, name))
			continue;
		if (!et_dns_read_target(&in, &record, &reply->aliases[reply->alias_count]))
			return false;
		limit_ttl(reply->answer, record.ttl);
		reply->alias_count++;
		return true;
	}
	return false;
}

/* A chain that loops ends by passing the limit, and gives no name. */
static void
follow_aliases(struct reading *reply)
{
	const struct et_dns_name *name = &reply->asked->name;
	while (reply->alias_count <= ET_DNS_MAX_ALIASES && find_alias(reply, name))
		name = &reply->aliases[reply->alias_count - 1];
	reply->answer->has_name = reply->alias_count > 0 &&
	                          reply->alias_count <= ET_DNS_MAX_ALIASES &&
	                          et_dns_name_to_text(name, reply->answer->name);
}

/* libevent's server packs several addresses into one record. */
static bool
take_addresses(struct reading *reply, const struct et_dns_record *record)
{
	struct et_dns_answer *answer = reply->answer;
	size_t size = et_dns_address_size(record->type), count = record->data_len / size;
	if (record->data_len % size != 0)
		return false;
	if (count > reply->most - answer->count)
		count = reply->most - answer->count;
	if (count > 0)
		limit_ttl(answer, record->ttl);
	memcpy(answer->addresses + answer->count * size, record->data, count * size);
	answer->count += count;
	return true;
}

/* A name that no string can spell is legal, so it costs the record and not the reply. */
static bool
take_pointer(struct reading *reply, const struct et_dns_record *record)
{
	struct et_dns_answer *answer = reply->answer;
	struct et_dns_name target;
	if (answer->count > 0)
		return true;
	if (!et_dns_read_target(&reply->records, record, &target))
		return false;
	answer->has_name = et_dns_name_to_text(&target, answer->name);
	if (answer->has_name) {
		answer->count = 1;
		limit_ttl(answer, record->ttl);
	}
	return true;
}

static bool
take_whole(struct reading *reply, const struct et_dns_record *record)
{
	struct et_dns_answer *answer = reply->answer;
	struct et_dns_fields fields;
	if (!et_dns_read_fields(&reply->records, record, &fields))
		return false;
	if (answer->count < reply->most) {
		answer->offsets[answer->count++] = (uint16_t)reply->record_at;
		limit_ttl(answer, record->ttl);
	}
	return true;
}

/* RFC 2308 section 5. */
static bool
take_negative_ttl(struct reading *reply, const struct et_dns_record *soa)
{
	if (soa->data_len < MIN_SOA_SIZE)
		return false;
	reply->saw_soa = true;
	limit_ttl(reply->answer, soa->ttl);
	limit_ttl(reply->answer, et_dns_get32(soa->data + soa->data_len - 4));
	return true;
}

static bool
take_record(struct reading *reply, enum et_dns_section section, const struct et_dns_record *record,
            const struct et_dns_name *owner)
{
	if (section == ET_DNS_AUTHORITY && record->type == ET_DNS_SOA && reply->answer->count == 0)
		return take_negative_ttl(reply, record);
	if (section != ET_DNS_ANSWERS || record->class != reply->asked->class)
		return true;
	bool is_wanted = record->type == reply->asked->type || reply->asked->type == ET_DNS_ANY;
	reply->saw_alias |= record->type == ET_DNS_CNAME && !is_wanted;
	if (!is_wanted || reply->answer->rcode != ET_DNS_NOERROR)
		return true;
	if (!reply->takes_any_owner && !is_name_or_alias(reply, owner)) {
		reply->saw_other_owner = true;
		return true;
	}
	if (reply->answer->offsets != NULL)
		return take_whole(reply, record);
	return record->type == ET_DNS_PTR ? take_pointer(reply, record)
	                                  : take_addresses(reply, record);
}

/* RFC 6891 section 6.1.3. Nothing else in the additional section matters, nor its form. */
static void
extend_rcode(struct reading *reply, struct et_dns_reader *in)
{
	struct et_dns_record record;
	struct et_dns_name owner;
	unsigned left = reply->header.counts[ET_DNS_ADDITIONAL];
	while (left-- > 0 && et_dns_read_record(in, &record, &owner))
		if (record.type == ET_DNS_OPT)
			reply->extended_rcode = record.ttl >> 24 << 4;
}

static bool
take_records(struct reading *reply)
{
	struct et_dns_reader in = reply->records;
	struct et_dns_record record;
	struct et_dns_name owner;
	for (enum et_dns_section section = ET_DNS_ANSWERS; section <= ET_DNS_AUTHORITY; section++)
		for (unsigned i = 0; i < reply->header.counts[section]; i++) {
			reply->record_at = in.at;
			if (!et_dns_read_record(&in, &record, &owner) ||
			    !take_record(reply, section, &record, &owner))
				return false;
		}
	extend_rcode(reply, &in);
	return true;
}

static void
start_again(struct reading *reply)
{
	reply->answer->ttl = INT32_MAX;
	reply->answer->count = 0;
	reply->saw_soa = reply->saw_other_owner = false;
}

/* Most replies have no alias, and one pass is enough for them. Some forwarders drop or rewrite
 * aliases and leave the target's name on its addresses, which takes the third. */
static void
read_records(struct reading *reply)
{
	struct et_dns_answer *answer = reply->answer;
	start_again(reply);
	answer->is_damaged = !take_records(reply);
	if (reply->saw_alias) {
		start_again(reply);
		follow_aliases(reply);
		answer->is_damaged = !take_records(reply);
	}
	if (answer->count == 0 && reply->saw_other_owner) {
		reply->takes_any_owner = true;
		answer->is_damaged = !take_records(reply);
	}
	answer->is_doubtful = answer->is_damaged || reply->takes_any_owner;
}

/* `answer` has its `addresses` or its `offsets` set. */
static bool
read_reply(const uint8_t *message, size_t len, const struct et_dns_question *asked, size_t most,
           struct et_dns_answer *answer)
{
	struct reading reply; /* An initializer would clear all of the aliases. */
	reply.records = (struct et_dns_reader){ message, len, 0 };
	reply.asked = asked;
	reply.answer = answer;
	reply.most = most;
	reply.takes_any_owner = reply.saw_alias = reply.saw_soa = false;
	reply.extended_rcode = reply.alias_count = 0;
	if (!et_dns_read_header(&reply.records, &reply.header) || !(reply.header.flags & ET_DNS_QR))
		return false;

	answer->rcode = reply.header.flags & ET_DNS_RCODE;
	answer->truncated = reply.header.flags & ET_DNS_TC;
	answer->count = 0;
	answer->has_name = answer->is_damaged = answer->is_doubtful = false;
	if (!is_about_question(&reply))
		return false;
	bool has_verdict = answer->rcode == ET_DNS_NOERROR || answer->rcode == ET_DNS_NXDOMAIN;
	if (has_verdict && !answer->truncated)
		read_records(&reply);
	if (reply.extended_rcode != 0)
		*answer = (struct et_dns_answer){ .rcode = answer->rcode | reply.extended_rcode };
	if (answer->count == 0 && !reply.saw_soa)
		answer->ttl = 0;
	return true;
}

bool
et_dns_read_answer(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                   uint8_t *room, size_t most, struct et_dns_answer *answer)
{
	answer->addresses = room;
	answer->offsets = NULL;
	return read_reply(message, len, asked, most, answer);
}

bool
et_dns_read_records(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                    uint16_t *offsets, size_t most, struct et_dns_answer *answer)
{
	answer->addresses = NULL;
	answer->offsets = offsets;
	answer->message = (struct et_dns_reader){ message, len, 0 };
	return read_reply(message, len, asked, most, answer);
}
