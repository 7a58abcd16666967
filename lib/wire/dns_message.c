#include "wire/dns_message.h"

#include <string.h>

enum {
	POINTER = 0xc0, /* The top bits of a length byte. */
	MAX_POINTER = 0x3fff,
	MAX_JUMPS = ET_DNS_MAX_NAME / 2, /* One for each label that a name can have. */
	QUESTION_FIELDS = 4,
	RECORD_FIELDS = 10,
};

static const uint8_t *
take(struct et_dns_reader *in, size_t len)
{
	if (in->len - in->at < len)
		return NULL;
	in->at += len;
	return in->message + in->at - len;
}

/* Moves past labels, and stops at a pointer or after the final zero. */
static bool
copy_labels(struct et_dns_reader *in, struct et_dns_name *name, bool *ended)
{
	size_t start = in->at;
	while (!*ended && in->at < in->len && in->message[in->at] <= ET_DNS_MAX_LABEL) {
		*ended = in->message[in->at] == 0;
		in->at += 1 + in->message[in->at];
	}
	size_t len = in->at - start;
	if (in->at > in->len || len > ET_DNS_MAX_NAME - name->len)
		return false;
	memmove(name->bytes + name->len, in->message + start, len);
	name->len += len;
	return true;
}

bool
et_dns_read_name(struct et_dns_reader *in, struct et_dns_name *name)
{
	struct et_dns_reader cursor = *in;
	bool ended = false;
	name->len = 0;
	for (unsigned jumps = 0; jumps <= MAX_JUMPS; jumps++) {
		if (!copy_labels(&cursor, name, &ended))
			return false;
		const uint8_t *pointer = ended ? NULL : take(&cursor, 2);
		if (jumps == 0)
			in->at = cursor.at;
		if (pointer == NULL || *pointer < POINTER)
			return ended;
		cursor.at = et_dns_get16(pointer) & MAX_POINTER;
	}
	return false;
}

bool
et_dns_read_header(struct et_dns_reader *in, struct et_dns_header *header)
{
	const uint8_t *fields = take(in, ET_DNS_HEADER_SIZE);
	if (fields == NULL)
		return false;
	header->id = et_dns_get16(fields);
	header->flags = et_dns_get16(fields + 2);
	for (size_t i = 0; i < ET_DNS_SECTIONS; i++)
		header->counts[i] = et_dns_get16(fields + 4 + 2 * i);
	return true;
}

bool
et_dns_read_question(struct et_dns_reader *in, struct et_dns_question *question)
{
	const uint8_t *fields =
		et_dns_read_name(in, &question->name) ? take(in, QUESTION_FIELDS) : NULL;
	if (fields == NULL)
		return false;
	question->type = et_dns_get16(fields);
	question->class = et_dns_get16(fields + 2);
	return true;
}

bool
et_dns_read_record(struct et_dns_reader *in, struct et_dns_record *record,
                   struct et_dns_name *owner)
{
	const uint8_t *fields = et_dns_read_name(in, owner) ? take(in, RECORD_FIELDS) : NULL;
	if (fields == NULL)
		return false;
	*record = (struct et_dns_record){
		.owner = owner->bytes,
		.type = et_dns_get16(fields),
		.class = et_dns_get16(fields + 2),
		.ttl = et_dns_get32(fields + 4),
		.data_len = et_dns_get16(fields + 8),
	};
	record->data = take(in, record->data_len);
	return record->data != NULL;
}

bool
et_dns_read_target(const struct et_dns_reader *in, const struct et_dns_record *record,
                   struct et_dns_name *target)
{
	size_t start = (size_t)(record->data - in->message);
	struct et_dns_reader data = { in->message, in->len, start };
	return et_dns_read_name(&data, target) && data.at == start + record->data_len;
}

void
et_dns_write_begin(struct et_dns_writer *out, uint8_t *message, size_t room, uint16_t id,
                   uint16_t flags)
{
	out->message = message;
	out->room = room;
	out->len = ET_DNS_HEADER_SIZE;
	out->header = (struct et_dns_header){ .id = id, .flags = flags };
	out->suffix_count = 0;
}

static bool
append(struct et_dns_writer *out, const uint8_t *bytes, size_t len)
{
	if (out->room - out->len < len)
		return false;
	memcpy(out->message + out->len, bytes, len);
	out->len += len;
	return true;
}

