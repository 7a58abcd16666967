/* What the DNS server's files share. A port's lock guards it and its clients. A request belongs to
 * the program alone, and holds a reference to its port and to its client. */
#ifndef ET_DNS_SERVER_SERVER_H
#define ET_DNS_SERVER_SERVER_H

#include <event2/dns.h>
#include <event2/dns_struct.h>

#include "dns/deadline.h"
#include "dns/net/socket.h"

struct et_dns_request;

/* How a kind of port does its part. All but `destroy` are called with the lock held. */
struct et_dns_port_ops {
	/* 0, 1 if the reply has to wait, or -ENOMEM. */
	int (*send)(struct et_dns_request *request, const uint8_t *reply, size_t len);
	void (*request_ended)(struct et_dns_request *request); /* May be NULL. */
	void (*close)(struct evdns_server_port *port);         /* May release the lock meanwhile. */
	void (*destroy)(struct evdns_server_port *port);       /* Frees the memory too. */
	void (*leave_loop)(struct evdns_server_port *port);    /* After `close`. May be NULL. */
	bool is_stream;
};

/* The first member of a UDP or TCP port. */
struct evdns_server_port {
	const struct et_dns_port_ops *ops;
	struct event_base *events; /* NULL once it has been freed. */
	struct et_free_hook free_hook;
	struct et_lock *lock;
	size_t references; /* The program's until it closes the port, and one for each request. */
	bool closed;
	evdns_request_callback_fn_type callback;
	void *arg;
};

struct et_dns_request {
	struct evdns_server_request public;
	struct evdns_server_port *port;
	struct et_dns_connection *client; /* NULL over UDP. */
	struct et_dns_peer peer;
	uint16_t id, opcode;
	uint16_t edns_udp_size; /* 0 if the client has no EDNS. */
	unsigned rejection;     /* The response code, if this is not for the program to see. */

	/* The reply's records, packed in the order of addition. */
	uint8_t *records;
	size_t records_len, records_room;
	size_t records_wire_size; /* Without compression. */
	bool has_opt_record;
	_Alignas(uint32_t) uint8_t first_records[256];
};

/* False if the arguments are wrong or memory ran out. The caller adds `free_hook` last of all. */
bool et_dns_port_init(struct evdns_server_port *port, const struct et_dns_port_ops *ops,
                      struct event_base *base, int flags, evdns_request_callback_fn_type callback,
                      void *arg);

/* Drops a reference and unlocks, which may destroy the port. */
void et_dns_port_leave(struct evdns_server_port *port);

/* Hands a request to the program, with the lock released meanwhile. The caller has a reference. */
void et_dns_port_deliver(struct evdns_server_port *port, struct et_dns_request *request);

/* Reads a query. NULL if it deserves no reply, or memory ran out. */
struct et_dns_request *et_dns_request_new(const uint8_t *message, size_t len,
                                          const struct et_dns_peer *from);

/* Sends `reply`, unless it is NULL, and frees the request. Returns as evdns_server_request_respond
 * does. It takes the lock itself. */
int et_dns_request_end(struct et_dns_request *request, const uint8_t *reply, size_t len);

/* evdns_server_request_respond, with room for an extended response code. */
int et_dns_request_respond(struct et_dns_request *request, unsigned rcode);

static inline struct et_dns_request *
et_dns_request_of(struct evdns_server_request *public)
{
	return ET_CONTAINER_OF(public, struct et_dns_request, public);
}

#endif
