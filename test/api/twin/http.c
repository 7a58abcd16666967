/* An evhttp server with one client, which sends requests whole, in pieces or pipelined. */
#include <event2/http.h>

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <event2/buffer.h>

#include "allowed.h"
#include "stream.h"
#include "support/loop.h"
#include "support/traces.h"

enum { MOST_UNANSWERED = 4 };

struct server {
	struct actor *actor;
	struct evhttp *http;
	struct evhttp_request *open; /* Held, or with a reply that has begun. */
	enum { HELD, STREAMING } reply;
	struct peer client;
	struct evbuffer *unsent;       /* The client's. */
	struct bufferevent *transport; /* From the first handler to the close. */
	int requests, handled;
	bool sent_date;
};

static unsigned offered_features;

static void
observe(struct server *server, const char *occasion)
{
	peer_receive(&server->client);
	record(server->actor, "%s(peer=%zu%s)", occasion, server->client.received.bytes,
	       server->client.saw_end ? ",closed" : "");
}

static size_t
random_size(struct server *server, bool bulk)
{
	return 1 + roll(server->actor, bulk && one_in(server->actor, 3) ? 12000 : 300);
}

/* The server */

static void
on_complete(struct evhttp_request *request, void *server)
{
	observe(server, "COMPLETE");
}

static void
on_close(struct evhttp_connection *connection, void *argument)
{
	struct server *server = argument;
	observe(server, "CLOSE");
	server->transport = NULL;
	/* One that is still attached goes with its connection. */
	if (server->open != NULL && evhttp_request_get_connection(server->open) != NULL)
		server->open = NULL;
}

static struct evbuffer *
new_body(struct server *server, const char *call)
{
	struct evbuffer *body = evbuffer_new();
	size_t length = random_size(server, uses(BULK_OUTPUT));
	record(server->actor, "%s(%zu)", call, length);
	evbuffer_add(body, noise_from(length), length);
	return body;
}

static void advance_reply(struct server *server);

static void
on_chunk_written(struct evhttp_connection *connection, void *server)
{
	observe(server, "CHUNK_WRITTEN");
	advance_reply(server);
}

static void
advance_stream(struct server *server)
{
	struct evhttp_request *request = server->open;
	bool cut_off = server->client.has_ended && evhttp_request_get_connection(request) != NULL;
	if (one_in(server->actor, 3) && !(cut_off && allowed(HALF_CLOSE_KEEPS_REPLIES))) {
		record(server->actor, "reply_end");
		server->open = NULL;
		evhttp_send_reply_end(request);
		return;
	}
	struct evbuffer *body = new_body(server, "chunk");
	evhttp_send_reply_chunk_with_cb(request, body,
	                                one_in(server->actor, 2) ? on_chunk_written : NULL, server);
	evbuffer_free(body);
}

static void
advance_reply(struct server *server)
{
	struct evhttp_request *request = server->open;
	if (request == NULL)
		return;
	if (server->reply == STREAMING) {
		advance_stream(server);
		return;
	}
	int choice = roll(server->actor, 16);
	if (choice < 4) {
		record(server->actor, "reply_start");
		server->reply = STREAMING;
		evhttp_send_reply_start(request, HTTP_OK, NULL);
		advance_stream(server);
		return;
	}
	server->open = NULL;
	if (choice == 4 && uses(FREES)) {
		record(server->actor, "connection_free");
		evhttp_connection_free(evhttp_request_get_connection(request));
	} else if (choice == 5 && uses(CLOSES)) {
		record(server->actor, "send_error");
		server->sent_date = true;
		evhttp_send_error(request, HTTP_INTERNAL, NULL);
	} else {
		struct evbuffer *body = new_body(server, "reply");
		evhttp_send_reply(request, HTTP_OK, NULL, body);
		evbuffer_free(body);
	}
}

static void
on_request(struct evhttp_request *request, void *argument)
{
	struct server *server = argument;
	struct evbuffer *body = evhttp_request_get_input_buffer(request);
	struct tally tally = { 0 };
	tally_add(&tally, evbuffer_pullup(body, -1), evbuffer_get_length(body));
	bool completes = one_in(server->actor, 2);
	server->handled++;
	/* A reply that has a completion callback shares its write with no later one. */
	completes |= server->requests > server->handled && allowed(SHARED_WRITES);
	observe(server, "HANDLER");
	record(server->actor, "uri=%s,body=%zu:%x%s", evhttp_request_get_uri(request), tally.bytes,
	       tally.hash, completes ? ",on_complete" : "");

	ck_assert_ptr_null(server->open);
	server->open = request;
	server->reply = HELD;
	server->transport =
		evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
	lift_write_cap(server->transport);
	evhttp_add_header(evhttp_request_get_output_headers(request), "Date", "always the same");
	evhttp_connection_set_closecb(evhttp_request_get_connection(request), on_close, server);
	if (completes)
		evhttp_request_set_on_complete_cb(request, on_complete, server);
	if (!one_in(server->actor, 4))
		advance_reply(server);
	if (uses(LOOP_BREAKS) && one_in(server->actor, 4))
		disturb_loop(server->actor);
}

/* Never with deferred callbacks, on which libevent's server cuts replies short and aborts. */
static struct bufferevent *
new_transport(struct event_base *owner, void *argument)
{
	struct server *server = argument;
	record(server->actor, "ACCEPT");
	return bufferevent_socket_new(owner, -1, BEV_OPT_CLOSE_ON_FREE);
}

/* The client */

