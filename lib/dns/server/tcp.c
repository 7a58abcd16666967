/* A server port on a listener, and its clients' connections.
 *
 *   PAUSED <--too many open requests or unsent bytes; fewer--> READING --EOF--> INPUT_ENDED
 *   any --idle, broken, done after INPUT_ENDED, or the port closes--> DROPPED
 *
 * The read event is added only while READING. A DROPPED connection is in no list, and its memory
 * lasts until the program has ended its requests. */
#include <limits.h>
#include <string.h>

#include <event2/listener.h>

#include "dns/net/tcp.h"
#include "dns/server/server.h"
#include "sys/alloc.h"
#include "sys/assert.h"

enum {
	DEFAULT_MAX_CLIENTS = 10,
	DEFAULT_IDLE_TIMEOUT_S = 10,
	/* Past either of these a client is not read. */
	MAX_OPEN_REQUESTS = 128,
	MAX_UNSENT_BYTES = 64 * 1024,
};

TAILQ_HEAD(client_list, et_dns_connection);

struct tcp_port {
	struct evdns_server_port port;
	struct evconnlistener *listener;
	struct et_deferred listener_gone;
	struct client_list clients;
	size_t client_count, max_clients;
	int64_t idle_timeout_ns; /* 0: none. */
	struct et_dns_deadlines idle_timeouts;
};

struct et_dns_connection {
	struct tcp_port *owner;
	TAILQ_ENTRY(et_dns_connection) link;
	struct et_dns_tcp tcp;
	struct et_dns_peer peer;
	struct et_dns_deadline idle_timeout;
	unsigned references; /* The connection's, each request's, and its running callback's. */
	unsigned open_requests;
	enum { PAUSED, READING, INPUT_ENDED, DROPPED } state;
};

static struct tcp_port *
tcp_port_of(struct evdns_server_port *port)
{
	return ET_CONTAINER_OF(port, struct tcp_port, port);
}

static void
release_client(struct et_dns_connection *client)
{
	if (--client->references == 0)
		et_free(client);
}

static void
unlist_client(struct et_dns_connection *client)
{
	struct tcp_port *self = client->owner;
	et_assert(client->state != DROPPED);
	client->state = DROPPED;
	et_dns_deadline_clear(&self->idle_timeouts, &client->idle_timeout);
	TAILQ_REMOVE(&self->clients, client, link);
	self->client_count--;
}

/* From the loop only. */
static void
drop_client(struct et_dns_connection *client)
{
	unlist_client(client);
	et_dns_tcp_close(&client->tcp);
	release_client(client);
}

/* Only whole messages restart it, so a trickle of bytes cannot hold a place. */
static void
restart_idle_timeout(struct et_dns_connection *client)
{
	struct tcp_port *self = client->owner;
	if (self->idle_timeout_ns > 0 && client->open_requests == 0)
		et_dns_deadline_set(&self->idle_timeouts, self->port.events, &client->idle_timeout,
		                    self->idle_timeout_ns);
	else
		et_dns_deadline_clear(&self->idle_timeouts, &client->idle_timeout);
}

static void
on_client_idle(struct et_dns_deadline *timeout)
{
	drop_client(ET_CONTAINER_OF(timeout, struct et_dns_connection, idle_timeout));
}

static bool
may_take_more(const struct et_dns_connection *client)
{
	return client->open_requests < MAX_OPEN_REQUESTS &&
	       evbuffer_get_length(client->tcp.output) < MAX_UNSENT_BYTES;
}

/* False if the connection cannot go on. */
static bool
deliver_requests(struct et_dns_connection *client)
{
	const uint8_t *message;
	size_t len;
	while (client->state != DROPPED && may_take_more(client)) {
		enum et_parse next = et_dns_tcp_peek(&client->tcp, &message, &len);
		if (next != ET_DONE)
			return next == ET_NEED_MORE;
		struct et_dns_request *request = et_dns_request_new(message, len, &client->peer);
		et_dns_tcp_consume(&client->tcp, len);
		if (request == NULL)
			continue;
		request->client = client;
		client->references++;
		client->open_requests++;
		restart_idle_timeout(client);
		et_dns_port_deliver(&client->owner->port, request);
	}
	return true;
}

/* A client that has finished sending still gets its replies. False when it is done or broken. */
static bool
update_reading(struct et_dns_connection *client)
{
	if (client->state == PAUSED && may_take_more(client)) {
		if (event_add(&client->tcp.socket.readable, NULL) < 0)
			return false;
		client->state = READING;
	} else if (client->state == READING && !may_take_more(client)) {
		event_del(&client->tcp.socket.readable);
		client->state = PAUSED;
	}
	return client->state != INPUT_ENDED || client->open_requests > 0 ||
	       evbuffer_get_length(client->tcp.output) > 0;
}

/* False if the connection is to be dropped. A callback may have done that already. */
static bool
serve(struct et_dns_connection *client, short what)
{
	if ((what & EV_READ) && !et_dns_tcp_receive(&client->tcp)) {
		event_del(&client->tcp.socket.readable);
		client->state = INPUT_ENDED;
	}
	bool is_good = et_dns_tcp_flush(&client->tcp) && deliver_requests(client);
	return client->state == DROPPED || (is_good && update_reading(client));
}

static void
on_client_ready(evutil_socket_t fd, short what, void *arg)
{
	struct et_dns_connection *client = arg;
	struct evdns_server_port *port = &client->owner->port;
	et_lock(port->lock);
	port->references++;
	client->references++;
	if (client->state == DROPPED || serve(client, what)) {
		release_client(client);
	} else {
		client->references--; /* The connection's own is still there. */
		drop_client(client);
	}
	et_dns_port_leave(port);
}

