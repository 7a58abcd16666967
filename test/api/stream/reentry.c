/* One conversation passes through every kind of callback. It is played again for each callback in
 * it and each thing that the program might do there. */
#include <sys/un.h>

#include "actions.h"
#include "support/memory.h"

enum { MESSAGE = 2400, PIECE = 1300 };
enum { ON_PAIR = 1, DEFERRED = 2, FILTERED = 4 };
static const int stacks[] = {
	0, DEFERRED, ON_PAIR, FILTERED, FILTERED | DEFERRED, FILTERED | ON_PAIR
};

enum moment {
	READ,
	WRITE,
	CONNECTED,
	TIMEOUT,
	ENDED,
	INPUT_CHANGED,
	OUTPUT_CHANGED,
	CLEANUP,
	FILTER,
	CLOSED,
	MOMENTS
};

static struct play {
	void (*action)(struct bufferevent *stream);
	int acts_at, callbacks;
	unsigned moments; /* A bit for each kind that was seen. */
	size_t heard, far_heard;
	int closes_begun, closes_ended;
	bool closed_cleanly, is_freeing;
} play;

static struct bufferevent *far;
static struct event_base *other_base;
static struct sockaddr_storage address;
static socklen_t address_len;
static int listening;
static char message[MESSAGE];

/* A Unix socket, where there is one, leaves no port in TIME_WAIT after each conversation. */
static int
open_listener(void)
{
	address_len = ON_WINDOWS ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_un);
	if (ON_WINDOWS)
		return loopback_socket(SOCK_STREAM, (struct sockaddr_in *)&address);
	address.ss_family = AF_UNIX;
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof(sa_family_t)), 0);
	ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &address_len), 0);
	ck_assert_int_eq(listen(fd, 4), 0);
	return fd;
}

static void
set_up(void)
{
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	watch_memory();
#endif
	rig_set_up();
	event_base_priority_init(base, 2);
	other_base = event_base_new();
	for (int i = 0; i < MESSAGE; i++)
		message[i] = (char)('a' + i % 23);
	listening = open_listener();
}

static void
tear_down(void)
{
	event_base_free(other_base);
	rig_tear_down();
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	ck_assert_int_eq(live_blocks(), 0);
#endif
}

TEST_FIXTURE(set_up, tear_down)

static void
expect(bool holds, const char *what)
{
	if (!holds)
		ck_abort_msg("after an action in callback %d: %s", play.acts_at, what);
}

static void
let_go(struct bufferevent *stream)
{
	bev = NULL;
	play.is_freeing = true;
	bufferevent_free(stream);
	play.is_freeing = false;
}

static void
reach(enum moment moment)
{
	play.moments |= 1u << moment;
	if (bev != NULL && ++play.callbacks == play.acts_at)
		play.action(bev);
}

/* Callbacks */

static void
hear(struct bufferevent *stream, size_t *heard)
{
	char piece[MESSAGE];
	size_t from = *heard, len = input_length(stream);
	expect(from + len <= MESSAGE, "too much arrived");
	*heard += len; /* First, as the drain may call the program, which may come here again. */
	expect(bufferevent_read(stream, piece, len) == len &&
	               memcmp(piece, message + from, len) == 0,
	       "the wrong bytes arrived");
}

static void
on_read(struct bufferevent *stream, void *unused)
{
	expect(stream == bev, "a read callback came after the free");
	reach(READ);
	if (stream == bev && stream->readcb == on_read)
		hear(stream, &play.heard);
}

static void
on_write(struct bufferevent *stream, void *unused)
{
	expect(stream == bev, "a write callback came after the free");
	reach(WRITE);
}

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	expect(stream == bev, "an event callback came after the free");
	if (what & BEV_EVENT_TIMEOUT) {
		bufferevent_set_timeouts(stream, NULL, NULL);
		bufferevent_enable(stream, EV_READ);
	}
	reach(what & BEV_EVENT_CONNECTED ? CONNECTED : what & BEV_EVENT_TIMEOUT ? TIMEOUT : ENDED);
}

static void
on_closed(struct bufferevent *stream, int error, void *unused)
{
	expect(bev != NULL || play.is_freeing, "a close callback came after the free");
	play.closes_ended++;
	play.closed_cleanly = error == 0;
	reach(CLOSED);
}

