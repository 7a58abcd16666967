#include <sys/wait.h>

#include "rig.h"

static struct ev_token_bucket_cfg *cfg; /* 100 bytes each 100 ms, up to 300. */
static struct bufferevent_rate_limit_group *group;

static void
set_up(void)
{
	rig_set_up_socket();
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	cfg = ev_token_bucket_cfg_new(100, 300, 100, 300, MS(100));
	ck_assert_ptr_nonnull(cfg);
}

static void
tear_down(void)
{
	free_bev();
	settle();
	if (group != NULL)
		bufferevent_rate_limit_group_free(group);
	rig_tear_down();
	ev_token_bucket_cfg_free(cfg);
}

TEST_FIXTURE(set_up, tear_down)

static void
join_new_group(void)
{
	group = bufferevent_rate_limit_group_new(base, cfg);
	ck_assert_ptr_nonnull(group);
	ck_assert_int_eq(bufferevent_add_to_rate_limit_group(bev, group), 0);
}

TEST(configuration_is_checked)
{
	ck_assert_ptr_null(ev_token_bucket_cfg_new(0, 1, 1, 1, NULL));
	ck_assert_ptr_null(ev_token_bucket_cfg_new(1, 1, 2, 1, NULL));
	ck_assert_ptr_null(ev_token_bucket_cfg_new(1, SIZE_MAX, 1, 1, NULL));
}

TEST_OURS(tick_under_a_millisecond_is_refused)
{
	ck_assert_ptr_null(ev_token_bucket_cfg_new(1, 1, 1, 1, &(struct timeval){ 0, 999 }));
	ck_assert_ptr_null(ev_token_bucket_cfg_new(1, 1, 1, 1, &(struct timeval){ -1, 0 }));
}

TEST(bucket_starts_at_the_rate_and_fills_to_the_burst)
{
	ck_assert_int_eq(bufferevent_get_read_limit(bev), EV_SSIZE_MAX);
	ck_assert_ptr_null(bufferevent_get_token_bucket_cfg(bev));
	ck_assert_int_eq(bufferevent_set_rate_limit(bev, cfg), 0);
	ck_assert_ptr_eq(bufferevent_get_token_bucket_cfg(bev), cfg);
	ck_assert_int_eq(bufferevent_get_read_limit(bev), 100);
	fake_time_advance_us(100000);
	ck_assert_int_eq(bufferevent_get_write_limit(bev), 200);
	fake_time_advance_us(5000000);
	ck_assert_int_eq(bufferevent_get_max_to_write(bev), 300);
}

TEST(writing_keeps_to_the_rate_and_the_wait_keeps_the_loop_alive)
{
	bufferevent_set_rate_limit(bev, cfg);
	write_filler(bev, 450);
	settle();
	ck_assert_uint_eq(discard_received(peer), 100);
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_WRITE);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_uint_eq(discard_received(peer), 350);
	ck_assert_int_eq(fake_time_elapsed_us(), 400000);
}

TEST(reading_keeps_to_the_rate_and_its_timeout_rests)
{
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_set_timeouts(bev, MS(50), NULL);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 1000);
	run_for_ms(250);
	ck_assert_uint_eq(input_length(bev), 300);
	assert_story("");
}

TEST(tick_may_be_a_common_timeout)
{
	ev_token_bucket_cfg_free(cfg);
	cfg = ev_token_bucket_cfg_new(9, 9, 9, 9, event_base_init_common_timeout(base, MS(100)));
	bufferevent_set_rate_limit(bev, cfg);
	write_filler(bev, 100);
	run_for_ms(250);
	ck_assert_uint_eq(discard_received(peer), 27);
}

TEST_OURS(cap_and_bucket_both_bind)
{
	bufferevent_setcb(bev, note_read, NULL, NULL, "");
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_set_max_single_read(bev, 40);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 1000);
	assert_next("read:40 read:80 read:100");
}

TEST(debt_is_repaid_before_anything_moves)
{
	bufferevent_set_rate_limit(bev, cfg);
	ck_assert_int_eq(bufferevent_decrement_write_limit(bev, 350), 0);
	ck_assert_int_eq(bufferevent_get_write_limit(bev), -250);
	ck_assert_int_eq(bufferevent_get_max_to_write(bev), 0);
	write_filler(bev, 1000);
	run_for_ms(250);
	ck_assert_uint_eq(discard_received(peer), 0);
	run_for_ms(100);
	ck_assert_uint_eq(discard_received(peer), 50);
}

TEST(end_of_a_pause_gives_a_write_callback)
{
	note_all(bev, "");
	bufferevent_set_rate_limit(bev, cfg);
	write_filler(bev, 100);
	assert_next("wrote:0");
	assert_after(100, "wrote:0");
}

