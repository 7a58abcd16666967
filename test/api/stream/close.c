/* The graceful close of sockets, pairs and filters. */
#include <fcntl.h>

#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

static bool
peer_sees_eof(void)
{
	return read(peer, &(char){ 0 }, 1) == 0;
}

static size_t
read_all_at_peer(void)
{
	size_t total = 0;
	for (size_t len = 1; len > 0; total += len) {
		settle();
		len = discard_received(peer);
		if (ON_WINDOWS && len == 0) { /* TCP may be waiting for an acknowledgement. */
			usleep(250000);
			settle();
			len = discard_received(peer);
		}
	}
	return total;
}

TEST_OURS(the_output_goes_first_even_if_writing_was_disabled)
{
	bufferevent_disable(bev, EV_WRITE);
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("");
	ck_assert_int_eq(bufferevent_write(bev, "more", 4), -1);
	ck_assert_uint_eq(read_all_at_peer(), 1000000);
	ck_assert(peer_sees_eof());
	assert_story("closed");
	ck_assert(loop_is_empty());
}
END_TEST

TEST_OURS(the_callback_waits_for_the_loop_and_reading_goes_on)
{
	bufferevent_enable(bev, EV_READ);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_story("");
	assert_next("closed");
	send_text(peer, "reply");
	close(peer);
	assert_next("read:5 READING|EOF");
}
END_TEST

TEST_OURS(closing_both_discards_input_until_the_peer_closes)
{
	bufferevent_setwatermark(bev, EV_READ, 0, 10);
	bufferevent_set_timeouts(bev, MS(10), NULL);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	send_filler(peer, 50000);
	run_for_ms(100);
	assert_story("");
	ck_assert(peer_sees_eof());
	ck_assert_uint_eq(input_length(bev), 0);
	close(peer);
	assert_next("closed");
}
END_TEST

TEST_OURS(an_eof_that_came_earlier_counts)
{
	bufferevent_enable(bev, EV_READ);
	shutdown(peer, SHUT_WR);
	assert_next("READING|EOF");
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	ck_assert_uint_eq(read_all_at_peer(), 1000000);
	assert_story("closed");
}
END_TEST

TEST_OURS_EACH(the_deadline_ends_it_once, 2)
{
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_SENDING, _i ? NULL : MS(700));
	assert_after(_i ? 30000 : 700, "closed:ETIMEDOUT");
	read_all_at_peer();
	free_bev();
	assert_next("");
}
END_TEST

TEST_OURS(a_write_timeout_ends_it_too)
{
	if (ON_WINDOWS) /* Or a late acknowledgement would count as progress. */
		fill_socket(bufferevent_getfd(bev));
	bufferevent_set_timeouts(bev, NULL, MS(100));
	write_filler(bev, 1000000);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_after(100, "closed:ETIMEDOUT");
}
END_TEST

TEST_OURS(a_failure_goes_to_the_close_callback_alone)
{
	hang_up(peer);
	write_text(bev, "lost");
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next(ON_WINDOWS ? "closed:ECONNRESET" : "closed:EPIPE");
}
END_TEST

static void
note_and_free(struct bufferevent *stream, int error, void *unused)
{
	note_closed(stream, error, unused);
	bufferevent_free(stream);
	bev = NULL;
}

TEST_OURS_EACH(the_callback_may_free_it_even_when_a_free_caused_the_call, 3)
{
	int fd = bufferevent_getfd(bev);
	ck_assert_int_eq(
		eventail_bufferevent_close(bev, EVENTAIL_CLOSE_SENDING, NULL, note_and_free, NULL),
		0);
	if (_i == 1)
		bufferevent_free(bev);
	else if (_i == 2)
		bufferevent_decref(bev);
	assert_next(_i ? "closed:ECANCELED" : "closed");
	ck_assert(!is_open(fd));
	ck_assert(loop_is_empty());
}
END_TEST

TEST_OURS(a_second_close_or_an_unknown_mode_is_refused)
{
	ck_assert_int_eq(eventail_bufferevent_close(bev, 7, NULL, note_closed, NULL), -1);
	ck_assert_int_eq(errno, EINVAL);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	ck_assert_int_eq(
		eventail_bufferevent_close(bev, EVENTAIL_CLOSE_BOTH, NULL, note_closed, NULL), -1);
	ck_assert_int_eq(errno, EALREADY);
	assert_next("closed");
}
END_TEST

