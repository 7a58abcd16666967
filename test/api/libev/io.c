#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/epoll.h>
#include <sys/syscall.h>
#endif

#include "scene.h"
#include "support/interpose.h"

static int fds[2];
static ev_io first, second;

static void
set_up(void)
{
	scene_set_up();
	socket_pair(fds);
}

TEST_FIXTURE(set_up, scene_tear_down)

static void
watch(struct ev_loop *loop, ev_io *watcher, int fd, int events)
{
	NAMED_WITH_EVENTS(watcher, watcher == &first ? "first" : "second");
	ev_io_set(watcher, fd, events);
	ev_io_start(loop, watcher);
}

TEST(each_watcher_of_a_descriptor_gets_its_own_events)
{
	watch(the_loop, &first, fds[0], EV_READ);
	watch(the_loop, &second, fds[0], EV_READ | EV_WRITE);
	ev_io_start(the_loop, &first);
	turn();
	ASSERT_STORY("second:2");
	send_text(fds[1], "x");
	turn();
	ASSERT_STORY("first:1 second:3");
	ev_io_stop(the_loop, &second);
	turn();
	ASSERT_STORY("first:1");
}
END_TEST

TEST(a_started_watcher_shows_only_the_events_that_were_set)
{
	watch(the_loop, &first, fds[0], EV_READ);
	ck_assert_int_eq(first.events, EV_READ);
}
END_TEST

TEST(modify_changes_the_events)
{
	watch(the_loop, &first, fds[0], EV_READ);
	turn();
	ev_io_stop(the_loop, &first);
	ev_io_modify(&first, EV_WRITE);
	ev_io_start(the_loop, &first);
	turn();
	ASSERT_STORY("first:2");
}
END_TEST

TEST(a_fed_descriptor_reaches_those_that_wait_for_it)
{
	watch(the_loop, &first, fds[0], EV_READ);
	watch(the_loop, &second, fds[0], EV_WRITE);
	ev_feed_fd_event(the_loop, fds[0], EV_READ);
	ev_feed_fd_event(the_loop, 100000, EV_READ);
	ev_invoke_pending(the_loop);
	ASSERT_STORY("first:1");
}
END_TEST

TEST(a_hang_up_makes_a_pipe_readable)
{
	ck_assert_int_eq(pipe(fds), 0);
	watch(the_loop, &first, fds[0], EV_READ);
	close(fds[1]);
	ck_assert_str_eq(next_story(), "first:1");
}
END_TEST

TEST(a_regular_file_is_always_ready)
{
	watch(the_loop, &first, fileno(tmpfile()), EV_READ);
	ev_run(the_loop, EVRUN_ONCE);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("first:1 first:1");
}
END_TEST

TEST(set_follows_a_number_to_its_new_file)
{
	int others[2];
	socket_pair(others);
	watch(the_loop, &first, fds[0], EV_READ);
	turn();
	ck_assert_int_ge(dup(fds[0]), 0);
	dup2(others[0], fds[0]);
	ev_io_stop(the_loop, &first);
	watch(the_loop, &first, fds[0], EV_READ);

	send_text(fds[1], "old");
	turn();
	turn();
	ASSERT_STORY("");
	send_text(others[1], "new");
	ck_assert_str_eq(next_story(), "first:1");
}
END_TEST

TEST(a_descriptor_may_be_closed_before_the_stop)
{
	watch(the_loop, &first, fds[0], EV_READ);
	turn();
	close(fds[0]);
	ev_io_stop(the_loop, &first);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
	ASSERT_STORY("");
}
END_TEST

TEST(a_stopped_watcher_hears_nothing_and_may_resume)
{
	watch(the_loop, &first, fds[0], EV_READ);
	turn();
	ev_io_stop(the_loop, &first);
	send_text(fds[1], "x");
	for (int turns = 1; turns < 4; turns++) {
		for (int i = 0; i < turns; i++)
			turn();
		ASSERT_STORY("");
		ev_io_start(the_loop, &first);
		turn();
		ASSERT_STORY("first:1");
		ev_io_stop(the_loop, &first);
	}
}
END_TEST

/* Returns how many turns it took. */
static unsigned
sleep_on_a_timer(void)
{
	ev_timer timer;
	unsigned before = ev_iteration(the_loop);
	NAMED(&timer, "timer");
	ev_timer_set(&timer, 0.01, 0);
	ev_timer_start(the_loop, &timer);
	ck_assert_str_eq(next_story(), "timer");
	return ev_iteration(the_loop) - before;
}

TEST_EACH(a_ready_file_that_nobody_watches_lets_the_loop_sleep, 2)
{
	watch(the_loop, &first, fds[0], EV_READ);
	turn();
	ev_io_stop(the_loop, &first);
	turn();
	if (_i == 1) {
		ck_assert_int_ge(dup(fds[0]), 0);
		close(fds[0]);
	}
	send_text(fds[1], "x");
	ck_assert_uint_le(sleep_on_a_timer(), 5);
}
END_TEST

/* Runs of new files and of the same one, some of which live on behind a duplicate. */
TEST(no_event_is_lost_as_a_number_changes_files)
{
	uint64_t seed = 1;
	int number = dup(fds[0]), kept[2] = { fds[0], fds[1] };
	for (int round = 0; round < 300; round++) {
		if (random_below(&seed, 8) < (round / 30 % 2 ? 1 : 7)) {
			if (fds[0] != kept[0])
				close(fds[0]), close(fds[1]);
			if (round > 200 && random_below(&seed, 3) == 0)
				memcpy(fds, kept, sizeof fds);
			else
				socket_pair(fds);
			dup2(fds[0], number);
		}
		bool reads = random_below(&seed, 4) != 0;
		if (reads)
			send_text(fds[1], "x");
		watch(the_loop, &first, number, reads ? EV_READ : EV_WRITE);
		ck_assert_str_eq(next_story(), reads ? "first:1" : "first:2");
		ev_io_stop(the_loop, &first);
		for (uint32_t turns = random_below(&seed, 3); turns > 0; turns--)
			turn();
	}
}
END_TEST

