/* First handshakes, and the ways in which they fail. */
#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

TEST_EACH(it_runs_unasked_and_holds_data_back_until_it_is_over, ALL_KINDS)
{
	open_link(_i);
	write_text(bev, "early");
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	ck_assert_int_eq(SSL_version(far), _i & OLD ? TLS1_2_VERSION : newest_version);
	ck_assert_str_eq(far_text(), "early");

	far_send("reply");
	assert_next("");
	bufferevent_enable(bev, EV_READ);
	assert_next("read:5");
}
END_TEST

TEST_OURS_EACH(data_right_behind_the_last_flight_follows_the_event, 2 * FORMS)
{
	NEEDS_TLS_1_3();
	open_link((_i & FILTER) | (_i < FORMS ? 0 : DEFERRED));
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_lt(SSL_do_handshake(far), 0);
	settle();
	far_send("hello");
	assert_next("CONNECTED read:5");
}
END_TEST

TEST(data_is_read_from_a_client_that_left_before_the_tickets)
{
	NEEDS_TLS_1_3();
	open_link(0);
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_lt(SSL_do_handshake(far), 0);
	settle();
	far_send("hello");
	SSL_shutdown(far);
	close(peer);
	assert_next("CONNECTED read:5 READING|EOF");
}
END_TEST

TEST_EACH(a_verify_callback_may_free_the_bufferevent, FORMS)
{
	signal(SIGPIPE, SIG_IGN);
	open_link(_i | CLIENT | OLD);
	near_call_while_verifying(free_bev);
	ck_assert(!shake_hands() || ON_WINDOWS); /* Over TCP the peer's last write succeeds. */
	ck_assert_ptr_null(bev);
	assert_story("");
}
END_TEST

TEST_OURS_EACH(a_certificate_for_another_name_is_an_error_with_its_reason, FORMS_AND_VERSIONS)
{
	open_link(_i | CLIENT);
	near_expect_name("elsewhere.test");
	ck_assert(!shake_hands());
	assert_story("READING|ERROR");
	assert_error_codes(WRONG_NAME);
}
END_TEST

TEST_EACH(plain_http_is_an_error_with_its_reason, FORMS)
{
	open_link(_i);
	send_text(peer, "GET / HTTP/1.1\r\n\r\n");
	assert_next("READING|ERROR");
	ck_assert_uint_eq(ERR_peek_error(), 0);
	assert_error_codes(NOT_TLS);
}
END_TEST

TEST_OURS_EACH(a_cut_handshake_is_an_error_even_if_dirty_shutdown_is_allowed, FORMS)
{
	open_link(_i);
	allow_dirty_shutdown(bev, 1);
	ck_assert_int_lt(SSL_do_handshake(far), 0);
	shutdown(peer, SHUT_WR);
	assert_next(_i == FILTER ? "ERROR" : "READING|ERROR");
	assert_error_codes(CUT);
}
END_TEST

static int
start_connecting(struct sockaddr_in *address)
{
	int listener = loopback_socket(SOCK_STREAM, address);
	ck_assert_int_eq(bufferevent_socket_connect(bev, (void *)address, sizeof *address), 0);
	return listener;
}

TEST_OURS_EACH(a_refused_connect_is_an_error_even_if_dirty_shutdown_is_allowed, FORMS)
{
	struct sockaddr_in address;
	refusing_socket(&address);
	open_near(-1, _i | CLIENT);
	allow_dirty_shutdown(bev, 1);
	ck_assert_int_eq(bufferevent_socket_connect(bev, (void *)&address, sizeof address), 0);
	assert_next(_i & FILTER ? "ERROR" : "READING|ERROR");
	ck_assert_int_eq(event_errno, ECONNREFUSED);
}
END_TEST

static void
connect_and_greet(int traits)
{
	struct sockaddr_in address;
	int listener = start_connecting(&address);
	write_text(bev, "hello");
	assert_next("");
	open_far(accept4(listener, NULL, NULL, SOCK_NONBLOCK), traits);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	const char *text;
	RUN_UNTIL(*(text = far_text()) != '\0');
	ck_assert_str_eq(text, "hello");
}

TEST(a_connect_gives_one_event_after_the_handshake)
{
	open_near(-1, CLIENT);
	assert_next("");
	connect_and_greet(CLIENT);
}
END_TEST

TEST_OURS_EACH(it_can_connect_again_after_losing_its_descriptor, FORMS)
{
	open_near(-1, _i | CLIENT);
	connect_and_greet(CLIENT);
	ck_assert_int_eq(bufferevent_replacefd(bev, -1), 0);
	connect_and_greet(CLIENT);
}
END_TEST