static void
on_input_change(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *unused)
{
	reach(INPUT_CHANGED);
}

static void
on_output_change(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *unused)
{
	reach(OUTPUT_CHANGED);
}

static void
on_cleanup(const void *data, size_t len, void *unused)
{
	reach(CLEANUP);
}

static enum bufferevent_filter_result
pass_a_piece(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
             enum bufferevent_flush_mode mode, void *unused)
{
	reach(FILTER);
	return evbuffer_remove_buffer(from, to, PIECE) > 0 ? BEV_OK : BEV_NEED_MORE;
}

static void
on_far_read(struct bufferevent *stream, void *unused)
{
	hear(stream, &play.far_heard);
}

/* Actions that only the loop's thread may take, and that cost no byte */

static void
put_a_filter_on(struct bufferevent *stream)
{
	if (play.closes_begun > play.closes_ended)
		return;
	bufferevent_set_timeouts(stream, NULL, NULL);
	bev = bufferevent_filter_new(stream, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	bufferevent_setcb(bev, on_read, on_write, on_event, NULL);
	bufferevent_enable(bev, EV_READ);
}

static void
visit_another_base(struct bufferevent *stream)
{
	short enabled = bufferevent_get_enabled(stream);
	bufferevent_disable(stream, EV_READ | EV_WRITE);
	bufferevent_base_set(other_base, stream);
	bufferevent_base_set(base, stream);
	bufferevent_enable(stream, enabled);
}

static void
break_the_loop(struct bufferevent *stream)
{
	event_base_loopbreak(base);
}

/* Actions that may end the conversation */

static void
close_as(struct bufferevent *stream, enum eventail_close_mode mode)
{
	play.closes_begun += eventail_bufferevent_close(stream, mode, MS(30), on_closed, NULL) == 0;
}

static void
close_sending(struct bufferevent *stream)
{
	close_as(stream, EVENTAIL_CLOSE_SENDING);
}

static void
close_both(struct bufferevent *stream)
{
	close_as(stream, EVENTAIL_CLOSE_BOTH);
}

static void
close_and_free(struct bufferevent *stream)
{
	close_both(stream);
	let_go(stream);
}

static void
free_the_far_end(struct bufferevent *stream)
{
	if (far != NULL)
		bufferevent_free(far);
	far = NULL;
}

static void
free_both_ends(struct bufferevent *stream)
{
	let_go(stream);
	free_the_far_end(NULL);
}

static void
stop(struct bufferevent *stream)
{
	bufferevent_disable(stream, EV_READ | EV_WRITE);
}

static void
drop_the_descriptor(struct bufferevent *stream)
{
	bufferevent_replacefd(stream, -1);
}

static void
dial(struct bufferevent *stream)
{
	bufferevent_socket_connect(stream, (struct sockaddr *)&address, (int)address_len);
}

static void
dial_again(struct bufferevent *stream)
{
	drop_the_descriptor(stream);
	dial(stream);
}

/* The stream lasts until its callback returns, so libevent lets a program get away with this. */
static void
free_and_dial_again(struct bufferevent *stream)
{
	bufferevent_lock(stream);
	let_go(stream);
	dial_again(stream);
	bufferevent_enable(stream, EV_READ | EV_WRITE);
	bufferevent_unlock(stream);
}

static void
finish_both_ways(struct bufferevent *stream)
{
	bufferevent_flush(stream, EV_READ | EV_WRITE, BEV_FINISHED);
}

/* The conversation */

static void
open_ends(int stack)
{
	int options = BEV_OPT_CLOSE_ON_FREE | (stack & DEFERRED ? BEV_OPT_DEFER_CALLBACKS : 0);
	struct bufferevent *ends[2];
	if (stack & ON_PAIR) {
		bufferevent_pair_new(base, options, ends);
	} else {
		dial(ends[0] = bufferevent_socket_new(base, -1, options));
		ends[1] = bufferevent_socket_new(base, accept(listening, NULL, NULL), options);
		bufferevent_set_max_single_write(ends[0], PIECE);
	}
	bev = stack & FILTERED ? bufferevent_filter_new(ends[0], pass_a_piece, pass_a_piece,
	                                                options, NULL, NULL)
	                       : ends[0];
	bufferevent_setcb(bev, on_read, on_write, on_event, NULL);
	bufferevent_setwatermark(bev, EV_READ, 0, PIECE);
	bufferevent_set_timeouts(bev, MS(10), NULL);
	bufferevent_enable(bev, EV_READ);
	evbuffer_add_cb(bev->input, on_input_change, NULL);
	evbuffer_add_cb(bev->output, on_output_change, NULL);

	far = ends[1];
	bufferevent_setcb(far, on_far_read, NULL, NULL, NULL);
	bufferevent_enable(far, EV_READ);
}

static void
wait_a_while(void)
{
	struct event *limit = evtimer_new(base, do_nothing, NULL);
	evtimer_add(limit, MS(40));
	while (evtimer_pending(limit, NULL))
		event_base_loop(base, EVLOOP_ONCE);
	event_free(limit);
}

static void
clear_up(void)
{
	if (bev != NULL)
		let_go(bev);
	free_the_far_end(NULL);
	event_base_loop(base, EVLOOP_NONBLOCK);
	forget_adjustments();
	expect(loop_is_empty(), "the loop has work left");
	expect(play.closes_ended == play.closes_begun, "a close did not end exactly once");
	expect(*logged() == '\0', "something was logged");
	for (int fd; (fd = accept(listening, NULL, NULL)) >= 0;)
		close(fd);
}

/* False if the conversation was over before that callback. */
static bool
converse(int stack, void (*action)(struct bufferevent *stream), int acts_at)
{
	play = (struct play){ .action = action, .acts_at = acts_at };
	open_ends(stack);
	evbuffer_add_reference(bev->output, message, MESSAGE, on_cleanup, NULL);
	wait_a_while();
	if (far != NULL)
		bufferevent_write(far, message, MESSAGE);
	if (far != NULL)
		eventail_bufferevent_close(far, EVENTAIL_CLOSE_SENDING, NULL, NULL, NULL);
	wait_a_while();
	if (bev != NULL)
		close_sending(bev);
	wait_a_while();
	clear_up();
	return play.callbacks >= acts_at;
}

TEST_OURS_EACH(conversation_meets_every_kind_of_callback, COUNT(stacks))
{
	converse(stacks[_i], NULL, 0);
	unsigned impossible = (stacks[_i] & ON_PAIR ? 1u << CONNECTED : 0) |
	                      (stacks[_i] & FILTERED ? 0 : 1u << FILTER);
	ck_assert_uint_eq(play.moments, (1u << MOMENTS) - 1 - impossible);
}

static void
adjust_in_each_callback(void (*action)(struct bufferevent *stream))
{
	for (int i = 0; i < COUNT(stacks); i++) {
		for (int at = 1; converse(stacks[i], action, at); at++) {
			if (play.heard != MESSAGE || play.far_heard != MESSAGE ||
			    !play.closed_cleanly)
				ck_abort_msg("stack %d, callback %d: %zu and %zu bytes arrived", i,
				             at, play.heard, play.far_heard);
		}
	}
}

TEST_OURS_EACH(adjusting_a_stream_inside_any_callback_costs_no_byte, ADJUSTMENTS)
{
	adjust_in_each_callback(adjustments[_i]);
}

static void (*const moves[])(struct bufferevent *stream) = { put_a_filter_on, visit_another_base,
	                                                     break_the_loop };

TEST_OURS_EACH(moving_a_stream_inside_any_callback_costs_no_byte, COUNT(moves))
{
	adjust_in_each_callback(moves[_i]);
}

static void (*const endings[])(struct bufferevent *stream) = {
	let_go,         free_the_far_end,    free_both_ends,
	stop,           close_sending,       close_both,
	close_and_free, finish_both_ways,    drop_the_descriptor,
	dial_again,     free_and_dial_again,
};

TEST_OURS_EACH(ending_a_stream_inside_any_callback_leaves_nothing_behind, COUNT(endings))
{
	int next_fd = dup(listening);
	close(next_fd);
	for (int i = 0; i < COUNT(stacks); i++) {
		for (int at = 1; converse(stacks[i], endings[_i], at); at++)
			expect(!is_open(next_fd) && !is_open(next_fd + FD_STEP),
			       "a descriptor leaks");
	}
}