/* Case counts here, so that each name reaches the reader as it was spelled. */
static bool
was_written_at(const struct et_dns_writer *out, size_t at, const uint8_t *name)
{
	for (; *name != 0; name += 1 + *name) {
		if (out->message[at] >= POINTER)
			at = et_dns_get16(out->message + at) & MAX_POINTER;
		if (out->message[at] != *name ||
		    memcmp(out->message + at + 1, name + 1, *name) != 0)
			return false;
		at += 1 + *name;
	}
	return true;
}

/* Where the message already has this name of `len` bytes, or 0. */
static size_t
find_suffix(const struct et_dns_writer *out, const uint8_t *name, size_t len)
{
	for (unsigned i = 0; i < out->suffix_count; i++)
		if (out->suffixes[i].expanded_len == len &&
		    was_written_at(out, out->suffixes[i].at, name))
			return out->suffixes[i].at;
	return 0;
}

static bool
write_name(struct et_dns_writer *out, const uint8_t *name)
{
	size_t len = 1, spelled = 0, found = 0, start = out->len;
	while (name[len - 1] != 0)
		len += 1 + name[len - 1];
	while (name[spelled] != 0 && (found = find_suffix(out, name + spelled, len - spelled)) == 0)
		spelled += 1 + name[spelled];

	uint8_t pointer[2];
	et_dns_put16(pointer, POINTER << 8 | found);
	if (!append(out, name, found ? spelled : len) || (found && !append(out, pointer, 2)))
		return false;

	for (size_t i = 0; i < spelled; i += 1 + name[i]) {
		if (start + i > MAX_POINTER || out->suffix_count == ET_DNS_COMPRESSION_SLOTS)
			break;
		out->suffixes[out->suffix_count].at = (uint16_t)(start + i);
		out->suffixes[out->suffix_count++].expanded_len = (uint16_t)(len - i);
	}
	return true;
}

/* Counts the item that began at `start`, or takes back what there is of it. */
static bool
end_item(struct et_dns_writer *out, enum et_dns_section section, size_t start, bool whole)
{
	if (whole) {
		out->header.counts[section]++;
		return true;
	}
	out->len = start;
	while (out->suffix_count > 0 && out->suffixes[out->suffix_count - 1].at >= start)
		out->suffix_count--;
	return false;
}

bool
et_dns_write_question(struct et_dns_writer *out, const struct et_dns_question *question)
{
	size_t start = out->len;
	uint8_t fields[QUESTION_FIELDS];
	et_dns_put16(fields, question->type);
	et_dns_put16(fields + 2, question->class);
	bool whole = write_name(out, question->name.bytes) && append(out, fields, sizeof fields);
	return end_item(out, ET_DNS_QUESTIONS, start, whole);
}

static bool
write_data(struct et_dns_writer *out, const struct et_dns_record *record)
{
	size_t start = out->len;
	if (record->data_is_name ? !write_name(out, record->data)
	                         : !append(out, record->data, record->data_len))
		return false;
	et_dns_put16(out->message + start - 2, out->len - start);
	return true;
}

bool
et_dns_write_record(struct et_dns_writer *out, enum et_dns_section section,
                    const struct et_dns_record *record)
{
	size_t start = out->len;
	uint8_t fields[RECORD_FIELDS] = { 0 };
	et_dns_put16(fields, record->type);
	et_dns_put16(fields + 2, record->class);
	et_dns_put16(fields + 4, record->ttl >> 16);
	et_dns_put16(fields + 6, record->ttl);
	bool whole = write_name(out, record->owner) && append(out, fields, sizeof fields) &&
	             write_data(out, record);
	return end_item(out, section, start, whole);
}

bool
et_dns_write_opt(struct et_dns_writer *out, uint16_t udp_size, unsigned rcode)
{
	static const uint8_t root[] = { 0 };
	struct et_dns_record opt = {
		.owner = root,
		.type = ET_DNS_OPT,
		.class = udp_size,
		.ttl = (uint32_t)(rcode >> 4) << 24,
		.data = root,
	};
	return et_dns_write_record(out, ET_DNS_ADDITIONAL, &opt);
}

size_t
et_dns_write_end(struct et_dns_writer *out)
{
	et_dns_put16(out->message, out->header.id);
	et_dns_put16(out->message + 2, out->header.flags);
	for (size_t i = 0; i < ET_DNS_SECTIONS; i++)
		et_dns_put16(out->message + 4 + 2 * i, out->header.counts[i]);
	return out->len;
}
