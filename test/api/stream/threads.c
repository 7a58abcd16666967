#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include <event2/listener.h>
#include <event2/thread.h>

#include "actions.h"

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

enum {
	LOCKED = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_THREADSAFE,
	UNLOCKED = LOCKED | BEV_OPT_DEFER_CALLBACKS | BEV_OPT_UNLOCK_CALLBACKS,
	ROUNDS = ON_WINDOWS ? 20 : 200,
};

static pthread_t loop_thread;
static atomic_long counted;

static void
set_up(void)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	base_set_up();
}

TEST_FIXTURE(set_up, rig_tear_down)

static void *
run_loop(void *unused)
{
	event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

static void
start_loop(void)
{
	ck_assert_int_eq(pthread_create(&loop_thread, NULL, run_loop, NULL), 0);
}

static void
stop_loop(void)
{
	event_base_loopexit(base, NULL);
	pthread_join(loop_thread, NULL);
}

static void
await_count(long count)
{
	while (counted < count)
		usleep(100);
}

static void
count_and_drain(struct bufferevent *stream, void *unused)
{
	char piece[4096];
	for (size_t len; (len = bufferevent_read(stream, piece, sizeof piece)) > 0;)
		counted += (long)len;
}

static void *
append_numbers(void *output)
{
	for (int i = 0; i < ROUNDS * 500; i++)
		evbuffer_add(output, &i, sizeof i);
	return NULL;
}

static void
count_numbers_in_order(struct bufferevent *stream, void *unused)
{
	struct evbuffer *input = bufferevent_get_input(stream);
	for (int number; evbuffer_get_length(input) >= sizeof number; counted++)
		if (evbuffer_remove(input, &number, sizeof number) < 0 || number != counted)
			ck_abort_msg("number %ld was lost", (long)counted);
}

/* libevent's locks only the buffer, so it can miss the last append. */
TEST_OURS_EACH(a_lock_on_the_output_alone_lets_another_thread_append, 3)
{
	struct bufferevent *ends[2];
	int fds[2];
	socket_pair(fds);
	if (_i == 0)
		ck_assert_int_eq(bufferevent_pair_new(base, 0, ends), 0);
	for (int i = 0; i < 2 && _i > 0; i++)
		ends[i] = bufferevent_socket_new(base, fds[i], 0);
	if (_i == 2)
		ends[0] = bufferevent_filter_new(ends[0], NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL,
		                                 NULL);
	bufferevent_setcb(ends[1], count_numbers_in_order, NULL, NULL, NULL);
	bufferevent_enable(ends[1], EV_READ);
	ck_assert_int_eq(evbuffer_enable_locking(bufferevent_get_output(ends[0]), NULL), 0);

	start_loop();
	append_numbers(bufferevent_get_output(ends[0]));
	await_count(ROUNDS * 500);
	stop_loop();
	bufferevent_free(ends[0]);
	bufferevent_free(ends[1]);
}

static void
append_from_a_thread(struct bufferevent *stream, void *unused)
{
	pthread_t thread;
	pthread_create(&thread, NULL, append_numbers, bufferevent_get_output(stream));
	pthread_join(thread, NULL);
	counted++;
}

TEST(locks_on_the_buffers_are_not_held_in_callbacks)
{
	int fds[2];
	socket_pair(fds);
	struct bufferevent *stream = bufferevent_socket_new(base, fds[0], 0);
	ck_assert_int_eq(evbuffer_enable_locking(bufferevent_get_output(stream), NULL), 0);
	ck_assert_int_eq(evbuffer_enable_locking(bufferevent_get_input(stream), NULL), 0);
	ck_assert_int_eq(evbuffer_enable_locking(bufferevent_get_input(stream), NULL), -1);
	bufferevent_setcb(stream, append_from_a_thread, NULL, NULL, NULL);
	bufferevent_enable(stream, EV_READ);
	send_text(fds[1], "x");
	RUN_UNTIL(counted == 1);
	bufferevent_free(stream);
}

static void *
lock_briefly(void *stream)
{
	bufferevent_lock(stream);
	bufferevent_unlock(stream);
	counted++;
	return NULL;
}

static void
let_another_thread_lock(struct bufferevent *stream, void *unused)
{
	pthread_t thread;
	pthread_create(&thread, NULL, lock_briefly, stream);
	pthread_join(thread, NULL);
}

TEST(unlocked_callback_lets_other_threads_in)
{
	open_socket(UNLOCKED);
	bufferevent_setcb(bev, let_another_thread_lock, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	settle();
	ck_assert_int_eq(counted, 1);
}

TEST(write_from_another_thread_wakes_the_loop)
{
	open_socket(LOCKED);
	struct bufferevent *reader = bufferevent_socket_new(base, peer, LOCKED);
	bufferevent_setcb(reader, count_and_drain, NULL, NULL, NULL);
	bufferevent_enable(reader, EV_READ);
	start_loop();
	for (long i = 1; i <= 20; i++) {
		write_text(bev, "x");
		await_count(i);
	}
	stop_loop();
	bufferevent_free(reader);
}

struct record {
	long number;
	char padding[5000];
};

static void
take_records(struct bufferevent *stream, void *unused)
{
	struct record record;
	for (size_t len; (len = bufferevent_read(stream, &record, sizeof record)) > 0; counted++) {
		if (len != sizeof record || record.number != counted)
			ck_abort_msg("record %ld arrived cut or out of turn", (long)counted);
	}
}

TEST(records_cross_a_pair_whole_and_in_order)
{
	struct bufferevent *pair[2];
	ck_assert_int_eq(bufferevent_pair_new(base, UNLOCKED, pair), 0);
	bufferevent_setcb(pair[1], take_records, NULL, NULL, NULL);
	bufferevent_enable(pair[1], EV_READ);
	start_loop();
	for (struct record record = { 0 }; record.number < ROUNDS; record.number++)
		bufferevent_write(pair[0], &record, sizeof record);
	await_count(ROUNDS);
	bufferevent_free(pair[0]);
	bufferevent_free(pair[1]);
	stop_loop();
}

/* A socket, one with unlocked callbacks, one under a filter, and one in a group. */
TEST_OURS_EACH(busy_stream_may_be_disabled_and_freed_from_another_thread, 4)
{
	struct ev_token_bucket_cfg *cfg = ev_token_bucket_cfg_new(500, 500, 500, 500, MS(1));
	struct bufferevent_rate_limit_group *group = bufferevent_rate_limit_group_new(base, cfg);
	start_loop();
	for (int round = 0; round < ROUNDS; round++) {
		int fds[2];
		socket_pair(fds);
		struct bufferevent *stream =
			bufferevent_socket_new(base, fds[0], _i == 1 ? UNLOCKED : LOCKED);
		if (_i == 2)
			stream = bufferevent_filter_new(stream, NULL, NULL, LOCKED, NULL, NULL);
		if (_i == 3)
			bufferevent_add_to_rate_limit_group(stream, group);
		bufferevent_setcb(stream, count_and_drain, NULL, NULL, NULL);
		bufferevent_set_timeouts(stream, MS(1), MS(1));
		bufferevent_enable(stream, EV_READ);
		send_filler(fds[1], 30000);
		write_filler(stream, 30000);
		if (round % 2)
			sched_yield();
		if (round % 3)
			bufferevent_disable(stream, EV_READ);
		bufferevent_free(stream);
		close(fds[1]);
	}
	stop_loop();
	settle();
	bufferevent_rate_limit_group_free(group);
	ev_token_bucket_cfg_free(cfg);
	ck_assert(loop_is_empty());
	ck_assert_str_eq(logged(), "");
}

static void
put_locked_filter_on(struct bufferevent *stream, void *unused)
{
	bev = bufferevent_filter_new(stream, NULL, NULL, LOCKED, NULL, NULL);
}

TEST_OURS(filter_made_inside_a_callback_gives_its_lock_to_the_stream_beneath)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE);
	struct bufferevent *below = bev;
	bufferevent_setcb(below, put_locked_filter_on, NULL, NULL, NULL);
	bufferevent_trigger(below, EV_READ, 0);

	pthread_t thread;
	bufferevent_lock(bev);
	pthread_create(&thread, NULL, lock_briefly, below);
	usleep(5000);
	ck_assert_int_eq(counted, 0);
	bufferevent_unlock(bev);
	pthread_join(thread, NULL);
}

