#include "wire/dns_fields.h"

/* A character for each field: 'n' for a name, or the bytes of a number. */
static const char *
layout_of(uint16_t type)
{
	switch (type) {
	case ET_DNS_NS:
	case ET_DNS_CNAME:
	case ET_DNS_PTR:
		return "n";
	case ET_DNS_MX:
		return "2n";
	case ET_DNS_SRV:
		return "222n";
	case ET_DNS_SOA:
		return "nn44444";
	default:
		return NULL;
	}
}

static bool
read_layout(struct et_dns_reader in, size_t end, const char *layout, struct et_dns_fields *fields)
{
	struct et_dns_name *name = fields->names;
	uint32_t *number = fields->numbers;
	for (; *layout != '\0'; layout++) {
		if (*layout == 'n') {
			if (!et_dns_read_name(&in, name++) || in.at > end)
				return false;
			continue;
		}
		size_t size = (size_t)(*layout - '0');
		if (end - in.at < size)
			return false;
		const uint8_t *bytes = in.message + in.at;
		*number++ = size == 2 ? et_dns_get16(bytes) : et_dns_get32(bytes);
		in.at += size;
	}
	return in.at == end;
}

static bool
count_strings(const struct et_dns_record *record, unsigned *count)
{
	size_t at = 0;
	for (*count = 0; at < record->data_len; ++*count)
		at += 1 + record->data[at];
	return at == record->data_len;
}

bool
et_dns_read_fields(const struct et_dns_reader *in, const struct et_dns_record *record,
                   struct et_dns_fields *fields)
{
	/* libevent's server packs several addresses into one record. */
	if (record->type == ET_DNS_A || record->type == ET_DNS_AAAA)
		return record->data_len > 0 &&
		       record->data_len % et_dns_address_size(record->type) == 0;
	if (record->type == ET_DNS_TXT)
		return count_strings(record, &fields->string_count);

	const char *layout = layout_of(record->type);
	size_t start = (size_t)(record->data - in->message);
	return layout == NULL || read_layout((struct et_dns_reader){ in->message, in->len, start },
	                                     start + record->data_len, layout, fields);
}
