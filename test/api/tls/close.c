/* The graceful close of TLS bufferevents. */
#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

TEST_OURS_EACH(all_the_output_goes_and_then_close_notify, ALL_KINDS)
{
	establish(_i);
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("");
	ck_assert_uint_eq(far_read_all(), 1000000);
	ck_assert_str_eq(far_text(), "<close_notify>");
	assert_story("closed");
	ck_assert_int_eq(read(peer, &(char){ 0 }, 1), 0);
}
END_TEST

TEST_OURS_EACH(the_reply_can_still_be_read, FORMS)
{
	establish(_i);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("closed");
	far_send("reply");
	SSL_shutdown(far);
	assert_next("read:5 READING|EOF");
}
END_TEST

TEST_OURS_EACH(it_waits_for_the_handshake, ALL_KINDS)
{
	open_link(_i);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("");
	ck_assert(shake_hands());
	assert_story("CONNECTED closed");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_OURS_EACH(it_waits_for_a_renegotiation, FORMS)
{
	establish(_i | OLD | CLIENT);
	ck_assert_int_eq(renegotiate(bev), 0);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	RUN_UNTIL(strcmp(far_text(), "<close_notify>") == 0);
	assert_story("closed");
	ck_assert_int_eq(SSL_CTX_sess_accept_good(SSL_get_SSL_CTX(far)), 2);
}
END_TEST

TEST_OURS_EACH(a_failed_handshake_ends_it, FORMS)
{
	open_link(_i);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	send_text(peer, "GET / HTTP/1.1\r\n\r\n");
	assert_next("closed:EPROTO");
}
END_TEST

TEST_OURS_EACH(a_peer_that_leaves_before_it_has_everything_ends_it, FORMS)
{
	SKIP_ON_WINDOWS("Unix sockets");
	establish(_i);
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	settle();
	shutdown(peer, SHUT_RD);
	discard_received(peer);
	assert_next("closed:EPIPE");
}
END_TEST

TEST_OURS_EACH(closing_both_waits_for_the_peer_however_it_leaves, 2 * FORMS)
{
	establish(_i & FILTER);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	far_send("ignored");
	assert_next("");
	ck_assert_str_eq(far_text(), "<close_notify>");
	if (_i < FORMS)
		SSL_shutdown(far);
	else
		close(peer);
	assert_next("closed");
}
END_TEST

TEST_OURS_EACH(it_answers_a_close_notify_that_came_earlier, FORMS_AND_VERSIONS)
{
	establish(_i);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	assert_next("closed");
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_OURS(it_reaches_through_a_filter_on_top)
{
	establish(FILTER);
	bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	bufferevent_setwatermark(below, EV_WRITE, 0, 5000);
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	ck_assert_uint_eq(far_read_all(), 1000000);
	ck_assert_str_eq(far_text(), "<close_notify>");
	assert_story("closed");
}
END_TEST

TEST_OURS_EACH(the_deadline_covers_a_handshake_that_never_ends, FORMS)
{
	open_link(_i | CLIENT);
	start_closing(EVENTAIL_CLOSE_BOTH, MS(500));
	assert_after(500, "closed:ETIMEDOUT");
}
END_TEST

TEST_OURS_EACH(it_fails_with_no_socket, FORMS)
{
	open_near(-1, _i | CLIENT);
	bufferevent_setfd(bev, -1);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("closed:ENOTCONN");
}
END_TEST