TEST(refund_resumes_at_once_and_may_pass_the_burst)
{
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_enable(bev, EV_READ);
	bufferevent_decrement_read_limit(bev, 100);
	ck_assert(!event_pending(&bev->ev_read, EV_READ, NULL));
	bufferevent_decrement_read_limit(bev, -500);
	send_filler(peer, 1000);
	settle();
	ck_assert_uint_eq(input_length(bev), 500);
}

TEST_OURS(extreme_amounts_do_not_wrap)
{
	ck_assert_int_eq(bufferevent_decrement_read_limit(bev, 1), -1);
	ev_token_bucket_cfg_free(cfg);
	cfg = ev_token_bucket_cfg_new(EV_RATE_LIMIT_MAX, EV_RATE_LIMIT_MAX, 1, 1, MS(1));
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_decrement_read_limit(bev, -5);
	ck_assert_int_eq(bufferevent_get_read_limit(bev), EV_SSIZE_MAX);
	for (int i = 0; i < 4; i++)
		bufferevent_decrement_read_limit(bev, EV_SSIZE_MAX);
	ck_assert_int_eq(bufferevent_get_read_limit(bev), EV_SSIZE_MIN);
	fake_time_advance_us(1000000);
	ck_assert_int_eq(bufferevent_get_read_limit(bev), EV_SSIZE_MAX);
}

TEST(new_configuration_clips_and_none_lifts_the_limit)
{
	struct ev_token_bucket_cfg *tighter = ev_token_bucket_cfg_new(10, 30, 10, 30, NULL);
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_set_rate_limit(bev, tighter);
	write_filler(bev, 1000);
	settle();
	ck_assert_uint_eq(discard_received(peer), 30);
	bufferevent_set_rate_limit(bev, NULL);
	ev_token_bucket_cfg_free(tighter);
	ck_assert(loop_is_empty());
	ck_assert_uint_eq(discard_received(peer), 970);
}

TEST(group_limits_its_members_and_counts_their_io)
{
	ev_uint64_t total_read, total_written;
	join_new_group();
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, 30);
	write_filler(bev, 1000);
	bufferevent_rate_limit_group_decrement_read(group, 20);
	run_for_ms(250);
	ck_assert_uint_eq(discard_received(peer), 300);
	ck_assert_int_eq(bufferevent_rate_limit_group_get_read_limit(group), 250);
	ck_assert_int_eq(bufferevent_rate_limit_group_get_write_limit(group), 0);
	bufferevent_rate_limit_group_get_totals(group, &total_read, &total_written);
	ck_assert(total_read == 30 && total_written == 300);
	bufferevent_rate_limit_group_reset_totals(group);
	bufferevent_rate_limit_group_get_totals(group, NULL, &total_written);
	ck_assert_uint_eq(total_written, 0);
}

TEST(share_counts_idle_members_but_has_a_floor)
{
	struct bufferevent *idle = bufferevent_socket_new(base, -1, 0);
	join_new_group();
	bufferevent_add_to_rate_limit_group(idle, group);
	ck_assert_int_eq(bufferevent_add_to_rate_limit_group(idle, group), 0);
	ck_assert_int_eq(bufferevent_get_max_to_read(bev), 64);
	ck_assert_int_eq(bufferevent_rate_limit_group_set_min_share(group, 1), 0);
	ck_assert_int_eq(bufferevent_get_max_to_read(bev), 50);
	bufferevent_rate_limit_group_set_min_share(group, 5000);
	ck_assert_int_eq(bufferevent_get_max_to_read(bev), 100);
	bufferevent_free(idle);
}

TEST(dry_group_pauses_members_and_their_timeouts_until_a_refund)
{
	join_new_group();
	bufferevent_set_timeouts(bev, MS(50), NULL);
	bufferevent_enable(bev, EV_READ);
	bufferevent_rate_limit_group_decrement_read(group, 10000);
	run_for_ms(500);
	ck_assert(!event_pending(&bev->ev_read, EV_READ, NULL));
	bufferevent_rate_limit_group_decrement_read(group, -10000);
	assert_after(50, "READING|TIMEOUT");
}

TEST(newcomer_to_a_dry_group_pauses_until_it_leaves)
{
	group = bufferevent_rate_limit_group_new(base, cfg);
	bufferevent_rate_limit_group_decrement_write(group, 100);
	bufferevent_add_to_rate_limit_group(bev, group);
	write_filler(bev, 1000);
	ck_assert(!loop_is_empty());
	ck_assert_uint_eq(discard_received(peer), 0);
	ck_assert_int_eq(bufferevent_remove_from_rate_limit_group(bev), 0);
	ck_assert_int_eq(bufferevent_remove_from_rate_limit_group(bev), 0);
	settle();
	ck_assert_uint_eq(discard_received(peer), 1000);
}

