/* Collecting the records of a reply, and writing it. */
#include <string.h>

#include "dns/server/server.h"
#include "sys/alloc.h"
#include "wire/dns_message.h"

enum {
	RECORD_FIELDS = 10,
	MAX_QUESTION_SIZE = ET_DNS_MAX_NAME + 4,
	MAX_UDP_PAYLOAD = 65507,
	STACK_REPLY_SIZE = 4096,
};

/* Records that differ only in their data. */
struct record_set {
	uint32_t ttl;
	uint16_t type, class;
	uint16_t count, data_len;
	uint8_t section, owner_len;
	bool data_is_name;
	uint8_t bytes[]; /* The owner, and then the data of each. */
};

static size_t
size_of_set(const struct record_set *set)
{
	const size_t alignment = _Alignof(struct record_set);
	size_t size = sizeof *set + set->owner_len + (size_t)set->count * set->data_len;
	return (size + alignment - 1) / alignment * alignment;
}

static bool
make_room(struct et_dns_request *request, size_t size)
{
	if (request->records_room - request->records_len >= size)
		return true;
	bool is_first = request->records == request->first_records;
	size_t half = request->records_len + size;
	uint8_t *records = et_realloc(is_first ? NULL : request->records, 2, half);
	if (records == NULL)
		return false;
	if (is_first)
		memcpy(records, request->first_records, request->records_len);
	request->records = records;
	request->records_room = 2 * half;
	return true;
}

static bool
name_from_string(struct et_dns_name *name, const char *text)
{
	return text != NULL && et_dns_name_from_text(name, et_span_of(text));
}

/* `fields` lacks only the length of the owner. */
static int
add_set(struct evdns_server_request *req, struct record_set *fields, const char *name,
        const void *data)
{
	struct et_dns_request *request = et_dns_request_of(req);
	struct et_dns_name owner;
	if (!name_from_string(&owner, name))
		return -1;
	fields->owner_len = (uint8_t)owner.len;
	if (!make_room(request, size_of_set(fields)))
		return -1;

	struct record_set *set = (struct record_set *)(request->records + request->records_len);
	size_t data_size = (size_t)fields->count * fields->data_len;
	*set = *fields;
	memcpy(set->bytes, owner.bytes, owner.len);
	if (data_size > 0)
		memcpy(set->bytes + owner.len, data, data_size);
	request->records_len += size_of_set(set);
	request->records_wire_size += set->count * (owner.len + RECORD_FIELDS) + data_size;
	request->has_opt_record |= set->type == ET_DNS_OPT;
	return 0;
}

int
evdns_server_request_add_reply(struct evdns_server_request *req, int section, const char *name,
                               int type, int dns_class, int ttl, int datalen, int is_name,
                               const char *data)
{
	struct et_dns_name target;
	if (section < EVDNS_ANSWER_SECTION || section > EVDNS_ADDITIONAL_SECTION)
		return -1;
	if (data == NULL) {
		datalen = is_name = 0;
	} else if (is_name) {
		if (!name_from_string(&target, data))
			return -1;
		data = (const char *)target.bytes;
		datalen = (int)target.len;
	}
	if (datalen < 0 || datalen > UINT16_MAX)
		return -1;

	struct record_set fields = {
		.ttl = (uint32_t)ttl,
		.type = (uint16_t)type,
		.class = (uint16_t)dns_class,
		.count = 1,
		.data_len = (uint16_t)datalen,
		.section = (uint8_t)(ET_DNS_ANSWERS + section),
		.data_is_name = is_name,
	};
	return add_set(req, &fields, name, data);
}

static int
add_addresses(struct evdns_server_request *req, const char *name, uint16_t type, uint16_t size,
              int count, const void *addresses, int ttl)
{
	if (count < 0 || count > UINT16_MAX || (count > 0 && addresses == NULL))
		return -1;
	struct record_set fields = {
		.ttl = (uint32_t)ttl,
		.type = type,
		.class = ET_DNS_CLASS_IN,
		.count = (uint16_t)count,
		.data_len = size,
		.section = ET_DNS_ANSWERS,
	};
	return add_set(req, &fields, name, addresses);
}

int
evdns_server_request_add_a_reply(struct evdns_server_request *req, const char *name, int n,
                                 const void *addrs, int ttl)
{
	return add_addresses(req, name, ET_DNS_A, sizeof(struct in_addr), n, addrs, ttl);
}

int
evdns_server_request_add_aaaa_reply(struct evdns_server_request *req, const char *name, int n,
                                    const void *addrs, int ttl)
{
	return add_addresses(req, name, ET_DNS_AAAA, sizeof(struct in6_addr), n, addrs, ttl);
}

int
evdns_server_request_add_ptr_reply(struct evdns_server_request *req, struct in_addr *in,
                                   const char *inaddr_name, const char *hostname, int ttl)
{
	char reverse_name[ET_DNS_REVERSE_TEXT_SIZE];
	if ((in == NULL) == (inaddr_name == NULL))
		return -1;
	if (in != NULL)
		et_dns_reverse_text((const uint8_t *)in, sizeof *in, reverse_name);
	return evdns_server_request_add_reply(req, EVDNS_ANSWER_SECTION,
	                                      in ? reverse_name : inaddr_name, EVDNS_TYPE_PTR,
	                                      EVDNS_CLASS_INET, ttl, -1, 1, hostname);
}