LINUX_ONLY(epoll_calls, "epoll")
#ifdef EVENT__HAVE_SYS_EPOLL_H
static int controls;

int
epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
	controls++;
	if (op == EPOLL_CTL_ADD && FAULT(ENOMEM, ENOSPC)) /* As the call that this one hides. */
		return -1;
	return (int)syscall(SYS_epoll_ctl, epfd, op, fd, event);
}

TEST_EACH(a_short_connection_costs_the_poller_one_call, 2)
{
	for (int served = -10; served < 10; served++) {
		controls = served == 0 ? 0 : controls;
		watch(the_loop, &first, fds[0], EV_READ);
		turn();
		ev_io_stop(the_loop, &first);
		close(fds[0]);
		close(fds[1]);
		if (_i == 1)
			turn();
		socket_pair(fds);
	}
	ck_assert_int_eq(controls, ev_backend(the_loop) == EVBACKEND_EPOLL ? 10 : 0);
}
END_TEST

TEST_OURS(files_that_outlive_their_descriptors_cost_one_rebuild_in_all)
{
	watch(the_loop, &second, fds[1], EV_READ);
	for (int served = -1; served < 10; served++) {
		int ends[2];
		socket_pair(ends);
		int copy = dup(ends[0]);
		controls = served == 0 ? 0 : controls;
		watch(the_loop, &first, copy, EV_WRITE);
		ck_assert_str_eq(next_story(), "first:2");
		ev_io_stop(the_loop, &first);
		close(copy);
		for (int i = 0; i < 4; i++)
			turn();
	}
	ck_assert_int_eq(controls, ev_backend(the_loop) == EVBACKEND_EPOLL ? 20 : 0);
}
END_TEST
#endif

TEST_OURS_EACH(a_bad_descriptor_stops_its_watcher_with_an_error, 3)
{
	watch(the_loop, &second, fds[1], EV_NONE);
	close(fds[0]);
	watch(the_loop, &first, (int[]){ fds[0], -1, INT_MAX }[_i], EV_READ);
	ev_run(the_loop, EVRUN_ONCE);
	ASSERT_STORY("first:80000003");
	ck_assert(!ev_is_active(&first) && ev_is_active(&second));
}
END_TEST

TEST(the_io_collect_interval_spaces_the_polls)
{
	watch(the_loop, &first, fds[0], EV_WRITE);
	ev_set_io_collect_interval(the_loop, 0.02);
	ev_tstamp start = ev_now(the_loop);
	ev_run(the_loop, EVRUN_ONCE);
	ck_assert_double_ge(ev_now(the_loop) - start, 0.019);

	start = ev_time();
	ev_sleep(0.01);
	ck_assert_double_ge(ev_time() - start, 0.0099);
}
END_TEST

#if defined(EVENT__HAVE_SYS_EPOLL_H) || defined(EVENT__HAVE_KQUEUE)
static struct ev_loop *
embed_a_loop(ev_embed *embed, any_callback *callback)
{
	struct ev_loop *inner = ev_loop_new(
		EVFLAG_NOENV | (ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE)));
	prepare_watcher(embed, "embed", callback);
	ev_embed_set(embed, inner);
	ev_embed_start(the_loop, embed);
	watch(inner, &first, fds[0], EV_READ);
	turn();
	send_text(fds[1], "x");
	return inner;
}

TEST(an_embedded_loop_is_swept_by_itself_or_on_request)
{
	ev_embed embed;
	struct ev_loop *inner = embed_a_loop(&embed, NULL);
	ck_assert_str_eq(next_story(), "first:1");

	ev_set_cb((ev_watcher *)&embed, note_events);
	ck_assert_str_eq(next_story(), "embed:10000");
	ev_embed_sweep(the_loop, &embed);
	ASSERT_STORY("first:1");

	ev_embed_stop(the_loop, &embed);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
	ev_loop_destroy(inner);
}
END_TEST

TEST(a_fork_is_passed_on_to_an_embedded_loop)
{
	ev_embed embed;
	struct ev_loop *inner = embed_a_loop(&embed, NULL);
	ev_io_stop(inner, &first);
	ev_fork forked;
	NAMED(&forked, "fork");
	ev_fork_start(inner, &forked);
	ev_loop_fork(the_loop);
	turn();
	ASSERT_STORY("fork");
	ev_embed_stop(the_loop, &embed);
	ev_loop_destroy(inner);
}
END_TEST

TEST_OURS(a_regular_file_is_ready_in_an_embedded_loop_too)
{
	ev_embed embed;
	struct ev_loop *inner = embed_a_loop(&embed, NULL);
	ev_io_stop(inner, &first);
	FILE *file = tmpfile();
	watch(inner, &second, fileno(file), EV_READ);
	for (int i = 0; i < 3; i++)
		ck_assert_ptr_nonnull(strstr(next_story(), "second:1"));
	ev_embed_stop(the_loop, &embed);
	ev_loop_destroy(inner);
	fclose(file);
}
END_TEST

TEST_OURS(embedding_follows_a_replaced_poller)
{
	ev_embed embed;
	struct ev_loop *inner = embed_a_loop(&embed, NULL);
	ev_loop_fork(inner);
	for (int i = 0; i < 3; i++)
		ck_assert_str_eq(next_story(), "first:1");
	ev_embed_stop(the_loop, &embed);
	ev_loop_destroy(inner);
}
END_TEST
#endif
