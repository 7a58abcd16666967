/* Which writes to a reader that has gone raise SIGPIPE, and which only report it. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

#include "rig.h"

static volatile sig_atomic_t signals;

static void
count_signal(int signal_number)
{
	signals++;
}

static void
set_up(void)
{
	signal(SIGPIPE, count_signal);
	rig_set_up();
}

SKIP_FILE_ON_WINDOWS("SIGPIPE");

TEST_FIXTURE(set_up, rig_tear_down)

enum payload { ONE_EXTENT, MANY_EXTENTS, FILE_DATA, PAYLOADS };

static void
queue(enum payload payload)
{
	static const char extent[3000];
	if (payload == FILE_DATA)
		write_file(bev, "lost");
	else
		write_text(bev, "lost");
	for (int i = 0; i < 3 && payload == MANY_EXTENTS; i++)
		evbuffer_add_reference(bev->output, extent, sizeof extent, NULL, NULL);
}

static void
assert_broken_pipe(enum payload payload, int expected_signals)
{
	queue(payload);
	size_t queued = output_length(bev);
	assert_next("WRITING|ERROR");
	ck_assert_int_eq(event_errno, EPIPE);
	ck_assert_uint_eq(output_length(bev), queued);
	ck_assert_int_eq(signals, expected_signals);
}

static bool
mask_sigpipe(int how)
{
	sigset_t set, before;
	sigemptyset(&set);
	sigaddset(&set, SIGPIPE);
	pthread_sigmask(how, &set, &before);
	return sigismember(&before, SIGPIPE);
}

static void
open_on_closed_socket(int type)
{
	int fds[2];
	ck_assert_int_eq(socketpair(AF_UNIX, type, 0, fds), 0);
	close(fds[1]);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
}

TEST_OURS_EACH(closed_socket_raises_none_and_the_settings_stay, 3 * PAYLOADS)
{
	const int types[] = { SOCK_STREAM | SOCK_NONBLOCK, SOCK_STREAM,
		              SOCK_SEQPACKET | SOCK_NONBLOCK };
	open_on_closed_socket(types[_i / PAYLOADS]);
	assert_broken_pipe(_i % PAYLOADS, 0);
	ck_assert(!mask_sigpipe(SIG_UNBLOCK));
	ck_assert(signal(SIGPIPE, SIG_DFL) == count_signal);
}

TEST_OURS_EACH(tcp_peer_that_leaves_in_mid_stream_raises_none, PAYLOADS)
{
	int fds[2];
	tcp_pair(fds);
	open_on(fds[0], BEV_OPT_CLOSE_ON_FREE);
	close(fds[1]);
	while (event_errno != EPIPE) {
		queue(_i);
		bufferevent_enable(bev, EV_WRITE);
		event_base_loop(base, EVLOOP_ONCE);
	}
	ck_assert_int_eq(signals, 0);
}

TEST_OURS_EACH(file_leaves_a_blocked_signal_pending_only_if_it_was_before, 2)
{
	mask_sigpipe(SIG_BLOCK);
	if (_i == 1)
		raise(SIGPIPE);
	open_on_closed_socket(SOCK_STREAM | SOCK_NONBLOCK);
	assert_broken_pipe(FILE_DATA, 0);
	ck_assert(mask_sigpipe(SIG_UNBLOCK));
	ck_assert_int_eq(signals, _i);
}

TEST_OURS(socket_that_takes_the_place_of_a_closed_descriptor_raises_none)
{
	enum { NUMBER = 100 };
	int fds[2];
	socket_pair(fds);
	open_on(NUMBER, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_enable(bev, EV_WRITE);
	bufferevent_disable(bev, EV_WRITE);
	ck_assert_int_eq(dup2(fds[0], NUMBER), NUMBER);
	close(fds[1]);
	bufferevent_enable(bev, EV_WRITE);
	assert_broken_pipe(ONE_EXTENT, 0);
}

/* It is how a program in a shell pipeline comes to an end. */
TEST(closed_pipe_raises_it)
{
	int fds[2];
	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	close(fds[0]);
	open_on(fds[1], BEV_OPT_CLOSE_ON_FREE);
	assert_broken_pipe(ONE_EXTENT, 1);
}

TEST_EACH(closed_socket_raises_it_under_classic_io, PAYLOADS)
{
	base_tear_down();
	setenv("EVENTAIL_CLASSIC_IO", "1", 1);
	base_set_up();
	open_on_closed_socket(SOCK_STREAM | SOCK_NONBLOCK);
	assert_broken_pipe(_i, 1);
}
