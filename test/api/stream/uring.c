/* Early writes in batches. One shows as output that has left before its own callback is due. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <eventail.h>

#include "support/loop.h"
#include "support/sockets.h"

LINUX_ONLY(batched_sends, "io_uring")
#ifdef EVENT__HAVE_LIBURING
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/seccomp.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

enum { STREAMS = 100 };

static struct bufferevent *streams[STREAMS];
static int peers[STREAMS], write_callbacks, output_at_first_callback;

static int
total_output(void)
{
	size_t total = 0;
	for (int i = 0; i < STREAMS; i++)
		total += streams[i] ? evbuffer_get_length(bufferevent_get_output(streams[i])) : 0;
	return (int)total;
}

static void
count_write(struct bufferevent *bev, void *arg)
{
	if (write_callbacks++ == 0)
		output_at_first_callback = total_output();
}

static void
note_event(struct bufferevent *bev, short what, void *arg)
{
	note("%s:%s", what == (BEV_EVENT_WRITING | BEV_EVENT_ERROR) ? "write-error" : "other",
	     errno == EPIPE ? "EPIPE" : "other");
}

static void
set_up(void)
{
	base_set_up_with_fake_time();
	ck_assert_int_eq(eventail_base_use_io_uring(base, 1), 0);
	for (int i = 0; i < STREAMS; i++) {
		int fds[2];
		socket_pair(fds);
		peers[i] = fds[1];
		streams[i] = bufferevent_socket_new(base, fds[0], BEV_OPT_CLOSE_ON_FREE);
		bufferevent_setcb(streams[i], NULL, count_write, note_event, NULL);
	}
}

static void
tear_down(void)
{
	for (int i = 0; i < STREAMS; i++) {
		if (streams[i] != NULL)
			bufferevent_free(streams[i]);
	}
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static bool
kernel_allows_io_uring(void)
{
	struct io_uring_params params = { 0 };
	int ring = prctl(PR_GET_SECCOMP, 0, 0, 0, 0) > 0
	                   ? -1
	                   : (int)syscall(SYS_io_uring_setup, 1, &params);
	return ring >= 0 && close(ring) == 0;
}

/* Queues three bytes on each stream; every other one has them in two pieces. */
static void
queue_numbers(void)
{
	for (int i = 0; i < STREAMS; i++) {
		struct evbuffer *digits = evbuffer_new();
		bufferevent_write(streams[i], "#", 1);
		evbuffer_add_printf(i % 2 ? digits : bufferevent_get_output(streams[i]), "%02d", i);
		bufferevent_write_buffer(streams[i], digits);
		evbuffer_free(digits);
	}
	write_callbacks = 0;
}

static bool
has_its_number(int i)
{
	char got[8] = "", wanted[16];
	snprintf(wanted, sizeof wanted, "#%02d", i);
	return read(peers[i], got, sizeof got - 1) == 3 && strcmp(got, wanted) == 0;
}

/* Returns whether they went in a batch. */
static bool
send_numbers(void)
{
	queue_numbers();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(write_callbacks, STREAMS);
	for (int i = 0; i < STREAMS; i++)
		ck_assert(has_its_number(i));
	return output_at_first_callback < 3 * (STREAMS - 1);
}

TEST_OURS(each_stream_gets_its_bytes_and_one_callback)
{
	for (int round = 0; round < 3; round++)
		ck_assert_int_eq(send_numbers(), kernel_allows_io_uring());
	ck_assert_int_eq(eventail_base_use_io_uring(base, 0), 0);
	ck_assert(!send_numbers());
}

TEST_OURS(a_closed_or_full_socket_does_not_disturb_the_rest)
{
	close(peers[5]);
	size_t filler = fill_socket(bufferevent_getfd(streams[6]));
	queue_numbers();
	run_for_ms(1);
	ck_assert_str_eq(story(), "write-error:EPIPE");
	ck_assert_int_eq(write_callbacks, STREAMS - 2);
	ck_assert_int_eq(total_output(), 6);

	for (char sink[4096]; filler > 0;)
		filler -= read(peers[6], sink, filler < sizeof sink ? filler : sizeof sink);
	run_for_ms(1);
	for (int i = 0; i < STREAMS; i++)
		ck_assert(i == 5 || has_its_number(i));
}

