/* Later handshakes, from either end and with data in the way. */
#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

static long
handshakes_of_far(void)
{
	SSL_CTX *context = SSL_get_SSL_CTX(far);
	return SSL_CTX_sess_accept_good(context) + SSL_CTX_sess_connect_good(context);
}

static int
traits_for(int run)
{
	return OLD | (run & FILTER) | (run < FORMS ? 0 : CLIENT);
}

TEST_EACH(one_that_the_peer_starts_goes_unnoticed, 2 * FORMS)
{
	establish(traits_for(_i));
	ck_assert(SSL_renegotiate(far));
	run_both_ends();
	ck_assert_int_eq(handshakes_of_far(), 2);
	far_send("after");
	write_text(bev, "too");
	ck_assert_str_eq(run_both_ends(), "too");
	assert_story("read:5");
}
END_TEST

TEST_OURS_EACH(ours_starts_at_once_and_ends_in_an_event, 2 * FORMS)
{
	establish(traits_for(_i));
	ck_assert_int_eq(renegotiate(bev), 0);
	assert_story("");
	run_both_ends();
	assert_story("CONNECTED");
	ck_assert_int_eq(handshakes_of_far(), 2);
}
END_TEST

TEST_OURS_EACH(output_waits_for_it_and_it_needs_no_reading, FORMS)
{
	establish(_i | OLD | CLIENT);
	bufferevent_disable(bev, EV_READ);
	ck_assert_int_eq(renegotiate(bev), 0);
	write_text(bev, "after");
	ck_assert_str_eq(run_both_ends(), "after");
	assert_story("CONNECTED");
}
END_TEST

TEST_OURS_EACH(data_in_its_way_is_kept_until_the_program_reads, FORMS)
{
	establish(_i | OLD | CLIENT);
	bufferevent_disable(bev, EV_READ);
	far_send("first");
	ck_assert_int_eq(renegotiate(bev), 0);
	run_both_ends();
	assert_story("");
	bufferevent_enable(bev, EV_READ);
	run_both_ends();
	assert_story("read:5 CONNECTED");
}
END_TEST

TEST_OURS_EACH(a_peer_that_leaves_in_the_middle_is_an_error, FORMS)
{
	establish(_i | OLD | CLIENT);
	bufferevent_disable(bev, EV_READ);
	ck_assert_int_eq(renegotiate(bev), 0);
	settle();
	shutdown(peer, SHUT_WR);
	assert_next(_i & FILTER ? "ERROR" : "READING|ERROR");
}
END_TEST

TEST_OURS_EACH(so_is_a_close_notify_that_strands_output, 2 * FORMS)
{
	establish((_i & FILTER) | OLD | CLIENT);
	ck_assert_int_eq(renegotiate(bev), 0);
	if (_i < FORMS)
		write_text(bev, "stranded");
	SSL_shutdown(far);
	assert_next(_i < FORMS ? "READING|ERROR" : "READING|EOF");
}
END_TEST

TEST_OURS_EACH(a_client_that_ignores_the_invitation_and_closes_gets_its_reply, FORMS)
{
	establish(_i | OLD);
	ck_assert_int_eq(renegotiate(bev), 0);
	assert_next("CONNECTED");
	SSL_shutdown(far); /* From now on it skips handshake records. */
	assert_next("READING|EOF");
	write_text(bev, "reply");
	assert_next("");
	ck_assert_str_eq(far_text(), "reply");
}
END_TEST

TEST_OURS_EACH(tls_1_3_has_none, FORMS)
{
	NEEDS_TLS_1_3();
	establish(_i);
	ck_assert_int_eq(renegotiate(bev), -1);
	ck_assert_uint_eq(ERR_peek_error(), 0);
	write_text(bev, "still open");
	ck_assert_str_eq(run_both_ends(), "still open");
	assert_story("");
}
END_TEST