int
evdns_server_request_add_cname_reply(struct evdns_server_request *req, const char *name,
                                     const char *cname, int ttl)
{
	return evdns_server_request_add_reply(req, EVDNS_ANSWER_SECTION, name, EVDNS_TYPE_CNAME,
	                                      EVDNS_CLASS_INET, ttl, -1, 1, cname);
}

void
evdns_server_request_set_flags(struct evdns_server_request *req, int flags)
{
	req->flags = (req->flags & ~(EVDNS_FLAGS_AA | EVDNS_FLAGS_RD)) | flags;
}

static enum et_parse
write_questions(struct et_dns_writer *out, const struct evdns_server_request *request)
{
	struct et_dns_question question;
	for (int i = 0; i < request->nquestions; i++) {
		question.type = (uint16_t)request->questions[i]->type;
		question.class = (uint16_t)request->questions[i]->class;
		if (!name_from_string(&question.name, request->questions[i]->name))
			return ET_MALFORMED;
		if (!et_dns_write_question(out, &question))
			return ET_TOO_LONG;
	}
	return ET_DONE;
}

static bool
write_set(struct et_dns_writer *out, const struct record_set *set)
{
	struct et_dns_record record = {
		.owner = set->bytes,
		.type = set->type,
		.class = set->class,
		.ttl = set->ttl,
		.data_len = set->data_len,
		.data_is_name = set->data_is_name,
		.data = set->bytes + set->owner_len,
	};
	for (unsigned i = 0; i < set->count; i++, record.data += set->data_len)
		if (!et_dns_write_record(out, set->section, &record))
			return false;
	return true;
}

static bool
write_records(struct et_dns_writer *out, const struct et_dns_request *request, bool adds_opt)
{
	for (unsigned section = ET_DNS_ANSWERS; section <= ET_DNS_ADDITIONAL; section++) {
		const struct record_set *set;
		for (size_t at = 0; at < request->records_len; at += size_of_set(set)) {
			set = (const struct record_set *)(request->records + at);
			bool is_replaced = adds_opt && set->type == ET_DNS_OPT;
			if (set->section == section && !is_replaced && !write_set(out, set))
				return false;
		}
	}
	return true;
}

/* With `adds_opt`, room is kept for an OPT record of ours, in place of any of the program's. */
static enum et_parse
write_sections(struct et_dns_writer *out, const struct et_dns_request *request, bool adds_opt)
{
	size_t kept = adds_opt ? ET_DNS_OPT_SIZE : 0;
	out->room -= kept;
	enum et_parse result = write_questions(out, &request->public);
	if (result == ET_DONE && !write_records(out, request, adds_opt))
		result = ET_TOO_LONG;
	out->room += kept;
	return result;
}

/* Returns the length, or 0 if the program has made a question unsendable. */
static size_t
write_reply(const struct et_dns_request *request, unsigned rcode, uint8_t *reply, size_t room)
{
	bool has_edns = request->edns_udp_size > 0;
	bool adds_opt = has_edns && !request->has_opt_record;
	uint16_t flags =
		request->public.flags | ET_DNS_QR | request->opcode | (rcode & ET_DNS_RCODE);
	struct et_dns_writer out;

	et_dns_write_begin(&out, reply, room, request->id, flags);
	enum et_parse result = write_sections(&out, request, adds_opt);
	if (result == ET_MALFORMED)
		return 0;
	/* RFC 6891 section 7: a truncated reply has an OPT record too. */
	if (result == ET_TOO_LONG && has_edns && !adds_opt) {
		adds_opt = true;
		et_dns_write_begin(&out, reply, room, request->id, flags);
		write_sections(&out, request, adds_opt);
	}
	if (result == ET_TOO_LONG)
		out.header.flags |= ET_DNS_TC;
	if (adds_opt)
		et_dns_write_opt(&out, ET_DNS_PLAIN_UDP_SIZE, rcode);
	return et_dns_write_end(&out);
}

/* What the client takes, or less if the reply cannot be that long. */
static size_t
room_for_reply(const struct et_dns_request *request)
{
	size_t limit =
		ET_MIN(ET_MAX(request->edns_udp_size, ET_DNS_PLAIN_UDP_SIZE), MAX_UDP_PAYLOAD);
	size_t longest = ET_DNS_HEADER_SIZE + request->public.nquestions * MAX_QUESTION_SIZE +
	                 request->records_wire_size + ET_DNS_OPT_SIZE;
	return ET_MIN(longest, request->port->ops->is_stream ? ET_DNS_MAX_SIZE : limit);
}

int
et_dns_request_respond(struct et_dns_request *request, unsigned rcode)
{
	uint8_t on_stack[STACK_REPLY_SIZE];
	size_t room = room_for_reply(request);
	uint8_t *reply = room <= sizeof on_stack ? on_stack : et_malloc(room);
	if (reply == NULL)
		return -1;
	size_t len = write_reply(request, rcode, reply, room);
	int result = len > 0 ? et_dns_request_end(request, reply, len) : -1;
	if (reply != on_stack)
		et_free(reply);
	return result;
}

int
evdns_server_request_respond(struct evdns_server_request *req, int err)
{
	if (err < 0 || err > ET_DNS_RCODE)
		return -1;
	return et_dns_request_respond(et_dns_request_of(req), (unsigned)err);
}
