/* The freed storage that a thread keeps for reuse, as glibc's own accounts show it. */
#include "buffers.h"

LINUX_ONLY(cache_is_measured, "glibc's accounts of the heap")
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)

#include <malloc.h>

enum { MIB = 1 << 20, BURST = 8 * MIB };

static size_t at_rest;

static size_t
bytes_allocated(void)
{
	struct mallinfo2 accounts = mallinfo2();
	return accounts.uordblks + accounts.hblkhd;
}

static long
bytes_kept(void)
{
	return (long)(bytes_allocated() - at_rest);
}

static void
set_up(void)
{
	base_set_up_with_fake_time();
	buffers_set_up();
	at_rest = bytes_allocated();
}

static void
tear_down(void)
{
	buffers_tear_down();
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
burst_of(size_t size)
{
	for (size_t added = 0; added < BURST; added += size) {
		evbuffer_add(other, sample(size), size);
		evbuffer_add_buffer(buf, other);
	}
	evbuffer_drain(buf, SIZE_MAX);
}

static void
keep_busy(struct event_base *in)
{
	for (int i = 0; i < 4; i++) {
		burst_of(16384);
		event_base_loop(in, EVLOOP_NONBLOCK);
	}
}

/* Not under EVENTAIL_NO_CACHE, nor where a checker has replaced malloc. */
static bool
caches_show(void)
{
	burst_of(65536);
	return bytes_kept() > MIB / 2;
}

TEST(a_thread_without_a_loop_keeps_under_a_mebibyte)
{
	for (size_t size = 512; size <= MIB; size *= 2) {
		for (int i = 0; i < 3; i++)
			burst_of(size);
		ck_assert_int_lt(bytes_kept(), MIB);
	}
}
END_TEST

TEST(one_burst_leaves_under_a_mebibyte_at_once)
{
	event_base_loop(base, EVLOOP_NONBLOCK);
	burst_of(16384);
	event_base_loop(base, EVLOOP_NONBLOCK);
	ck_assert_int_lt(bytes_kept(), MIB);
}
END_TEST

TEST_OURS(a_busy_loop_keeps_what_it_needs_again)
{
	if (!caches_show())
		return;
	keep_busy(base);
	for (int i = 0; i < 20; i++) {
		run_for_ms(150);
		ck_assert_int_gt(bytes_kept(), BURST * 9 / 10);
		ck_assert_int_lt(bytes_kept(), BURST + 2 * MIB);
		burst_of(16384);
	}
}
END_TEST

TEST_OURS(a_size_that_is_no_longer_used_gives_way)
{
	if (!caches_show())
		return;
	burst_of(512);
	for (int i = 0; i < 1000; i++) {
		evbuffer_add(buf, sample(200000), 200000);
		evbuffer_drain(buf, SIZE_MAX);
	}
	long before = bytes_kept();
	evbuffer_add(buf, sample(200000), 200000);
	ck_assert_int_eq(bytes_kept(), before);
}
END_TEST

TEST(a_quiet_second_frees_it_without_ending_a_single_turn)
{
	int calls = 0;
	keep_busy(base);
	event_base_once(base, -1, EV_TIMEOUT, count_call, &calls, MS(1000));
	ck_assert_int_eq(event_base_loop(base, EVLOOP_ONCE), 0);
	ck_assert_int_eq(calls, 1);
	ck_assert_int_lt(bytes_kept(), MIB);
}
END_TEST

TEST(what_is_kept_does_not_prolong_a_loop)
{
	keep_busy(base);
	ck_assert_int_eq(event_base_get_num_events(base, EVENT_BASE_COUNT_ADDED), 0);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(fake_time_elapsed_us(), 0);
}
END_TEST

static int polls;

static void
count_poll(void)
{
	polls++;
}

TEST(a_loop_that_keeps_little_sleeps_undisturbed)
{
	keep_busy(base);
	run_for_ms(2000);
	before_each_poll = count_poll;
	run_for_ms(20000);
	ck_assert_int_le(polls, 2);
}
END_TEST

static void
burst_again(evutil_socket_t fd, short what, void *unused)
{
	burst_of(16384);
}

TEST(a_loop_that_was_busy_for_a_second_leaves_under_a_mebibyte_as_it_returns)
{
	struct event *timer = event_new(base, -1, EV_PERSIST, burst_again, NULL);
	event_add(timer, MS(100));
	event_base_loopexit(base, MS(1050));
	event_base_dispatch(base);
	ck_assert_int_lt(bytes_kept(), MIB);
	event_free(timer);
}
END_TEST

TEST(freeing_the_base_frees_what_it_kept)
{
	struct event_base *own = event_base_new();
	keep_busy(own);
	event_base_free(own);
	ck_assert_int_lt(bytes_kept(), MIB);
}
END_TEST

#endif