TEST_OURS(a_short_send_goes_on_where_it_stopped)
{
	static unsigned char sent[1 << 21], got[sizeof sent];
	uint64_t seed = 3;
	for (size_t i = 0; i < sizeof sent; i++)
		sent[i] = (unsigned char)random_below(&seed, 256);
	for (int i = 0; i < 2; i++)
		bufferevent_write(streams[i], sent, sizeof sent);

	for (int i = 0; i < 2; i++) {
		for (ssize_t len = 0, count; len<(ssize_t)sizeof got; len += count> 0 ? count : 0) {
			run_one_turn();
			count = read(peers[i], got + len, sizeof got - len);
		}
		ck_assert(memcmp(got, sent, sizeof sent) == 0);
	}
}

static void
free_all_streams(struct bufferevent *bev, void *arg)
{
	for (int i = 0; i < STREAMS; i++) {
		bufferevent_free(streams[i]);
		streams[i] = NULL;
	}
}

TEST_OURS(a_callback_may_free_the_rest_of_its_batch)
{
	bufferevent_setcb(streams[0], NULL, free_all_streams, NULL, NULL);
	queue_numbers();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(write_callbacks, 0);
}

static void
set_timeouts_of_the_rest(struct bufferevent *bev, void *arg)
{
	for (int i = 1; i < STREAMS; i++)
		bufferevent_set_timeouts(streams[i], NULL, MS(1000));
}

TEST_OURS(changing_a_stream_whose_output_has_left_keeps_its_write_callback)
{
	bufferevent_setcb(streams[0], NULL, set_timeouts_of_the_rest, NULL, NULL);
	for (int round = 0; round < 2; round++) {
		queue_numbers();
		ck_assert_int_eq(event_base_dispatch(base), 1);
		ck_assert_int_eq(write_callbacks, STREAMS - 1);
	}
}

static void
expect_plain_sends(void)
{
	_exit(send_numbers());
}

TEST_OURS(a_forked_child_leaves_the_ring_to_its_parent)
{
	bool batched = send_numbers();
	ck_assert_int_eq(status_of_child(expect_plain_sends), 0);
	ck_assert_int_eq(send_numbers(), batched);
}

static int ring_number;
static bool reuses_number;

/* An eventfd is as near to a ring as another descriptor comes. */
static void
free_everything(void)
{
	if (reuses_number && dup2(eventfd(0, 0), ring_number) < 0)
		_exit(2);
	tear_down();
	_exit((fcntl(ring_number, F_GETFD) >= 0) != reuses_number);
}

static void
make_ring(void)
{
	ring_number = dup(peers[0]);
	close(ring_number);
	send_numbers();
}

TEST_OURS_EACH(a_child_closes_the_rings_number_only_if_it_is_still_the_rings, 2)
{
	make_ring();
	reuses_number = _i;
	ck_assert_int_eq(status_of_child(free_everything), 0);
}

TEST_OURS(a_batch_that_the_kernel_refuses_is_sent_plainly)
{
	make_ring();
	ck_assert_int_eq(dup2(peers[0], ring_number), ring_number);
	ck_assert(!send_numbers());
	ck_assert(!send_numbers());
	ck_assert_int_eq(close(ring_number), 0);
}

TEST_OURS(without_a_descriptor_for_the_ring_plain_sends_are_used)
{
	exhaust_descriptors();
	ck_assert(!send_numbers());
	release_descriptors();
}

static void
forbid_io_uring_and_send(void)
{
	struct sock_filter kill_on_setup[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
	          &(struct sock_fprog){ COUNT(kill_on_setup), kill_on_setup }) < 0)
		_exit(2);
	expect_plain_sends();
}

TEST_OURS(under_a_seccomp_filter_no_ring_is_tried)
{
	ck_assert_int_eq(status_of_child(forbid_io_uring_and_send), 0);
}
#else
TEST_FIXTURE(base_set_up, base_tear_down)

TEST_OURS(a_build_without_liburing_says_so)
{
	ck_assert_int_eq(eventail_base_use_io_uring(base, 1), -1);
	ck_assert_int_eq(errno, ENOSYS);
	ck_assert_int_eq(eventail_base_use_io_uring(base, 0), 0);
}
#endif
