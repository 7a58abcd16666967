#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <eventail.h>

#include "support/loop.h"
#include "support/sockets.h"

/* Exported, so that they have names at run time. */
void slow_event(evutil_socket_t fd, short what, void *ms);
void quick_event(evutil_socket_t fd, short what, void *arg);
void slow_reader(struct bufferevent *stream, void *calls);
void slow_handler(struct evhttp_request *request, void *calls);
void slow_watcher(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused);
enum bufferevent_filter_result slow_filter(struct evbuffer *from, struct evbuffer *to,
                                           ev_ssize_t limit, enum bufferevent_flush_mode mode,
                                           void *unused);

void
slow_event(evutil_socket_t fd, short what, void *ms)
{
	fake_time_advance_us(*(int *)ms * 1000);
}

void
quick_event(evutil_socket_t fd, short what, void *arg)
{
}

void
slow_reader(struct bufferevent *stream, void *calls)
{
	fake_time_advance_us(30000);
	++*(int *)calls;
}

void
slow_handler(struct evhttp_request *request, void *calls)
{
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
	fake_time_advance_us(40000);
	++*(int *)calls;
}

void
slow_watcher(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *unused)
{
	fake_time_advance_us(20000);
}

enum bufferevent_filter_result
slow_filter(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
            enum bufferevent_flush_mode mode, void *unused)
{
	fake_time_advance_us(20000);
	return evbuffer_add_buffer(to, from) == 0 ? BEV_OK : BEV_ERROR;
}

static void
nameless(evutil_socket_t fd, short what, void *arg)
{
	fake_time_advance_us(11000);
}

static void
set_up(void)
{
	base_set_up_with_fake_time();
	ck_assert_int_eq(event_base_priority_init(base, 4), 0);
	ck_assert_int_eq(eventail_base_log_slow(base, 10), 0);
}

TEST_FIXTURE(set_up, base_tear_down)

static void
run_once(event_callback_fn callback, int ms)
{
	event_base_once(base, -1, EV_TIMEOUT, callback, &ms, NULL);
	event_base_dispatch(base);
}

TEST_OURS(only_a_callback_past_the_threshold_is_logged)
{
	run_once(slow_event, 10);
	ck_assert_str_eq(logged(), "");
	run_once(slow_event, 25);
	ck_assert_str_eq(logged(),
	                 "warn: slow: slow_event ran 25.0 ms (fd -1, priority 2, base 1)\n");
	ck_assert_int_eq(eventail_base_log_slow(base, 0), 0);
	run_once(slow_event, 25);
	ck_assert_str_eq(logged(), "");
}

TEST_OURS(an_event_that_waited_is_logged_by_its_own_name)
{
	event_base_once(base, -1, EV_TIMEOUT, slow_event, &(int){ 8 }, NULL);
	event_base_once(base, -1, EV_TIMEOUT, slow_event, &(int){ 8 }, NULL);
	run_once(quick_event, 0);
	ck_assert_str_eq(logged(),
	                 "warn: slow: quick_event waited 16.0 ms (fd -1, priority 2, base 1)\n");
}

static void
stay_busy(evutil_socket_t fd, short what, void *self)
{
	fake_time_advance_us(1000);
	if (fake_time_elapsed_us() >= 1500000)
		event_base_loopbreak(base);
	else if (what == EV_READ)
		event_active(self, EV_READ, 1);
}

/* The urgent level activates itself, or is ready at each poll. */
TEST_OURS_EACH(a_starved_event_shows_though_it_never_runs, 2)
{
	int fds[2];
	struct eventail_stats stats;
	socket_pair(fds);
	struct event *busy =
		event_new(base, fds[0], EV_WRITE | EV_PERSIST, stay_busy, event_self_cbarg());
	event_priority_set(busy, 0);
	if (_i == 0)
		event_active(busy, EV_READ, 1);
	else
		event_add(busy, NULL);
	eventail_base_enable_stats(base, 1);
	run_once(quick_event, 0);

	ck_assert_str_eq(
		logged(),
		"warn: slow: quick_event has waited 11.0 ms so far (fd -1, priority 2, base 1)\n"
		"warn: slow: quick_event has waited 1011.0 ms so far (fd -1, priority 2, base "
		"1)\n");
	ck_assert_int_eq(eventail_base_get_stats(base, 2, &stats), 0);
	ck_assert_uint_eq(stats.longest_wait_ns, 1500000000);
	event_free(busy);
}

