/* Each thing that a program may do to a TLS bufferevent, from inside each kind of callback. */
#include "openssl_engine.h"

enum place {
	ON_CONNECTED,
	ON_READ,
	ON_WRITE,
	ON_INPUT_CHANGE,
	ON_OUTPUT_CHANGE,
	IN_OPENSSL_HANDSHAKE,
	IN_OPENSSL_READ,
	IN_OPENSSL_WRITE,
	ON_EOF,
	PLACES,
};

enum action {
	FREE,
	DROP_SOCKET,
	CHANGE_SOCKET,
	CLOSE,
	/* The connection goes on after these. */
	TOGGLE,
	WRITE,
	DRAIN_INPUT,
	DRAIN_OUTPUT,
	RENEGOTIATE,
	SET_LIMITS,
	ACTIONS,
};

enum { MESSAGE = 40000 };

static enum place place;
static enum action action;
static bool acted, is_connected;
static int failures, next_peer;
static size_t received, expected;
static SSL_CTX *contexts[2];

static void
drain_input(void)
{
	size_t length = input_length(bev);
	if (evbuffer_drain(bufferevent_get_input(bev), length) == 0)
		received += length;
}

static void
drain_output(void)
{
	size_t length = output_length(bev);
	if (evbuffer_drain(bufferevent_get_output(bev), length) == 0)
		expected -= length;
}

static void
change_socket(void)
{
	int fds[2];
	socket_pair(fds);
	next_peer = fds[1];
	ck_assert_int_eq(bufferevent_replacefd(bev, fds[0]), 0);
}

static void
reach(enum place here)
{
	if (here != place || acted)
		return;
	acted = true;
	switch (action) {
	case FREE:
		free_bev();
		break;
	case DROP_SOCKET:
		ck_assert_int_eq(bufferevent_replacefd(bev, -1), 0);
		break;
	case CHANGE_SOCKET:
		change_socket();
		break;
	case CLOSE:
		start_closing(EVENTAIL_CLOSE_SENDING, NULL);
		break;
	case TOGGLE:
		bufferevent_disable(bev, EV_READ | EV_WRITE);
		bufferevent_enable(bev, EV_READ | EV_WRITE);
		break;
	case WRITE:
		expected += MESSAGE;
		write_filler(bev, MESSAGE);
		break;
	case DRAIN_INPUT:
		drain_input();
		break;
	case DRAIN_OUTPUT:
		drain_output();
		break;
	case RENEGOTIATE:
		bufferevent_ssl_renegotiate(bev);
		break;
	default:
		bufferevent_setwatermark(bev, EV_READ, 0, 100);
		bufferevent_set_timeouts(bev, MS(5000), MS(5000));
		bufferevent_set_max_single_write(bev, 5000);
	}
}

static void
on_read(struct bufferevent *stream, void *unused)
{
	reach(ON_READ);
	if (bev != NULL)
		drain_input();
}

static void
on_write(struct bufferevent *stream, void *unused)
{
	reach(ON_WRITE);
}

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	is_connected |= what == BEV_EVENT_CONNECTED;
	failures += (what & BEV_EVENT_ERROR) != 0;
	reach(what == BEV_EVENT_CONNECTED ? ON_CONNECTED : ON_EOF);
}

static void
on_input_change(struct evbuffer *input, const struct evbuffer_cb_info *change, void *unused)
{
	reach(ON_INPUT_CHANGE);
}

static void
on_output_change(struct evbuffer *output, const struct evbuffer_cb_info *change, void *unused)
{
	if (change->n_deleted > 0)
		reach(ON_OUTPUT_CHANGE);
}

static void
on_record(int is_sent, int version, int type, const void *header, size_t len, SSL *ssl, void *arg)
{
	if (type != SSL3_RT_HEADER)
		return;
	if (*(const char *)header != SSL3_RT_APPLICATION_DATA)
		reach(IN_OPENSSL_HANDSHAKE);
	else
		reach(is_sent ? IN_OPENSSL_WRITE : IN_OPENSSL_READ);
}

/* Its socket may be closed under it, so it expects nothing. Returns what it read. */
static size_t
run_far(void)
{
	size_t total = 0;
	for (int flight = 0; flight < 5; flight++)
		total += far_read_all();
	ERR_clear_error();
	return total;
}

static size_t
converse(void)
{
	static const char message[MESSAGE];
	size_t total = run_far();
	SSL_write(far, message, MESSAGE);
	total += run_far();
	if (!acted || (action != FREE && action != CLOSE)) {
		expected += MESSAGE;
		write_filler(bev, MESSAGE);
	}
	total += run_far();
	SSL_shutdown(far);
	return total + run_far();
}

static void
open_ends(int form)
{
	int fds[2];
	socket_pair(fds);
	near = SSL_new(contexts[0]);
	SSL_set_msg_callback(near, on_record);
	below = form ? bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE) : NULL;
	bev = form ? bufferevent_openssl_filter_new(base, below, near, BUFFEREVENT_SSL_ACCEPTING,
	                                            BEV_OPT_CLOSE_ON_FREE)
	           : bufferevent_openssl_socket_new(base, fds[0], near, BUFFEREVENT_SSL_ACCEPTING,
	                                            BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(bev, on_read, on_write, on_event, NULL);
	evbuffer_add_cb(bufferevent_get_input(bev), on_input_change, NULL);
	evbuffer_add_cb(bufferevent_get_output(bev), on_output_change, NULL);
	bufferevent_enable(bev, EV_READ);
	next_peer = fds[1];
}

static void
meet_next_peer(void)
{
	SSL_free(far);
	close(peer);
	far = SSL_new(contexts[1]);
	SSL_set_fd(far, peer = next_peer);
	SSL_set_connect_state(far);
	is_connected = false;
	received = 0;
	expected = output_length(bev);
}

static void
play(int form)
{
	acted = false;
	failures = 0;
	open_ends(form);
	meet_next_peer();
	size_t arrived = converse();
	ck_assert_msg(acted, "place %d was not reached", place);
	if (action == CHANGE_SOCKET) {
		drain_input();
		meet_next_peer();
		arrived = converse();
	}
	if (action == CLOSE)
		assert_story("closed");
	bool is_whole = is_connected && received == MESSAGE && arrived == expected;
	ck_assert_msg(failures == 0 && (is_whole || action == FREE || action == DROP_SOCKET ||
	                                action == CLOSE),
	              "action %d at place %d: %d failures, %zu in, %zu of %zu out", action, place,
	              failures, received, arrived, expected);
	ck_assert(action != CLOSE || arrived == expected);
	free_bev();
	settle();
}

TEST_OURS_EACH(any_action_is_safe_in_any_callback, FORMS *ACTIONS)
{
	signal(SIGPIPE, SIG_IGN);
	link_set_up();
	contexts[0] = tls_server_context(TLS1_2_VERSION);
	contexts[1] = tls_client_context(TLS1_2_VERSION);
	SSL_CTX_set_verify(contexts[1], SSL_VERIFY_NONE, NULL); /* It only costs time. */
	action = _i / FORMS;
	for (place = 0; place < PLACES; place++)
		play(_i & FILTER);
	link_tear_down();
}
END_TEST
