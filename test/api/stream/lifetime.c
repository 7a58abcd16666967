/* Freeing, references and teardown. */
#include "rig.h"

TEST_FIXTURE(rig_set_up_socket, rig_tear_down)

TEST(free_discards_output_and_closes_from_the_loop)
{
	int fd = bufferevent_getfd(bev);
	write_text(bev, "lost");
	free_bev();
	ck_assert(is_open(fd));
	assert_next("");
	ck_assert(!is_open(fd));
	ck_assert_uint_eq(discard_received(peer), 0);
}

TEST(freeing_the_base_finishes_the_teardown)
{
	int fd = bufferevent_getfd(bev);
	rig_tear_down();
	ck_assert(!is_open(fd));
}

static void
ignore_change(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *unused)
{
}

TEST_OURS_EACH(freeing_the_base_finishes_the_teardown_with_a_callback_queued, 3)
{
	int fd = bufferevent_getfd(bev);
	bufferevent_trigger(bev, EV_READ, BEV_TRIG_DEFER_CALLBACKS);
	if (_i == 1) {
		ck_assert_int_eq(bufferevent_decref(bev), 0);
		bev = NULL;
	} else if (_i == 2) {
		evbuffer_defer_callbacks(bev->output, base);
		evbuffer_add_cb(bev->output, ignore_change, NULL);
		write_text(bev, "x");
	}
	rig_tear_down();
	ck_assert(!is_open(fd));
	assert_story("");
}

TEST(free_cancels_queued_callbacks)
{
	bufferevent_trigger(bev, EV_READ | EV_WRITE, BEV_TRIG_DEFER_CALLBACKS);
	free_bev();
	assert_next("");
}

static void
free_in_callback(struct bufferevent *stream, void *unused)
{
	free_bev();
	note("freed with %s", read_text(stream));
}

TEST_EACH(free_inside_a_callback_is_safe_and_silences_the_rest, 2)
{
	open_socket(BEV_OPT_CLOSE_ON_FREE | (_i ? BEV_OPT_DEFER_CALLBACKS : 0));
	bufferevent_setcb(bev, free_in_callback, NULL, note_event, "");
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "data");
	shutdown(peer, SHUT_WR);
	assert_next("freed with data");
	ck_assert(loop_is_empty());
}

static void
free_on_change(struct evbuffer *buf, const struct evbuffer_cb_info *info, void *unused)
{
	free_bev();
}

TEST_EACH(free_inside_a_buffer_callback_is_safe, 2)
{
	int fd = bufferevent_getfd(bev);
	bufferevent_enable(bev, EV_READ);
	if (_i == 0)
		write_text(bev, "out");
	else
		send_text(peer, "in");
	evbuffer_add_cb(_i ? bev->input : bev->output, free_on_change, NULL);
	assert_next("");
	ck_assert(!is_open(fd));
}

static void
reopen_under_the_same_number(struct bufferevent *stream, void *unused)
{
	int fd = bufferevent_getfd(stream), fds[2];
	socket_pair(fds);
	free_bev();
	dup2(fds[0], fd);
	close(fds[0]);
	open_on(fd, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_READ);
	send_text(fds[1], "second");
}

TEST_OURS(descriptor_number_may_be_reused_straight_after_a_free_in_a_callback)
{
	open_socket(0);
	bufferevent_setcb(bev, reopen_under_the_same_number, NULL, NULL, NULL);
	bufferevent_enable(bev, EV_READ);
	send_text(peer, "first");
	assert_next("read:6");
}

TEST(descriptor_may_be_closed_straight_after_free)
{
	open_socket(0);
	int fd = bufferevent_getfd(bev);
	bufferevent_enable(bev, EV_READ | EV_WRITE);
	free_bev();
	close(fd);
	ck_assert(loop_is_empty());
	ck_assert_str_eq(logged(), "");
}

TEST(copy_of_a_closed_descriptor_does_not_wake_the_loop)
{
	int copy = dup(bufferevent_getfd(bev));
	bufferevent_enable(bev, EV_READ);
	free_bev();
	settle();
	send_text(peer, "unheard");
	run_for_ms(100);
	ck_assert_str_eq(received_text(copy), "unheard");
}

TEST(extra_reference_keeps_a_freed_stream_working)
{
	struct bufferevent *kept = bev;
	int fd = bufferevent_getfd(bev);
	bufferevent_incref(kept);
	bufferevent_incref(kept);
	write_text(kept, "sent");
	free_bev();
	assert_next("");
	ck_assert_str_eq(received_text(peer), "sent");
	ck_assert_int_eq(bufferevent_decref(kept), 0);
	ck_assert_int_eq(bufferevent_decref(kept), 1);
	settle();
	ck_assert(!is_open(fd));
}

TEST(lock_puts_off_the_teardown)
{
	struct bufferevent *kept = bev;
	int fd = bufferevent_getfd(bev);
	bufferevent_lock(kept);
	free_bev();
	settle();
	ck_assert(is_open(fd));
	bufferevent_unlock(kept);
	settle();
	ck_assert(!is_open(fd));
}

static void
note_cleanup(const void *data, size_t len, void *unused)
{
	note("cleanup");
}

TEST(references_in_the_output_are_released_at_teardown)
{
	evbuffer_add_reference(bev->output, "lent", 4, note_cleanup, NULL);
	free_bev();
	assert_story("");
	assert_next("cleanup");
}
