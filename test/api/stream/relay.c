/* A relay between two bufferevents. `near` and `far` are the descriptors of its two peers. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <event2/thread.h>

#include "rig.h"
#include "support/faults.h"
#include "support/memory.h"

enum { KIB = 1024, MIB = 1024 * KIB };
enum kind { PLAIN, DEFERRED, FILTERED, THROUGH_PAIR, KINDS };

static struct bufferevent *a, *b;
static int near, far;
static struct eventail_relay_result outcome;
static int endings;
static unsigned char pattern[MIB + 251];

static void
note_end(struct bufferevent *one, struct bufferevent *other,
         const struct eventail_relay_result *result, void *unused)
{
	ck_assert(one == a && other == b);
	outcome = *result;
	endings++;
	note("%s%s", result->error ? error_name(result->error) : "done",
	     result->failed == NULL ? ""
	     : result->failed == a  ? ":a"
	                            : ":b");
}

static void
free_both(struct bufferevent *one, struct bufferevent *other,
          const struct eventail_relay_result *result, void *unused)
{
	bufferevent_free(one);
	bufferevent_free(other);
}

static void
note_and_free(struct bufferevent *one, struct bufferevent *other,
              const struct eventail_relay_result *result, void *unused)
{
	note_end(one, other, result, NULL);
	free_both(one, other, result, NULL);
	a = b = NULL;
}

static struct bufferevent *
open_end(enum kind kind, int options, int *peer_fd)
{
	int fds[2];
	/* On Windows both are TCP, and the pair's small buffers fill sooner. */
	(ON_WINDOWS ? socket_pair : tcp_pair)(fds);
	*peer_fd = fds[1];
	options |= BEV_OPT_CLOSE_ON_FREE | (kind == DEFERRED ? BEV_OPT_DEFER_CALLBACKS : 0);
	struct bufferevent *end = bufferevent_socket_new(base, fds[0], options), *pair[2];
	if (kind == FILTERED)
		return bufferevent_filter_new(end, NULL, NULL, options, NULL, NULL);
	if (kind != THROUGH_PAIR)
		return end;
	ck_assert_int_eq(bufferevent_pair_new(base, 0, pair), 0);
	ck_assert_int_eq(eventail_bufferevent_relay(pair[1], end, free_both, NULL), 0);
	return pair[0];
}

static void
open_ends(enum kind first, enum kind second)
{
	a = open_end(first, 0, &near);
	b = open_end(second, 0, &far);
}

static void
start(void)
{
	ck_assert_int_eq(eventail_bufferevent_relay(a, b, note_and_free, NULL), 0);
}

static void
set_up(void)
{
	for (size_t i = 0; i < sizeof pattern; i++)
		pattern[i] = i % 251;
}

