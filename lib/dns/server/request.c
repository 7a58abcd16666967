/* A request: reading a query into one, and ending it. */
#include <string.h>

#include "dns/server/server.h"
#include "sys/alloc.h"
#include "wire/dns_message.h"

/* Clients send one. The limit bounds what compressed names can make a request cost. */
enum { MAX_QUESTIONS = 64 };

/* With room for any name, so that the program may rewrite it. */
union question {
	struct evdns_server_question public;
	char room[offsetof(struct evdns_server_question, name) + ET_DNS_MAX_NAME];
};

/* One block holds the request, the pointers to its questions, and the questions. */
static struct et_dns_request *
allocate_request(const struct et_dns_header *header, unsigned count, const struct et_dns_peer *from)
{
	size_t pointers_size = count * sizeof(struct evdns_server_question *);
	struct et_dns_request *request =
		et_malloc(sizeof *request + pointers_size + count * sizeof(union question));
	if (request == NULL)
		return NULL;
	request->public = (struct evdns_server_request){
		.flags = header->flags & (ET_DNS_RD | ET_DNS_CD),
		.nquestions = (int)count,
		.questions = (struct evdns_server_question **)(request + 1),
	};
	request->client = NULL;
	request->peer = *from;
	request->id = header->id;
	request->opcode = header->flags & ET_DNS_OPCODE;
	request->edns_udp_size = 0;
	request->rejection = request->opcode != 0 ? ET_DNS_NOTIMP : 0;
	request->records = request->first_records;
	request->records_room = sizeof request->first_records;
	request->records_len = request->records_wire_size = 0;
	request->has_opt_record = false;
	return request;
}

static bool
read_questions(struct evdns_server_request *request, struct et_dns_reader *in)
{
	union question *room = (union question *)(request->questions + request->nquestions);
	struct et_dns_question question;
	for (int i = 0; i < request->nquestions; i++) {
		char *name = room[i].room + offsetof(struct evdns_server_question, name);
		if (!et_dns_read_question(in, &question) ||
		    !et_dns_name_to_text(&question.name, name))
			return false;
		room[i].public.type = question.type;
		room[i].public.class = question.class;
		request->questions[i] = &room[i].public;
	}
	return true;
}

/* Nothing else after the questions matters, not even whether it is well formed. */
static void
read_edns(struct et_dns_request *request, struct et_dns_reader *in,
          const struct et_dns_header *header)
{
	struct et_dns_record record;
	struct et_dns_name owner;
	unsigned left = header->counts[ET_DNS_ANSWERS] + header->counts[ET_DNS_AUTHORITY] +
	                header->counts[ET_DNS_ADDITIONAL];
	while (left-- > 0 && et_dns_read_record(in, &record, &owner)) {
		if (record.type != ET_DNS_OPT)
			continue;
		uint8_t version = (uint8_t)(record.ttl >> 16);
		/* RFC 6891 section 6.1: there is one at most, and the root owns it. */
		if (request->edns_udp_size > 0 || owner.len > 1)
			request->rejection = ET_DNS_FORMERR;
		else if (version > 0 && request->rejection == 0)
			request->rejection = ET_DNS_BADVERS;
		request->edns_udp_size = ET_MAX(record.class, ET_DNS_PLAIN_UDP_SIZE);
	}
}

struct et_dns_request *
et_dns_request_new(const uint8_t *message, size_t len, const struct et_dns_peer *from)
{
	struct et_dns_reader in = { message, len, 0 };
	struct et_dns_header header;
	if (!et_dns_read_header(&in, &header) || (header.flags & ET_DNS_QR))
		return NULL;
	unsigned count = header.counts[ET_DNS_QUESTIONS];
	if (count > MAX_QUESTIONS || (count == 0 && !(header.flags & ET_DNS_OPCODE)))
		return NULL;

	struct et_dns_request *request = allocate_request(&header, count, from);
	if (request == NULL || !read_questions(&request->public, &in)) {
		et_free(request);
		return NULL;
	}
	read_edns(request, &in, &header);
	return request;
}

int
et_dns_request_end(struct et_dns_request *request, const uint8_t *reply, size_t len)
{
	struct evdns_server_port *port = request->port;
	et_lock(port->lock);
	int result = reply && port->events ? port->ops->send(request, reply, len) : 0;
	if (result < 0) {
		et_unlock(port->lock);
		return -1;
	}
	if (port->ops->request_ended != NULL)
		port->ops->request_ended(request);
	et_dns_port_leave(port);

	if (request->records != request->first_records)
		et_free(request->records);
	et_free(request);
	return result;
}

int
evdns_server_request_drop(struct evdns_server_request *req)
{
	return et_dns_request_end(et_dns_request_of(req), NULL, 0);
}

int
evdns_server_request_get_requesting_addr(struct evdns_server_request *req, struct sockaddr *sa,
                                         int addr_len)
{
	const struct et_dns_peer *peer = &et_dns_request_of(req)->peer;
	if (addr_len < (int)peer->size)
		return -1;
	memcpy(sa, &peer->storage, peer->size);
	return (int)peer->size;
}
