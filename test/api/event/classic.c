/* EVENTAIL_CLASSIC_IO under a seccomp list that suits libevent, as the reference run proves. */
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "actors.h"

/* A sanitizer makes calls of its own. */
#ifndef __has_feature
#define __has_feature(feature) 0 /* NOLINT: gcc lacks it. */
#endif
LINUX_ONLY(classic_io_in_a_sandbox, "seccomp")
#if defined(__x86_64__) && defined(EVENT__HAVE_SYS_EPOLL_H) && !defined(__SANITIZE_ADDRESS__) &&   \
	!defined(__SANITIZE_THREAD__) && !__has_feature(address_sanitizer) &&                      \
	!__has_feature(thread_sanitizer)

#include <event2/buffer.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#define ALLOW(call)                                                                                \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                     \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static bool
install_filter(void)
{
	struct sock_filter list[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		ALLOW(epoll_ctl),
		ALLOW(epoll_wait),
		ALLOW(poll),
		ALLOW(select),
		ALLOW(pselect6),
		ALLOW(read),
		ALLOW(lseek),
		ALLOW(write),
		ALLOW(close),
		ALLOW(rt_sigaction),
		ALLOW(rt_sigreturn),
		ALLOW(brk),
		ALLOW(mmap),
		ALLOW(munmap),
		ALLOW(clock_gettime),
		ALLOW(gettimeofday),
		ALLOW(kill),
		ALLOW(exit_group),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
	};
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	             &(struct sock_fprog){ COUNT(list), list }) == 0;
}

static bool
reads_back(int file, unsigned flags)
{
	struct evbuffer *buf = evbuffer_new();
	struct evbuffer_file_segment *segment = evbuffer_file_segment_new(file, 1, 3, flags);
	bool same = evbuffer_add_file_segment(buf, segment, 0, 3) == 0 &&
	            memcmp(evbuffer_pullup(buf, 3), "ile", 3) == 0;
	evbuffer_file_segment_free(segment);
	evbuffer_free(buf);
	return same;
}

/* Check's assertions make calls too, so this only counts. */
static void
work_under_the_filter(void)
{
	struct event events[3];
	int calls = 0, fd = readable_socket(NULL);
	pid_t self = getpid();
	int file = memfd_create("file", 0);
	send_text(file, "file");
	base = event_base_new();
	if (!install_filter())
		_exit(0);

	event_assign(&events[0], base, SIGUSR1, EV_SIGNAL, count_call, &calls);
	event_assign(&events[1], base, fd, EV_READ, count_call, &calls);
	event_assign(&events[2], base, -1, 0, count_call, &calls);
	for (int i = 0; i < COUNT(events); i++)
		event_add(&events[i], i == 2 ? MS(1) : NULL);
	kill(self, SIGUSR1);
	event_base_dispatch(base);
	event_free(evtimer_new(base, do_nothing, NULL));
	event_get_supported_methods();
	event_base_free(base);
	/* A coverage build replaces _exit, to write its counts. */
	_Exit(calls != COUNT(events) || !reads_back(file, 0) ||
	      !reads_back(file, EVBUF_FS_DISABLE_MMAP));
}

TEST(loop_with_signals_lives_under_a_filter_installed_after_the_base_was_made)
{
	SKIP_UNDER_VALGRIND("it makes system calls of its own");
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	assert_exits_with(0, work_under_the_filter);
}
END_TEST
#endif

static void
raise_then_reinit_and_raise(void)
{
	raise(SIGUSR1);
	OK(event_reinit(base));
	raise(SIGUSR1);
	LOOP_GIVES(ONE_TURN, 0, "a a");
}

TEST_OURS(signals_stay_with_their_process)
{
	SKIP_ON_WINDOWS("fork");
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	base_set_up();
	added("a", SIGUSR1, EV_SIGNAL | EV_PERSIST, NULL);
	raise(SIGUSR1);
	assert_exits_with(0, raise_then_reinit_and_raise);
	LOOP_GIVES(ONE_TURN, 0, "a");
	base_tear_down();
}
END_TEST
