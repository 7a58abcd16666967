/* A program's own locks, conditions and thread ids. */
#include <event2/buffer.h>
#include <event2/thread.h>

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "support/loop.h"

static atomic_int live_locks, recursive_locks, held, takings, live_conditions, signals, ids;
static sem_t waiting, in_callback;

static void *
make_lock(unsigned type)
{
	pthread_mutexattr_t attributes;
	pthread_mutex_t *mutex = malloc(sizeof(pthread_mutex_t));
	pthread_mutexattr_init(&attributes);
	if (type & EVTHREAD_LOCKTYPE_RECURSIVE) {
		pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
		recursive_locks++;
	}
	pthread_mutex_init(mutex, &attributes);
	live_locks++;
	return mutex;
}

static void
free_lock(void *mutex, unsigned type)
{
	recursive_locks -= type == EVTHREAD_LOCKTYPE_RECURSIVE;
	live_locks--;
	free(mutex);
}

static int
take(unsigned mode, void *mutex)
{
	int err = mode & EVTHREAD_TRY ? pthread_mutex_trylock(mutex) : pthread_mutex_lock(mutex);
	held += err == 0;
	takings++;
	return err;
}

static int
release(unsigned mode, void *mutex)
{
	held--;
	return pthread_mutex_unlock(mutex);
}

static void *
make_condition(unsigned type)
{
	pthread_cond_t *condition = malloc(sizeof(pthread_cond_t));
	pthread_cond_init(condition, NULL);
	live_conditions++;
	return condition;
}

static void
free_condition(void *condition)
{
	live_conditions--;
	free(condition);
}

static int
wake(void *condition, int broadcast)
{
	signals++;
	return pthread_cond_broadcast(condition);
}

static int
await(void *condition, void *mutex, const struct timeval *timeout)
{
	sem_post(&waiting);
	return pthread_cond_wait(condition, mutex);
}

static unsigned long
name_thread(void)
{
	ids++;
	return (unsigned long)pthread_self();
}

static const struct evthread_lock_callbacks locks = {
	EVTHREAD_LOCK_API_VERSION, EVTHREAD_LOCKTYPE_RECURSIVE, make_lock, free_lock, take, release
};
static const struct evthread_condition_callbacks conditions = { EVTHREAD_CONDITION_API_VERSION,
	                                                        make_condition, free_condition,
	                                                        wake, await };

static void
install_hooks(void)
{
	ck_assert_int_eq(evthread_set_lock_callbacks(&locks), 0);
	ck_assert_int_eq(evthread_set_condition_callbacks(&conditions), 0);
	evthread_set_id_callback(name_thread);
}

static bool
new_base_takes_our_locks(const struct event_config *config)
{
	struct event_base *own = event_base_new_with_config(config);
	int before = takings;
	event_base_loopbreak(own);
	bool taken = takings > before;
	event_base_free(own);
	return taken;
}

TEST(base_makes_and_frees_its_lock_and_condition_through_the_hooks)
{
	install_hooks();
	int lasting = live_locks;
	struct event_base *own = event_base_new();
	ck_assert_int_gt(live_locks, lasting);
	ck_assert_int_gt(live_conditions, 0);

	event_base_free(own);
	ck_assert_int_eq(live_locks, lasting);
	ck_assert_int_eq(live_conditions, 0);
	ck_assert_int_eq(held, 0);
}

TEST(base_takes_the_programs_lock_unless_it_asks_for_none)
{
	install_hooks();
	struct event_config *config = event_config_new();
	ck_assert(new_base_takes_our_locks(config));
	event_config_set_flag(config, EVENT_BASE_FLAG_NOLOCK);
	ck_assert(!new_base_takes_our_locks(config));
	event_config_free(config);
}

TEST(buffer_asks_for_a_recursive_lock)
{
	install_hooks();
	struct evbuffer *buffer = evbuffer_new();
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), 0);
	ck_assert_int_eq(recursive_locks, 1);
	evbuffer_lock(buffer);
	evbuffer_add(buffer, "x", 1);
	ck_assert_int_eq(held, 1);
	evbuffer_unlock(buffer);
	evbuffer_free(buffer);
	ck_assert_int_eq(recursive_locks, 0);
}

