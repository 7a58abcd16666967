/* Receives in batches. One shows as input that has left its socket before its callback is due. */
#include "rig.h"
#include "support/faults.h"
#include "support/memory.h"

LINUX_ONLY(batched_receives, "io_uring")
#ifdef EVENT__HAVE_LIBURING
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { STREAMS = 70 };

static struct bufferevent *streams[STREAMS], *victim;
static int peers[STREAMS], fds[STREAMS], count, calls, endings, errors, unread_at_first_call;
static size_t arrived;
static void (*meddle)(void);

static int
unread(int fd)
{
	int waiting = 0;
	ioctl(fd, FIONREAD, &waiting);
	return waiting;
}

/* The first to be called meddles with another, whose bytes the batch has taken too. */
static void
on_read(struct bufferevent *stream, void *unused)
{
	if (calls++ == 0) {
		for (int i = 0; i < count; i++)
			unread_at_first_call += unread(fds[i]) > 0;
		victim = streams[stream == streams[0]];
		if (meddle != NULL)
			meddle();
	}
	ck_assert_uint_le(input_length(stream), 4096);
	if (stream == victim)
		note_read(stream, "");
	arrived += input_length(stream);
	evbuffer_drain(stream->input, SIZE_MAX);
}

static void
on_event(struct bufferevent *stream, short what, void *unused)
{
	endings += what == (BEV_EVENT_READING | BEV_EVENT_EOF);
	errors += (what & BEV_EVENT_ERROR) != 0;
}

/* False if something was refused. */
static bool
open_streams(int how_many, size_t len)
{
	calls = endings = errors = unread_at_first_call = 0;
	arrived = 0;
	ck_assert_int_eq(eventail_base_use_io_uring_receives(base, 1), 0);
	for (count = 0; count < how_many; count++) {
		int pair[2];
		socket_pair(pair);
		fds[count] = pair[0];
		peers[count] = pair[1];
		send_filler(pair[1], len);
		if ((streams[count] = bufferevent_socket_new(base, pair[0], 0)) != NULL)
			bufferevent_setcb(streams[count], on_read, NULL, on_event, NULL);
		if (streams[count] == NULL || bufferevent_enable(streams[count], EV_READ) < 0) {
			count++;
			return false;
		}
	}
	return true;
}

static void
close_streams(void)
{
	for (int i = 0; i < count; i++) {
		if (streams[i] != NULL)
			bufferevent_free(streams[i]);
		close(fds[i]);
		close(peers[i]);
	}
	count = 0;
	if (base != NULL)
		event_base_free(base);
	base = NULL;
}

static void
set_up(void)
{
	fake_time_start();
}

TEST_FIXTURE(set_up, close_streams)

static bool
has_ring(void)
{
	struct io_uring_params params = { 0 };
	int ring = (int)syscall(SYS_io_uring_setup, 1, &params);
	return ring >= 0 && close(ring) == 0 && !under_valgrind();
}

static void
play(void (*meddling)(void))
{
	base = event_base_new();
	meddle = meddling;
	ck_assert(open_streams(2, 10));
	settle();
}

TEST_OURS_EACH(each_stream_gets_its_bytes_at_the_usual_pace_and_then_eof, 2)
{
	size_t len = _i ? 10000 : 10;
	base = event_base_new();
	ck_assert(open_streams(STREAMS, len));
	for (int i = 0; i < STREAMS; i++)
		shutdown(peers[i], SHUT_WR);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(arrived == STREAMS * len && endings == STREAMS && errors == 0);
	assert_story(_i ? "read:4096 read:4096 read:1808" : "read:10");
	if (_i == 0 && has_ring())
		ck_assert_int_lt(unread_at_first_call, STREAMS - 1);
}

TEST_OURS(sends_alone_take_nothing_early)
{
	base = event_base_new();
	ck_assert(open_streams(5, 10));
	ck_assert_int_eq(eventail_base_use_io_uring_receives(base, 0), 0);
	settle();
	ck_assert_int_eq(unread_at_first_call, 4);
}

static void
disable(void)
{
	bufferevent_disable(victim, EV_READ);
}

TEST_OURS_EACH(stream_that_is_disabled_meanwhile_gets_its_bytes_when_enabled, 2)
{
	play(disable);
	assert_story("");
	ck_assert_uint_eq(input_length(victim), 0);
	struct event_base *old = base;
	if (_i == 1) {
		base = event_base_new();
		for (int i = 0; i < 2; i++) {
			bufferevent_disable(streams[i], EV_READ);
			ck_assert_int_eq(bufferevent_base_set(base, streams[i]), 0);
		}
		event_base_free(old);
	}
	bufferevent_enable(victim, EV_READ);
	assert_next("read:10");
}

static void
lower_the_cap(void)
{
	bufferevent_set_max_single_read(victim, 4);
}

