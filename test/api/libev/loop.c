#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

TEST_FIXTURE(scene_set_up_with_fake_time, scene_tear_down)

static ev_timer timer;

static void
start_timer(any_callback *callback, double after, double repeat)
{
	prepare_watcher(&timer, "timer", callback);
	ev_timer_set(&timer, after, repeat);
	ev_timer_start(the_loop, &timer);
}

/* 0 if no loop can be made. */
static unsigned
backend_for(unsigned flags)
{
	struct ev_loop *loop = ev_loop_new(flags);
	unsigned backend = loop ? ev_backend(loop) : 0;
	ev_loop_destroy(loop);
	return backend;
}

#ifdef EVENT__HAVE_KQUEUE
TEST(kqueue_is_a_backend_that_can_be_embedded)
{
	ck_assert_uint_eq(backend_for(EVFLAG_NOENV | EVBACKEND_KQUEUE), EVBACKEND_KQUEUE);
	ck_assert(ev_embeddable_backends() & EVBACKEND_KQUEUE);
}
END_TEST
#endif

LINUX_ONLY(choosing_epoll, "epoll")
#ifdef EVENT__HAVE_SYS_EPOLL_H
TEST(flags_choose_the_best_allowed_backend)
{
	unsetenv("LIBEV_FLAGS");
	ck_assert_uint_eq(backend_for(0), EVBACKEND_EPOLL);
	ck_assert_uint_eq(backend_for(EVBACKEND_SELECT | EVBACKEND_POLL), EVBACKEND_POLL);
	ck_assert_uint_eq(backend_for(EVBACKEND_SELECT | EVBACKEND_KQUEUE), EVBACKEND_SELECT);
	ck_assert_uint_eq(backend_for(EVBACKEND_KQUEUE), 0);
	ck_assert_uint_eq(ev_recommended_backends(), 7);
	ck_assert_uint_eq(ev_supported_backends() & 0x3f, 7);
	ck_assert_uint_eq(ev_embeddable_backends() & 7, EVBACKEND_EPOLL);
	ck_assert(ev_version_major() == EV_VERSION_MAJOR && ev_version_minor() == EV_VERSION_MINOR);
}
END_TEST

TEST_OURS(epoll_serves_the_other_linux_backends)
{
	ck_assert_uint_eq(backend_for(EVFLAG_NOENV | EVBACKEND_IOURING), EVBACKEND_EPOLL);
	ck_assert_uint_eq(backend_for(EVFLAG_NOENV | EVBACKEND_LINUXAIO), EVBACKEND_EPOLL);
}
END_TEST
#endif

TEST(the_environment_replaces_the_flags_unless_forbidden)
{
	setenv("LIBEV_FLAGS", "1", 1);
	ck_assert_uint_eq(backend_for(EVBACKEND_POLL), EVBACKEND_SELECT);
	ck_assert_uint_eq(backend_for(EVBACKEND_POLL | EVFLAG_NOENV), EVBACKEND_POLL);
}
END_TEST

TEST(the_program_sees_the_default_loop_come_and_go)
{
	ck_assert(ev_is_default_loop(the_loop) && EV_DEFAULT == the_loop);
	ev_set_userdata(the_loop, &timer);
	ck_assert_ptr_eq(ev_userdata(the_loop), &timer);
	ev_loop_destroy(the_loop);
	ck_assert_ptr_null(EV_DEFAULT_UC);
	ck_assert_ptr_eq(EV_DEFAULT, the_loop);
}
END_TEST

TEST(a_turn_goes_prepare_check_timers_descriptors)
{
	ev_prepare prepare;
	ev_check check;
	ev_io io;
	int fds[2];
	socket_pair(fds);
	NAMED_WITH_EVENTS(&prepare, "prepare");
	NAMED_WITH_EVENTS(&check, "check");
	NAMED(&io, "io");
	ev_io_set(&io, fds[0], EV_WRITE);
	ev_io_start(the_loop, &io);
	ev_prepare_start(the_loop, &prepare);
	ev_check_start(the_loop, &check);
	start_timer(note_name, -1, 0);
	turn();
	ASSERT_STORY("prepare:4000 check:8000 timer io");
	ck_assert_uint_eq(ev_iteration(the_loop), 1);

	ev_prepare_stop(the_loop, &prepare);
	ev_check_stop(the_loop, &check);
	turn();
	ASSERT_STORY("io");
}
END_TEST

TEST(an_unreferenced_watcher_does_not_keep_the_loop_going)
{
	start_timer(note_name, 10, 0);
	ev_unref(the_loop);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
	ASSERT_STORY("");
	ev_ref(the_loop);
	ck_assert_int_ne(ev_run(the_loop, EVRUN_NOWAIT), 0);
}
END_TEST

static int how_to_break;

static void
nest_then_break(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	static int calls;
	note("%u", ev_depth(loop));
	if (calls++ == 0)
		ev_run(loop, 0);
	else
		ev_break(loop, how_to_break);
}

TEST_EACH(break_ends_one_run_or_all, 2)
{
	how_to_break = _i ? EVBREAK_ALL : EVBREAK_ONE;
	start_timer(nest_then_break, 1, 1);
	ck_assert_int_ne(ev_run(the_loop, 0), 0);
	ASSERT_STORY(_i ? "1 2" : "1 2 1");
	ck_assert_uint_eq(ev_depth(the_loop), 0);
}
END_TEST