TEST_OURS(group_copies_a_new_configuration)
{
	struct ev_token_bucket_cfg *slower = ev_token_bucket_cfg_new(70, 70, 70, 70, MS(500));
	join_new_group();
	ck_assert_int_eq(bufferevent_rate_limit_group_set_cfg(group, slower), 0);
	ev_token_bucket_cfg_free(slower);
	write_filler(bev, 1000);
	run_for_ms(450);
	ck_assert_uint_eq(discard_received(peer), 70);
	run_for_ms(100);
	ck_assert_uint_eq(discard_received(peer), 70);
}

TEST(shares_are_even_in_the_long_run)
{
	enum { MEMBERS = 4, TICKS = 1000 };
	struct bufferevent *members[MEMBERS];
	int fds[MEMBERS][2];
	group = bufferevent_rate_limit_group_new(base, cfg);
	for (int i = 0; i < MEMBERS; i++) {
		socket_pair(fds[i]);
		members[i] = bufferevent_socket_new(base, fds[i][0], BEV_OPT_CLOSE_ON_FREE);
		bufferevent_add_to_rate_limit_group(members[i], group);
		bufferevent_enable(members[i], EV_READ);
		send_filler(fds[i][1], 100 * TICKS);
	}
	event_base_loopexit(base, MS(100 * TICKS));
	event_base_dispatch(base);
	for (int i = 0; i < MEMBERS; i++) {
		ck_assert_uint_gt(input_length(members[i]), 100 * TICKS / MEMBERS * 2 / 3);
		bufferevent_free(members[i]);
	}
}

static void
free_group(void)
{
	bufferevent_rate_limit_group_free(group);
}

TEST(freeing_a_group_with_members_aborts)
{
	join_new_group();
	int status = status_of_child(free_group);
	ck_assert(WIFSIGNALED(status));
}

TEST_OURS(group_may_be_freed_straight_after_its_members)
{
	join_new_group();
	free_bev();
	free_group();
	group = NULL;
	ck_assert(loop_is_empty());
}

TEST(member_may_run_on_another_base)
{
	struct event_base *home = base;
	group = bufferevent_rate_limit_group_new(home, cfg);
	free_bev();
	base = event_base_new();
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	bufferevent_add_to_rate_limit_group(bev, group);
	write_filler(bev, 1000);
	ck_assert(loop_is_empty());
	ck_assert_uint_eq(discard_received(peer), 100);

	fake_time_advance_us(100000);
	event_base_loop(home, EVLOOP_NONBLOCK);
	settle();
	ck_assert_uint_eq(discard_received(peer), 100);
	rig_tear_down();
	base = home;
}

TEST(same_configuration_again_changes_nothing)
{
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_decrement_write_limit(bev, -1000);
	ck_assert_int_eq(bufferevent_set_rate_limit(bev, cfg), 0);
	ck_assert_int_eq(bufferevent_get_write_limit(bev), 1100);
}

TEST(group_refuses_no_configuration_and_an_absurd_share)
{
	join_new_group();
	ck_assert_int_eq(bufferevent_rate_limit_group_set_cfg(group, NULL), -1);
	ck_assert_int_eq(bufferevent_rate_limit_group_set_min_share(group, SIZE_MAX), -1);
}

TEST_OURS(freed_stream_takes_no_limit)
{
	struct bufferevent *freed = bev;
	join_new_group();
	bufferevent_lock(freed);
	free_bev();
	ck_assert_int_eq(bufferevent_set_rate_limit(freed, cfg), -1);
	ck_assert_int_eq(bufferevent_add_to_rate_limit_group(freed, group), -1);
	bufferevent_unlock(freed);
}

TEST(member_stays_in_its_group_on_another_base)
{
	struct event_base *other = event_base_new();
	join_new_group();
	ck_assert_int_eq(bufferevent_base_set(other, bev), 0);
	write_filler(bev, 150);
	event_base_loop(other, EVLOOP_NONBLOCK);
	ck_assert_uint_eq(discard_received(peer), 100);
	run_for_ms(110);
	event_base_loop(other, EVLOOP_NONBLOCK);
	ck_assert_uint_eq(discard_received(peer), 50);
	free_bev();
	event_base_free(other);
}

TEST_OURS(limit_follows_the_stream_to_another_base)
{
	struct event_base *old = base;
	bufferevent_set_rate_limit(bev, cfg);
	bufferevent_decrement_write_limit(bev, 100);
	base = event_base_new();
	ck_assert_int_eq(bufferevent_base_set(base, bev), 0);
	event_base_free(old);
	write_filler(bev, 150);
	event_base_dispatch(base);
	ck_assert_uint_eq(discard_received(peer), 150);
}
