/* Watermarks, timeouts, rate limits and when callbacks run. */
#include "link.h"

TEST_FIXTURE(link_set_up, link_tear_down)

enum { RECORD = 16384 };

TEST_EACH(the_write_callback_never_runs_inside_the_write, FORMS)
{
	establish(_i);
	note_all(bev, "");
	write_text(bev, "hello");
	assert_story("");
	ck_assert_uint_eq(output_length(bev), _i & FILTER ? 0 : 5);
	assert_next("wrote:0");
}
END_TEST

static void
free_when_sent(struct bufferevent *stream, void *unused)
{
	free_bev();
}

TEST(an_empty_output_means_that_the_socket_has_it_all)
{
	establish(0);
	int size = 4096;
	setsockopt(bufferevent_getfd(bev), SOL_SOCKET, SO_SNDBUF, &size, sizeof size);
	bufferevent_setcb(bev, NULL, free_when_sent, note_event, "");
	write_filler(bev, 300000);
	signal(SIGPIPE, SIG_IGN);
	size_t total = 0;
	RUN_UNTIL((total += far_read_all(), bev == NULL));
	ck_assert_uint_eq(total + far_read_all(), 300000);
}
END_TEST

TEST_OURS(small_pieces_share_a_record)
{
	establish(0);
	for (int i = 0; i < 4; i++)
		evbuffer_add_reference(bufferevent_get_output(bev), "piece", 5, NULL, NULL);
	settle();
	char record[100];
	ck_assert_int_eq(SSL_read(far, record, sizeof record), 20);
}
END_TEST

static void
take_one_message(struct bufferevent *stream, void *unused)
{
	char message[4] = "";
	bufferevent_read(stream, message, 3);
	note("%s", message);
}

TEST(each_record_gets_a_read_callback_if_it_needs_one)
{
	establish(0);
	bufferevent_setcb(bev, take_one_message, NULL, note_event, "");
	far_send("one");
	far_send("two");
	far_send("six");
	assert_next("one two six");
}
END_TEST

TEST_EACH(reading_stops_soon_after_the_high_mark, FORMS)
{
	establish(_i);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 1000);
	far_send_filler((size_t)5 * RECORD);
	settle();
	ck_assert_uint_ge(input_length(bev), 1000);
	ck_assert_uint_le(input_length(bev), _i & FILTER ? 1000 + RECORD : 2048);
}
END_TEST

TEST_OURS_EACH(what_was_held_at_the_mark_comes_with_no_help_from_the_peer, FORMS_AND_VERSIONS)
{
	establish(_i);
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_setwatermark(bev, EV_READ, 0, 1000);
	far_send_filler(50000);
	SSL_shutdown(far);
	size_t total = 0;
	for (settle(); input_length(bev) > 0; settle()) {
		char piece[700];
		if (total + input_length(bev) < 50000)
			assert_story("");
		total += bufferevent_read(bev, piece, sizeof piece);
	}
	ck_assert_uint_eq(total, 50000);
	assert_story("READING|EOF");
}
END_TEST

TEST_EACH(the_low_mark_holds_the_callback_back, FORMS)
{
	establish(_i);
	bufferevent_setwatermark(bev, EV_READ, 6, 0);
	far_send("one");
	assert_next("");
	far_send("two");
	assert_next("read:6");
}
END_TEST

TEST(a_filter_stops_at_the_high_write_mark_below)
{
	establish(FILTER);
	bufferevent_setwatermark(below, EV_WRITE, 0, 5000);
	write_filler(bev, 100000);
	ck_assert_uint_le(output_length(below), 5100);
	ck_assert_uint_ge(output_length(bev), 95000);
	ck_assert_uint_eq(far_read_all(), 100000);
}
END_TEST

TEST_EACH(output_waits_while_writing_is_disabled, FORMS)
{
	establish(_i);
	bufferevent_disable(bev, EV_WRITE);
	write_text(bev, "later");
	settle();
	/* libevent sends what is added to an empty output all the same. */
	if (!on_reference())
		ck_assert_str_eq(far_text(), "");
	bufferevent_enable(bev, EV_WRITE);
	settle();
	ck_assert_str_eq(far_text(), "later");
}
END_TEST

TEST_EACH(a_timeout_stops_the_reading_of_a_filter_only, FORMS)
{
	establish(_i);
	bufferevent_set_timeouts(bev, MS(100), NULL);
	assert_after(100, "READING|TIMEOUT");
	ck_assert_int_eq(bufferevent_get_enabled(bev), _i & FILTER ? EV_WRITE : EV_READ | EV_WRITE);
	far_send("late");
	assert_next(_i & FILTER ? "" : "read:4");
}
END_TEST

TEST(writing_goes_on_after_a_timeout)
{
	establish(0);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	write_filler(bev, 1000000);
	assert_after(100, "WRITING|TIMEOUT");
	ck_assert_uint_eq(far_read_all(), 1000000);
}
END_TEST

TEST(a_filters_write_timeout_covers_what_is_stuck_beneath)
{
	establish(FILTER);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	write_filler(bev, 1000000);
	assert_after(100, "WRITING|TIMEOUT");
}
END_TEST

TEST_OURS_EACH(no_timeout_runs_with_nothing_to_write, FORMS)
{
	establish(_i);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	write_text(bev, "all");
	run_for_ms(500);
	assert_story("");
}
END_TEST

TEST_EACH(rate_limits_count_encrypted_bytes, FORMS)
{
	NEEDS_TLS_1_3(); /* For its fixed overhead. */
	struct ev_token_bucket_cfg *rates = ev_token_bucket_cfg_new(1e6, 1e6, 1e6, 1e6, NULL);
	struct bufferevent_rate_limit_group *group = bufferevent_rate_limit_group_new(base, rates);
	open_link(_i);
	bufferevent_enable(bev, EV_READ);
	bufferevent_add_to_rate_limit_group(bev, group);
	ck_assert(shake_hands());
	bufferevent_rate_limit_group_reset_totals(group);

	far_send("12345");
	write_text(bev, "123");
	settle();
	ev_uint64_t read, written;
	bufferevent_rate_limit_group_get_totals(group, &read, &written);
	enum { OVERHEAD = 22 };
	ck_assert_uint_eq(read, 5 + OVERHEAD);
	enum { MOST_PADDING = 15 }; /* mbedTLS adds some. */
	ck_assert(written >= 3 + OVERHEAD && written <= 3 + OVERHEAD + MOST_PADDING);
	bufferevent_remove_from_rate_limit_group(bev);
	bufferevent_rate_limit_group_free(group);
	ev_token_bucket_cfg_free(rates);
}
END_TEST

TEST_OURS_EACH(a_rate_limit_paces_both_directions, FORMS)
{
	struct ev_token_bucket_cfg *rates =
		ev_token_bucket_cfg_new(10000, 10000, 10000, 10000, MS(100));
	establish(_i);
	bufferevent_set_rate_limit(bev, rates);
	write_filler(bev, 100000);
	far_send_filler(100000);
	run_for_ms(450);
	size_t sent = far_read_all();
	ck_assert(sent >= 30000 && sent <= 60000);
	ck_assert(input_length(bev) >= 30000 && input_length(bev) <= 60000 + RECORD);
	run_for_ms(1000);
	ck_assert_uint_eq(sent + far_read_all(), 100000);
	ck_assert_uint_eq(input_length(bev), 100000);
	bufferevent_set_rate_limit(bev, NULL);
	ev_token_bucket_cfg_free(rates);
}
END_TEST
