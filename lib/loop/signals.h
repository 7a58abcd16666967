/* Delivers each signal to every loop that asked for it, in the process that it was sent to.
 *
 * A signal has one handler for the whole process, so each loop's subscriptions are on one list. The
 * handler counts the signal for each subscriber and wakes it; the loop collects the counts later.
 *
 * A forked child inherits the list, but must not wake loops whose descriptors it shares with its
 * parent. It counts their signals apart, and adds those in once it has adopted the loop. */
#ifndef ET_LOOP_SIGNALS_H
#define ET_LOOP_SIGNALS_H

#include "sys/signal.h"
#include "sys/wakeup.h"

enum et_signals_option {
	ET_SIGNALS_BY_SIGNALFD = 1 << 0, /* In place of the handler, where there is one. */
	ET_SIGNALS_NO_GETPID = 1 << 1, /* Count forks, and so miss any that bypass the C library. */
	ET_SIGNALS_RESET = 1 << 2, /* Unsubscribing sets the default, whatever was there before. */
	ET_SIGNALS_HERITABLE = 1 << 3, /* A forked child goes on with the handlers as they are. */
};

/* One loop's subscriptions. The handler reaches it through a process-wide list. */
struct et_signals {
	_Atomic(struct et_signals *) next;
	atomic_long process; /* The one that subscribed. In any other, this is inherited. */
	struct et_wakeup *wakeup;
	int fd; /* The signalfd, or -1. */
	unsigned options;
	atomic_bool any_caught;
	atomic_bool wanted[ET_NSIG];
	atomic_uint caught[ET_NSIG];

	/* What a forked child has caught before adopting these */
	atomic_long child;
	atomic_uint caught_by_child[ET_NSIG];
};

/* NULL with errno on failure. `wakeup` must be open. */
struct et_signals *et_signals_new(struct et_wakeup *wakeup, unsigned options);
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