static void *
write_rounds(void *stream)
{
	for (int i = 0; i < ROUNDS * 10; i++)
		bufferevent_write(stream, "x", 1);
	return NULL;
}

/* With a lock for each end, writes that cross would take the two in opposite orders. */
TEST_OURS(locked_filters_on_an_unlocked_pair_share_one_lock)
{
	struct bufferevent *ends[2];
	ck_assert_int_eq(bufferevent_pair_new(base, 0, ends), 0);
	for (int i = 0; i < 2; i++) {
		ends[i] = bufferevent_filter_new(ends[i], NULL, NULL, LOCKED, NULL, NULL);
		bufferevent_setcb(ends[i], count_and_drain, NULL, NULL, NULL);
		bufferevent_enable(ends[i], EV_READ);
	}
	pthread_t thread;
	bufferevent_lock(ends[0]);
	pthread_create(&thread, NULL, lock_briefly, ends[1]);
	usleep(5000);
	ck_assert_int_eq(counted, 0);
	bufferevent_unlock(ends[0]);
	pthread_join(thread, NULL);

	start_loop();
	pthread_create(&thread, NULL, write_rounds, ends[0]);
	write_rounds(ends[1]);
	pthread_join(thread, NULL);
	await_count(1 + 2 * ROUNDS * 10);
	stop_loop();
	bufferevent_free(ends[0]);
	bufferevent_free(ends[1]);
}