static void
compose_request(struct server *server)
{
	int kind = roll(server->actor, 4);
	bool closes = uses(CLOSES) && one_in(server->actor, 8);
	size_t length = kind < 2 ? 0 : random_size(server, uses(BULK_INPUT));
	record(server->actor, "peer_composes(/%d,%zu%s%s)", ++server->requests, length,
	       kind == 3 ? ",chunked" : "", closes ? ",close" : "");
	evbuffer_add_printf(server->unsent, "%s /%d HTTP/1.1\r\nHost: twin\r\n%s",
	                    length ? "POST" : "GET", server->requests,
	                    closes ? "Connection: close\r\n" : "");
	if (kind == 3)
		evbuffer_add_printf(server->unsent, "Transfer-Encoding: chunked\r\n\r\n%zx\r\n",
		                    length);
	else
		evbuffer_add_printf(server->unsent, "Content-Length: %zu\r\n\r\n", length);
	evbuffer_add(server->unsent, noise_from(length), length);
	if (kind == 3)
		evbuffer_add_printf(server->unsent, "\r\n0\r\n\r\n");
}

static bool
pipelines(void)
{
	return uses(PIPELINING) && !(uses(DISPATCH_LIMITS) && allowed(PIPELINED_INPUT));
}

static bool
may_compose(const struct server *server)
{
	int waiting = server->requests - server->handled;
	if (pipelines())
		return waiting < MOST_UNANSWERED;
	return waiting == 0 && server->open == NULL &&
	       (server->transport == NULL ||
	        evbuffer_get_length(bufferevent_get_output(server->transport)) == 0);
}

static void
let_client_send(struct server *server)
{
	int wanted = pipelines() ? 1 + roll(server->actor, 3) : 1;
	while (wanted-- > 0 && may_compose(server))
		compose_request(server);
	size_t length = evbuffer_get_length(server->unsent);
	if (length == 0)
		return;
	if (one_in(server->actor, 4))
		length = 1 + roll(server->actor, (int)length);
	record(server->actor, "peer_sends(%zu)", length);
	peer_send_raw(&server->client, evbuffer_pullup(server->unsent, (ev_ssize_t)length), length);
	evbuffer_drain(server->unsent, length);
}

/* libevent then drops the requests that wait behind the present one. */
static bool
may_half_close(const struct server *server)
{
	int waiting = server->requests - server->handled;
	return uses(HALF_CLOSES) && (waiting == 0 || (waiting == 1 && server->requests == 1) ||
	                             !allowed(HALF_CLOSE_KEEPS_REPLIES));
}

static void
let_client_move(struct server *server)
{
	struct peer *client = &server->client;
	if (client->state == PEER_CLOSED || client->has_ended || client->saw_end)
		return;
	if (one_in(server->actor, 2))
		let_client_send(server);
	if (may_half_close(server) && one_in(server->actor, 8)) {
		record(server->actor, "peer_half_closes");
		peer_half_close(client);
	} else if (uses(CLOSES) && one_in(server->actor, 20)) {
		record(server->actor, "peer_closes");
		peer_close(client);
	}
}

/* The role */

static void
connect_client(struct server *server)
{
	/* Bound with no name, it gets an unused one in the abstract namespace. */
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	socklen_t length = sizeof address;
	int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof address.sun_family), 0);
	ck_assert_int_eq(getsockname(listener, (struct sockaddr *)&address, &length), 0);
	ck_assert_int_eq(listen(listener, 1), 0);
	ck_assert_int_eq(evhttp_accept_socket(server->http, listener), 0);
	server->client = (struct peer){ .fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0),
		                        .far_fd = -1 };
	ck_assert_int_eq(connect(server->client.fd, (struct sockaddr *)&address, length), 0);
}

static void
start(struct actor *actor)
{
	struct server *server = actor->self = calloc(1, sizeof *server);
	server->actor = actor;
	server->unsent = evbuffer_new();
	server->http = evhttp_new(base);
	evhttp_set_gencb(server->http, on_request, server);
	if (one_in(actor, 4))
		evhttp_set_bevcb(server->http, new_transport, server);
	/* Without one, Eventail limits the time to send headers. */
	int timeout_ms = (uses(TIMEOUTS) ? 1 + roll(actor, 3) : 1000) * PAUSE_MS + 100;
	record(actor, "server(timeout=%d)", timeout_ms);
	if (uses(TIMEOUTS) || allowed(HEADER_TIME_LIMIT))
		evhttp_set_timeout_tv(server->http, MS(timeout_ms));
	connect_client(server);
}

static void
act(struct actor *actor, const char *occasion)
{
	observe(actor->self, occasion);
	let_client_move(actor->self);
	if (one_in(actor, 2))
		advance_reply(actor->self);
}

static void
stop(struct actor *actor)
{
	struct server *server = actor->self;
	record(actor, "evhttp_free");
	evhttp_free(server->http);
	if (server->open != NULL)
		evhttp_send_reply_end(server->open);
}

static void
finish(struct actor *actor)
{
	struct server *server = actor->self;
	observe(server, "FINISHED");
	if (!server->sent_date)
		record(actor, "output_hash=%x", server->client.received.hash);
	peer_close(&server->client);
	evbuffer_free(server->unsent);
	free(server);
}

static void
play(uint64_t seed, FILE *trace)
{
	static const struct role role = { start, act, stop, finish };
	play_program(seed, trace, &role, offered_features);
}

TEST(http_servers_look_the_same)
{
	offered_features = EVERY_FEATURE;
	if (allowed(BODY_READS))
		offered_features &= ~BULK_INPUT;
	compare_some_traces(play, 500);
}
END_TEST

/* Large bodies take fewer turns, so nothing here counts turns. */
TEST(http_uploads_end_alike)
{
	offered_features = BULK_INPUT | BULK_OUTPUT | PIPELINING | TIMEOUTS | HALF_CLOSES | CLOSES |
	                   FREES | BASE_FLAGS | CROWDS;
	compare_some_traces(play, 200);
}
END_TEST
