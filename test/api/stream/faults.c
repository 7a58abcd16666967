/* Whichever allocation or system call fails, a message arrives whole or someone is told why not. */
#include "support/faults.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include <event2/dns.h>
#include <event2/listener.h>

#include "rig.h"
#include "support/memory.h"

enum { MESSAGE = 9000, PART = MESSAGE / 6, MOST_STREAMS = 4 };

static struct bufferevent *streams[MOST_STREAMS];
static char message[MESSAGE];
static FILE *stored_message, *hosts;

static struct {
	size_t arrived;
	bool told_of_failure, saw_the_end, closed;
} play;

static void
set_up(void)
{
	fake_time_start();
	for (int i = 0; i < MESSAGE; i++)
		message[i] = (char)('a' + i % 23);
	stored_message = tmpfile();
	hosts = tmpfile();
	fwrite(message, 1, MESSAGE, stored_message);
	fputs("127.0.0.2 two.test\n127.0.0.1 two.test\n", hosts);
	ck_assert(fflush(stored_message) == 0 && fflush(hosts) == 0);
}

static void
tear_down(void)
{
	fclose(stored_message);
	fclose(hosts);
}

TEST_FIXTURE(set_up, tear_down)

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	if (what & BEV_EVENT_TIMEOUT)
		ck_abort_msg("it stalled until a timeout");
	play.saw_the_end |= what & BEV_EVENT_EOF;
	play.told_of_failure |= what & BEV_EVENT_ERROR;
}

static void
on_closed(struct bufferevent *stream, int error, void *unused)
{
	if (error == ETIMEDOUT)
		ck_abort_msg("the close stalled until its deadline");
	play.closed = error == 0;
	play.told_of_failure |= error != 0;
}

static void
check_arrivals(struct bufferevent *stream, void *unused)
{
	char piece[MESSAGE];
	size_t len = bufferevent_read(stream, piece, sizeof piece);
	if (play.arrived + len > MESSAGE || memcmp(piece, message + play.arrived, len) != 0)
		ck_abort_msg("the wrong bytes arrived");
	play.arrived += len;
}

static bool
begin_scene(void)
{
	memset(&play, 0, sizeof play);
	return (base = event_base_new()) != NULL;
}

static bool
end_scene(void)
{
	bool finished = play.arrived == MESSAGE && !play.told_of_failure;
	for (int i = 0; i < MOST_STREAMS; i++) {
		if (streams[i] != NULL)
			bufferevent_free(streams[i]);
		streams[i] = NULL;
	}
	base_tear_down();
	return finished;
}

#define RUN_UNLESS_TOLD(done)                                                                      \
	while (!(done) && !play.told_of_failure)                                                   \
	play.told_of_failure |= event_base_loop(base, EVLOOP_ONCE) < 0

static bool
start_reading(struct bufferevent *stream, size_t high_mark)
{
	bufferevent_setcb(stream, check_arrivals, NULL, on_event, NULL);
	bufferevent_setwatermark(stream, EV_READ, 0, high_mark);
	return bufferevent_set_timeouts(stream, MS(60000), NULL) == 0 &&
	       bufferevent_enable(stream, EV_READ) == 0;
}

static bool
add_from_file(struct evbuffer *output, ev_off_t offset)
{
	struct evbuffer_file_segment *segment =
		evbuffer_file_segment_new(fileno(stored_message), offset, PART, 0);
	if (segment == NULL)
		return false;
	int result = evbuffer_add_file_segment(output, segment, 0, -1);
	evbuffer_file_segment_free(segment);
	return result == 0;
}

/* In extents that take each kind of write. */
static bool
queue_message(struct bufferevent *stream)
{
	struct evbuffer *output = bufferevent_get_output(stream);
	bufferevent_setcb(stream, NULL, NULL, on_event, NULL);
	return bufferevent_set_timeouts(stream, NULL, MS(60000)) == 0 &&
	       evbuffer_add(output, message, PART) == 0 &&
	       evbuffer_add_reference(output, message + PART, PART, NULL, NULL) == 0 &&
	       add_from_file(output, 2L * PART) && add_from_file(output, 3L * PART) &&
	       evbuffer_add(output, message + 4L * PART, 2L * PART) == 0;
}

static void
send_message(struct bufferevent *stream)
{
	if (queue_message(stream))
		RUN_UNLESS_TOLD(play.arrived == MESSAGE);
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
	    (cfg = ev_token_bucket_cfg_new(3000, 3000, 4000, 4000, MS(1))) &&
	    bufferevent_set_rate_limit(streams[0], cfg) == 0 &&
	    (group = bufferevent_rate_limit_group_new(base, cfg)) &&
	    bufferevent_add_to_rate_limit_group(streams[1], group) == 0 &&
	    start_reading(streams[1], 2500))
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
through_a_pipe(void)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	if (begin_scene() && (streams[0] = bufferevent_socket_new(base, fds[1], 0)) &&
	    (streams[1] = bufferevent_socket_new(base, fds[0], 0)) && start_reading(streams[1], 0))
		send_message(streams[0]);
	bool finished = end_scene();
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
	    start_reading(streams[1], 2500)) {
		bufferevent_setwatermark(streams[2], EV_WRITE, 0, 1400);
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
	play.told_of_failure |= streams[1] == NULL || !start_reading(streams[1], 0);
}