TEST_EACH(a_new_descriptor_starts_over_on_the_same_ssl, 2)
{
	int traits = _i ? CLIENT : 0, fds[2];
	establish(traits);
	int old = bufferevent_getfd(bev);
	socket_pair(fds);
	ck_assert_int_eq(bufferevent_setfd(bev, fds[0]), 0);
	open_far(fds[1], traits);
	ck_assert(shake_hands());
	far_send("again");
	assert_next("CONNECTED read:5");
	ck_assert(is_open(old));
}
END_TEST

TEST(a_timeout_has_no_direction_and_the_handshake_goes_on)
{
	open_link(0);
	bufferevent_set_timeouts(bev, MS(100), MS(100));
	assert_after(100, "TIMEOUT");
	ck_assert(shake_hands());
	assert_story("CONNECTED");
}
END_TEST

TEST(a_peer_that_leaves_before_the_hello_is_an_error)
{
	open_link(CLIENT);
	hang_up(peer);
	assert_next("READING|ERROR");
	ck_assert_int_eq(event_errno, HUNG_UP);
}
END_TEST

TEST_EACH(it_waits_while_the_stream_is_disabled, FORMS)
{
	open_link(_i);
	if (_i & FILTER)
		settle();
	bufferevent_disable(bev, _i & FILTER ? EV_READ : EV_READ | EV_WRITE);
	ck_assert_int_eq(SSL_do_handshake(far), -1);
	assert_next("");
	ck_assert_uint_eq(discard_received(peer), 0);
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
}
END_TEST

TEST(a_filters_goes_on_if_both_directions_are_disabled)
{
	open_link(FILTER);
	settle();
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
}
END_TEST

TEST_EACH(it_stops_midway_if_reading_is_disabled, FORMS)
{
	open_link(_i);
	ck_assert_int_eq(SSL_do_handshake(far), -1);
	settle();
	bufferevent_disable(bev, EV_READ);
	SSL_do_handshake(far);
	assert_next("");
	bufferevent_enable(bev, EV_READ);
	assert_next("CONNECTED");
}
END_TEST

TEST_EACH(it_starts_though_reading_was_disabled_at_once, FORMS)
{
	open_link(_i);
	bufferevent_disable(bev, EV_READ);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
}
END_TEST

/* Capitals enable and small letters disable. A dot runs the loop, and `f` sets the descriptor. */
static const struct {
	const char *moves;
	bool server_goes_on, client_goes_on;
} switches[] = {
	{ "w", false, false },  { "Rw", true, false },   { "rwR", true, false },
	{ ".w", true, true },   { ".r", false, false },  { ".Wr", true, true },
	{ ".Rw", true, true },  { ".rw", false, false }, { "wf", false, false },
	{ "Rwf", true, false }, { "wfW", true, true },
};

TEST_EACH(a_sockets_follows_the_directions_that_are_left_on, 2 * COUNT(switches))
{
	int traits = _i % 2 ? CLIENT : 0, fds[2];
	const char *moves = switches[_i / 2].moves;
	socket_pair(fds);
	open_near(strchr(moves, 'f') != NULL ? -1 : fds[0], traits);
	for (const char *move = moves; *move != '\0'; move++) {
		if (*move == '.')
			settle();
		else if (*move == 'f')
			bufferevent_setfd(bev, fds[0]);
		else if (*move == 'R' || *move == 'W')
			bufferevent_enable(bev, *move == 'R' ? EV_READ : EV_WRITE);
		else
			bufferevent_disable(bev, *move == 'r' ? EV_READ : EV_WRITE);
	}
	open_far(fds[1], traits);
	for (int flight = 0; flight < 4; flight++) {
		SSL_do_handshake(far);
		settle();
	}
	bool goes_on = traits ? switches[_i / 2].client_goes_on : switches[_i / 2].server_goes_on;
	assert_story(goes_on ? "CONNECTED" : "");
}
END_TEST

TEST(a_filter_that_is_given_no_descriptor_starts_over_on_the_same_socket)
{
	establish(FILTER);
	int fd = bufferevent_getfd(below);
	ck_assert_int_eq(bufferevent_setfd(bev, -1), 0);
	ck_assert_int_eq(bufferevent_getfd(below), fd);
	open_far(peer, 0);
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	free_bev();
	settle();
	ck_assert(!is_open(fd));
}
END_TEST
