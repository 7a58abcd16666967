/* What streams do when memory runs out, and how little they hold when idle. */
#include "support/memory.h"

#include <sys/mman.h>

#include <event2/listener.h>

#include "rig.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

enum { MESSAGE = 6000, MOST_STREAMS = 4 };

static struct bufferevent *streams[MOST_STREAMS];
static char message[MESSAGE];
static size_t arrived;
static bool told_of_failure;

static void
on_failure(struct bufferevent *stream, short what, void *unused)
{
	told_of_failure |= !(what & BEV_EVENT_CONNECTED);
}

static void
check_arrivals(struct bufferevent *stream, void *unused)
{
	char piece[MESSAGE];
	size_t len = bufferevent_read(stream, piece, sizeof piece);
	if (arrived + len > MESSAGE || memcmp(piece, message + arrived, len) != 0)
		ck_abort_msg("the wrong bytes arrived");
	arrived += len;
}

static bool
begin_scene(void)
{
	for (int i = 0; i < MESSAGE; i++)
		message[i] = (char)('a' + i % 23);
	arrived = 0;
	told_of_failure = false;
	return (base = event_base_new()) != NULL;
}

static bool
end_scene(void)
{
	for (int i = 0; i < MOST_STREAMS; i++) {
		if (streams[i] != NULL)
			bufferevent_free(streams[i]);
		streams[i] = NULL;
	}
	base_tear_down();
	return arrived == MESSAGE;
}

static bool
start_reading(struct bufferevent *stream)
{
	bufferevent_setcb(stream, check_arrivals, NULL, on_failure, NULL);
	bufferevent_setwatermark(stream, EV_READ, 0, 2500);
	return bufferevent_set_timeouts(stream, MS(60000), NULL) == 0 &&
	       bufferevent_enable(stream, EV_READ) == 0;
}

/* The message must arrive whole, unless someone is told why not. */
static void
send_message(struct bufferevent *stream)
{
	bufferevent_setcb(stream, NULL, NULL, on_failure, NULL);
	if (bufferevent_set_timeouts(stream, NULL, MS(60000)) < 0 ||
	    bufferevent_write(stream, message, sizeof message) < 0)
		return;
	while (arrived < MESSAGE && !told_of_failure)
		told_of_failure |= event_base_loop(base, EVLOOP_ONCE) < 0;
	ck_assert_msg(fake_time_elapsed_us() < 30000000, "it stalled until a timeout");
}

static bool
metered_sockets(void)
{
	int fds[2];
	struct ev_token_bucket_cfg *cfg = NULL;
	struct bufferevent_rate_limit_group *group = NULL;
	socket_pair(fds);
	if (begin_scene() && (streams[0] = bufferevent_socket_new(base, fds[0], 0)) &&
	    (streams[1] = bufferevent_socket_new(base, fds[1], BEV_OPT_DEFER_CALLBACKS)) &&
	    (cfg = ev_token_bucket_cfg_new(2000, 2000, 2000, 2000, MS(1))) &&
	    bufferevent_set_rate_limit(streams[0], cfg) == 0 &&
	    (group = bufferevent_rate_limit_group_new(base, cfg)) &&
	    bufferevent_add_to_rate_limit_group(streams[1], group) == 0 &&
	    start_reading(streams[1]))
		send_message(streams[0]);

	if (group != NULL) {
		bufferevent_remove_from_rate_limit_group(streams[1]);
		bufferevent_rate_limit_group_free(group);
	}
	bool finished = end_scene();
	ev_token_bucket_cfg_free(cfg);
	close(fds[0]);
	close(fds[1]);
	return finished;
}

static bool
filtered_pair(void)
{
	if (begin_scene() && bufferevent_pair_new(base, 0, &streams[2]) == 0 &&
	    (streams[0] = bufferevent_filter_new(streams[2], NULL, NULL, 0, NULL, NULL)) &&
	    (streams[1] = bufferevent_filter_new(streams[3], NULL, NULL, 0, NULL, NULL)) &&
	    start_reading(streams[1])) {
		bufferevent_setwatermark(streams[2], EV_WRITE, 0, 1500);
		bufferevent_setwatermark(streams[3], EV_READ, 0, 1000);
		send_message(streams[0]);
	}
	return end_scene();
}

static void
on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *address, int len,
          void *unused)
{
	streams[1] = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	if (streams[1] == NULL)
		close(fd);
	told_of_failure |= streams[1] == NULL || !start_reading(streams[1]);
}

static bool
connection_by_name(void)
{
	struct sockaddr_in address;
	struct evconnlistener *listener = NULL;
	int fd = loopback_socket(SOCK_STREAM, &address);
	if (begin_scene() && (listener = evconnlistener_new(base, on_accept, NULL, 0, 0, fd)) &&
	    (streams[0] = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE))) {
		bufferevent_setcb(streams[0], NULL, NULL, on_failure, NULL);
		bufferevent_socket_connect_hostname(streams[0], NULL, AF_INET, "127.0.0.1",
		                                    ntohs(address.sin_port));
		send_message(streams[0]);
	}
	if (listener != NULL)
		evconnlistener_free(listener);
	close(fd);
	return end_scene();
}

TEST_OURS_EACH(refused_allocation_is_reported_or_harmless, 3)
{
	bool (*const scenes[])(void) = { metered_sockets, filtered_pair, connection_by_name };
	fake_time_start();
	refuse_each_allocation(scenes[_i]);
}

