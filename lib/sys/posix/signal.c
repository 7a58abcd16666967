#include "sys/signal.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#ifdef HAVE_SYS_SIGNALFD_H
#include <sys/signalfd.h>
#endif

static struct sigaction displaced[NSIG];
static bool blocked_by_us[NSIG];

int
et_signal_set_handler(int number, et_signal_fn *handler)
{
	struct sigaction ours = { .sa_handler = handler, .sa_flags = SA_RESTART }, previous;
	sigfillset(&ours.sa_mask);
	if (sigaction(number, &ours, &previous) < 0)
		return -errno;
	if (previous.sa_handler != handler)
		displaced[number] = previous;
	return 0;
}

void
et_signal_unset_handler(int number, enum et_signal_afterwards afterwards)
{
	if (afterwards == ET_SIGNAL_DEFAULT)
		displaced[number] = (struct sigaction){ .sa_handler = SIG_DFL };
	sigaction(number, &displaced[number], NULL);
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

int
et_signal_block(int number)
{
	return change_mask(SIG_BLOCK, number);
}

void
et_signal_unblock(int number, enum et_signal_afterwards afterwards)
{
	if (blocked_by_us[number] || afterwards == ET_SIGNAL_DEFAULT)
		change_mask(SIG_UNBLOCK, number);
}

#ifdef HAVE_SYS_SIGNALFD_H
bool
et_signalfd_exists(void)
{
	return true;
}

int
et_signalfd_update(int fd, const atomic_bool wanted[ET_NSIG])
{
	sigset_t set;
	sigemptyset(&set);
	for (int number = 1; number < NSIG; number++) {
		if (wanted[number])
			sigaddset(&set, number);
	}
	fd = signalfd(fd, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	return fd < 0 ? -errno : fd;
}

void
et_signalfd_read(int fd, et_signal_fn *fn)
{
	struct signalfd_siginfo arrived[8];
	ssize_t len;
	do {
		len = read(fd, arrived, sizeof arrived);
		for (ssize_t i = 0; i < len / (ssize_t)sizeof *arrived; i++)
			fn((int)arrived[i].ssi_signo);
	} while (len == sizeof arrived);
}
#else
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
#endif
