#define ERROR 0 /* As other headers do before this one. */
#include <ev++.h>

extern "C" {
#include "scene.h"
}

namespace
{

void
note_function(ev::timer &timer, int events)
{
	note("%s:%x", static_cast<const char *>(timer.data), events);
}

void
note_plain(int events)
{
	note("plain:%x", events);
}

struct listener {
	void
	on_io(ev::io &io, int events)
	{
		note("io:%x", events);
		io.stop();
	}
	void
	bare()
	{
		note("bare");
	}
	void
	operator()(ev::async &, int)
	{
		note("functor");
	}
	void
	operator()(int events)
	{
		note("once:%x", events);
	}
};

void
throw_up(ev::idle &, int)
{
	throw std::runtime_error("thrown");
}

} // namespace

TEST_FIXTURE(scene_set_up_with_fake_time, scene_tear_down)

START_TEST(functions_methods_and_functors_are_callbacks)
{
	int fds[2];
	socket_pair(fds);
	listener object;
	ev::dynamic_loop loop;
	ev::io io(loop);
	io.set<listener, &listener::on_io>(&object);
	io.start(fds[0], ev::READ);
	io.set(ev::WRITE);
	ev::timer timer(loop);
	timer.set<note_function>(const_cast<char *>("timer"));
	timer.start(1);
	loop.once<note_plain>(-1, 0, 2);
	loop.once<listener, &listener::bare>(-1, 0, 3, &object);
	loop.run();
	ASSERT_STORY("io:2 timer:100 plain:100 bare");

	ev::async async(loop);
	async.set(&object);
	async.start();
	async.send();
	ck_assert(async.async_pending());
	loop.run(ev::NOWAIT);
	async();
	ASSERT_STORY("functor functor");
	ck_assert(!loop.is_default() && io.loop == loop && loop != ev::get_default_loop());
}
END_TEST

#ifdef EVENT__HAVE_SYS_EPOLL_H
START_TEST(every_class_stops_itself_when_destroyed)
{
	ev::default_loop loop;
	{
		ev::dynamic_loop inner(+ev::NOENV | +ev::EPOLL);
		ev::embed embed;
		ev::periodic periodic;
		ev::sig sig;
		ev::child child;
		ev::stat stat;
		ev::prepare prepare;
		ev::check check;
		ev::fork fork;
		embed.start(inner);
		periodic.start(0, 10);
		sig.start(SIGUSR1);
		child.start(0);
		stat.start("/");
		prepare.start();
		check.start();
		fork.start();
		check.feed_event(EV_CUSTOM);
		ck_assert(embed.is_active() && stat.is_active() && check.is_pending());
	}
	ck_assert_int_eq(ev_run(loop, EVRUN_NOWAIT), 0);
}
END_TEST
#endif

START_TEST(setting_restarts_only_an_active_watcher)
{
	listener object;
	ev::dynamic_loop loop;
	ev::timer running(loop), resting;
	running.set<note_function>(const_cast<char *>("running"));
	running.start(1);
	running.set(3);
	resting.set(loop);
	resting.set<note_function>(const_cast<char *>("resting"));
	resting.set(1);
	ck_assert(running.is_active() && !resting.is_active() && resting.loop == loop.raw_loop);
	ck_assert(running.remaining() > 2.5);
	loop.once(-1, 0, 2, &object);
	loop.run();
	ASSERT_STORY("once:100 running:100");
}
END_TEST

START_TEST(exceptions_reach_the_caller)
{
	ev::idle idle;
	idle.set<throw_up>();
	idle.start();
	try {
		idle.loop.run();
	} catch (const std::runtime_error &error) {
		note("%s", error.what());
	}
	try {
		ev::dynamic_loop impossible(+ev::NOENV | +ev::PORT);
	} catch (const ev::bad_loop &) {
		note("bad_loop");
	}
	ASSERT_STORY("thrown bad_loop");
}
END_TEST

/* TEST declares a variable twice, which C++ does not allow. */
__attribute__((constructor)) static void
register_tests()
{
	test_register(functions_methods_and_functors_are_callbacks, 1, false);
#ifdef EVENT__HAVE_SYS_EPOLL_H
	test_register(every_class_stops_itself_when_destroyed, 1, false);
#endif
	test_register(setting_restarts_only_an_active_watcher, 1, false);
	test_register(exceptions_reach_the_caller, 1, false);
}
