/* The crowd. Each place in it keeps its kind and manner, so that the load is even, and is taken by
 * a new peer when the last has gone. Whatever arrives is held against the script. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/bufferevent_ssl.h>
#include <eventail.h>

#include "soak.h"
#include "support/tls.h"

enum manner { BRISK, SLOW_WRITER, SLOW_READER, SILENT, VANISHING, MANNERS };

enum { USUAL_ROUNDS = 8, SIP = 4096, USUAL_PAYLOAD = 2000 };

struct peer {
	enum kind kind;
	enum manner manner;
	enum { ABSENT, UPGRADING, TALKING, SAYING_GOODBYE, AWAITING_END, ABOUT_TO_VANISH } stage;
	int rounds_left;
	struct bufferevent *stream;
	struct script script; /* What is still to be sent, and what is still to come. */
	struct event *timer;
};

static const char *const kind_names[] = { "echo", "filtered", "TLS", "HTTP", "HTTPS", "WebSocket" };
static const char *const manner_names[] = { "brisk", "slow writer", "slow reader", "silent",
	                                    "vanishing" };

static SSL_CTX *tls;
static long lives[KINDS][MANNERS], exchanges;
static int64_t bytes_verified;

static _Noreturn void
fail_peer(const struct peer *peer, const char *what, const char *detail)
{
	fail("%s, %s, stage %d, with %zu bytes to come: %s %s", kind_names[peer->kind],
	     manner_names[peer->manner], peer->stage, evbuffer_get_length(peer->script.reply), what,
	     detail);
}

static bool
time_is_up(void)
{
	return elapsed_ms() >= plan.length_ms;
}

/* For a random time, whose mean is a lifetime divided by `parts`. */
static void
rest(struct peer *peer, int parts)
{
	int64_t ms = random_below(1 + 2 * plan.lifetime_ms / parts);
	REQUIRE(event_add(peer->timer, MS(ms)) == 0);
}

static void
rest_briefly(struct peer *peer)
{
	rest(peer, USUAL_ROUNDS * 3);
}

static void
leave(struct peer *peer)
{
	bufferevent_free(peer->stream);
	evbuffer_free(peer->script.request);
	evbuffer_free(peer->script.reply);
	peer->stage = ABSENT;
	lives[peer->kind][peer->manner]++;
	rest(peer, 1000);
}

static void
vanish(struct peer *peer)
{
	struct linger reset = { .l_onoff = (int)random_below(2) };
	REQUIRE(setsockopt(bufferevent_getfd(peer->stream), SOL_SOCKET, SO_LINGER, &reset,
	                   sizeof reset) == 0);
	leave(peer);
}

static void
send_part(struct peer *peer, size_t len)
{
	REQUIRE(evbuffer_remove_buffer(peer->script.request, bufferevent_get_output(peer->stream),
	                               len) >= 0);
}

static void
send_on(struct peer *peer)
{
	size_t left = evbuffer_get_length(peer->script.request);
	send_part(peer, peer->manner == SLOW_WRITER ? 1 + random_below(USUAL_PAYLOAD / 2) : left);
	if (evbuffer_get_length(peer->script.request) > 0)
		rest_briefly(peer);
}

static void
script_round(struct peer *peer)
{
	bool large = peer->manner == SLOW_READER ||
	             (peer->manner != SLOW_WRITER && random_below(16) == 0);
	script_exchange(peer->script, peer->kind,
	                1 + random_below((large ? LONGEST_PAYLOAD : USUAL_PAYLOAD) - 1));
}

static void
end_politely(struct peer *peer)
{
	peer->stage = AWAITING_END;
	REQUIRE(eventail_bufferevent_close(peer->stream, EVENTAIL_CLOSE_SENDING, NULL, NULL,
	                                   NULL) == 0);
}

static void
fall_silent(struct peer *peer)
{
	peer->stage = AWAITING_END;
	if (peer->kind == WEBSOCKET) {
		script_websocket_timeout(peer->script);
	} else {
		script_round(peer);
		send_part(peer, random_below(evbuffer_get_length(peer->script.request)));
	}
}

static void
begin_last_round(struct peer *peer)
{
	if (peer->manner == SILENT) {
		fall_silent(peer);
	} else if (peer->manner == VANISHING) {
		peer->stage = ABOUT_TO_VANISH;
		script_round(peer);
		send_part(peer, random_below(2 * evbuffer_get_length(peer->script.request)));
		int64_t ms = random_below(3);
		REQUIRE(event_add(peer->timer, MS(ms)) == 0);
	} else if (peer->kind == WEBSOCKET) {
		peer->stage = SAYING_GOODBYE;
		script_websocket_close(peer->script);
		send_on(peer);
	} else {
		end_politely(peer);
	}
}

static void
begin_round(struct peer *peer)
{
	if (peer->rounds_left-- == 0 || time_is_up()) {
		begin_last_round(peer);
		return;
	}
	script_round(peer);
	send_on(peer);
}

static void
finish_round(struct peer *peer)
{
	exchanges++;
	if (peer->stage == SAYING_GOODBYE) {
		peer->stage = AWAITING_END;
	} else if (peer->manner == SILENT) {
		fall_silent(peer);
	} else {
		peer->stage = TALKING;
		rest(peer, USUAL_ROUNDS);
	}
}