#ifdef __ELF__
#include <link.h>

static int
note_bias(struct dl_phdr_info *executable, size_t size, void *bias)
{
	*(uintptr_t *)bias = executable->dlpi_addr;
	return 1;
}

#endif

TEST_OURS(a_static_callback_is_given_by_object_and_offset)
{
	char expected[64];
	uintptr_t bias = 0;
#ifdef __ELF__
	dl_iterate_phdr(note_bias, &bias);
#else
	skip_for_lack_of("ELF");
#endif
	snprintf(expected, sizeof expected, "slow: check+0x%" PRIxPTR " ",
	         (uintptr_t)nameless - bias);
	run_once(nameless, 0);
	ck_assert_ptr_nonnull(strstr(logged(), expected));
}

TEST_OURS(lines_are_limited_and_those_left_out_are_counted)
{
	int lines = 0;
	for (int i = 0; i < 20; i++)
		run_once(slow_event, 11);
	for (const char *c = logged(); *c != '\0'; c++)
		lines += *c == '\n';
	ck_assert_int_eq(lines, 5);

	run_once(slow_event, 1000);
	ck_assert_ptr_nonnull(strstr(logged(), "; 15 more were not logged\n"));
}

TEST_OURS_EACH(a_bufferevents_callback_is_named_with_its_descriptor, 2)
{
	int fds[2], calls = 0;
	char expected[100];
	socket_pair(fds);
	struct bufferevent *stream =
		bufferevent_socket_new(base, fds[0], _i ? BEV_OPT_DEFER_CALLBACKS : 0);
	bufferevent_setcb(stream, slow_reader, NULL, NULL, &calls);
	bufferevent_priority_set(stream, 1);
	bufferevent_enable(stream, EV_READ);
	send_text(fds[1], "x");
	RUN_UNTIL(calls == 1);

	snprintf(expected, sizeof expected,
	         "warn: slow: slow_reader ran 30.0 ms (fd %d, priority 1, base 1)\n", fds[0]);
	ck_assert_str_eq(logged(), expected);
	bufferevent_free(stream);
}

TEST_OURS(a_buffers_callback_is_named)
{
	struct evbuffer *buffer = evbuffer_new();
	evbuffer_add_cb(buffer, slow_watcher, NULL);
	evbuffer_defer_callbacks(buffer, base);
	evbuffer_add(buffer, "x", 1);
	event_base_dispatch(base);
	ck_assert_ptr_nonnull(strstr(logged(), "slow: slow_watcher ran 20.0 ms"));
	evbuffer_free(buffer);
}

TEST_OURS(a_filter_is_named)
{
	int fds[2];
	socket_pair(fds);
	struct bufferevent *stream =
		bufferevent_filter_new(bufferevent_socket_new(base, fds[0], 0), slow_filter, NULL,
	                               BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	bufferevent_enable(stream, EV_READ);
	send_text(fds[1], "x");
	RUN_UNTIL(evbuffer_get_length(bufferevent_get_input(stream)) == 1);
	ck_assert_ptr_nonnull(strstr(logged(), "slow: slow_filter ran 20.0 ms"));
	bufferevent_free(stream);
}

TEST_OURS(an_http_handler_is_named)
{
	struct sockaddr_in address;
	int calls = 0;
	struct evhttp *http = evhttp_new(base);
	evhttp_set_gencb(http, slow_handler, &calls);
	ck_assert_int_eq(evhttp_accept_socket(http, loopback_socket(SOCK_STREAM, &address)), 0);
	send_text(connect_to(&address), "GET / HTTP/1.1\r\nHost: x\r\n\r\n");
	RUN_UNTIL(calls == 1);

	const char *log = logged();
	ck_assert_ptr_nonnull(strstr(log, "slow: slow_handler ran 40.0 ms (fd "));
	ck_assert_ptr_null(strstr(log, "(fd -1"));
	evhttp_free(http);
}
