/* A whole session, with one allocation or system call failing. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"
#include "support/faults.h"
#include "support/memory.h"
#include "support/sockets.h"

static const struct bytes request =
	BYTES(HANDSHAKE "Sec-WebSocket-Protocol: p\r\n\r\n\x01\x81" NO_MASK "x\x89\x81" NO_MASK
                        "p\x80\x83" NO_MASK "yzw\x88\x80" NO_MASK);
static const struct bytes answer = BYTES("\x8a\x01p\x82\x04xyzw\x88\x00");

static bool filtered;
static int open_sessions;

static void
echo(struct evws_connection *ws, int type, const unsigned char *data, size_t len, void *unused)
{
	evws_send_binary(ws, (const char *)data, len);
}

static void
count_close(struct evws_connection *ws, void *unused)
{
	open_sessions--;
}

static void
upgrade(struct evhttp_request *req, void *unused)
{
	struct evws_connection *ws = evws_new_session(req, echo, NULL, 0);
	if (ws != NULL) {
		open_sessions++;
		evws_connection_set_closecb(ws, count_close, NULL);
	}
}

static struct bufferevent *
try_filter(struct event_base *on, void *unused)
{
	struct bufferevent *below = filtered ? bufferevent_socket_new(on, -1, 0) : NULL;
	struct bufferevent *filter =
		below ? bufferevent_filter_new(below, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL)
		      : NULL;
	if (below != NULL && filter == NULL)
		bufferevent_free(below);
	return filter;
}

/* RUN_UNTIL would make a timer. */
static bool
gets_whole_answer(void)
{
	char inbox[1024] = "";
	size_t len = 0;
	client = connect_to(&address);
	send(client, request.data, request.len, 0);
	for (ssize_t got; (got = recv(client, inbox + len, sizeof inbox - 1 - len, 0)) != 0;) {
		if (got < 0 && errno != EAGAIN)
			break;
		len += got > 0 ? got : 0;
		event_base_loop(base, EVLOOP_NONBLOCK);
	}
	shutdown(client, SHUT_WR);
	while (open_sessions > 0)
		event_base_loop(base, EVLOOP_ONCE);

	const char *gap = strstr(inbox, " 101 ") ? strstr(inbox, "\r\n\r\n") : NULL;
	len = gap ? inbox + len - (gap + 4) : 0;
	if (len >= 4 && memcmp(gap + len, "\x88\x02\x03\xf3", 4) == 0)
		len -= 4;
	ck_assert(len == 0 || (len <= answer.len && memcmp(gap + 4, answer.data, len) == 0));
	return len == answer.len;
}

static bool
play_session(void)
{
	bool finished = false;
	if ((base = event_base_new()) != NULL && (http = evhttp_new(base)) != NULL) {
		evhttp_set_gencb(http, upgrade, NULL);
		evhttp_set_bevcb(http, try_filter, NULL);
		int listener = loopback_socket(SOCK_STREAM, &address);
		if (evhttp_accept_socket(http, listener) == 0)
			finished = gets_whole_answer();
		else
			close(listener);
	}
	scene_tear_down();
	http = NULL;
	return finished;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(a_failed_allocation_ends_the_session_without_a_gap_or_a_leak, 2)
{
	filtered = _i;
	refuse_each_allocation(play_session);
}
#endif

TEST_OURS_EACH(a_failed_system_call_ends_the_session_without_a_gap_or_a_leak, 2)
{
	filtered = _i;
	fail_each_system_call(play_session);
}
