/* Handing a server's connection over to another protocol, after a 101. */
#ifndef ET_HTTP_SERVER_UPGRADE_H
#define ET_HTTP_SERVER_UPGRADE_H

#include "sys/queue.h"

#include <event2/http.h>

#include "http/layers.h"
#include "http/server/budget.h"

/* Embedded in the other protocol's object. It counts as one of the server's connections. */
struct et_http_session {
	/* Set by the owner. evhttp_free calls it, and it must call et_http_leave_server. */
	void (*drop)(struct et_http_session *session);

	/* Set by the owner too. Neither may free the session or call the program. The first says
	 * that the server is draining, perhaps more than once. The second says that it is over its
	 * memory budget, and that the message being received must be freed. */
	void (*drain)(struct et_http_session *session);
	void (*evict)(struct et_http_session *session);

	/* Enabled both ways, with no callbacks or timeouts. Its output holds the 101. Its input may
	 * hold bytes that came after the request, for which no read callback will come. */
	struct bufferevent *bev;

	struct evhttp *server;
	LIST_ENTRY(et_http_session) link;
	struct et_http_account account;
};

/* Answers a held request with 101 and its output headers, fills in `session`, and frees the request
 * and its connection without their callbacks. On failure it returns false, and the request has been
 * handed back as by a reply. */
bool et_http_upgrade(struct evhttp_request *req, struct et_http_session *session);

/* Says how much memory the message being received takes. It may evict this session or another
 * connection, and so call the program. For the server's thread. */
void et_http_charge_session(struct et_http_session *session, size_t bytes);

/* Stops counting the session. Only this call needs the server's thread. */
void et_http_leave_server(struct et_http_session *session);

/* Keeps the socket of a bufferevent that is about to be freed, and drops its input, until the peer
 * closes or a few seconds have passed. It does not keep the loop alive. */
void et_http_linger(struct evhttp *http, struct bufferevent *bev);

/* Frees the bufferevent and closes its socket, whatever its options. */
void et_http_close_session(struct et_http_session *session);

#endif