static void
tear_down(void)
{
	if (a != NULL)
		bufferevent_free(a);
	if (base != NULL)
		base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

/* One direction of traffic, as its two peers see it. */
struct traffic {
	int from, to;
	size_t total, sent, received;
	bool saw_eof;
};

static size_t
offer(struct traffic *traffic)
{
	size_t len = traffic->total - traffic->sent;
	ssize_t count = len == 0 ? 0
	                         : send(traffic->from, pattern + traffic->sent % 251,
	                                len < MIB ? len : MIB, MSG_NOSIGNAL);
	traffic->sent += count > 0 ? count : 0;
	return count > 0 ? count : 0;
}

/* True once it has all arrived. */
static bool
pump(struct traffic *traffic)
{
	static unsigned char inbox[MIB];
	offer(traffic);
	ssize_t count = recv(traffic->to, inbox, sizeof inbox, 0);
	if (count > 0 && memcmp(inbox, pattern + traffic->received % 251, count) != 0)
		ck_abort_msg("the wrong bytes arrived");
	traffic->received += count > 0 ? count : 0;
	traffic->saw_eof |= count == 0;
	return traffic->received == traffic->total;
}

static void
reset(int fd)
{
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
	close(fd);
}

TEST_OURS_EACH(bytes_and_half_closes_cross_any_two_kinds, KINDS *KINDS)
{
	base_set_up();
	open_ends(_i / KINDS, _i % KINDS);
	start();
	const size_t unit = ON_WINDOWS ? 100 * KIB : MIB;
	struct traffic up = { near, far, .total = 3 * unit + 1 },
		       down = { far, near, .total = 2 * unit };
	RUN_UNTIL(pump(&up));
	shutdown(near, SHUT_WR);
	RUN_UNTIL(pump(&up) && up.saw_eof);
	RUN_UNTIL(pump(&down));
	assert_story("");
	shutdown(far, SHUT_WR);
	RUN_UNTIL(pump(&down) && down.saw_eof && endings > 0);
	assert_story("done");
	ck_assert(outcome.a_to_b == up.total && outcome.b_to_a == down.total);
	ck_assert_int_eq(event_base_dispatch(base), 1);
}

TEST_OURS(what_is_buffered_goes_first_whatever_the_marks)
{
	base_set_up();
	open_ends(PLAIN, PLAIN);
	bufferevent_setwatermark(a, EV_READ, 100, 0);
	bufferevent_enable(a, EV_READ);
	send_text(near, "two ");
	RUN_UNTIL(input_length(a) == 4);
	write_text(b, "one ");
	bufferevent_disable(b, EV_WRITE);
	send_text(near, "three");
	shutdown(near, SHUT_WR);
	shutdown(far, SHUT_WR);
	start();
	event_base_dispatch(base);
	assert_story("done");
	ck_assert_str_eq(received_text(far), "one two three");
	ck_assert_uint_eq(outcome.a_to_b, 9);
}

TEST_OURS_EACH(it_waits_for_a_connect_and_reports_its_failure, 2)
{
	struct sockaddr_in address;
	base_set_up();
	int listening = loopback_socket(SOCK_STREAM, &address);
	if (_i == 1)
		stop_listening(listening);
	a = open_end(PLAIN, 0, &near);
	b = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	send_text(near, "early");
	shutdown(near, SHUT_WR);
	ck_assert_int_eq(bufferevent_socket_connect(b, (struct sockaddr *)&address, sizeof address),
	                 0);
	start();
	if (_i == 0)
		shutdown(far = accept(listening, NULL, NULL), SHUT_WR);
	event_base_dispatch(base);
	assert_story(_i == 0 ? "done" : "ECONNREFUSED:b");
	if (_i == 0)
		ck_assert_str_eq(received_text(far), "early");
}

/* Sends until nothing more is taken. */
static void
stall(struct traffic *traffic)
{
	for (int idle = 0; idle < 3; run_one_turn(), settle())
		idle = offer(traffic) > 0 ? 0 : idle + 1;
	ck_assert_uint_lt(traffic->sent, traffic->total);
}

static int
count_pipes(void)
{
	int count = 0;
	struct stat status;
	for (int fd = 3; fd < 200; fd++)
		count += fcntl(fd, F_GETFD) > 0 && fstat(fd, &status) == 0 &&
		         S_ISFIFO(status.st_mode);
	return count;
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(stalled_peer_costs_bounded_memory_and_loses_nothing, KINDS)
{
	watch_memory();
	base_set_up();
	open_ends(_i, _i);
	start();
	struct traffic up = { near, far, .total = 200 * MIB };
	stall(&up);
	ck_assert_int_lt(live_bytes(), (_i == THROUGH_PAIR ? 3 : 1) * 512 * KIB);
	up.total = up.sent + MIB;
	RUN_UNTIL(pump(&up));
	shutdown(near, SHUT_WR);
	shutdown(far, SHUT_WR);
	event_base_dispatch(base);
	assert_story("done");
}
#endif

TEST_OURS(bulk_is_spliced_and_the_pipe_does_not_stay)
{
	SKIP_ON_WINDOWS("splice");
	rig_set_up();
	open_ends(PLAIN, PLAIN);
	start();
	int before = count_pipes();
	struct traffic up = { near, far, .total = 200 };
	RUN_UNTIL(pump(&up));
	ck_assert_int_eq(count_pipes(), before);
	up.total = MIB;
	RUN_UNTIL(pump(&up));
	ck_assert_int_eq(count_pipes(), before + 2);
	run_for_ms(1100);
	ck_assert_int_eq(count_pipes(), before);
}

static void
count_added(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *total)
{
	*(size_t *)total += info->n_added;
}

enum obstacle { NO_DESCRIPTORS, SPLICE_REFUSED, BUFFER_CALLBACK, BLOCKING, OBSTACLES };

TEST_OURS_EACH(bulk_is_copied_where_it_cannot_be_spliced, OBSTACLES)
{
	size_t seen = 0;
	base_set_up();
	open_ends(PLAIN, PLAIN);
	start();
	if (_i == NO_DESCRIPTORS)
		exhaust_descriptors();
	else if (_i == SPLICE_REFUSED)
		refuse_system_call("splice", EPERM);
	else if (_i == BUFFER_CALLBACK)
		evbuffer_add_cb(a->input, count_added, &seen);
	else
		fcntl(bufferevent_getfd(b), F_SETFL, 0);
	struct traffic up = { near, far, .total = 200 * MIB };
	stall(&up);
	up.total = up.sent;
	RUN_UNTIL(pump(&up));
	ck_assert_uint_eq(seen, _i == BUFFER_CALLBACK ? up.total : 0);
	if (_i == NO_DESCRIPTORS)
		release_descriptors();
}

TEST_OURS(target_that_leaves_during_bulk_raises_no_sigpipe)
{
	base_set_up();
	open_ends(PLAIN, PLAIN);
	start();
	struct traffic up = { near, far, .total = MIB };
	RUN_UNTIL(pump(&up));
	shutdown(bufferevent_getfd(b), SHUT_WR);
	up.total = 2 * MIB;
	RUN_UNTIL((offer(&up), !(a->enabled & EV_READ)));
	shutdown(far, SHUT_WR);
	event_base_dispatch(base);
	assert_story("EPIPE:b");
}

TEST_OURS_EACH(early_answer_of_a_peer_that_has_left_arrives_whole, 2)
{
	SKIP_ON_WINDOWS("Unix sockets");
	int fds[2];
	base_set_up();
	a = open_end(PLAIN, 0, &near);
	socket_pair(fds);
	b = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	if (_i == 1)
		b = bufferevent_filter_new(b, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	struct traffic down = { fds[1], near, .total = 100000 };
	ck_assert_uint_eq(offer(&down), down.total);
	close(fds[1]);
	send_text(near, "an upload");
	start();
	RUN_UNTIL(pump(&down) && endings > 0);
	assert_story("EPIPE:b");
}

TEST_OURS_EACH(what_was_read_before_a_reset_still_goes_out, 3)
{
	base_set_up();
	open_ends(PLAIN, _i);
	struct traffic up = { near, far, .total = 8 * MIB, .sent = 8 * MIB };
	evbuffer_unfreeze(a->input, 0);
	for (size_t len = 0; len < up.total; len += MIB)
		evbuffer_add(a->input, pattern + len % 251, MIB);
	start();
	EVUTIL_SET_SOCKET_ERROR(SOCKET_CODE(ECONNRESET));
	bufferevent_trigger_event(a, BEV_EVENT_READING | BEV_EVENT_ERROR, 0);
	assert_next("");
	RUN_UNTIL(pump(&up) && endings > 0);
	assert_story("ECONNRESET:a");
}

TEST_OURS_EACH(reset_is_not_taken_for_a_clean_end, 2)
{
	expect_resets();
	base_set_up();
	open_ends(PLAIN, PLAIN);
	start();
	struct traffic up = { near, far, .total = _i ? MIB : 10 };
	RUN_UNTIL(pump(&up));
	reset(near);
	event_base_dispatch(base);
	assert_story("ECONNRESET:a");
}

/* With no acknowledgements, which come in real time. */
static void
open_local_ends(void)
{
	int fds[2];
	socket_pair(fds);
	a = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	near = fds[1];
	socket_pair(fds);
	b = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	far = fds[1];
}

TEST_OURS(traffic_either_way_puts_off_both_read_timeouts)
{
	rig_set_up();
	open_local_ends();
	bufferevent_set_timeouts(a, MS(100), NULL);
	start();
	for (int i = 0; i < 5; i++) {
		run_for_ms(80);
		send_text(far, "x");
		settle();
		ck_assert_str_eq(received_text(near), "x");
	}
	assert_after(100, "ETIMEDOUT:a");
}

TEST_OURS(rate_limited_download_outlasts_the_read_timeout_of_its_source)
{
	rig_set_up();
	open_local_ends();
	struct ev_token_bucket_cfg *cfg = ev_token_bucket_cfg_new(100, 100, 100, 100, MS(50));
	bufferevent_set_rate_limit(a, cfg);
	bufferevent_set_timeouts(b, MS(100), NULL);
	start();
	struct traffic down = { far, near, .total = 2000 };
	for (; !pump(&down); run_for_ms(1))
		assert_story("");
	run_for_ms(160); /* The next refill still counts as traffic. */
	assert_story("ETIMEDOUT:b");
	ev_token_bucket_cfg_free(cfg);
}

TEST_OURS_EACH(slow_reader_outlasts_either_read_timeout_until_it_stalls, 2)
{
	SKIP_OFF_LINUX("a count of what a socket holds");
	rig_set_up();
	open_local_ends();
	bufferevent_set_timeouts(_i ? b : a, MS(100), NULL);
	start();
	for (int i = 0; i < 20; i++) { /* The socket takes them all, and frees them one by one. */
		send_text(far, "x");
		settle();
	}
	for (int i = 0; i < 10; i++) {
		run_for_ms(80);
		ck_assert_int_eq(recv(near, &(char){ 0 }, 1, 0), 1);
	}
	assert_story("");
	run_for_ms(210);
	assert_story(_i ? "ETIMEDOUT:b" : "ETIMEDOUT:a");
}

TEST_OURS_EACH(write_timeout_binds_before_and_after_an_eof, 2)
{
	rig_set_up();
	int fds[2];
	socket_pair(fds); /* A full TCP socket may find room again, as acknowledgements come in. */
	fill_socket(fds[0]);
	a = open_end(PLAIN, 0, &near);
	b = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
	write_filler(b, _i ? 100 * KIB : MIB);
	bufferevent_set_timeouts(b, NULL, MS(50000));
	start();
	if (_i == 1)
		shutdown(near, SHUT_WR);
	run_for_ms(49000);
	assert_story("");
	run_for_ms(200000);
	assert_story("ETIMEDOUT:b");
}

TEST_OURS_EACH(rate_limit_on_either_side_binds_bulk, 2)
{
	rig_set_up();
	open_ends(PLAIN, PLAIN);
	start();
	struct traffic up = { near, far, .total = MIB };
	RUN_UNTIL(pump(&up));
	struct ev_token_bucket_cfg *cfg =
		ev_token_bucket_cfg_new(50000, 50000, 50000, 50000, MS(100));
	bufferevent_set_rate_limit(_i ? a : b, cfg);
	up.total = 2 * MIB;
	int64_t began = fake_time_elapsed_us();
	while (!pump(&up))
		run_for_ms(5);
	ck_assert_int_ge(fake_time_elapsed_us() - began, 1900000);
	bufferevent_free(a);
	ev_token_bucket_cfg_free(cfg);
}

TEST_OURS_EACH(freeing_either_cancels_it_and_the_callback_may_free_both, 4)
{
	base_set_up();
	open_ends(PLAIN, FILTERED);
	int fd = bufferevent_getfd(b);
	start();
	if (_i >= 2) { /* In the middle of passing on an EOF. */
		fill_socket(fd);
		write_filler(b, MIB);
		shutdown(near, SHUT_WR);
		run_for_ms(10);
	}
	bufferevent_free(_i % 2 ? b : a);
	assert_story(_i % 2 ? "ECANCELED:b" : "ECANCELED:a");
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(endings == 1 && !is_open(fd));
}

TEST_OURS(stream_that_is_left_is_the_programs_again)
{
	base_set_up();
	open_ends(PLAIN, PLAIN);
	ck_assert_int_eq(eventail_bufferevent_relay(a, b, note_end, NULL), 0);
	bufferevent_free(b);
	assert_story("ECANCELED:b");
	ck_assert(a->readcb == NULL && a->errorcb == NULL && !(a->enabled & EV_READ));
	b = open_end(PLAIN, 0, &far);
	start();
	struct traffic up = { near, far, .total = 100 };
	RUN_UNTIL(pump(&up));
}

static void
assert_refused(struct bufferevent *one, struct bufferevent *other, int err)
{
	ck_assert_int_eq(eventail_bufferevent_relay(one, other, note_end, NULL), -1);
	ck_assert_int_eq(errno, err);
}

TEST_OURS(streams_that_cannot_be_joined_are_refused)
{
	base_set_up();
	open_ends(PLAIN, FILTERED);
	struct event_base *other = event_base_new();
	struct bufferevent *foreign = bufferevent_socket_new(other, -1, 0);
	assert_refused(a, NULL, EINVAL);
	assert_refused(a, a, EINVAL);
	assert_refused(a, foreign, EINVAL);
	assert_refused(bufferevent_get_underlying(b), b, EINVAL);
	start();
	assert_refused(b, a, EALREADY);
	bufferevent_free(foreign);
	event_base_free(other);
}

static bool
relay_a_message(void)
{
	int fds[2][2];
	struct traffic up = { .total = 100 * KIB };
	socket_pair(fds[0]);
	socket_pair(fds[1]);
	up.from = fds[0][1];
	up.to = fds[1][1];
	endings = 0;
	a = b = NULL;
	if ((base = event_base_new()) && (a = bufferevent_socket_new(base, fds[0][0], 0)) &&
	    (b = bufferevent_socket_new(base, fds[1][0], 0)) &&
	    eventail_bufferevent_relay(a, b, note_and_free, NULL) == 0) {
		ck_assert_uint_eq(offer(&up), up.total);
		shutdown(up.from, SHUT_WR);
		shutdown(up.to, SHUT_WR);
		for (int turns = 0; endings == 0 && event_base_loop(base, EVLOOP_NONBLOCK) >= 0;
		     turns++) {
			ck_assert_int_lt(turns, 1000);
			pump(&up);
		}
		pump(&up);
	}
	bool finished = endings == 1 && outcome.error == 0;
	ck_assert(!finished || up.received == up.total);
	if (a != NULL)
		bufferevent_free(a);
	if (b != NULL)
		bufferevent_free(b);
	if (base != NULL)
		event_base_free(base);
	for (int i = 0; i < 4; i++)
		close(fds[i / 2][i % 2]);
	a = b = NULL;
	base = NULL;
	story();
	return finished;
}

TEST_OURS(failed_system_call_is_reported_or_harmless_in_a_relay)
{
	fail_each_system_call(relay_a_message);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(refused_allocation_is_reported_or_harmless_in_a_relay)
{
	refuse_each_allocation(relay_a_message);
}
#endif

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
static void *
run_loop(void *unused)
{
	event_base_dispatch(base);
	return NULL;
}

TEST_OURS_EACH(busy_relay_may_be_cancelled_from_another_thread, 2)
{
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	base_set_up();
	for (int round = 0; round < 10; round++) {
		pthread_t thread;
		a = open_end(_i ? FILTERED : PLAIN, BEV_OPT_THREADSAFE, &near);
		b = open_end(PLAIN, BEV_OPT_THREADSAFE, &far);
		start();
		ck_assert_int_eq(pthread_create(&thread, NULL, run_loop, NULL), 0);
		struct traffic up = { near, far, .total = 200 * MIB },
			       down = { far, near, .total = 200 * MIB };
		while (up.received < 300 * KIB || down.received < 300 * KIB) {
			pump(&up);
			pump(&down);
		}
		bufferevent_free(round % 2 ? a : b);
		pthread_join(thread, NULL);
		assert_story(round % 2 ? "ECANCELED:a" : "ECANCELED:b");
		settle();
		close(near);
		close(far);
	}
}
#endif