/* The listener tries again by itself, but it has lost a socket that Windows could not set up. */
static void
on_accept_failure(struct evconnlistener *listener, void *unused)
{
	if (ON_WINDOWS && errno == ENETDOWN)
		play.told_of_failure = true;
	else if (errno != EMFILE && errno != ENOBUFS)
		ck_abort_msg("the listener made much of \"%s\"", strerror(errno));
}

static struct evconnlistener *
start_listening(struct sockaddr_in *address)
{
	socklen_t len = sizeof *address;
	*address = (struct sockaddr_in){ .sin_family = AF_INET,
		                         .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct evconnlistener *listener = evconnlistener_new_bind(
		base, on_accept, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE, -1,
		(struct sockaddr *)address, (int)len);
	if (listener != NULL) {
		evconnlistener_set_error_cb(listener, on_accept_failure);
		getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)address, &len);
	}
	return listener;
}

/* An EOF may stand for a reset, which the sender's close must then report. */
static void
send_message_and_hang_up(struct bufferevent *stream)
{
	if (!queue_message(stream) || play.told_of_failure ||
	    eventail_bufferevent_close(stream, EVENTAIL_CLOSE_BOTH, NULL, on_closed, NULL) < 0)
		return;
	RUN_UNLESS_TOLD(play.saw_the_end || play.closed);
	if (streams[1] != NULL)
		bufferevent_free(streams[1]);
	streams[1] = NULL;
	RUN_UNLESS_TOLD(play.closed);
	if (!play.told_of_failure && play.arrived != MESSAGE)
		ck_abort_msg("a clean close after %zu bytes", play.arrived);
}

static bool
connection_by_address(void)
{
	struct sockaddr_in address;
	struct evconnlistener *listener = NULL;
	if (begin_scene() && (listener = start_listening(&address)) &&
	    (streams[2] = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE)) &&
	    (streams[0] = bufferevent_filter_new(streams[2], NULL, NULL, 0, NULL, NULL)) &&
	    bufferevent_socket_connect(streams[0], (struct sockaddr *)&address, sizeof address) ==
	            0)
		send_message_and_hang_up(streams[0]);
	if (listener != NULL)
		evconnlistener_free(listener);
	return end_scene();
}

/* The name's first address refuses. */
static bool
connection_by_name(void)
{
	struct sockaddr_in address;
	struct evconnlistener *listener = NULL;
	struct evdns_base *dns = NULL;
	int holder = -1;
	const char *path = path_to_reopen(hosts);
	if (begin_scene() && (listener = start_listening(&address)) &&
	    (dns = evdns_base_new(base, 0)) && evdns_base_load_hosts(dns, path) == 0 &&
	    (streams[0] = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE))) {
		holder = refuse_on_second_address(address);
		bufferevent_setcb(streams[0], NULL, NULL, on_event, NULL);
		bufferevent_socket_connect_hostname(streams[0], dns, AF_INET, "two.test",
		                                    ntohs(address.sin_port));
		send_message_and_hang_up(streams[0]);
	}
	if (listener != NULL)
		evconnlistener_free(listener);
	if (dns != NULL)
		evdns_base_free(dns, 0);
	if (holder >= 0)
		close(holder);
	return end_scene();
}

static bool (*const scenes[])(void) = { metered_sockets, through_a_pipe, filtered_pair,
	                                connection_by_address, connection_by_name };

TEST_OURS_EACH(failed_system_call_is_reported_or_harmless, COUNT(scenes))
{
	fail_each_system_call(scenes[_i]);
}

TEST_OURS(failed_system_call_is_reported_or_harmless_under_classic_io)
{
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	fail_each_system_call(connection_by_address);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(refused_allocation_is_reported_or_harmless, COUNT(scenes))
{
	refuse_each_allocation(scenes[_i]);
}

#ifndef EVENT__DISABLE_DEBUG_MODE
TEST_OURS_EACH(debug_mode_has_no_complaint_and_keeps_no_record, COUNT(scenes))
{
	watch_memory();
	event_enable_debug_mode();
	ck_assert(scenes[_i]());
	long blocks = live_blocks(), bytes = live_bytes();
	for (int i = 0; i < 20; i++)
		ck_assert(scenes[_i]());
	ck_assert(live_blocks() == blocks && live_bytes() == bytes);
}
#endif
#endif
