/* Every type of watcher against all that its callback may do to it, to another and to the loop. Two
 * of a type become pending together, and the first to run acts. They are on the heap, so that a
 * sanitizer sees any use after the stop. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

enum type { IO, TIMER, PERIODIC, SIGNAL, CHILD, STAT, IDLE, PREPARE, CHECK, FORK, EMBED, ASYNC };
enum { TYPES = ASYNC + 1 };
enum action { FREE_ITSELF, FREE_THE_OTHER, RESTART_THE_OTHER, FEED_ITSELF, RUN_AGAIN };
enum { ACTIONS = RUN_AGAIN + 1, CASES = TYPES * ACTIONS };

static const char *const outcomes[ACTIONS] = {
	[FREE_ITSELF] = "first done other", [FREE_THE_OTHER] = "first done",
	[RESTART_THE_OTHER] = "first done", [FEED_ITSELF] = "first done itself other",
	[RUN_AGAIN] = "first other done",
};

static enum type type;
static enum action action;
static union ev_any_watcher *pair[2], *first;
static struct ev_loop *inner[2];
static ev_io inner_io[2];
static int fds[2], file;
static char path[] = "/tmp/eventail-callbacks-XXXXXX";

static void
set_up(void)
{
	scene_set_up_with_fake_time();
	socket_pair(fds);
	file = mkstemp(path);
	ck_assert_int_ge(file, 0);
}

static void
tear_down(void)
{
	unlink(path);
	for (int i = 0; i < 2 && inner[i] != NULL; i++)
		ev_loop_destroy(inner[i]);
	scene_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

#define SWITCH(name) (on ? ev_##name##_start : ev_##name##_stop)(the_loop, &watcher->name)

static void
turn_on(union ev_any_watcher *watcher, bool on)
{
	/* clang-format off */
	switch (type) {
	case IO: SWITCH(io); break;
	case TIMER: SWITCH(timer); break;
	case PERIODIC: SWITCH(periodic); break;
	case SIGNAL: SWITCH(signal); break;
	case CHILD: SWITCH(child); break;
	case STAT: SWITCH(stat); break;
	case IDLE: SWITCH(idle); break;
	case PREPARE: SWITCH(prepare); break;
	case CHECK: SWITCH(check); break;
	case FORK: SWITCH(fork); break;
	case EMBED: SWITCH(embed); break;
	case ASYNC: SWITCH(async); break;
	}
	/* clang-format on */
}

static void
discard(int which)
{
	if (pair[which] != NULL)
		turn_on(pair[which], false);
	free(pair[which]);
	pair[which] = NULL;
}

static void
act(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	int itself = (void *)watcher == pair[1];
	if (first != NULL) {
		note((void *)watcher == first ? "itself" : "other");
		discard(itself);
		return;
	}
	first = pair[itself];
	note("first");
	if (action == FREE_ITSELF) {
		discard(itself);
	} else if (action == FREE_THE_OTHER) {
		discard(!itself);
	} else if (action == RESTART_THE_OTHER) {
		turn_on(pair[!itself], false);
		turn_on(pair[!itself], true);
	} else if (action == FEED_ITSELF) {
		ev_feed_event(loop, watcher, EV_CUSTOM);
	} else {
		turn_on(first, false);
		ev_run(loop, EVRUN_NOWAIT);
	}
	ev_verify(loop);
	note("done");
	ev_break(loop, EVBREAK_ALL);
}

static void
stay_silent(struct ev_loop *loop, ev_watcher *watcher, int events)
{
}

static struct ev_loop *
new_ready_loop(int which)
{
	inner[which] = ev_loop_new(
		EVFLAG_NOENV | (ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE)));
	prepare_watcher(&inner_io[which], NULL, stay_silent);
	ev_io_set(&inner_io[which], fds[0], EV_WRITE);
	ev_io_start(inner[which], &inner_io[which]);
	return inner[which];
}

static void
start_one(int which)
{
	union ev_any_watcher *watcher = pair[which] = calloc(1, sizeof *watcher);
	prepare_watcher(watcher, NULL, act);
	if (type == IO)
		ev_io_set(&watcher->io, fds[0], EV_WRITE);
	else if (type == TIMER)
		ev_timer_set(&watcher->timer, 1, 10);
	else if (type == PERIODIC)
		ev_periodic_set(&watcher->periodic, 0, 10, NULL);
	else if (type == SIGNAL)
		ev_signal_set(&watcher->signal, SIGUSR1);
	else if (type == STAT)
		ev_stat_set(&watcher->stat, path, 0);
	else if (type == EMBED)
		ev_embed_set(&watcher->embed, new_ready_loop(which));
	turn_on(watcher, true);
}

static void
ignore(int events, void *unused)
{
}

static void
cause_the_event(void)
{
	if (type == SIGNAL) {
		raise(SIGUSR1);
	} else if (type == CHILD) {
		pid_t pid = fork();
		if (pid == 0)
			_exit(0);
		waitid(P_PID, pid, &(siginfo_t){ 0 }, WEXITED | WNOWAIT);
	} else if (type == STAT) {
		send_text(file, "x");
	} else if (type == CHECK) {
		ev_once(the_loop, -1, 0, 0, ignore, NULL);
	} else if (type == FORK) {
		ev_loop_fork(the_loop);
	} else if (type == ASYNC) {
		ev_async_send(the_loop, &pair[0]->async);
		ev_async_send(the_loop, &pair[1]->async);
	}
}

TEST_EACH(a_callback_may_free_restart_and_feed_watchers, CASES)
{
	type = _i / ACTIONS;
	action = _i % ACTIONS;
	if (type == EMBED && (ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE)) == 0)
		return;
	start_one(0);
	start_one(1);
	cause_the_event();
	ev_run(the_loop, 0);
	ASSERT_STORY(outcomes[action]);

	discard(0);
	discard(1);
	ck_assert_int_eq(ev_run(the_loop, 0), 0);
}
END_TEST

TEST_EACH(a_second_start_or_stop_does_nothing, TYPES)
{
	type = _i;
	if (type == EMBED && (ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE)) == 0)
		return;
	start_one(0);
	turn_on(pair[0], true);
	ev_verify(the_loop);
	turn_on(pair[0], false);
	discard(0);
	ck_assert_int_eq(ev_run(the_loop, EVRUN_NOWAIT), 0);
}
END_TEST

static void
destroy_the_loop(struct ev_loop *loop, ev_watcher *watcher, int events)
{
	note("destroyed");
	discard(0);
	ev_break(loop, EVBREAK_ALL);
	ev_loop_destroy(loop);
}

TEST_EACH(a_callback_may_end_the_run_and_destroy_the_default_loop, TYPES)
{
	type = _i;
	if (type == EMBED && (ev_supported_backends() & (EVBACKEND_EPOLL | EVBACKEND_KQUEUE)) == 0)
		return;
	start_one(0);
	pair[1] = pair[0];
	cause_the_event();
	ev_set_cb(&pair[0]->w, destroy_the_loop);
	ev_run(the_loop, 0);
	ASSERT_STORY("destroyed");
	ck_assert_ptr_null(EV_DEFAULT_UC);
	ck_assert_uint_eq(ev_depth(EV_DEFAULT), 0);
}
END_TEST
