#include "loop/signals.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "sys/alloc.h"

#ifdef HAVE_SYS_SIGNALFD_H
#include <sys/signalfd.h>
#endif

/* The handler walks the list without the mutex, so a node is freed only when none is running. */
static _Atomic(struct et_signals *) subscribers;
static atomic_int handlers_running;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct sigaction displaced[NSIG];
static bool blocked_by_us[NSIG];
static atomic_long forks;

static long
this_process(const struct et_signals *signals)
{
	return signals->asks_pid ? getpid() : forks;
}

static bool
is_inherited(const struct et_signals *signals)
{
	return signals->process != this_process(signals);
}

static bool
serves_this_process(const struct et_signals *signals)
{
	return signals->heritable || !is_inherited(signals);
}

static void
keep_for_adoption(struct et_signals *signals, int number)
{
	long self = this_process(signals);
	if (atomic_exchange(&signals->child, self) != self) {
		for (int each = 1; each < NSIG; each++)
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
			et_wakeup_ring(signals->wakeup);
		}
	}
	handlers_running--;
}

void
et_signals_collect(struct et_signals *signals,
                   void (*report)(void *arg, int number, unsigned times), void *arg)
{
	signals->any_caught = false;
	for (int number = 1; number < NSIG; number++) {
		if (signals->caught[number] != 0)
			report(arg, number, atomic_exchange(&signals->caught[number], 0));
	}
}

static int
install_handler(const struct et_signals *signals, int number)
{
	struct sigaction ours = { .sa_handler = et_signals_catch, .sa_flags = SA_RESTART },
			 previous;
	sigfillset(&ours.sa_mask);
	if (sigaction(number, &ours, &previous) < 0)
		return -errno;
	if (signals->resets)
		displaced[number] = (struct sigaction){ .sa_handler = SIG_DFL };
	else if (previous.sa_handler != et_signals_catch)
		displaced[number] = previous;
	return 0;
}

/* Whether a loop of this process still takes the signal, by signalfd or else by handler. */
static bool
has_subscriber(int number, bool by_signalfd)
{
	for (struct et_signals *signals = subscribers; signals != NULL; signals = signals->next) {
		if (signals->wanted[number] && signals->by_signalfd == by_signalfd &&
		    serves_this_process(signals))
			return true;
	}
	return false;
}

static int
change_mask(int how, int number)
{
	sigset_t only, before;
	sigemptyset(&only);
	if (number == SIGKILL || number == SIGSTOP || sigaddset(&only, number) < 0)
		return -EINVAL;
	int err = pthread_sigmask(how, &only, &before);
	if (err == 0)
		blocked_by_us[number] = how == SIG_BLOCK &&
		                        (blocked_by_us[number] || !sigismember(&before, number));
	return -err;
}

