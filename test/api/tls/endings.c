/* How an open connection ends, and that all its data comes first. */
#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

TEST_EACH(close_notify_is_eof_and_leaves_the_rest_as_it_was, FORMS_AND_VERSIONS)
{
	establish(_i);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);
	ck_assert_uint_eq(take_error(bev), 0);
	ck_assert(loop_is_empty() || on_reference());
}
END_TEST

TEST_EACH(the_program_may_send_close_notify_itself, FORMS)
{
	establish(_i);
	near_send_close_notify();
	settle();
	ck_assert_str_eq(far_text(), "<close_notify>");
}
END_TEST

TEST_OURS_EACH(output_still_leaves_after_close_notify, FORMS)
{
	establish(_i);
	write_filler(bev, 1000000);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	ck_assert_uint_eq(far_read_all(), 1000000);
}
END_TEST

TEST_OURS_EACH(enabling_again_repeats_the_eof, FORMS)
{
	establish(_i);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	bufferevent_enable(bev, EV_READ);
	assert_next("READING|EOF");
}
END_TEST

TEST_EACH(a_missing_close_notify_is_an_error, FORMS)
{
	establish(_i);
	shutdown(peer, SHUT_WR);
	assert_next(_i & FILTER ? "ERROR" : "READING|ERROR");
	if (!(_i & FILTER))
		assert_error_codes(CUT);
	ck_assert_uint_eq(take_error(bev), 0);
}
END_TEST

TEST_OURS_EACH(a_reply_can_follow_that_error, FORMS_AND_VERSIONS)
{
	establish(_i);
	far_send("last");
	shutdown(peer, SHUT_WR);
	assert_next(_i & FILTER ? "read:4 ERROR" : "read:4 READING|ERROR");
	ck_assert_int_eq(event_errno, 0);
	write_text(bev, "reply");
	assert_next("");
	ck_assert_str_eq(far_text(), "reply");
}
END_TEST

TEST_OURS_EACH(if_that_is_allowed_it_is_eof_and_a_reply_can_follow, FORMS_AND_VERSIONS)
{
	establish(_i);
	allow_dirty_shutdown(bev, 1);
	far_send("last");
	shutdown(peer, SHUT_WR);
	assert_next(_i & FILTER ? "read:4 EOF" : "read:4 READING|EOF");
	write_text(bev, "reply");
	assert_next("");
	ck_assert_str_eq(far_text(), "reply");
}
END_TEST

TEST_OURS_EACH(the_last_data_comes_before_the_eof, 2 * FORMS)
{
	establish((_i & FILTER) | (_i < FORMS ? 0 : DEFERRED));
	far_send("last");
	SSL_shutdown(far);
	close(peer);
	assert_next("read:4 READING|EOF");
}
END_TEST

static void
note_and_stop(struct bufferevent *stream, void *label)
{
	note_read(stream, label);
	bufferevent_disable(stream, EV_READ);
}

TEST_OURS_EACH(an_eof_behind_data_waits_while_reading_is_disabled, FORMS)
{
	establish(_i);
	bufferevent_setcb(bev, note_and_stop, NULL, note_event, "");
	far_send("last");
	SSL_shutdown(far);
	assert_next("read:4");
	bufferevent_enable(bev, EV_READ);
	assert_next("READING|EOF");
}
END_TEST

TEST_OURS_EACH(a_damaged_record_is_an_error_after_the_good_ones, FORMS_AND_VERSIONS)
{
	establish(_i);
	far_send("good");
	char record[5 + 32] = { 23, 3, 3, 0, 32 };
	ck_assert_int_eq(write(peer, record, sizeof record), sizeof record);
	assert_next("read:4 READING|ERROR");
	ck_assert_int_eq(event_errno, EPROTO);
	assert_error_codes(DAMAGED_RECORD);

	write_text(bev, "too late");
	assert_next("WRITING|ERROR");
	ck_assert(loop_is_empty());
}
END_TEST

TEST_EACH(a_reset_is_an_error_unless_dirty_shutdown_is_allowed, 2)
{
	establish(0);
	allow_dirty_shutdown(bev, _i);
	write_text(bev, "never read");
	settle();
	expect_resets();
	close(peer);
	assert_next(_i ? "READING|EOF" : "READING|ERROR");
	assert_error_codes(RESET);
}
END_TEST

static void
note_timer(evutil_socket_t fd, short what, void *unused)
{
	note("timer");
}

/* On Eventail these tests do not ignore SIGPIPE. */
TEST_EACH(writing_to_a_peer_that_has_left_is_an_error, FORMS)
{
	establish(_i);
	bufferevent_disable(bev, EV_READ);
	hang_up(peer);
	write_text(bev, "anyone?");
	assert_next("WRITING|ERROR");
}
END_TEST

TEST(a_socket_reports_that_without_waiting_for_a_timer)
{
	establish(0);
	bufferevent_disable(bev, EV_READ);
	hang_up(peer);
	write_text(bev, "anyone?");
	struct event *timer = evtimer_new(base, note_timer, NULL);
	evtimer_add(timer, MS(0));
	assert_next("WRITING|ERROR timer");
	event_free(timer);
}
END_TEST

TEST(after_close_notify_that_is_eof)
{
	establish(0);
	SSL_shutdown(far);
	assert_next("READING|EOF");
	hang_up(peer);
	write_text(bev, "anyone?");
	assert_next("WRITING|EOF");
}
END_TEST

TEST_EACH(an_old_error_on_the_thread_is_not_taken_for_ours, FORMS)
{
	establish(_i);
	ck_assert_int_eq(write(peer, "\x17\x03", 2), 2);
	ck_assert_ptr_null(BIO_new_file("", "r"));
	ck_assert_uint_ne(ERR_peek_error(), 0);
	assert_next("");
}
END_TEST

TEST_OURS(a_cut_below_waits_behind_records_that_are_held_at_the_mark)
{
	establish(FILTER);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 3);
	far_send("one");
	far_send("two");
	settle();
	bufferevent_trigger_event(below, BEV_EVENT_READING | BEV_EVENT_EOF, 0);
	assert_next("");
	bufferevent_setwatermark(bev, EV_READ, 0, 0);
	assert_next("ERROR");
	ck_assert_str_eq(read_text(bev), "onetwo");
}
END_TEST

TEST_OURS_EACH(an_input_that_the_program_has_frozen_is_an_error, FORMS)
{
	establish(_i);
	evbuffer_freeze(bufferevent_get_input(bev), 0);
	far_send("no room");
	assert_next("READING|ERROR");
	ck_assert_int_ne(event_errno, 0);
}
END_TEST