TEST_OURS(cap_that_is_set_meanwhile_binds)
{
	play(lower_the_cap);
	assert_story("read:4 read:4 read:2");
}

static void
take_descriptor(void)
{
	bufferevent_setfd(victim, -1);
}

TEST_OURS(bytes_go_to_the_input_if_the_descriptor_is_replaced)
{
	play(take_descriptor);
	assert_story("");
	ck_assert_uint_eq(input_length(victim) + unread(fds[victim == streams[1]]), 10);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
static void
free_victim(void)
{
	bufferevent_free(victim);
	streams[victim == streams[1]] = NULL;
}

TEST_OURS(stream_that_is_freed_meanwhile_leaks_nothing)
{
	watch_memory();
	play(free_victim);
	assert_story("");
	close_streams();
	long blocks = live_blocks();
	play(free_victim);
	close_streams();
	ck_assert_int_eq(live_blocks(), blocks);
}
#endif

TEST_OURS(reset_is_reported_once_its_stream_is_served)
{
	base = event_base_new();
	ck_assert(open_streams(3, 0));
	for (int i = 0; i < 3; i++) {
		send_text(fds[i], "unread");
		ck_assert_int_eq(dup2(STDIN_FILENO, peers[i]), peers[i]);
	}
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(errors == 3 && endings == 0);
}

static void
spoil_second_socket(evutil_socket_t fd, short what, void *replaces)
{
	int ends[2];
	if (*(bool *)replaces)
		ck_assert(pipe(ends) == 0 && dup2(ends[0], fds[1]) == fds[1] &&
		          dup2(ends[1], peers[1]) == peers[1] && close(ends[0]) == 0 &&
		          close(ends[1]) == 0);
	else
		ck_assert_int_eq(recv(fds[1], (char[10]){ 0 }, 10, 0), 10);
}

/* Between the poll and the batch, the socket is emptied or gives way to a pipe. */
TEST_OURS_EACH(receive_that_fails_in_a_batch_leaves_the_others_whole, 2)
{
	bool replaces = _i;
	base = event_base_new();
	ck_assert(open_streams(3, 10));
	settle();
	calls = 0;
	for (int i = 0; i < 3; i++)
		send_filler(peers[i], 10);
	ck_assert_int_eq(
		event_base_once(base, -1, EV_TIMEOUT, spoil_second_socket, &replaces, NULL), 0);
	settle();
	ck_assert(arrived == 50 && errors == 0 && endings == 0);
	if (has_ring())
		ck_assert_int_eq(unread_at_first_call, 0);
}

static const int submit_errors[] = { EINTR, EAGAIN, EBUSY, ENOMEM, EPERM };
static int submit_error;

/* liburing does not go through libc, so only the kernel can deal this fault. */
static void
refuse_submissions(void)
{
	struct sock_filter refuse[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_enter, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | submit_error),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	          &(struct sock_fprog){ COUNT(refuse), refuse }) < 0)
		_exit(2);
}

/* True if a second round arrives whole, with no batch. */
static bool
receives_the_rest_plainly(void)
{
	calls = unread_at_first_call = 0;
	for (int i = 0; i < 2; i++) {
		send_filler(peers[i], 10);
		shutdown(peers[i], SHUT_WR);
	}
	return event_base_dispatch(base) == 1 && unread_at_first_call == 1 && arrived == 40 &&
	       endings == 2 && errors == 0;
}

static void
receive_before_and_after_refusal(void)
{
	play(NULL);
	refuse_submissions();
	_exit(!receives_the_rest_plainly());
}

TEST_OURS_EACH(batch_that_the_kernel_refuses_is_received_plainly, COUNT(submit_errors))
{
	if (!has_ring())
		skip_for_lack_of("io_uring");
	submit_error = submit_errors[_i];
	ck_assert_int_eq(status_of_child(receive_before_and_after_refusal), 0);
}

static void
receive_in_child(void)
{
	_exit(event_reinit(base) < 0 || !receives_the_rest_plainly());
}

TEST_OURS(forked_child_receives_without_its_parents_ring)
{
	play(NULL);
	ck_assert_int_eq(status_of_child(receive_in_child), 0);
}

static bool
receive_from_three(void)
{
	bool opened = (base = event_base_new()) != NULL && open_streams(3, 5000);
	for (int i = 0; opened && i < 3; i++)
		shutdown(peers[i], SHUT_WR);
	bool ran = opened && event_base_dispatch(base) == 1;
	ck_assert(!ran || errors > 0 || (arrived == 15000 && endings == 3));
	close_streams();
	story();
	return ran && errors == 0;
}

TEST_OURS(failed_system_call_is_reported_or_harmless_in_a_batch)
{
	fail_each_system_call(receive_from_three);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(refused_allocation_is_reported_or_harmless_in_a_batch)
{
	refuse_each_allocation(receive_from_three);
}
#endif

#endif
