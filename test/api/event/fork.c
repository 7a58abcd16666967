/* A child inherits a base. An assertion that fails in the child fails the test. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "actors.h"

SKIP_FILE_ON_WINDOWS("fork");

static struct event *io, *on_signal;
static int peer, lowest_of_the_base;

static void
add_io_and_signal(void)
{
	io = always(added("io", quiet_socket(&peer), EV_READ | EV_PERSIST, NULL), read_a_byte);
	on_signal = added("signal", SIGUSR1, EV_SIGNAL | EV_PERSIST, NULL);
	LOOP_GIVES(ONE_TURN, 0, "");
}

static void
set_up(void)
{
	signal(SIGUSR1, SIG_IGN);
	close(lowest_of_the_base = dup(STDERR_FILENO));
	base_set_up();
	add_io_and_signal();
}

TEST_FIXTURE(set_up, base_tear_down)

static void
assert_events_work(void)
{
	LOOP_GIVES(ONE_TURN, 0, "");
	send_text(peer, "x");
	LOOP_GIVES(ONE_TURN, 0, "io");
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "signal");
	LOG_IS_EMPTY();
}

/* Plays `child`, and then proves that the parent is none the worse. */
static void
assert_harmless(void (*child)(void))
{
	assert_exits_with(0, child);
	assert_events_work();
}

TEST(reinit_without_a_fork_is_harmless)
{
	int before = open_descriptors();
	OK(event_reinit(base));
	assert_events_work();
	ck_assert_int_eq(open_descriptors(), before);
}
END_TEST

static void
reinit_use_and_free(void)
{
	OK(event_reinit(base));
	assert_events_work();
	raise(SIGUSR1);
	OK(event_del(io));
	OK(event_del(on_signal));
	ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_IGN);
	added("writer", event_get_fd(io), EV_WRITE | EV_PERSIST, NULL);
	LOOP_GIVES(ONE_TURN, 0, "writer");
	base_tear_down();
}

TEST_EACH(child_and_parent_are_independent_after_reinit, 3)
{
	const int flags[] = { 0, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST,
		              EVENT_BASE_FLAG_PRECISE_TIMER };
	use_flags(flags[_i]);
	add_io_and_signal();
	assert_harmless(reinit_use_and_free);
}
END_TEST

static void
reinit_and_expect_everything(void)
{
	OK(event_reinit(base));
	show_results();
	LOOP_GIVES(EVLOOP_ONCE, 0,
	           has_feature(EV_FEATURE_ET) ? "active:R edge:RE timer:T low:R"
	                                      : "active:R edge:R timer:T low:R");
	LOOP_GIVES(ONE_TURN, 0, "");
}

TEST(timers_activations_priorities_and_edges_stand_after_reinit)
{
	OK(event_base_priority_init(base, 3));
	struct event *edge =
		added("edge", readable_socket(NULL), EV_READ | EV_ET | EV_PERSIST, NULL);
	if (!has_feature(EV_FEATURE_ET))
		always(edge, delete_self);
	timer("timer", MS(0));
	active_at("low", 2);
	active_at("active", 0);
	assert_exits_with(0, reinit_and_expect_everything);
}
END_TEST

static void
delete_signal_then_reinit(void)
{
	OK(event_del(on_signal));
	OK(event_reinit(base));
	OK(event_add(on_signal, NULL));
	assert_events_work();
}

TEST(child_may_delete_signal_events_before_reinit)
{
	assert_harmless(delete_signal_then_reinit);
}
END_TEST

static void
close_descriptors_then_delete_signal(void)
{
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	if (event_del(on_signal) != 0 || signal(SIGUSR1, SIG_DFL) != SIG_IGN)
		_exit(1);
}

TEST(child_may_close_every_descriptor_and_then_delete_signal_events)
{
	assert_harmless(close_descriptors_then_delete_signal);
}
END_TEST

static void
raise_once(void)
{
	before_each_poll = NULL;
	raise(SIGUSR1);
}

static void
close_the_bases_descriptors_then_reinit(void)
{
	for (int fd = lowest_of_the_base; fd < 64; fd++) {
		if (fd != event_get_fd(io) && fd != peer)
			close(fd);
	}
	OK(event_reinit(base));
	assert_events_work();
	before_each_poll = raise_once;
	LOOP_GIVES(EVLOOP_ONCE, 0, "signal");
}

