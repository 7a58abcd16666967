/* The block holds the records, then the strings of TXT records, then all the text. Compression
 * hides how much text there is, so the records are unpacked twice: to measure, and to fill. */
#include "dns/resolver/records.h"

#include "sys/alloc.h"
#include "sys/assert.h"
#include "sys/text.h"
#include "wire/dns_fields.h"

struct room {
	struct eventail_dns_string *strings; /* This and `text` are NULL while measuring. */
	char *text;
	size_t string_count, text_len; /* Used so far. */
};

static const char *
keep_text(struct room *room, const void *bytes, size_t len)
{
	char *text = room->text != NULL ? room->text + room->text_len : NULL;
	if (text != NULL)
		*(char *)et_write_bytes(text, bytes, len) = '\0';
	room->text_len += len + 1;
	return text;
}

static const char *
keep_name(struct room *room, const struct et_dns_name *name)
{
	char text[ET_DNS_ESCAPED_TEXT_SIZE];
	return keep_text(room, text, et_dns_name_escape(name, text));
}

static struct eventail_dns_txt
keep_strings(struct room *room, const uint8_t *data, unsigned count)
{
	struct eventail_dns_string *strings =
		room->strings != NULL ? room->strings + room->string_count : NULL;
	for (unsigned i = 0; i < count; i++, data += 1 + *data) {
		const char *bytes = keep_text(room, data + 1, *data);
		if (strings != NULL)
			strings[i] = (struct eventail_dns_string){ bytes, *data };
	}
	room->string_count += count;
	return (struct eventail_dns_txt){ strings, (int)count };
}

static void
keep_fields(struct room *room, const struct et_dns_fields *fields, struct eventail_dns_record *out)
{
	union eventail_dns_parsed *parsed = &out->parsed;
	const uint32_t *n = fields->numbers;
	memset(parsed, 0, sizeof *parsed);
	switch (out->type) {
	case ET_DNS_NS:
	case ET_DNS_CNAME:
	case ET_DNS_PTR:
		parsed->target = keep_name(room, fields->names);
		break;
	case ET_DNS_MX:
		parsed->mx = (struct eventail_dns_mx){ n[0], keep_name(room, fields->names) };
		break;
	case ET_DNS_SRV:
		parsed->srv = (struct eventail_dns_srv){ n[0], n[1], n[2],
			                                 keep_name(room, fields->names) };
		break;
	case ET_DNS_SOA:
		parsed->soa = (struct eventail_dns_soa){ NULL, NULL, n[0], n[1], n[2], n[3], n[4] };
		parsed->soa.primary = keep_name(room, &fields->names[0]);
		parsed->soa.mailbox = keep_name(room, &fields->names[1]);
		break;
	case ET_DNS_TXT:
		parsed->txt = keep_strings(room, out->data, fields->string_count);
		break;
	default:
		break;
	}
}

static void
unpack(const struct et_dns_answer *answer, unsigned index, struct room *room,
       struct eventail_dns_record *out)
{
	struct et_dns_reader in = answer->message;
	struct et_dns_record record = { 0 };
	struct et_dns_name owner;
	struct et_dns_fields fields = { 0 };
	in.at = answer->offsets[index];
	bool is_as_before = et_dns_read_record(&in, &record, &owner) &&
	                    et_dns_read_fields(&in, &record, &fields);
	et_assert(is_as_before);

	out->name = keep_name(room, &owner);
	out->type = record.type;
	out->ttl = record.ttl > INT32_MAX ? 0 : record.ttl; /* RFC 2181 section 8. */
	out->data = record.data;
	out->data_len = record.data_len;
	keep_fields(room, &fields, out);
}

struct eventail_dns_record *
et_dns_unpack_records(const struct et_dns_answer *answer)
{
	struct eventail_dns_record discarded, *records;
	struct room needed = { 0 }, room = { 0 };
	if (answer->count == 0)
		return NULL;
	for (unsigned i = 0; i < answer->count; i++)
		unpack(answer, i, &needed, &discarded);

	records = et_malloc(answer->count * sizeof *records +
	                    needed.string_count * sizeof *needed.strings + needed.text_len);
	if (records == NULL)
		return NULL;
	room.strings = (struct eventail_dns_string *)(records + answer->count);
	room.text = (char *)(room.strings + needed.string_count);
	for (unsigned i = 0; i < answer->count; i++)
		unpack(answer, i, &room, &records[i]);
	return records;
}
