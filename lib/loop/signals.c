#include "loop/signals.h"

#include <errno.h>

#include "sys/alloc.h"
#include "sys/fork.h"
#include "sys/socket.h"
#include "sys/thread.h"

/* The handler walks the list without the mutex, so a node is freed only when none is running. */
static _Atomic(struct et_signals *) subscribers;
static atomic_int handlers_running;
static struct et_mutex mutex = ET_MUTEX_INIT;

static long
this_process(const struct et_signals *signals)
{
	return signals->options & ET_SIGNALS_NO_GETPID ? (long)et_fork_depth : et_process_id();
}

static bool
uses_signalfd(const struct et_signals *signals)
{
	return signals->options & ET_SIGNALS_BY_SIGNALFD;
}

static bool
is_heritable(const struct et_signals *signals)
{
	return signals->options & ET_SIGNALS_HERITABLE;
}

static bool
is_inherited(const struct et_signals *signals)
{
	return signals->process != this_process(signals);
}

static bool
serves_this_process(const struct et_signals *signals)
{
	return is_heritable(signals) || !is_inherited(signals);
}

static void
keep_for_adoption(struct et_signals *signals, int number)
{
	long self = this_process(signals);
	if (atomic_exchange(&signals->child, self) != self) {
		for (int each = 1; each < ET_NSIG; each++)
			signals->caught_by_child[each] = 0; /* Those were an ancestor's. */
	}
	signals->caught_by_child[number]++;
}

void
et_signals_catch(int number)
{
	handlers_running++;
	for (struct et_signals *signals = subscribers; signals != NULL; signals = signals->next) {
		if (!signals->wanted[number])
			continue;
		if (!serves_this_process(signals)) {
			keep_for_adoption(signals, number);
		} else {
			signals->caught[number]++;
			signals->any_caught = true;
			et_wakeup_send(signals->wakeup);
		}
	}
	handlers_running--;
}

void
et_signals_collect(struct et_signals *signals,
                   void (*report)(void *arg, int number, unsigned times), void *arg)
{
	signals->any_caught = false;
	for (int number = 1; number < ET_NSIG; number++) {
		if (signals->caught[number] != 0)
			report(arg, number, atomic_exchange(&signals->caught[number], 0));
	}
}

/* Whether a loop of this process still takes the signal, by signalfd or else by handler. */
static bool
has_subscriber(int number, bool by_signalfd)
{
	for (struct et_signals *signals = subscribers; signals != NULL; signals = signals->next) {
		if (signals->wanted[number] && uses_signalfd(signals) == by_signalfd &&
		    serves_this_process(signals))
			return true;
	}
	return false;
}

/* Gives the signalfd the wanted signals, opening it if it is -1. */
static int
update_signalfd(struct et_signals *signals)
{
	int fd = et_signalfd_update(signals->fd, signals->wanted);
	if (fd < 0)
		return fd;
	signals->fd = fd;
	return 0;
}

void
et_signals_read(struct et_signals *signals)
{
	et_signalfd_read(signals->fd, et_signals_catch);
}

static int
start_receiving(struct et_signals *signals, int number)
{
	if (!uses_signalfd(signals))
		return et_signal_set_handler(number, et_signals_catch);
	int err = update_signalfd(signals);
	return err ? err : et_signal_block(number);
}

int
et_signals_subscribe(struct et_signals *signals, int number)
{
	et_mutex_lock(&mutex);
	signals->wanted[number] = true;
	int err = start_receiving(signals, number);
	signals->wanted[number] = err == 0;
	et_mutex_unlock(&mutex);
	return err;
}

static void
restore(const struct et_signals *signals, int number)
{
	enum et_signal_afterwards afterwards =
		signals->options & ET_SIGNALS_RESET ? ET_SIGNAL_DEFAULT : ET_SIGNAL_AS_BEFORE;
	if (uses_signalfd(signals))
		et_signal_unblock(number, afterwards);
	else
		et_signal_unset_handler(number, afterwards);
}

void
et_signals_unsubscribe(struct et_signals *signals, int number)
{
	bool has_own_fd = signals->fd >= 0 && !is_inherited(signals);
	if (has_own_fd)
		et_signals_read(signals); /* Once unblocked, one that is waiting would kill. */

	et_mutex_lock(&mutex);
	signals->wanted[number] = false;
	if (has_own_fd)
		update_signalfd(signals);
	if (!has_subscriber(number, uses_signalfd(signals)))
		restore(signals, number);
	et_mutex_unlock(&mutex);
}

void
et_signals_abandon(struct et_signals *signals)
{
	for (int number = 1; number < ET_NSIG; number++)
		signals->wanted[number] = false;
}

void
et_signals_close_fd(struct et_signals *signals)
{
	if (signals->fd >= 0)
		et_socket_close(signals->fd);
	signals->fd = -1;
}

static void
claim_early_signals(struct et_signals *signals)
{
	for (int number = 1; number < ET_NSIG; number++) {
		unsigned times = atomic_exchange(&signals->caught_by_child[number], 0);
		if (times > 0 && signals->wanted[number] && signals->child == signals->process) {
			signals->caught[number] += times;
			signals->any_caught = true;
		}
	}
}

static int
adopt_from_parent(struct et_signals *signals)
{
	int err = 0;
	for (int number = 1; number < ET_NSIG && !is_heritable(signals); number++)
		signals->caught[number] = 0;
	signals->process = this_process(signals);
	claim_early_signals(signals);
	for (int number = 1; number < ET_NSIG && err == 0 && !is_heritable(signals); number++)
		err = signals->wanted[number] ? start_receiving(signals, number) : 0;
	return err;
}

int
et_signals_adopt(struct et_signals *signals)
{
	et_mutex_lock(&mutex);
	int err = uses_signalfd(signals) ? update_signalfd(signals) : 0;
	if (err == 0 && is_inherited(signals))
		err = adopt_from_parent(signals);
	et_mutex_unlock(&mutex);
	return err;
}

/* The threads that held the mutex or were in the handler did not come along. */
void
et_signals_enter_child(void)
{
	et_mutex_init(&mutex);
	handlers_running = 0;
}

struct et_signals *
et_signals_new(struct et_wakeup *wakeup, unsigned options)
{
	struct et_signals *signals = et_calloc(1, sizeof *signals);
	if (signals == NULL)
		return NULL;
	signals->options = et_signalfd_exists() ? options : options & ~ET_SIGNALS_BY_SIGNALFD;
	signals->process = this_process(signals);
	signals->wakeup = wakeup;
	signals->fd = -1;
	int err = uses_signalfd(signals) ? update_signalfd(signals) : 0;
	if (err) {
		et_free(signals);
		errno = -err;
		return NULL;
	}

	et_mutex_lock(&mutex);
	signals->next = subscribers;
	subscribers = signals;
	et_mutex_unlock(&mutex);
	return signals;
}

void
et_signals_free(struct et_signals *signals)
{
	for (int number = 1; number < ET_NSIG; number++) {
		if (signals->wanted[number])
			et_signals_unsubscribe(signals, number);
	}

	et_mutex_lock(&mutex);
	_Atomic(struct et_signals *) *link = &subscribers;
	while (*link != signals)
		link = &(*link)->next;
	*link = signals->next;
	et_mutex_unlock(&mutex);
	et_spin_until_zero(&handlers_running);

	et_signals_close_fd(signals);
	et_free(signals);
}