TEST_EACH(daemon_may_close_the_bases_descriptors_before_reinit, 3)
{
	const int flags[] = { 0, EVENT_BASE_FLAG_PRECISE_TIMER, EVENT_BASE_FLAG_USE_SIGNALFD };
	use_flags(flags[_i]);
	add_io_and_signal();
	assert_harmless(close_the_bases_descriptors_then_reinit);
}
END_TEST

static void
close_socket_then_reinit(void)
{
	/* A high number, which the base's new descriptors will not take. */
	added("closed", dup2(quiet_socket(NULL), 100), EV_READ, NULL);
	close(100);
	ck_assert_int_eq(event_reinit(base), method_is("epoll") || method_is("kqueue") ? -1 : 0);
}

TEST(reinit_reports_a_descriptor_that_cannot_be_registered)
{
	assert_exits_with(0, close_socket_then_reinit);
}
END_TEST

static void
raise_without_reinit(void)
{
	raise(SIGUSR1);
}

TEST_OURS(signal_to_a_child_never_reaches_the_parent)
{
	assert_harmless(raise_without_reinit);
}
END_TEST

static void
reinit_and_expect_nothing(void)
{
	OK(event_reinit(base));
	assert_events_work();
}

TEST(signal_that_the_parent_caught_stays_the_parents)
{
	raise(SIGUSR1);
	assert_exits_with(0, reinit_and_expect_nothing);
	LOOP_GIVES(ONE_TURN, 0, "signal");
}
END_TEST

static void
reset_disposition_and_make_a_base(void)
{
	signal(SIGUSR1, SIG_DFL);
	base_set_up();
	struct event *ev = added("own", SIGUSR1, EV_SIGNAL | EV_PERSIST, NULL);
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "own");
	OK(event_del(ev));
	ck_assert(signal(SIGUSR1, SIG_DFL) == SIG_DFL);
}

TEST(childs_own_base_gets_a_signal_that_the_inherited_one_watches)
{
	assert_harmless(reset_disposition_and_make_a_base);
}
END_TEST

TEST_OURS(loop_reinitialises_a_forked_base_by_itself)
{
	assert_harmless(assert_events_work);
}
END_TEST

static void
change_events_without_reinit(void)
{
	added("writer", event_get_fd(io), EV_WRITE | EV_PERSIST, NULL);
	added("new", readable_socket(NULL), EV_READ | EV_PERSIST, NULL);
	OK(event_del(io));
}

static void
change_events_then_loop(void)
{
	change_events_without_reinit();
	OK(event_base_loop(base, ONE_TURN));
	const char *told = story();
	ck_assert(strcmp(told, "writer new") == 0 || strcmp(told, "new writer") == 0);
}

TEST_OURS_EACH(child_that_skips_reinit_leaves_the_parent_alone, 3)
{
	void (*const children[])(void) = { change_events_without_reinit, change_events_then_loop,
		                           base_tear_down };
	assert_harmless(children[_i]);
}
END_TEST

static void
fork_and_go_on_in_both(struct event *self)
{
	int status;
	pid_t child = fork();
	if (child == 0) {
		OK(event_reinit(base));
		note("child");
		return;
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	OK(status);
}

TEST(callback_may_fork_and_reinit)
{
	pid_t parent = getpid();
	always(active_at("a", 0), fork_and_go_on_in_both);
	active_at("b", 0);
	LOOP_GIVES(ONE_TURN, 0, getpid() == parent ? "a b" : "a child b");
	assert_events_work();
	if (getpid() != parent)
		_exit(0);
}
END_TEST

static void
reinit_and_free(void)
{
	reinit_and_expect_nothing();
	base_tear_down();
}

TEST_OURS(signalfd_is_private_to_the_child)
{
	use_flags(EVENT_BASE_FLAG_USE_SIGNALFD);
	add_io_and_signal();
	assert_harmless(reinit_and_free);
	assert_harmless(base_tear_down);
	assert_harmless(delete_signal_then_reinit);
}
END_TEST

static void
raise_and_loop(void)
{
	raise(SIGUSR1);
	LOOP_GIVES(EVLOOP_NONBLOCK, 0, "signal");
}

TEST(signal_that_comes_before_the_child_touches_the_base_is_kept)
{
	assert_exits_with(0, raise_and_loop);
}
END_TEST

static void
raise_fork_and_reinit(void)
{
	raise(SIGUSR1);
	assert_exits_with(0, reinit_and_expect_nothing);
	OK(event_reinit(base));
	LOOP_GIVES(ONE_TURN, 0, "signal");
}

TEST_OURS(early_signal_outlasts_reinit_and_is_not_the_grandchilds)
{
	assert_harmless(raise_fork_and_reinit);
}
END_TEST
