/* DNS messages on a stream, each after its length (RFC 7766), for the resolver and the server.
 *
 * This is no bufferevent because a stream's lock comes before the resolver's. */
#ifndef ET_DNS_NET_TCP_H
#define ET_DNS_NET_TCP_H

#include <event2/buffer.h>

#include "dns/net/socket.h"
#include "wire/span.h"

struct et_dns_tcp {
	struct et_dns_socket socket;
	struct evbuffer *input, *output; /* NULL while it is closed. */
};

/* Takes over `fd`, which may still be connecting, and closes it if memory runs out. */
bool et_dns_tcp_open(struct et_dns_tcp *tcp, struct event_base *base, et_socket_t fd,
                     event_callback_fn ready, void *arg);

bool et_dns_tcp_is_open(const struct et_dns_tcp *tcp);

/* Does nothing to one that is closed or all zeros. */
void et_dns_tcp_close(struct et_dns_tcp *tcp);

/* False if memory ran out. A broken connection shows later, in the flush that EV_WRITE prompts. */
bool et_dns_tcp_send(struct et_dns_tcp *tcp, const uint8_t *message, size_t len);

/* Writes what the socket takes, and asks for EV_WRITE if more is left. False if it is broken. */
bool et_dns_tcp_flush(struct et_dns_tcp *tcp);

/* Reads once. False when no more will come. */
bool et_dns_tcp_receive(struct et_dns_tcp *tcp);

/* Shows the first message: ET_DONE, ET_NEED_MORE, or ET_TOO_LONG for lack of memory. */
enum et_parse et_dns_tcp_peek(struct et_dns_tcp *tcp, const uint8_t **message, size_t *len);

/* Discards that message. */
void et_dns_tcp_consume(struct et_dns_tcp *tcp, size_t len);

#endif
