#include "wire/dns_answer.h"

#include <string.h>

enum { MIN_SOA_SIZE = 2 + 5 * 4 }; /* Two root names and five numbers. */

struct reading {
	struct et_dns_reader records; /* At the start of the answer section. */
	struct et_dns_header header;
	const struct et_dns_question *asked;
	struct et_dns_answer *answer;
	bool saw_alias, saw_soa;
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

static bool
echoes_question(struct reading *reply)
{
	struct et_dns_question echoed;
	unsigned rcode = reply->answer->rcode;

	/* A server that would not even read the query cannot echo it. Such a reply says nothing of
	 * the name. */
	if (reply->header.counts[ET_DNS_QUESTIONS] == 0)
		return rcode == ET_DNS_FORMERR || rcode == ET_DNS_NOTIMP || rcode == ET_DNS_REFUSED;

	return reply->header.counts[ET_DNS_QUESTIONS] == 1 &&
	       et_dns_read_question(&reply->records, &echoed) &&
	       echoed.type == reply->asked->type && echoed.class == reply->asked->class &&
	       et_dns_same_name(&echoed.name, &reply->asked->name);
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
	for (unsigned i = 0; i < reply->header.counts[ET_DNS_ANSWERS]; i++) {
		if (!et_dns_read_record(&in, &record, &owner))
			return false;
		if (record.type == ET_DNS_CNAME && record.class == reply->asked->class &&
		    et_dns_same_name(&owner, name)) {
			limit_ttl(reply->answer, record.ttl);
			return et_dns_read_target(&in, &record,
			                          &reply->aliases[reply->alias_count++]);
		}
	}
	return true;
}

/* A chain that loops ends by passing the limit. */
static bool
follow_aliases(struct reading *reply)
{
	const struct et_dns_name *name = &reply->asked->name;
	for (unsigned followed = 0; followed <= ET_DNS_MAX_ALIASES; followed++) {
		if (!find_alias(reply, name))
			return false;
		if (reply->alias_count == followed) {
			reply->answer->has_name =
				followed > 0 && et_dns_name_to_text(name, reply->answer->name);
			return true;
		}
		name = &reply->aliases[followed];
	}
	return false;
}

/* libevent's server packs several addresses into one record. */
static bool
take_addresses(struct et_dns_answer *answer, const struct et_dns_record *record)
{
	size_t size = et_dns_address_size(record->type), count = record->data_len / size;
	if (record->data_len % size != 0)
		return false;
	if (count > ET_DNS_MAX_ADDRESSES - answer->count)
		count = ET_DNS_MAX_ADDRESSES - answer->count;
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
	reply->saw_alias |= record->type == ET_DNS_CNAME;
	if (record->type != reply->asked->type || reply->answer->rcode != ET_DNS_NOERROR ||
	    !is_name_or_alias(reply, owner))
		return true;
	return record->type == ET_DNS_PTR ? take_pointer(reply, record)
	                                  : take_addresses(reply->answer, record);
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
		for (unsigned i = 0; i < reply->header.counts[section]; i++)
			if (!et_dns_read_record(&in, &record, &owner) ||
			    !take_record(reply, section, &record, &owner))
				return false;
	extend_rcode(reply, &in);
	return true;
}

/* Most replies have no alias, and one pass is enough for them. */
static bool
read_records(struct reading *reply)
{
	reply->answer->ttl = INT32_MAX;
	if (!take_records(reply))
		return false;
	if (!reply->saw_alias)
		return true;
	reply->answer->ttl = INT32_MAX;
	reply->answer->count = 0;
	reply->saw_soa = false;
	return follow_aliases(reply) && take_records(reply);
}

bool
et_dns_read_answer(const uint8_t *message, size_t len, const struct et_dns_question *asked,
                   struct et_dns_answer *answer)
{
	struct reading reply; /* An initializer would clear all of the aliases. */
	reply.records = (struct et_dns_reader){ message, len, 0 };
	reply.asked = asked;
	reply.answer = answer;
	reply.saw_alias = reply.saw_soa = false;
	reply.extended_rcode = reply.alias_count = 0;
	if (!et_dns_read_header(&reply.records, &reply.header) ||
	    (reply.header.flags & (ET_DNS_QR | ET_DNS_OPCODE)) != ET_DNS_QR)
		return false;

	answer->rcode = reply.header.flags & ET_DNS_RCODE;
	answer->truncated = reply.header.flags & ET_DNS_TC;
	answer->count = 0;
	answer->has_name = false;
	bool has_verdict = answer->rcode == ET_DNS_NOERROR || answer->rcode == ET_DNS_NXDOMAIN;
	if (!echoes_question(&reply) ||
	    (has_verdict && !answer->truncated && !read_records(&reply)))
		return false;
	if (reply.extended_rcode != 0)
		*answer = (struct et_dns_answer){ .rcode = answer->rcode | reply.extended_rcode };
	if (answer->count == 0 && !reply.saw_soa)
		answer->ttl = 0;
	return true;
}
