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

static bool
serves_this_process(const struct et_signals *signals)
{
	return signals->heritable || signals->pid == getpid();
}

void
et_signals_catch(int number)
{
	handlers_running++;
	for (struct et_signals *signals = subscribers; signals != NULL; signals = signals->next) {
		if (signals->wanted[number] && serves_this_process(signals)) {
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
		if (signals->wanted[number] && (signals->fd >= 0) == by_signalfd &&
		    serves_this_process(signals))
			return true;
	}
	return false;
}

static int
change_mask(int how, int number)
{
	sigset_t only;
	sigemptyset(&only);
	if (number == SIGKILL || number == SIGSTOP || sigaddset(&only, number) < 0)
		return -EINVAL;
	return -pthread_sigmask(how, &only, NULL);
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
	if (signals->fd < 0)
		return install_handler(signals, number);
	int err = change_mask(SIG_BLOCK, number);
	return err ? err : update_signalfd(signals);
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

void
et_signals_unsubscribe(struct et_signals *signals, int number)
{
	bool by_signalfd = signals->fd >= 0;
	if (by_signalfd && signals->pid == getpid())
		et_signals_read(signals); /* Once unblocked, one that is waiting would kill. */

	pthread_mutex_lock(&mutex);
	signals->wanted[number] = false;
	if (by_signalfd &&
	    signals->pid == getpid()) /* A parent's signalfd is not ours to change. */
		update_signalfd(signals);
	if (!has_subscriber(number, by_signalfd)) {
		if (by_signalfd)
			change_mask(SIG_UNBLOCK, number);
		else
			sigaction(number, &displaced[number], NULL);
	}
	pthread_mutex_unlock(&mutex);
}

void
et_signals_abandon(struct et_signals *signals)
{
	for (int number = 1; number < NSIG; number++)
		signals->wanted[number] = false;
}

int
et_signals_adopt(struct et_signals *signals)
{
	if (signals->pid == getpid())
		return 0;

	int err = 0;
	pthread_mutex_lock(&mutex);
	if (signals->fd >= 0) {
		close(signals->fd);
		signals->fd = -1;
		err = update_signalfd(signals);
	}
	for (int number = 1; number < NSIG && !signals->heritable; number++)
		signals->caught[number] = 0;
	signals->pid = getpid();
	for (int number = 1; number < NSIG && err == 0 && !signals->heritable; number++)
		err = signals->wanted[number] ? take_over(signals, number) : 0;
	pthread_mutex_unlock(&mutex);
	return err;
}

/* The threads that held the mutex or were in the handler did not come along. */
static void
reset_in_child(void)
{
	pthread_mutex_init(&mutex, NULL);
	handlers_running = 0;
}

static void
prepare_for_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

struct et_signals *
et_signals_new(struct et_wakeup *wakeup, bool use_signalfd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, prepare_for_forks);

	struct et_signals *signals = et_calloc(1, sizeof *signals);
	if (signals == NULL)
		return NULL;
	signals->pid = getpid();
	signals->wakeup = wakeup;
	signals->fd = -1;
	int err = use_signalfd ? update_signalfd(signals) : 0;
	if (err) {
		et_free(signals);
		errno = -err;
		return NULL;
	}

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

	if (signals->fd >= 0)
		close(signals->fd);
	et_free(signals);
}