TEST_OURS_EACH(it_waits_for_a_connect, 2)
{
	struct sockaddr_in address;
	int listener = loopback_socket(SOCK_STREAM, &address);
	if (_i == 1)
		stop_listening(listener);
	open_on(-1, BEV_OPT_CLOSE_ON_FREE);
	ck_assert_int_eq(bufferevent_socket_connect(bev, (void *)&address, sizeof address), 0);
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next(_i ? "closed:ECONNREFUSED" : "CONNECTED closed");
}
END_TEST

TEST_OURS(it_keeps_the_stream_on_its_base)
{
	struct event_base *other = event_base_new();
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	bufferevent_disable(bev, EV_WRITE);
	ck_assert_int_eq(bufferevent_base_set(other, bev), -1);
	assert_next("closed");
	event_base_free(other);
}

TEST_OURS(with_no_descriptor_there_is_nothing_to_wait_for)
{
	open_on(-1, 0);
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	assert_next("closed:ENOTCONN");
}
END_TEST

TEST_OURS(a_pipe_is_only_flushed)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	open_on(fds[1], BEV_OPT_CLOSE_ON_FREE);
	write_text(bev, "all");
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	assert_next("closed");
	ck_assert_str_eq(received_text(fds[0]), "all");
}
END_TEST

static struct bufferevent *
open_pair(void)
{
	struct bufferevent *pair[2];
	free_bev();
	ck_assert_int_eq(bufferevent_pair_new(base, 0, pair), 0);
	bev = pair[0];
	note_all(pair[1], "far-");
	return pair[1];
}

TEST_OURS(a_partner_gets_the_data_at_its_own_pace_and_then_eof)
{
	struct bufferevent *partner = open_pair();
	write_text(bev, "hello");
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	assert_next("");
	bufferevent_enable(partner, EV_READ);
	assert_next("far-read:5 closed far-READING|EOF");
	bufferevent_free(partner);
}
END_TEST

TEST_OURS(a_partner_that_is_freed_ends_it)
{
	struct bufferevent *partner = open_pair();
	write_text(bev, "hello");
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("");
	bufferevent_free(partner);
	assert_next("closed:EPIPE");
}
END_TEST

TEST_OURS(a_partner_that_will_read_no_more_ends_it)
{
	struct bufferevent *partner = open_pair();
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	bufferevent_setcb(partner, NULL, NULL, NULL, NULL);
	bufferevent_flush(partner, EV_READ, BEV_FINISHED);
	assert_next("closed:EPIPE");
	bufferevent_free(partner);
}

/* It lets nothing through until the end, and then adds its trailer. */
static enum bufferevent_filter_result
hold_until_finished(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
                    enum bufferevent_flush_mode mode, void *trailer)
{
	if (mode != BEV_FINISHED || trailer == NULL)
		return BEV_NEED_MORE;
	evbuffer_add_buffer(to, from);
	evbuffer_add(to, trailer, strlen(trailer));
	return BEV_OK;
}

static void
add_filter(char *trailer)
{
	bev = bufferevent_filter_new(bev, NULL, hold_until_finished, BEV_OPT_CLOSE_ON_FREE, NULL,
	                             trailer);
}

TEST_OURS(stacked_filters_finish_from_the_top_down)
{
	add_filter("<lower>");
	add_filter("<upper>");
	write_text(bev, "data");
	start_closing(EVENTAIL_CLOSE_BOTH, NULL);
	assert_next("");
	ck_assert_str_eq(received_text(peer), "data<upper><lower>");
	ck_assert(peer_sees_eof());
	close(peer);
	assert_next("closed");
}
END_TEST

TEST_OURS(a_filter_that_keeps_some_output_is_a_failure)
{
	add_filter(NULL);
	write_text(bev, "data");
	start_closing(EVENTAIL_CLOSE_SENDING, NULL);
	assert_next("closed:EIO");
	ck_assert(!peer_sees_eof());
}
END_TEST
