#include "sys/thread.h"

#include <errno.h>
#include <process.h>
#include <windows.h>

#include "sys/once.h"

bool
et_mutex_init(struct et_mutex *mutex)
{
	InitializeSRWLock((SRWLOCK *)&mutex->native);
	return true;
}

void
et_mutex_destroy(struct et_mutex *mutex)
{
}

void
et_mutex_lock(struct et_mutex *mutex)
{
	AcquireSRWLockExclusive((SRWLOCK *)&mutex->native);
}

void
et_mutex_unlock(struct et_mutex *mutex)
{
	ReleaseSRWLockExclusive((SRWLOCK *)&mutex->native);
}

bool
et_cond_init(struct et_cond *cond)
{
	InitializeConditionVariable((CONDITION_VARIABLE *)&cond->native);
	return true;
}

void
et_cond_destroy(struct et_cond *cond)
{
}

void
et_cond_wait(struct et_cond *cond, struct et_mutex *mutex)
{
	SleepConditionVariableSRW((CONDITION_VARIABLE *)&cond->native, (SRWLOCK *)&mutex->native,
	                          INFINITE, 0);
}

void
et_cond_signal(struct et_cond *cond)
{
	WakeConditionVariable((CONDITION_VARIABLE *)&cond->native);
}

void
et_cond_broadcast(struct et_cond *cond)
{
	WakeAllConditionVariable((CONDITION_VARIABLE *)&cond->native);
}

static unsigned WINAPI
run_thread(void *arg)
{
	struct et_thread *thread = arg;
	thread->run(thread);
	return 0;
}

int
et_thread_start(struct et_thread *thread, void (*run)(struct et_thread *thread))
{
	thread->run = run;
	thread->native = (HANDLE)_beginthreadex(NULL, 2 << 20, run_thread, thread,
	                                        STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
	return thread->native != NULL ? 0 : -EAGAIN;
}

void
et_thread_join(struct et_thread *thread)
{
	WaitForSingleObject(thread->native, INFINITE);
	CloseHandle(thread->native);
}

int
et_cpu_count(void)
{
	DWORD_PTR allowed, all;
	bool known = GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all) && allowed != 0;
	return known ? __builtin_popcountll(allowed)
	             : (int)ET_MAX(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}

unsigned long
et_thread_self(void)
{
	return GetCurrentThreadId();
}

bool
et_is_single_threaded(void)
{
	return false;
}

void
et_spin_until_zero(const atomic_int *count)
{
	while (*count > 0)
		SwitchToThread();
}

void
et_once(struct et_once *once, void (*set_up)(void))
{
	INIT_ONCE *native = (INIT_ONCE *)&once->among_threads;
	BOOL is_first;
	if (once->done)
		return;
	if (InitOnceBeginInitialize(native, 0, &is_first, NULL) && is_first) {
		set_up();
		InitOnceComplete(native, 0, NULL);
	}
	once->done = true;
}

/* The value of a fiber-local slot is the hook that armed it. */
static void WINAPI
call_exit_hook(void *value)
{
	const struct et_exit_hook *hook = value;
	if (hook != NULL)
		hook->fn(value);
}

bool
et_exit_hook_init(struct et_exit_hook *hook, void (*fn)(void *unused))
{
	/* From now on threads call into this DLL as they exit, so it must stay loaded. */
	GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
	                   (const char *)hook, &(HMODULE){ NULL });
	*hook = (struct et_exit_hook){ FlsAlloc(call_exit_hook), fn };
	return hook->key != FLS_OUT_OF_INDEXES;
}

bool
et_exit_hook_arm(struct et_exit_hook *hook)
{
	return FlsSetValue(hook->key, hook);
}

void
et_exit_hook_destroy(struct et_exit_hook *hook)
{
	FlsFree(hook->key);
}
