/* How little memory streams hold between bursts. */
#include "support/memory.h"

#include "rig.h"

#ifndef EVENT__DISABLE_MM_REPLACEMENT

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

#endif
