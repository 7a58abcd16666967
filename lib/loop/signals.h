/* Delivers each signal to every loop that asked for it, in the process that it was sent to. */
#ifndef ET_LOOP_SIGNALS_H
#define ET_LOOP_SIGNALS_H

#include <signal.h>

#include "loop/wakeup.h"

/* One loop's subscriptions. The handler reaches it through a process-wide list. */
struct et_signals {
	_Atomic(struct et_signals *) next;
	atomic_long process; /* In any other, this is a leftover of the parent's. */
	struct et_wakeup *wakeup;
	int fd;           /* The signalfd, or -1. */
	bool by_signalfd; /* In place of the handler. */
	bool asks_pid;    /* Else forks are counted, which misses those that skip pthread_atfork. */
	bool resets;      /* Unsubscribing sets the default action, whatever was there before. */
	atomic_bool heritable; /* A forked child goes on with these and their handlers. */
	atomic_bool any_caught;
	atomic_bool wanted[NSIG];
	atomic_uint caught[NSIG];

	/* What a forked child has caught before adopting these. It cannot wake the loop yet, since
	 * the wake-up is still the parent's. */
	atomic_long child;
	atomic_uint caught_by_child[NSIG];
};

/* NULL with errno on failure. `wakeup` must be open. Where there is no signalfd, a handler serves.
 */
struct et_signals *et_signals_new(struct et_wakeup *wakeup, bool use_signalfd, bool asks_pid);
void et_signals_free(struct et_signals *signals);

/* Installs the handler, or blocks the signal for the signalfd. 0 or -errno. */
int et_signals_subscribe(struct et_signals *signals, int number);

/* The last subscriber in the process restores what was there before. */
void et_signals_unsubscribe(struct et_signals *signals, int number);

/* Drops every subscription, but leaves the signals caught or blocked. */
void et_signals_abandon(struct et_signals *signals);

/* The two steps that make the subscriptions this process's own, after a fork. The second opens a
 * new signalfd if there was one, and gives 0 or -errno. */
void et_signals_close_fd(struct et_signals *signals);
int et_signals_adopt(struct et_signals *signals);

/* Call in the child of each fork. */
void et_signals_enter_child(void);

/* The handler. It may be called from any thread to feign a signal. */
void et_signals_catch(int number);

/* Passes what the signalfd holds to every subscriber, since only one gets to read it. */
void et_signals_read(struct et_signals *signals);

/* Reports each signal that has arrived since the last call, with how many times it did. */
void et_signals_collect(struct et_signals *signals,
                        void (*report)(void *arg, int number, unsigned times), void *arg);

static inline bool
et_signals_pending(const struct et_signals *signals)
{
	return signals != NULL && signals->any_caught;
}

#endif
