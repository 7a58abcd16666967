/* The C runtime's signals. Ctrl-C comes on a thread of its own, and nothing can be blocked. */
#include "sys/signal.h"

#include <errno.h>
#include <stddef.h>

#include "sys/thread.h"

/* No handler interrupts a thread, so one may lock. It must not come back once it has been unset. */
static struct et_mutex mutex = ET_MUTEX_INIT;
static et_signal_fn *_Atomic handlers[ET_NSIG];
static et_signal_fn *displaced[ET_NSIG];

/* The runtime resets the handler before each call. */
static void
handle(int number)
{
	et_mutex_lock(&mutex); /* NOLINT(bugprone-signal-handler): see above. */
	et_signal_fn *handler = handlers[number];
	if (handler != NULL)
		signal(number, handle);
	et_mutex_unlock(&mutex); /* NOLINT(bugprone-signal-handler) */
	if (handler != NULL)
		handler(number);
}

/* The runtime takes some other numbers and does nothing, and ends the process for the rest. */
static bool
exists(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGBREAK || number == SIGABRT ||
	       number == SIGFPE || number == SIGILL || number == SIGSEGV;
}

int
et_signal_set_handler(int number, et_signal_fn *handler)
{
	if (!exists(number))
		return -EINVAL;
	handlers[number] = handler;
	et_signal_fn *previous = signal(number, handle);
	if (previous == SIG_ERR)
		return -EINVAL;
	if (previous != handle)
		displaced[number] = previous;
	return 0;
}

void
et_signal_unset_handler(int number, enum et_signal_afterwards afterwards)
{
	et_mutex_lock(&mutex);
	signal(number, afterwards == ET_SIGNAL_DEFAULT ? SIG_DFL : displaced[number]);
	handlers[number] = NULL;
	et_mutex_unlock(&mutex);
}

int
et_signal_block(int number)
{
	return -ENOSYS;
}

void
et_signal_unblock(int number, enum et_signal_afterwards afterwards)
{
}

bool
et_signalfd_exists(void)
{
	return false;
}

int
et_signalfd_update(int fd, const atomic_bool wanted[ET_NSIG])
{
	return -ENOSYS;
}

void
et_signalfd_read(int fd, et_signal_fn *fn)
{
}