#ifdef HAVE_SYS_SIGNALFD_H
/* Gives the signalfd the wanted signals, opening it if it is -1. */
static int
update_signalfd(struct et_signals *signals)
{
	sigset_t wanted;
	sigemptyset(&wanted);
	for (int number = 1; number < NSIG; number++) {
		if (signals->wanted[number])
			sigaddset(&wanted, number);
	}
	int fd = signalfd(signals->fd, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
	if (fd < 0)
		return -errno;
	signals->fd = fd;
	return 0;
}

void
et_signals_read(struct et_signals *signals)
{
	struct signalfd_siginfo arrived[8];
	ssize_t len;
	do {
		len = read(signals->fd, arrived, sizeof arrived);
		for (ssize_t i = 0; i < len / (ssize_t)sizeof *arrived; i++)
			et_signals_catch((int)arrived[i].ssi_signo);
	} while (len == sizeof arrived);
}
#else
static int
update_signalfd(struct et_signals *signals)
{
	return 0;
}

void
et_signals_read(struct et_signals *signals)
{
}
#endif

static int
take_over(struct et_signals *signals, int number)
{
	if (!signals->by_signalfd)
		return install_handler(signals, number);
	int err = update_signalfd(signals);
	return err ? err : change_mask(SIG_BLOCK, number);
}

int
et_signals_subscribe(struct et_signals *signals, int number)
{
	pthread_mutex_lock(&mutex);
	signals->wanted[number] = true;
	int err = take_over(signals, number);
	signals->wanted[number] = err == 0;
	pthread_mutex_unlock(&mutex);
	return err;
}

static void
give_back(const struct et_signals *signals, int number)
{
	if (!signals->by_signalfd)
		sigaction(number, &displaced[number], NULL);
	else if (blocked_by_us[number] || signals->resets)
		change_mask(SIG_UNBLOCK, number);
}

void
et_signals_unsubscribe(struct et_signals *signals, int number)
{
	bool has_own_fd = signals->fd >= 0 && !is_inherited(signals);
	if (has_own_fd)
		et_signals_read(signals); /* Once unblocked, one that is waiting would kill. */

	pthread_mutex_lock(&mutex);
	signals->wanted[number] = false;
	if (has_own_fd)
		update_signalfd(signals);
	if (!has_subscriber(number, signals->by_signalfd))
		give_back(signals, number);
	pthread_mutex_unlock(&mutex);
}

void
et_signals_abandon(struct et_signals *signals)
{
	for (int number = 1; number < NSIG; number++)
		signals->wanted[number] = false;
}

void
et_signals_close_fd(struct et_signals *signals)
{
	if (signals->fd >= 0)
		close(signals->fd);
	signals->fd = -1;
}

static void
claim_early_signals(struct et_signals *signals)
{
	for (int number = 1; number < NSIG; number++) {
		unsigned times = atomic_exchange(&signals->caught_by_child[number], 0);
		if (times > 0 && signals->wanted[number] && signals->child == signals->process) {
			signals->caught[number] += times;
			signals->any_caught = true;
		}
	}
}

static int
take_over_from_parent(struct et_signals *signals)
{
	int err = 0;
	for (int number = 1; number < NSIG && !signals->heritable; number++)
		signals->caught[number] = 0;
	signals->process = this_process(signals);
	claim_early_signals(signals);
	for (int number = 1; number < NSIG && err == 0 && !signals->heritable; number++)
		err = signals->wanted[number] ? take_over(signals, number) : 0;
	return err;
}

int
et_signals_adopt(struct et_signals *signals)
{
	pthread_mutex_lock(&mutex);
	int err = signals->by_signalfd ? update_signalfd(signals) : 0;
	if (err == 0 && is_inherited(signals))
		err = take_over_from_parent(signals);
	pthread_mutex_unlock(&mutex);
	return err;
}

/* The threads that held the mutex or were in the handler did not come along. */
void
et_signals_enter_child(void)
{
	pthread_mutex_init(&mutex, NULL);
	handlers_running = 0;
	forks++;
}

struct et_signals *
et_signals_new(struct et_wakeup *wakeup, bool use_signalfd, bool asks_pid)
{
	struct et_signals *signals = et_calloc(1, sizeof *signals);
	if (signals == NULL)
		return NULL;
	signals->asks_pid = asks_pid;
	signals->process = this_process(signals);
	signals->wakeup = wakeup;
	signals->fd = -1;
	int err = use_signalfd ? update_signalfd(signals) : 0;
	if (err) {
		et_free(signals);
		errno = -err;
		return NULL;
	}
	signals->by_signalfd = signals->fd >= 0;

	pthread_mutex_lock(&mutex);
	signals->next = subscribers;
	subscribers = signals;
	pthread_mutex_unlock(&mutex);
	return signals;
}

void
et_signals_free(struct et_signals *signals)
{
	for (int number = 1; number < NSIG; number++) {
		if (signals->wanted[number])
			et_signals_unsubscribe(signals, number);
	}

	pthread_mutex_lock(&mutex);
	_Atomic(struct et_signals *) *link = &subscribers;
	while (*link != signals)
		link = &(*link)->next;
	*link = signals->next;
	pthread_mutex_unlock(&mutex);
	while (handlers_running > 0)
		sched_yield();

	et_signals_close_fd(signals);
	et_free(signals);
}