static void
verify(struct peer *peer, struct evbuffer *input)
{
	char got[SIP], expected[SIP];
	for (int len; (len = evbuffer_remove(input, got, sizeof got - 1)) > 0;) {
		got[len] = '\0';
		if (evbuffer_remove(peer->script.reply, expected, len) != len ||
		    memcmp(got, expected, len) != 0)
			fail_peer(peer, "wrong bytes:",
			          strncmp(got, "HTTP/", 5) == 0 ? got : "in a payload");
		bytes_verified += len;
	}
}

static void
on_input(struct bufferevent *stream, void *arg)
{
	struct peer *peer = arg;
	if (evbuffer_get_length(bufferevent_get_input(stream)) == 0)
		return;
	verify(peer, bufferevent_get_input(stream));
	if (peer->stage >= AWAITING_END)
		return;
	if (evbuffer_get_length(peer->script.reply) == 0) {
		finish_round(peer);
	} else if (peer->manner == SLOW_READER) {
		bufferevent_disable(stream, EV_READ);
		rest_briefly(peer);
	}
}

static void
on_event(struct bufferevent *stream, short what, void *arg)
{
	struct peer *peer = arg;
	if (what == BEV_EVENT_CONNECTED)
		return;
	if (what & BEV_EVENT_TIMEOUT)
		fail_peer(peer, "stalled", "");
	if (peer->stage != AWAITING_END && peer->manner != SILENT)
		fail_peer(peer, "dropped:", what & BEV_EVENT_EOF ? "EOF" : strerror(errno));
	leave(peer);
}

static struct bufferevent *
new_stream(const struct peer *peer)
{
	evutil_socket_t fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
	REQUIRE(fd >= 0);
	if (peer->manner == SLOW_READER)
		REQUIRE(setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){ 2 * SIP }, sizeof(int)) == 0);
	if (peer->kind != TLS && peer->kind != HTTPS)
		return bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);

	SSL *ssl = SSL_new(tls);
	REQUIRE(ssl != NULL);
	if (random_below(4) == 0)
		SSL_set_max_proto_version(ssl, TLS1_2_VERSION);
	return bufferevent_openssl_socket_new(base, fd, ssl, BUFFEREVENT_SSL_CONNECTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

static void
arrive(struct peer *peer)
{
	const struct sockaddr_in *to =
		&plan.doors[peer->kind][peer->manner == SILENT ? IMPATIENT : PATIENT].address;
	const struct timeval *stall = MS(plan.lifetime_ms + PATIENCE_MS);
	peer->script = (struct script){ evbuffer_new(), evbuffer_new() };
	peer->stream = new_stream(peer);
	REQUIRE(peer->script.request && peer->script.reply && peer->stream);
	bufferevent_setcb(peer->stream, on_input, NULL, on_event, peer);
	REQUIRE(bufferevent_set_timeouts(peer->stream, stall, stall) == 0);
	REQUIRE(bufferevent_socket_connect(peer->stream, (const struct sockaddr *)to, sizeof *to) ==
	        0);
	REQUIRE(bufferevent_enable(peer->stream, EV_READ | EV_WRITE) == 0);

	/* A slow peer's rounds are longer. */
	bool slow = peer->manner == SLOW_READER || peer->manner == SLOW_WRITER;
	peer->rounds_left = peer->manner == SILENT
	                            ? 0
	                            : (int)random_below(slow ? USUAL_ROUNDS : 2 * USUAL_ROUNDS) +
	                                      (peer->manner != VANISHING);
	peer->stage = peer->kind == WEBSOCKET ? UPGRADING : TALKING;
	if (peer->stage == UPGRADING) {
		script_upgrade(peer->script);
		send_on(peer);
	} else {
		begin_round(peer);
	}
}

static void
act(evutil_socket_t fd, short what, void *arg)
{
	struct peer *peer = arg;
	if (peer->stage == ABSENT) {
		if (!time_is_up() || lives[peer->kind][peer->manner] == 0)
			arrive(peer);
	} else if (peer->stage == ABOUT_TO_VANISH) {
		vanish(peer);
	} else if (evbuffer_get_length(peer->script.request) > 0) {
		send_on(peer);
	} else if (evbuffer_get_length(peer->script.reply) > 0) {
		REQUIRE(bufferevent_enable(peer->stream, EV_READ) == 0);
	} else {
		begin_round(peer);
	}
}

static void
print_totals(void)
{
	long total = 0;
	printf("%-10s", "peers");
	for (enum manner manner = 0; manner < MANNERS; manner++)
		printf("%13s", manner_names[manner]);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		printf("\n%-10s", kind_names[kind]);
		for (enum manner manner = 0; manner < MANNERS; manner++) {
			printf("%13ld", lives[kind][manner]);
			total += lives[kind][manner];
		}
	}
	printf("\npeers: %ld connections, %ld exchanges, %.1f MB verified\n", total, exchanges,
	       (double)bytes_verified / 1e6);
}

void
peers_run(void)
{
	tls = tls_client_context(0);
	struct peer *peers = calloc(plan.connections, sizeof *peers);
	REQUIRE(peers != NULL);
	for (int i = 0; i < plan.connections; i++) {
		peers[i].kind = i % KINDS;
		peers[i].manner = i / KINDS % MANNERS;
		REQUIRE((peers[i].timer = evtimer_new(base, act, &peers[i])) != NULL);
		rest(&peers[i], 2);
	}

	REQUIRE(event_base_dispatch(base) == 1);
	for (int i = 0; i < plan.connections; i++) {
		if (peers[i].stage != ABSENT)
			fail_peer(&peers[i], "forgotten by the loop", "");
		event_free(peers[i].timer);
	}
	print_totals();
	free(peers);
	SSL_CTX_free(tls);
}
