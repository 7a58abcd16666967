/* How callbacks are delivered: deferred, triggered, by priority, and on which base. */
#include "rig.h"

#include <event2/bufferevent_compat.h>
#include <event2/event_compat.h>

enum { DEFERRED = BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS };

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

TEST(impossible_options_are_refused)
{
	ck_assert_ptr_null(bufferevent_socket_new(base, -1, BEV_OPT_UNLOCK_CALLBACKS));
	ck_assert_str_ne(logged(), "");
	ck_assert_ptr_null(bufferevent_socket_new(base, -1, BEV_OPT_THREADSAFE));
}

TEST(callback_fields_are_the_live_state)
{
	bufferevent_data_cb readcb = NULL, writecb = NULL;
	bufferevent_event_cb eventcb = NULL;
	void *arg = NULL;
	bev->readcb = note_and_drain;
	bufferevent_getcb(bev, &readcb, &writecb, &eventcb, &arg);
	bufferevent_getcb(bev, NULL, NULL, NULL, NULL);
	ck_assert(readcb == note_and_drain && writecb == note_write && eventcb == note_event);
	ck_assert_ptr_eq(arg, bev->cbarg);

	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	assert_next("read:1");
	ck_assert_uint_eq(input_length(bev), 0);
}

TEST(trigger_calls_at_once_and_heeds_the_low_marks)
{
	bufferevent_disable(bev, EV_WRITE);
	bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
	assert_story("read:0 wrote:0");
	bufferevent_setwatermark(bev, EV_READ, 1, 0);
	write_text(bev, "x");
	bufferevent_trigger(bev, EV_READ | EV_WRITE, 0);
	assert_story("");
	bufferevent_trigger(bev, EV_READ | EV_WRITE, BEV_TRIG_IGNORE_WATERMARKS);
	assert_story("read:0 wrote:1");
	bufferevent_trigger_event(bev, 4 | BEV_EVENT_EOF, 0);
	assert_story("4|EOF");
}

TEST_EACH(deferred_callbacks_merge_and_come_in_a_fixed_order, 2)
{
	int options = _i ? BEV_TRIG_DEFER_CALLBACKS : 0;
	if (options == 0)
		open_socket(DEFERRED);
	bufferevent_trigger_event(bev, BEV_EVENT_READING | BEV_EVENT_EOF, options);
	bufferevent_trigger(bev, EV_WRITE, options);
	bufferevent_trigger(bev, EV_READ | EV_WRITE, options);
	EVUTIL_SET_SOCKET_ERROR(SOCKET_CODE(ENOBUFS));
	bufferevent_trigger_event(bev, BEV_EVENT_CONNECTED | BEV_EVENT_ERROR, options);
	EVUTIL_SET_SOCKET_ERROR(0);
	assert_story("");
	assert_next("CONNECTED read:0 wrote:0 READING|EOF|ERROR");
	ck_assert_int_eq(event_errno, ENOBUFS);
}

TEST(deferred_callback_uses_the_function_and_argument_set_at_delivery)
{
	bufferevent_setcb(bev, note_read, NULL, NULL, "old.");
	bufferevent_trigger(bev, EV_READ | EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
	note_all(bev, "new.");
	bufferevent_disable(bev, EV_READ | EV_WRITE);
	assert_next("new.read:0");
}

static void
note_middle(evutil_socket_t fd, short what, void *unused)
{
	note("middle");
}

TEST(priority_covers_io_and_deferred_callbacks)
{
	event_base_priority_init(base, 3);
	open_socket(DEFERRED);
	ck_assert_int_eq(bufferevent_get_priority(bev), 1);
	ck_assert_int_eq(bufferevent_priority_set(bev, 3), -1);
	ck_assert_int_eq(bufferevent_priority_set(bev, 0), 0);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	event_base_once(base, -1, EV_TIMEOUT, note_middle, NULL, NULL);
	assert_next("read:1 middle");

	bufferevent_priority_set(bev, 2);
	bufferevent_trigger(bev, EV_READ, 0);
	event_base_once(base, -1, EV_TIMEOUT, note_middle, NULL, NULL);
	assert_next("middle read:1");
}

TEST_EACH(priority_cannot_change_while_io_is_queued, 2)
{
	event_base_priority_init(base, 3);
	bufferevent_enable(bev, EV_READ);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	event_active(_i ? &bev->ev_write : &bev->ev_read, _i ? EV_WRITE : EV_READ, 1);
	ck_assert_int_eq(bufferevent_priority_set(bev, 2), -1);
	ck_assert(on_reference() || bufferevent_get_priority(bev) == 0);
	settle();
	ck_assert_int_eq(bufferevent_priority_set(bev, 2), 0);
}

TEST_OURS(priority_survives_setfd_and_connect)
{
	struct sockaddr_in address;
	loopback_socket(SOCK_STREAM, &address);
	event_base_priority_init(base, 5);
	bufferevent_priority_set(bev, 4);
	bufferevent_replacefd(bev, -1);
	ck_assert_int_eq(
		bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address), 0);
	ck_assert_int_eq(bufferevent_get_priority(bev), 4);
	ck_assert_int_eq(event_get_priority(&bev->ev_write), 4);
}

TEST(idle_stream_moves_to_another_base)
{
	struct event_base *old = base;
	bufferevent_enable(bev, EV_READ);
	base = event_base_new();
	ck_assert_int_eq(bufferevent_base_set(base, bev), -1);
	bufferevent_disable(bev, EV_READ);
	ck_assert_int_eq(bufferevent_base_set(base, bev), 0);
	event_base_free(old);
	ck_assert_ptr_eq(bufferevent_get_base(bev), base);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "x");
	assert_next("read:1");
}

TEST_OURS(queued_callback_follows_the_stream_to_another_base)
{
	struct event_base *old = base;
	bufferevent_trigger_event(bev, BEV_EVENT_EOF, BEV_TRIG_DEFER_CALLBACKS);
	base = event_base_new();
	ck_assert_int_eq(bufferevent_base_set(base, bev), 0);
	event_base_free(old);
	assert_next("EOF");
}

TEST(queued_event_is_dropped_if_its_callback_is_taken_away)
{
	bufferevent_trigger_event(bev, BEV_EVENT_EOF, BEV_TRIG_DEFER_CALLBACKS);
	bufferevent_setcb(bev, NULL, NULL, NULL, NULL);
	settle();
	note_all(bev, "");
	assert_next("");
}

TEST(old_constructor_uses_the_current_base)
{
	rig_tear_down();
	base = event_init();
	int fds[2];
	socket_pair(fds);
	bev = bufferevent_new(fds[0], note_read, note_write, note_event, "");
	ck_assert_ptr_null(bufferevent_get_base(bev));
	bufferevent_enable(bev, EV_READ);
	send_text(fds[1], "old");
	assert_next("read:3");
	ck_assert_uint_eq(evbuffer_get_length(EVBUFFER_INPUT(bev)), 3);
}

TEST_OURS(old_constructor_works_without_a_current_base)
{
	int fd = bufferevent_getfd(bev);
	bufferevent_free(bufferevent_new(fd, NULL, NULL, NULL, NULL));
	struct bufferevent *late = bufferevent_new(fd, NULL, note_write, NULL, "late.");
	write_text(late, "kept");
	ck_assert_int_eq(bufferevent_base_set(base, late), 0);
	assert_next("late.wrote:0");
	ck_assert_str_eq(received_text(peer), "kept");
	bufferevent_free(late);
}
