/* A relay between TLS and a plain socket, whose peer is `origin`. */
#include "link.h"

enum { BLOCK = 1 << 17 };

static struct bufferevent *plain;
static int origin;

TEST_FIXTURE(link_set_up, link_tear_down)

static void
note_and_free(struct bufferevent *one, struct bufferevent *other,
              const struct eventail_relay_result *result, void *unused)
{
	note("%s up:%d down:%d", result->error ? error_name(result->error) : "done",
	     (int)result->a_to_b, (int)result->b_to_a);
	bufferevent_free(one);
	bufferevent_free(other);
	bev = NULL;
}

static void
start(int traits)
{
	int fds[2];
	open_link(traits);
	socket_pair(fds);
	plain = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	origin = fds[1];
	ck_assert_int_eq(eventail_bufferevent_relay(bev, plain, note_and_free, NULL), 0);
}

static bool
origin_sees_eof(void)
{
	settle();
	return recv(origin, &(char){ 0 }, 1, 0) == 0;
}

TEST_OURS_EACH(a_relay_passes_close_notify_on_and_then_a_stalled_download, ALL_KINDS)
{
	static const char block[4096];
	char expected[64];
	size_t sent = 0;
	start(_i);
	ck_assert(shake_hands());
	far_send("request");
	SSL_shutdown(far);
	settle();
	ck_assert_str_eq(received_text(origin), "request");
	ck_assert(origin_sees_eof());

	for (ssize_t count; (count = send(origin, block, sizeof block, 0)) > 0; settle()) {
		sent += count;
		ck_assert_uint_lt(sent, 32 * BLOCK);
	}
	shutdown(origin, SHUT_WR);
	assert_next("");
	ck_assert_uint_eq(far_read_all(), sent);
	ck_assert_str_eq(far_text(), "<close_notify>");
	snprintf(expected, sizeof expected, "done up:7 down:%d", (int)sent);
	assert_story(expected);
}

TEST_OURS_EACH(a_relay_holds_an_early_answer_and_its_eof_for_the_handshake, ALL_KINDS)
{
	start(_i);
	send_text(origin, "banner");
	shutdown(origin, SHUT_WR);
	assert_next("");
	ck_assert(shake_hands());
	ck_assert_str_eq(far_text(), "banner<close_notify>");
	SSL_shutdown(far);
	assert_next("done up:0 down:6");
}

TEST_OURS_EACH(a_relay_delivers_a_truncated_upload_and_reports_it, FORMS)
{
	start(_i);
	ck_assert(shake_hands());
	far_send("part");
	shutdown(peer, SHUT_WR);
	assert_next("EPROTO up:4 down:0");
	ck_assert_str_eq(received_text(origin), "part");
}

TEST_OURS_EACH(a_relay_sends_no_close_notify_after_a_failed_origin, FORMS)
{
	start(_i);
	ck_assert(shake_hands());
	send_text(origin, "part");
	settle();
	EVUTIL_SET_SOCKET_ERROR(SOCKET_CODE(ECONNRESET));
	bufferevent_trigger_event(plain, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
	assert_next("ECONNRESET up:0 down:4");
	signal(SIGPIPE, SIG_IGN); /* `far` answers the cut with an alert. */
	ck_assert_str_eq(far_text(), "part<cut>");
}

TEST_OURS_EACH(a_relay_ends_with_a_handshake_that_fails_or_times_out, 2 * FORMS)
{
	start(_i & FILTER);
	bufferevent_set_timeouts(bev, MS(100), NULL);
	send_text(origin, "banner");
	settle();
	if (_i < FORMS)
		send_text(peer, "GET / HTTP/1.1\r\n\r\n");
	run_for_ms(110);
	assert_story(_i < FORMS ? "EPROTO up:0 down:6" : "ETIMEDOUT up:0 down:6");
}

TEST_OURS_EACH(a_relay_reads_on_after_a_slow_reader_has_outlasted_the_timeout, FORMS)
{
	SKIP_OFF_LINUX("a count of what a socket holds");
	start(_i);
	ck_assert(shake_hands());
	ck_assert_str_eq(far_text(), "");
	bufferevent_set_timeouts(bev, MS(100), NULL);
	for (int i = 0; i < 10; i++) {
		send_text(origin, "x");
		settle();
	}
	for (int i = 0; i < 5; i++) {
		run_for_ms(80);
		ck_assert_int_eq(SSL_read(far, &(char){ 0 }, 1), 1);
	}
	far_send("more");
	assert_next("");
	ck_assert_str_eq(received_text(origin), "more");
	run_for_ms(210);
	assert_story("ETIMEDOUT up:4 down:10");
}
