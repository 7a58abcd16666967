/* A client's connection: the shared part, and what only a client has. */
#ifndef ET_HTTP_CLIENT_CONNECTION_H
#define ET_HTTP_CLIENT_CONNECTION_H

#include "http/connection.h"
#include "http/timer.h"

enum et_client_state {
	ET_CLIENT_CLOSED,
	ET_CLIENT_DIALING, /* Also while it waits to try again. */
	ET_CLIENT_IDLE,
	ET_CLIENT_BUSY,
	ET_CLIENT_ANSWERED, /* The response is whole, and the request still being written. */
	ET_CLIENT_SPENT,    /* It closes once the program has had the response. */
	ET_CLIENT_CLOSING,
};

struct et_http_dialer {
	struct evdns_base *dns;
	int family;
	char *local_address;
	ev_uint16_t local_port;
	int max_retries, retries;
	struct timeval first_retry, timeout;
	bool timeout_set_alone;
	bool local_address_lost; /* Copying it failed, and no other will do. */
	bool peer_has_answered;  /* At the address that is in `peer` now. */
	int last_error;
	bool worth_retrying; /* An address refused, or did not answer in time. */
	struct et_http_lookup *lookup;
	struct evutil_addrinfo *addresses, *untried;
};

struct et_http_client {
	struct evhttp_connection shared;
	enum et_client_state state;
	int flags;
	unsigned reporting; /* How many outcomes are being told to the program. */
	bool frees_itself, withholds_body;
	bool server_omits_length; /* When it keeps the socket and has no body to send. */
	bool last_use;            /* It closes after this response. */
	struct et_http_timer timer;
	struct et_http_dialer dialer;
};

/* NULL for a server's connection, on which a program may make a client's calls to no effect. */
static inline struct et_http_client *
et_client_side(const struct evhttp_connection *conn)
{
	return conn->role->side == ET_HTTP_CLIENT ? (struct et_http_client *)conn : NULL;
}

#endif
