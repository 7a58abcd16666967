/* Keeps SIGPIPE from the program during calls that take no MSG_NOSIGNAL. */
#ifndef ET_SYS_SIGPIPE_H
#define ET_SYS_SIGPIPE_H

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <time.h>

struct et_sigpipe_hold {
	sigset_t signal;
	bool was_blocked, was_pending;
};

/* Blocks it on this thread. */
static inline void
et_sigpipe_hold(struct et_sigpipe_hold *hold)
{
	sigset_t old_mask, pending;
	sigemptyset(&hold->signal);
	sigaddset(&hold->signal, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &hold->signal, &old_mask);
	hold->was_blocked = sigismember(&old_mask, SIGPIPE);
	hold->was_pending =
		hold->was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

/* Discards the one that was raised meanwhile, if the program had none pending. Keeps errno. */
static inline void
et_sigpipe_release(const struct et_sigpipe_hold *hold, bool may_have_raised)
{
	int err = errno;
	if (!hold->was_pending && may_have_raised)
		while (sigtimedwait(&hold->signal, NULL, &(struct timespec){ 0 }) < 0 &&
		       errno == EINTR)
			continue;
	if (!hold->was_blocked)
		pthread_sigmask(SIG_UNBLOCK, &hold->signal, NULL);
	errno = err;
}

#endif