static void
add_client(struct tcp_port *self, et_socket_t fd, const struct sockaddr *address, size_t size)
{
	bool is_welcome = !self->port.closed && self->client_count < self->max_clients;
	struct et_dns_connection *client = is_welcome ? et_calloc(1, sizeof *client) : NULL;
	if (client == NULL) {
		et_socket_close(fd);
		return;
	}
	evutil_make_socket_nonblocking(fd); /* The listener may leave sockets blocking. */
	et_socket_set_option(fd, ET_OPTION_NO_DELAY, 1);
	if (!et_dns_tcp_open(&client->tcp, self->port.events, fd, on_client_ready, client)) {
		et_free(client);
		return;
	}
	client->owner = self;
	client->references = 1;
	client->peer.size = ET_MIN(size, sizeof client->peer.storage);
	memcpy(&client->peer.storage, address, client->peer.size);
	TAILQ_INSERT_TAIL(&self->clients, client, link);
	self->client_count++;
	restart_idle_timeout(client);
	if (!update_reading(client))
		drop_client(client);
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address, int size,
          void *arg)
{
	struct tcp_port *self = arg;
	et_lock(self->port.lock);
	add_client(self, fd, address, (size_t)size);
	et_unlock(self->port.lock);
}

static int
send_reply(struct et_dns_request *request, const uint8_t *reply, size_t len)
{
	struct et_dns_connection *client = request->client;
	if (client->state == DROPPED)
		return 0;
	if (!et_dns_tcp_send(&client->tcp, reply, len))
		return -ENOMEM;
	return evbuffer_get_length(client->tcp.output) > 0;
}

/* Any thread may get here, so it is left to the loop to read on or to close. */
static void
on_request_ended(struct et_dns_request *request)
{
	struct et_dns_connection *client = request->client;
	client->open_requests--;
	if (client->state != DROPPED) {
		restart_idle_timeout(client);
		if (client->state != READING)
			event_active(&client->tcp.socket.writable, EV_WRITE, 1);
	}
	release_client(client);
}

/* A listener that another thread frees may still be on its way into on_accept. */
static void
on_listener_gone(void *arg, bool abandoned)
{
	struct evdns_server_port *port = arg;
	et_lock(port->lock);
	et_dns_port_leave(port);
}

static void
close_port(struct evdns_server_port *port)
{
	struct tcp_port *self = tcp_port_of(port);
	struct client_list dropped = TAILQ_HEAD_INITIALIZER(dropped);
	struct et_dns_connection *client, *next;
	while ((client = TAILQ_FIRST(&self->clients)) != NULL) {
		unlist_client(client);
		TAILQ_INSERT_TAIL(&dropped, client, link);
	}

	et_unlock(port->lock);
	evconnlistener_free(self->listener);
	TAILQ_FOREACH(client, &dropped, link)
		et_dns_tcp_close(&client->tcp);
	et_dns_deadlines_stop(&self->idle_timeouts);
	et_lock(port->lock);

	TAILQ_FOREACH_SAFE(client, &dropped, link, next)
		release_client(client);
	port->references++;
	et_defer_init(&self->listener_gone, et_default_priority(port->events), on_listener_gone,
	              port);
	et_defer(port->events, &self->listener_gone);
}

static void
destroy_port(struct evdns_server_port *port)
{
	et_free(tcp_port_of(port));
}

struct evdns_server_port *
evdns_add_server_port_with_listener(struct event_base *base, struct evconnlistener *listener,
                                    int flags, evdns_request_callback_fn_type callback,
                                    void *user_data)
{
	static const struct et_dns_port_ops ops = {
		.send = send_reply,
		.request_ended = on_request_ended,
		.close = close_port,
		.destroy = destroy_port,
		.is_stream = true,
	};
	struct tcp_port *self = listener ? et_calloc(1, sizeof *self) : NULL;
	if (self == NULL ||
	    !et_dns_port_init(&self->port, &ops, base, flags, callback, user_data)) {
		et_free(self);
		return NULL;
	}
	self->listener = listener;
	self->max_clients = DEFAULT_MAX_CLIENTS;
	self->idle_timeout_ns = DEFAULT_IDLE_TIMEOUT_S * ET_NS_PER_S;
	TAILQ_INIT(&self->clients);
	et_dns_deadlines_init(&self->idle_timeouts, self->port.lock, on_client_idle);
	et_free_hook_add(self->port.events, &self->port.free_hook);
	evconnlistener_set_cb(listener, on_accept, self);
	return &self->port;
}

int
evdns_server_port_set_option(struct evdns_server_port *port, enum evdns_server_option option,
                             size_t value)
{
	if (!port->ops->is_stream ||
	    (option != EVDNS_SOPT_TCP_MAX_CLIENTS && option != EVDNS_SOPT_TCP_IDLE_TIMEOUT))
		return -1;
	struct tcp_port *self = tcp_port_of(port);
	struct et_dns_connection *client;
	et_lock(port->lock);
	if (option == EVDNS_SOPT_TCP_MAX_CLIENTS) {
		self->max_clients = value;
	} else {
		self->idle_timeout_ns = (int64_t)ET_MIN(value, INT_MAX) * ET_NS_PER_S;
		TAILQ_FOREACH(client, &self->clients, link)
			restart_idle_timeout(client);
	}
	et_unlock(port->lock);
	return 0;
}