static void
echo(struct bufferevent *stream, void *unused)
{
	bufferevent_write_buffer(stream, bufferevent_get_input(stream));
}

static void
count_numbers_under_the_lock(struct bufferevent *stream, void *unused)
{
	bufferevent_lock(stream);
	count_numbers_in_order(stream, NULL);
	bufferevent_unlock(stream);
}

enum { ON_SOCKET, WITH_UNLOCKED_CALLBACKS, UNDER_A_FILTER, ON_PAIR, KINDS };

/* Gives `bev`, and returns its far end, which echoes. */
static struct bufferevent *
open_with_echo(int kind)
{
	struct bufferevent *ends[2];
	int fds[2];
	if (kind == ON_PAIR) {
		ck_assert_int_eq(bufferevent_pair_new(base, LOCKED, ends), 0);
	} else {
		socket_pair(fds);
		ends[0] = bufferevent_socket_new(
			base, fds[0], kind == WITH_UNLOCKED_CALLBACKS ? UNLOCKED : LOCKED);
		ends[1] = bufferevent_socket_new(base, fds[1], LOCKED);
	}
	bev = kind == UNDER_A_FILTER
	              ? bufferevent_filter_new(ends[0], NULL, NULL, LOCKED, NULL, NULL)
	              : ends[0];
	bufferevent_setcb(ends[1], echo, NULL, NULL, NULL);
	bufferevent_enable(ends[1], EV_READ);
	return ends[1];
}

