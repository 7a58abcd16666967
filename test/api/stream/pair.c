#include "rig.h"

static struct bufferevent *other;

static void
set_up(void)
{
	struct bufferevent *pair[2];
	rig_set_up();
	ck_assert_int_eq(bufferevent_pair_new(base, 0, pair), 0);
	note_all(bev = pair[0], "a.");
	note_all(other = pair[1], "b.");
}

static void
tear_down(void)
{
	settle();
	bufferevent_free(other);
	rig_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

TEST(data_moves_inside_the_write_and_callbacks_follow)
{
	bufferevent_enable(other, EV_READ);
	write_text(bev, "hello");
	ck_assert_uint_eq(input_length(other), 5);
	assert_story("");
	assert_next("b.read:5 a.wrote:0");
	ck_assert(loop_is_empty());
}

TEST_EACH(data_waits_for_both_ends_and_moves_inside_the_enable, 2)
{
	bufferevent_disable(bev, EV_WRITE);
	write_text(bev, "hello");
	bufferevent_enable(_i ? bev : other, _i ? EV_WRITE : EV_READ);
	ck_assert_uint_eq(input_length(other), 0);
	bufferevent_enable(_i ? other : bev, _i ? EV_READ : EV_WRITE);
	ck_assert_str_eq(read_text(other), "hello");
}

TEST(data_keeps_its_address)
{
	static const char text[] = "not copied";
	bufferevent_enable(other, EV_READ);
	evbuffer_add_reference(bev->output, text, sizeof text, NULL, NULL);
	ck_assert_ptr_eq(evbuffer_pullup(other->input, -1), text);
}

TEST(high_mark_holds_data_back_until_the_drain)
{
	bufferevent_setcb(other, NULL, NULL, NULL, NULL);
	bufferevent_setwatermark(other, EV_READ, 0, 4);
	bufferevent_enable(other, EV_READ);
	write_text(bev, "0123456789");
	assert_next("");
	ck_assert_str_eq(read_text(other), "0123");
	ck_assert_str_eq(read_text(other), "4567");
	ck_assert_str_eq(read_text(other), "89");
	assert_next("a.wrote:0");
}

TEST(ends_have_no_descriptor_or_priority_and_frozen_buffers)
{
	ck_assert_int_eq(bufferevent_getfd(bev), -1);
	ck_assert_int_eq(bufferevent_setfd(bev, 0), -1);
	ck_assert_int_eq(bufferevent_priority_set(bev, 0), -1);
	ck_assert_int_eq(bufferevent_base_set(base, bev), -1);
	ck_assert_ptr_null(bufferevent_get_underlying(bev));
	ck_assert_ptr_eq(bufferevent_pair_get_partner(bev), other);
	ck_assert_ptr_eq(bev->be_ops, other->be_ops);
	ck_assert_int_eq(evbuffer_add(bev->input, "x", 1), -1);
	ck_assert_int_eq(evbuffer_prepend(bev->output, "x", 1), -1);
}

TEST(flush_moves_data_whatever_is_enabled)
{
	write_text(bev, "out");
	write_text(other, "back");
	ck_assert_int_eq(bufferevent_flush(bev, EV_WRITE, BEV_NORMAL), 0);
	ck_assert_uint_eq(input_length(other), 0);
	ck_assert_int_eq(bufferevent_flush(bev, EV_READ | EV_WRITE, BEV_FLUSH), 0);
	ck_assert_str_eq(read_text(other), "out");
	ck_assert_str_eq(read_text(bev), "back");
}

TEST(finishing_gives_the_partner_eof_after_the_data)
{
	write_text(bev, "last");
	bufferevent_flush(bev, EV_WRITE, BEV_FINISHED);
	assert_next("b.read:4 b.READING|EOF a.wrote:0");
	bufferevent_flush(bev, EV_READ, BEV_FINISHED);
	assert_next("a.read:0 b.wrote:0 b.WRITING|EOF");
	ck_assert_int_eq(bufferevent_get_enabled(other), EV_WRITE);
}

TEST_OURS(finishing_leaves_nothing_behind_the_high_mark)
{
	bufferevent_setwatermark(other, EV_READ, 0, 4);
	write_text(bev, "0123456789");
	bufferevent_flush(bev, EV_WRITE, BEV_FINISHED);
	assert_next("b.read:10 b.READING|EOF a.wrote:0");
}

TEST(freeing_one_end_tells_the_other_nothing)
{
	bufferevent_enable(bev, EV_READ);
	bufferevent_enable(other, EV_READ);
	free_bev();
	ck_assert_ptr_null(bufferevent_pair_get_partner(other));
	write_text(other, "piles up");
	ck_assert_int_eq(bufferevent_flush(other, EV_WRITE, BEV_FINISHED), -1);
	assert_next("");
	ck_assert_uint_eq(output_length(other), 8);
}

TEST(read_timeout_restarts_when_data_arrives)
{
	bufferevent_set_timeouts(other, MS(100), NULL);
	bufferevent_enable(other, EV_READ);
	run_for_ms(60);
	write_text(bev, "x");
	assert_next("b.read:1 a.wrote:0");
	assert_after(100, "b.READING|TIMEOUT");
	ck_assert_int_eq(bufferevent_get_enabled(other), EV_WRITE);
}

TEST_OURS(write_timeout_is_the_senders_and_runs_while_its_output_waits)
{
	bufferevent_setcb(other, NULL, NULL, note_event, "b.");
	bufferevent_set_timeouts(bev, NULL, MS(100));
	bufferevent_set_timeouts(other, NULL, MS(100));
	bufferevent_setwatermark(other, EV_READ, 0, 4);
	bufferevent_enable(other, EV_READ);
	write_text(bev, "0123456789");
	run_for_ms(60);
	read_text(other);
	assert_after(100, "a.WRITING|TIMEOUT");

	bufferevent_enable(bev, EV_WRITE);
	read_text(other);
	run_for_ms(500);
	assert_story("a.wrote:0");
}

TEST(rate_limits_do_not_meter_a_pair)
{
	struct ev_token_bucket_cfg *cfg = ev_token_bucket_cfg_new(1, 1, 1, 1, NULL);
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_enable(other, EV_READ);
	write_text(bev, "unmetered");
	ck_assert_str_eq(read_text(other), "unmetered");
	bufferevent_set_rate_limit(bev, NULL);
	ev_token_bucket_cfg_free(cfg);
}

TEST(data_moves_again_after_input_that_was_put_back_is_drained)
{
	bufferevent_setwatermark(other, EV_READ, 0, 4);
	bufferevent_enable(other, EV_READ);
	evbuffer_prepend(bufferevent_get_input(other), "back", 4);
	write_text(bev, "new");
	ck_assert_str_eq(read_text(other), "back");
	settle();
	ck_assert_str_eq(read_text(other), "new");
}