TEST(cleanup_runs_on_destroy_and_keeps_nothing_going)
{
	ev_cleanup kept, stopped;
	NAMED_WITH_EVENTS(&kept, "kept");
	NAMED(&stopped, "stopped");
	ev_cleanup_start(the_loop, &kept);
	ev_cleanup_start(the_loop, &stopped);
	ev_cleanup_stop(the_loop, &stopped);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
	ev_loop_destroy(the_loop);
	ASSERT_STORY("kept:40000");
}
END_TEST

static void
invoke_later(struct ev_loop *loop)
{
	note("invoke:%u", ev_pending_count(loop));
}

static void
note_release(struct ev_loop *loop)
{
	note("release");
}

static void
note_acquire(struct ev_loop *loop)
{
	note("acquire");
}

TEST(hooks_surround_the_poll_and_replace_the_callbacks)
{
	ev_set_invoke_pending_cb(the_loop, invoke_later);
	ev_set_loop_release_cb(the_loop, note_release, note_acquire);
	start_timer(note_name, -1, 0);
	turn();
	ev_invoke_pending(the_loop);
	ASSERT_STORY("invoke:0 release acquire invoke:1 timer");
}
END_TEST

TEST(the_timeout_collect_interval_delays_a_timer)
{
	ev_set_timeout_collect_interval(the_loop, 3);
	start_timer(note_name, 1, 0);
	ev_run(the_loop, 0);
	ASSERT_NEAR(elapsed(), 3);
}
END_TEST

static void
use_counting_allocator(void)
{
	ev_loop_destroy(the_loop);
	ev_set_allocator(counting_allocator);
}

static void
ignore_once(int events, void *arg)
{
}

TEST_OURS(a_destroyed_loop_gives_all_back_to_the_allocator)
{
	use_counting_allocator();
	the_loop = ev_default_loop(0);
	start_timer(note_name, 1, 0);
	ev_once(the_loop, STDOUT_FILENO, EV_READ, 5, ignore_once, NULL);
	ck_assert_int_gt(blocks_in_use, 0);
	ev_loop_destroy(the_loop);
	ck_assert_int_eq(blocks_in_use, 0);
}
END_TEST

TEST_OURS_EACH(making_a_loop_without_memory_fails_cleanly, 2)
{
	use_counting_allocator();
	int failures = 0;
	for (int allowed = 0; allowed < 20; allowed++) {
		allowance = allowed;
		unsigned flags = EVFLAG_NOENV | EVBACKEND_SELECT;
		struct ev_loop *loop = _i ? ev_default_loop(flags) : ev_loop_new(flags);
		failures += loop == NULL;
		ev_loop_destroy(loop);
		ck_assert_int_eq(blocks_in_use, 0);
	}
	ck_assert(failures > 0 && failures < 20);
}
END_TEST

static void
start_without_memory(void)
{
	use_counting_allocator();
	the_loop = ev_loop_new(0);
	allowance = 0;
	start_timer(note_name, 1, 0);
}

TEST(starting_a_watcher_without_memory_aborts)
{
	ck_assert(aborts(start_without_memory));
}
END_TEST

static void
make_room(const char *message)
{
	note("%s", errno == EMFILE ? "EMFILE" : message);
	release_descriptors();
}

TEST(a_failed_system_call_is_reported_and_tried_again)
{
	struct ev_loop *loop = ev_loop_new(0);
	ev_async async;
	NAMED(&async, "async");
	ev_set_syserr_cb(make_room);
	exhaust_descriptors();
	ev_async_start(loop, &async);
	ev_async_send(loop, &async);
	ev_run(loop, EVRUN_ONCE);
	ASSERT_STORY("EMFILE async");
	ev_loop_destroy(loop);
}
END_TEST

static void
start_without_descriptors(void)
{
	struct ev_loop *loop = ev_loop_new(0);
	ev_async async;
	NAMED(&async, "async");
	exhaust_descriptors();
	ev_async_start(loop, &async);
}

TEST(a_failed_system_call_aborts_if_nobody_is_told)
{
	ck_assert(aborts(start_without_descriptors));
}
END_TEST

TEST(a_pending_watcher_that_was_moved_can_be_cleared)
{
	NAMED(&timer, "timer");
	ev_feed_event(the_loop, &timer, EV_CUSTOM);
	ev_timer moved = timer;
	ck_assert_int_eq(ev_clear_pending(the_loop, &moved), EV_CUSTOM);
	ck_assert(!ev_is_pending(&moved));
	turn();
	ASSERT_STORY("");
}
END_TEST

static void
clear_in_another_loop(void)
{
	ev_clear_pending(ev_loop_new(0), &timer);
}

TEST_OURS(clearing_a_watcher_in_the_wrong_loop_aborts)
{
	NAMED(&timer, "timer");
	ev_feed_event(the_loop, &timer, EV_CUSTOM);
	ck_assert(aborts(clear_in_another_loop));
}
END_TEST

static void
verify_after_a_second_init(void)
{
	NAMED(&timer, "again");
	ev_verify(the_loop);
}

TEST(verify_finds_a_watcher_that_was_set_up_while_active)
{
	start_timer(note_name, 1, 0);
	ev_verify(the_loop);
	ck_assert(aborts(verify_after_a_second_init));
}
END_TEST
