#include "sys/sigpipe.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

static const sigset_t *
only_sigpipe(sigset_t *set)
{
	sigemptyset(set);
	sigaddset(set, SIGPIPE);
	return set;
}

bool
et_sigpipe_is_ignored(void)
{
	struct sigaction action;
	return sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

void
et_sigpipe_hold(struct et_sigpipe_hold *hold)
{
	sigset_t set, old_mask, pending;
	pthread_sigmask(SIG_BLOCK, only_sigpipe(&set), &old_mask);
	hold->was_blocked = sigismember(&old_mask, SIGPIPE);
	hold->was_pending =
		hold->was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

static void
discard_if_pending(const sigset_t *sigpipe)
{
#ifdef HAVE_SIGTIMEDWAIT
	while (sigtimedwait(sigpipe, NULL, &(struct timespec){ 0 }) < 0 && errno == EINTR)
		continue;
#else
	sigset_t pending;
	if (sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE))
		sigwait(sigpipe, &(int){ 0 });
#endif
}

void
et_sigpipe_release(const struct et_sigpipe_hold *hold, bool may_have_raised)
{
	int err = errno;
	sigset_t set;
	only_sigpipe(&set);
	if (!hold->was_pending && may_have_raised)
		discard_if_pending(&set);
	if (!hold->was_blocked)
		pthread_sigmask(SIG_UNBLOCK, &set, NULL);
	errno = err;
}