static void
run_until_someone_waits(evutil_socket_t fd, short what, void *finished)
{
	sem_post(&in_callback);
	sem_wait(&waiting);
	*(bool *)finished = true;
}

static void *
dispatch(void *own)
{
	event_base_dispatch(own);
	return NULL;
}

TEST(del_waits_for_a_running_callback_on_the_programs_condition)
{
	bool finished = false;
	pthread_t thread;
	sem_init(&waiting, 0, 0);
	sem_init(&in_callback, 0, 0);
	install_hooks();
	struct event_base *own = event_base_new();
	struct event *ev = evuser_new(own, run_until_someone_waits, &finished);
	evuser_trigger(ev);
	pthread_create(&thread, NULL, dispatch, own);

	sem_wait(&in_callback);
	event_del(ev);
	ck_assert(finished);
	ck_assert_int_gt(signals, 0);
	ck_assert_int_gt(ids, 0);

	pthread_join(thread, NULL);
	event_free(ev);
	event_base_free(own);
}

TEST(the_same_hooks_may_be_set_again)
{
	capture_log();
	install_hooks();
	install_hooks();
	ck_assert_str_eq(logged(), "");
}

TEST(different_hooks_are_refused_with_a_warning)
{
	struct evthread_lock_callbacks other_locks = locks;
	struct evthread_condition_callbacks other_conditions = conditions;
	other_locks.lock = release;
	other_conditions.free_condition = free;
	capture_log();
	install_hooks();

	ck_assert_int_eq(evthread_set_lock_callbacks(&other_locks), -1);
	ck_assert_str_ne(logged(), "");
	ck_assert_int_eq(evthread_set_condition_callbacks(&other_conditions), -1);
	ck_assert_str_ne(logged(), "");
	ck_assert(new_base_takes_our_locks(NULL));
}

TEST(incomplete_locks_are_refused)
{
	struct evthread_lock_callbacks no_unlock = locks;
	no_unlock.unlock = NULL;
	ck_assert_int_eq(evthread_set_lock_callbacks(&no_unlock), -1);
	ck_assert(!new_base_takes_our_locks(NULL));
}

TEST(incomplete_conditions_are_ignored)
{
	struct evthread_condition_callbacks no_wait = conditions;
	no_wait.wait_condition = NULL;
	ck_assert_int_eq(evthread_set_condition_callbacks(&no_wait), 0);
	ck_assert_int_eq(evthread_set_condition_callbacks(&conditions), 0);
}

TEST(null_removes_the_hooks)
{
	capture_log();
	install_hooks();
	ck_assert_int_eq(evthread_set_lock_callbacks(NULL), 0);
	ck_assert_int_eq(evthread_set_condition_callbacks(NULL), 0);

	struct evbuffer *buffer = evbuffer_new();
	ck_assert_int_eq(evbuffer_enable_locking(buffer, NULL), -1);
	evbuffer_free(buffer);
}

TEST_OURS(hooks_can_take_over_from_pthreads)
{
	capture_log();
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	evthread_set_lock_callbacks(NULL);
	evthread_set_condition_callbacks(NULL);
	install_hooks();
	ck_assert(new_base_takes_our_locks(NULL));
}

TEST(pthreads_does_not_displace_the_programs_hooks)
{
	capture_log();
	install_hooks();
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	ck_assert(new_base_takes_our_locks(NULL));
}

TEST_OURS(pthread_conditions_are_not_paired_with_the_programs_locks)
{
	capture_log();
	ck_assert_int_eq(evthread_set_lock_callbacks(&locks), 0);
	ck_assert_int_eq(evthread_use_pthreads(), -1);
	ck_assert_str_ne(logged(), "");
	ck_assert_int_eq(evthread_set_condition_callbacks(&conditions), 0);
}

TEST(lock_debugging_still_uses_the_programs_locks)
{
	install_hooks();
	evthread_enable_lock_debugging();
	ck_assert(new_base_takes_our_locks(NULL));
}

#ifndef EVENT__DISABLE_DEBUG_MODE
static void
set_up_threads_after_a_base(void)
{
	event_enable_debug_mode();
	event_base_free(event_base_new());
	evthread_set_lock_callbacks(&locks);
}

TEST(late_set_up_is_fatal_in_debug_mode)
{
	ck_assert_int_eq(status_of_child(set_up_threads_after_a_base), W_EXITCODE(1, 0));
}
#endif