TEST_OURS_EACH(adjusting_a_busy_stream_from_another_thread_costs_no_byte, KINDS)
{
	uint64_t seed = _i;
	int number = 0;
	event_base_priority_init(base, 2);
	struct bufferevent *far = open_with_echo(_i);
	bufferevent_setcb(bev, count_numbers_under_the_lock, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	start_loop();
	for (int round = 0; round < ROUNDS * 5; round++) {
		for (int i = 0; i < 4; i++, number++)
			bufferevent_write(bev, &number, sizeof number);
		adjustments[random_below(&seed, ADJUSTMENTS)](bev);
		if (round % 50 == 0)
			await_count(number - 2);
	}
	await_count(number);
	free_bev();
	bufferevent_free(far);
	stop_loop();
	forget_adjustments();
	ck_assert_str_eq(logged(), "");
}

static void
count_close(struct bufferevent *stream, int error, void *unused)
{
	counted++;
}

TEST_OURS_EACH(graceful_close_may_be_begun_and_cut_short_from_another_thread, KINDS)
{
	start_loop();
	for (int round = 0; round < ROUNDS / 2; round++) {
		struct bufferevent *far = open_with_echo(_i);
		write_filler(bev, 3000);
		eventail_bufferevent_close(bev, round % 2, MS(round % 3), count_close, NULL);
		if (round % 5 == 0)
			await_count(round + 1);
		else if (round % 5 < 3)
			sched_yield();
		free_bev();
		bufferevent_free(far);
	}
	stop_loop();
	settle();
	ck_assert_int_eq(counted, ROUNDS / 2);
	ck_assert(loop_is_empty());
}

static void
expect_the_lock_in_a_drain(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *thread)
{
	if (info->n_deleted == 0)
		return;
	pthread_create(thread, NULL, lock_briefly, bev);
	usleep(5000);
	note(counted == 0 ? "locked" : "unlocked");
}

TEST_OURS(graceful_close_discards_input_under_the_lock)
{
	pthread_t thread;
	open_socket(UNLOCKED);
	evbuffer_add_cb(bev->input, expect_the_lock_in_a_drain, &thread);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	send_text(peer, "x");
	assert_next("locked");
	pthread_join(thread, NULL);
}

/* The loop has taken up a report on the old descriptor, and waits for the lock. */
TEST_OURS(connect_from_another_thread_is_not_finished_by_an_older_report)
{
	struct sockaddr_in address;
	stop_answering(loopback_socket(SOCK_STREAM, &address), &address);
	open_socket(LOCKED);
	bufferevent_enable(bev, EV_READ);
	bufferevent_lock(bev);
	send_text(peer, "x");
	start_loop();
	usleep(10000);
	bufferevent_replacefd(bev, -1);
	bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address);
	bufferevent_unlock(bev);
	stop_loop();
	assert_story("");
}

TEST_OURS(busy_stream_may_change_priority_from_another_thread)
{
	event_base_priority_init(base, 3);
	open_socket(LOCKED);
	bufferevent_setcb(bev, count_and_drain, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	start_loop();
	for (int round = 0; round < ROUNDS; round++) {
		send_text(peer, "x");
		for (int i = 0; i < 300; i++)
			bufferevent_priority_set(bev, i % 3);
	}
	await_count(ROUNDS);
	stop_loop();
	ck_assert_int_eq(counted, ROUNDS);
}

static void
close_connection(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address,
                 int len, void *unused)
{
	close(fd);
}

TEST_OURS(busy_listener_may_be_disabled_and_freed_from_another_thread)
{
	start_loop();
	for (int round = 0; round < ROUNDS; round++) {
		struct sockaddr_in address;
		struct evconnlistener *listener = evconnlistener_new(
			base, close_connection, NULL, LEV_OPT_THREADSAFE | LEV_OPT_CLOSE_ON_FREE, 0,
			loopback_socket(SOCK_STREAM, &address));
		close(connect_to(&address));
		if (round % 2)
			sched_yield();
		if (round % 3)
			evconnlistener_disable(listener);
		evconnlistener_free(listener);
	}
	stop_loop();
	ck_assert(loop_is_empty());
	ck_assert_str_eq(logged(), "");
}

#endif
