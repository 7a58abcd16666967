#include "sys/thread.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "sys/once.h"

#ifdef HAVE_SYS_SINGLE_THREADED_H
#include <sys/single_threaded.h>
#endif

bool
et_mutex_init(struct et_mutex *mutex)
{
	return pthread_mutex_init(&mutex->native, NULL) == 0;
}

void
et_mutex_destroy(struct et_mutex *mutex)
{
	pthread_mutex_destroy(&mutex->native);
}

void
et_mutex_lock(struct et_mutex *mutex)
{
	pthread_mutex_lock(&mutex->native);
}

void
et_mutex_unlock(struct et_mutex *mutex)
{
	pthread_mutex_unlock(&mutex->native);
}

bool
et_cond_init(struct et_cond *cond)
{
	return pthread_cond_init(&cond->native, NULL) == 0;
}

void
et_cond_destroy(struct et_cond *cond)
{
	pthread_cond_destroy(&cond->native);
}

void
et_cond_wait(struct et_cond *cond, struct et_mutex *mutex)
{
	pthread_cond_wait(&cond->native, &mutex->native);
}

void
et_cond_signal(struct et_cond *cond)
{
	pthread_cond_signal(&cond->native);
}

void
et_cond_broadcast(struct et_cond *cond)
{
	pthread_cond_broadcast(&cond->native);
}

static void *
run_thread(void *arg)
{
	struct et_thread *thread = arg;
	thread->run(thread);
	return NULL;
}

/* A thread inherits its mask, so that is set around the call. A fault whose signal is blocked would
 * kill the process without running its crash handler. */
static int
create_with_signals_blocked(struct et_thread *thread, const pthread_attr_t *attributes)
{
	static const int faults[] = { SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };
	sigset_t blocked, before;
	sigfillset(&blocked);
	for (size_t i = 0; i < ET_COUNT(faults); i++)
		sigdelset(&blocked, faults[i]);
	pthread_sigmask(SIG_SETMASK, &blocked, &before);
	int err = pthread_create(&thread->native, attributes, run_thread, thread);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return err;
}

int
et_thread_start(struct et_thread *thread, void (*run)(struct et_thread *thread))
{
	const size_t least_stack = (size_t)2 << 20; /* musl would give 128 KiB, and macOS 512. */
	pthread_attr_t attributes;
	size_t stack;
	int err = pthread_attr_init(&attributes);
	if (err)
		return -err;
	if (pthread_attr_getstacksize(&attributes, &stack) == 0 && stack < least_stack)
		pthread_attr_setstacksize(&attributes, least_stack);
	thread->run = run;
	err = create_with_signals_blocked(thread, &attributes);
	pthread_attr_destroy(&attributes);
	return -err;
}

void
et_thread_join(struct et_thread *thread)
{
	pthread_join(thread->native, NULL);
}

int
et_cpu_count(void)
{
#ifdef __linux__
	cpu_set_t allowed;
	if (sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
		return CPU_COUNT(&allowed);
#endif
	long online = sysconf(_SC_NPROCESSORS_ONLN);
	return (int)ET_MAX(online, 1);
}

unsigned long
et_thread_self(void)
{
	return (unsigned long)pthread_self();
}

bool
et_is_single_threaded(void)
{
#ifdef HAVE_SYS_SINGLE_THREADED_H
	return __libc_single_threaded;
#else
	return false;
#endif
}

void
et_spin_until_zero(const atomic_int *count)
{
	while (*count > 0)
		sched_yield();
}

bool
et_exit_hook_init(struct et_exit_hook *hook, void (*fn)(void *unused))
{
	hook->fn = fn;
	return pthread_key_create(&hook->key, fn) == 0;
}

bool
et_exit_hook_arm(struct et_exit_hook *hook)
{
	return pthread_setspecific(hook->key, hook) == 0;
}

void
et_exit_hook_destroy(struct et_exit_hook *hook)
{
	pthread_key_delete(hook->key);
}

/* glibc's pthread_once always calls futex, which the seccomp list of a program with one thread need
 * not allow. */
void
et_once(struct et_once *once, void (*set_up)(void))
{
	if (once->done)
		return;
	if (et_is_single_threaded())
		set_up();
	else
		pthread_once(&once->among_threads, set_up);
	once->done = true;
}