#ifndef EVENT__DISABLE_DEBUG_MODE
TEST_OURS(debug_mode_has_no_complaint_and_keeps_no_record)
{
	watch_memory();
	event_enable_debug_mode();
	fake_time_start();
	ck_assert(metered_sockets() && filtered_pair() && connection_by_name());
	long blocks = live_blocks(), bytes = live_bytes();
	for (int i = 0; i < 20; i++)
		ck_assert(metered_sockets() && filtered_pair() && connection_by_name());
	ck_assert(live_blocks() == blocks && live_bytes() == bytes);
}
#endif

TEST(idle_stream_holds_no_data_memory_after_heavy_traffic)
{
	watch_memory();
	rig_set_up_socket();
	bufferevent_setcb(bev, note_and_drain, NULL, NULL, "");
	bufferevent_enable(bev, EV_READ);
	settle();
	long idle = live_bytes();
	send_filler(peer, 100000);
	write_filler(bev, 100000);
	for (size_t received = 0; received < 100000; settle())
		received += discard_received(peer);
	ck_assert_int_lt(live_bytes(), idle + 256);
	rig_tear_down();
}

enum { BURST = 100000 };
static const char tail[] = "the tail";

static void
drain_all_but_tail(struct bufferevent *stream, void *unused)
{
	size_t len = input_length(stream);
	if (len > sizeof tail)
		evbuffer_drain(bufferevent_get_input(stream), len - sizeof tail);
}

static void
receive_burst(bufferevent_data_cb on_read, void *arg)
{
	bufferevent_setcb(bev, on_read, NULL, NULL, arg);
	bufferevent_enable(bev, EV_READ);
	send_filler(peer, BURST);
	ck_assert_int_eq(send(peer, tail, sizeof tail, 0), sizeof tail);
	settle();
	ck_assert_uint_eq(input_length(bev), sizeof tail);
}

TEST(tail_of_a_burst_holds_little_memory)
{
	watch_memory();
	rig_set_up_socket();
	long idle = live_bytes();
	receive_burst(drain_all_but_tail, NULL);
	ck_assert_int_lt(live_bytes(), idle + 20000);
	ck_assert_str_eq(read_text(bev), tail);
	rig_tear_down();
}

static void
keep_pulled_up_tail(struct bufferevent *stream, void *kept)
{
	drain_all_but_tail(stream, NULL);
	*(void **)kept = evbuffer_pullup(bufferevent_get_input(stream), -1);
}

static void
keep_peeked_tail(struct bufferevent *stream, void *kept)
{
	struct evbuffer_iovec extent;
	drain_all_but_tail(stream, NULL);
	evbuffer_peek(bufferevent_get_input(stream), -1, NULL, &extent, 1);
	*(void **)kept = extent.iov_base;
}

static void
keep_tail_position(struct bufferevent *stream, void *kept)
{
	drain_all_but_tail(stream, NULL);
	*(struct evbuffer_ptr *)kept =
		evbuffer_search(bufferevent_get_input(stream), "tail", 4, NULL);
}

TEST_EACH(tail_of_a_burst_keeps_its_address, 2)
{
	const char *kept;
	rig_set_up_socket();
	receive_burst(_i ? keep_pulled_up_tail : keep_peeked_tail, &kept);
	ck_assert_ptr_eq(evbuffer_pullup(bufferevent_get_input(bev), -1), kept);
	ck_assert_str_eq(kept, tail);
	rig_tear_down();
}

TEST(position_in_the_tail_of_a_burst_stays_good)
{
	struct evbuffer_ptr kept;
	struct evbuffer_iovec extent;
	rig_set_up_socket();
	receive_burst(keep_tail_position, &kept);
	struct evbuffer *input = bufferevent_get_input(bev);
	ck_assert_int_eq(evbuffer_peek(input, -1, &kept, &extent, 1), 1);
	ck_assert_ptr_eq(extent.iov_base, evbuffer_pullup(input, -1) + strlen("the "));
	rig_tear_down();
}

static bool
is_resident(const char *byte)
{
	unsigned char state;
	char *page = (char *)byte - (uintptr_t)byte % sysconf(_SC_PAGESIZE);
	ck_assert_int_eq(mincore(page, 1, &state), 0);
	return state & 1;
}

TEST_OURS(crowded_base_gives_back_the_pages_before_a_tail_that_cannot_move)
{
	struct event *crowd[100];
	const char *kept;
	rig_set_up_socket();
	for (int i = 0; i < 100; i++) {
		crowd[i] = evtimer_new(base, NULL, NULL);
		evtimer_add(crowd[i], (&(struct timeval){ 1000, 0 }));
	}
	receive_burst(keep_pulled_up_tail, &kept);
	ck_assert_str_eq(kept, tail);
	ck_assert(sysconf(_SC_PAGESIZE) > BURST / 8 || !is_resident(kept - BURST / 2));

	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	send_filler(peer, BURST);
	for (size_t had = sizeof tail; had < BURST; had = input_length(bev)) {
		event_base_loop(base, EVLOOP_ONCE);
		ck_assert_uint_le(input_length(bev) - had, 16384);
	}
	for (int i = 0; i < 100; i++)
		event_free(crowd[i]);
	rig_tear_down();
}

#endif
