/* What one turn reads, and what a peer that stalls can make a stream hold. */
#include "link.h"
#include "support/memory.h"

enum { RECORD = 16384, OWN_IO = 1 << 5 };

TEST_FIXTURE(link_set_up, link_tear_down)

static const int socket_kinds[] = { 0, OLD, BORROWED, DEFERRED, OWN_IO };

/* Only OpenSSL can be made to. */
static void
do_own_io(void)
{
	SSL *ssl = bufferevent_openssl_get_ssl(bev);
	ck_assert(ssl == NULL || SSL_set_fd(ssl, bufferevent_getfd(bev)));
}

static void
establish_kind(int index)
{
	establish(socket_kinds[index]);
	if (socket_kinds[index] & OWN_IO)
		do_own_io();
	bufferevent_setcb(bev, note_and_drain, NULL, note_event, "");
}

static void
release_kind(int index)
{
	free_bev();
	settle();
	if (socket_kinds[index] & BORROWED)
		free_near();
}

static const char *
next_turn(void)
{
	event_base_loop(base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
	return story();
}

TEST_EACH(a_socket_delivers_one_record_a_turn_and_then_the_end, COUNT(socket_kinds))
{
	establish_kind(_i);
	far_send("one");
	far_send_filler((size_t)2 * RECORD);
	far_send("last");
	SSL_shutdown(far);
	ck_assert_str_eq(next_turn(), "read:3");
	ck_assert_str_eq(next_turn(), "read:16384");
	ck_assert_str_eq(next_turn(), "read:16384");
	ck_assert_str_eq(next_turn(), "read:4");
	ck_assert_str_eq(next_turn(), "READING|EOF");
	release_kind(_i);
}
END_TEST

TEST(records_that_were_read_ahead_wait_while_reading_is_disabled)
{
	establish_kind(0);
	far_send("one");
	far_send("four");
	ck_assert_str_eq(next_turn(), "read:3");
	bufferevent_disable(bev, EV_READ);
	assert_next("");
	bufferevent_enable(bev, EV_READ);
	ck_assert_str_eq(next_turn(), "read:4");
}
END_TEST

TEST(the_record_that_reaches_a_low_mark_is_the_last_before_the_callback)
{
	establish_kind(0);
	bufferevent_setwatermark(bev, EV_READ, 2 * RECORD + 1, 0);
	far_send_filler((size_t)2 * RECORD);
	for (int i = 0; i < 3; i++)
		far_send("one");
	assert_next("read:32771");
}
END_TEST

TEST_OURS_EACH(a_program_may_ask_for_more_in_a_turn, COUNT(socket_kinds))
{
	establish_kind(_i);
	bufferevent_set_max_single_read(bev, (size_t)4 * RECORD);
	far_send_filler((size_t)5 * RECORD);
	ck_assert_str_eq(next_turn(), "read:65536");
	ck_assert_str_eq(next_turn(), "read:16384");
	release_kind(_i);
}
END_TEST

TEST_EACH(data_behind_tickets_comes_in_the_same_turn, 2)
{
	open_link(CLIENT);
	if (_i)
		do_own_io();
	ck_assert(shake_hands());
	assert_story("CONNECTED");
	far_send("data");
	bufferevent_enable(bev, EV_READ);
	ck_assert_str_eq(next_turn(), "read:4");
}
END_TEST

TEST_OURS(a_failed_write_is_reported_after_one_more_read)
{
	SKIP_ON_WINDOWS("Unix sockets");
	establish_kind(0);
	far_send("why");
	shutdown(peer, SHUT_RD);
	write_text(bev, "request");
	assert_next("read:3 WRITING|ERROR");
}
END_TEST

TEST_OURS_EACH(a_file_that_shrinks_is_an_error, 2)
{
	enum { SIZE = 4 << 20 };
	establish_kind(_i ? 4 : 0);
	FILE *file = tmpfile();
	ck_assert_int_eq(ftruncate(fileno(file), SIZE), 0);
	ck_assert_int_eq(evbuffer_add_file(bufferevent_get_output(bev), dup(fileno(file)), 0, SIZE),
	                 0);
	assert_next("");
	ck_assert_int_eq(ftruncate(fileno(file), 0), 0);
	ck_assert_uint_lt(far_read_all(), SIZE);
	assert_story("WRITING|ERROR");
	ck_assert_int_eq(event_errno, EIO);
	fclose(file);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT

static void
restart_watching_memory(void)
{
	base_tear_down();
	watch_memory();
	base_set_up();
}

TEST(a_peer_that_does_not_read_costs_little_beyond_its_output)
{
	static const char reply[1 << 20];
	restart_watching_memory();
	establish(0);
	if (!ON_WINDOWS) /* Over TCP so little room would stall each write. */
		setsockopt(bufferevent_getfd(bev), SOL_SOCKET, SO_SNDBUF, &(int){ 20000 },
		           sizeof(int));
	long before = live_bytes();
	evbuffer_add_reference(bufferevent_get_output(bev), reply, sizeof reply, NULL, NULL);
	settle();
	ck_assert_int_le(live_bytes() - before, (ON_WINDOWS ? 3L : 2L) * RECORD);
	ck_assert_uint_eq(far_read_all(), sizeof reply);
}
END_TEST

TEST(a_stream_that_stops_reading_holds_little_of_what_follows)
{
	restart_watching_memory();
	establish_kind(0);
	long before = live_bytes();
	far_send_filler((size_t)7 * RECORD);
	ck_assert_str_eq(next_turn(), "read:16384");
	bufferevent_disable(bev, EV_READ);
	ck_assert_int_le(live_bytes() - before, RECORD + 1024);
}
END_TEST

#endif
