#include <event2/buffer.h>
#include <event2/thread.h>

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/loop.h"

enum order { WITHOUT_THREADS, BEFORE_THREADS, AFTER_THREADS, ORDERS };

static void
enable(enum order order)
{
	if (order == AFTER_THREADS) {
		ck_assert_int_eq(evthread_use_pthreads(), 0);
		evthread_enable_lock_debuging();
	} else {
		evthread_enable_lock_debugging();
	}
	if (order == BEFORE_THREADS)
		ck_assert_int_eq(evthread_use_pthreads(), 0);
}

static bool
aborts(void (*misuse)(void))
{
	int status = status_of_child(misuse);
	return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT;
}

static struct evbuffer *
buffer_with_a_lock(void)
{
	static struct evbuffer *volatile buffer; /* A child that dies with it has not leaked it. */
	buffer = evbuffer_new();
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), 0);
	return buffer;
}

static void
release_an_unheld_lock(void)
{
	evbuffer_unlock(buffer_with_a_lock());
}

static void
free_a_held_lock(void)
{
	struct evbuffer *buffer = buffer_with_a_lock();
	evbuffer_lock(buffer);
	evbuffer_free(buffer);
}

static int
break_the_loop(const struct event_base *own, const struct event *ev, void *unused)
{
	return event_base_loopbreak(event_get_base(ev));
}

static void
take_the_base_lock_twice(void)
{
	struct event_base *own = event_base_new();
	evuser_trigger(evuser_new(own, do_nothing, NULL));
	event_base_foreach_event(own, break_the_loop, NULL);
}

TEST_EACH(correct_use_passes, ORDERS)
{
	int calls = 0;
	enable(_i);
	struct event_base *own = event_base_new();
	event_base_once(own, -1, EV_TIMEOUT, count_call, &calls, NULL);
	event_base_dispatch(own);
	event_base_free(own);
	ck_assert_int_eq(calls, 1);

	struct evbuffer *buffer = buffer_with_a_lock();
	evbuffer_lock(buffer);
	ck_assert_int_eq(evbuffer_add(buffer, "x", 1), 0);
	evbuffer_unlock(buffer);
	evbuffer_free(buffer);
}

TEST_EACH(releasing_an_unheld_lock_aborts, ORDERS)
{
	enable(_i);
	ck_assert(aborts(release_an_unheld_lock));
}

TEST_EACH(freeing_a_held_lock_aborts, ORDERS)
{
	enable(_i);
	ck_assert(aborts(free_a_held_lock));
}

TEST(taking_a_simple_lock_twice_aborts)
{
	enable(WITHOUT_THREADS);
	ck_assert(aborts(take_the_base_lock_twice));
}

TEST(taking_a_real_lock_twice_aborts_rather_than_hangs)
{
	enable(AFTER_THREADS);
	ck_assert(aborts(take_the_base_lock_twice));
}

static void
exit_42_on_a_broken_rule(int code)
{
	_exit(code == (int)0xdeaddead ? 42 : 0);
}

TEST(fatal_callback_runs_in_place_of_the_abort)
{
	enable(WITHOUT_THREADS);
	event_set_fatal_callback(exit_42_on_a_broken_rule);
	ck_assert_int_eq(status_of_child(release_an_unheld_lock), W_EXITCODE(42, 0));
}
