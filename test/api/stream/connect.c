#include <fcntl.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/un.h>

#include "rig.h"

static struct sockaddr_in address;
static int listening;

static void
set_up(void)
{
	rig_set_up();
	listening = loopback_socket(SOCK_STREAM, &address);
	open_on(-1, BEV_OPT_CLOSE_ON_FREE);
}

TEST_FIXTURE(set_up, rig_tear_down)

static void
dial(void)
{
	ck_assert_int_eq(
		bufferevent_socket_connect(bev, (struct sockaddr *)&address, sizeof address), 0);
	assert_story("");
}

enum local_server { ABSENT, LISTENING, SWAMPED };

/* To a Unix socket in the abstract namespace. */
static int
dial_local(enum local_server server)
{
	struct sockaddr_un local = { .sun_family = AF_UNIX };
	socklen_t len = sizeof local;
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)&local, sizeof local.sun_family), 0);
	ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&local, &len), 0);
	if (server != ABSENT)
		listen(fd, 1);
	for (bool has_room = server == SWAMPED; has_room;)
		has_room = connect(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0),
		                   (struct sockaddr *)&local, len) == 0;
	return bufferevent_socket_connect(bev, (struct sockaddr *)&local, (int)len);
}

TEST_EACH(success_is_connected_alone, 2)
{
	if (_i == 1)
		bufferevent_disable(bev, EV_WRITE);
	dial();
	ck_assert(ON_WINDOWS || fcntl(bufferevent_getfd(bev), F_GETFL) & O_NONBLOCK);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_story("CONNECTED");
}

static void
greet(struct bufferevent *stream, short what, void *label)
{
	note_event(stream, what, label);
	write_text(stream, " and late");
}

TEST_OURS(socket_that_it_makes_closes_on_exec)
{
	dial();
	ck_assert(fcntl(bufferevent_getfd(bev), F_GETFD) & FD_CLOEXEC);
}

TEST(output_from_before_and_from_the_callback_goes_once_connected)
{
	bufferevent_setcb(bev, NULL, note_write, greet, "");
	write_text(bev, "early");
	dial();
	event_base_loop(base, EVLOOP_ONCE);
	assert_story("CONNECTED wrote:0");
	ck_assert_str_eq(received_text(accept(listening, NULL, NULL)), "early and late");
}

static void
greet_and_free(struct bufferevent *stream, short what, void *unused)
{
	write_text(stream, "parting");
	free_bev();
}

TEST(output_goes_even_if_the_connected_callback_frees)
{
	bufferevent_setcb(bev, NULL, NULL, greet_and_free, NULL);
	dial();
	event_base_dispatch(base);
	ck_assert_str_eq(received_text(accept(listening, NULL, NULL)), "parting");
}

TEST_EACH(refusal_is_error_alone_and_stops_io, 2)
{
	stop_listening(listening);
	if (_i == 0)
		bufferevent_enable(bev, EV_READ);
	write_text(bev, "unsent");
	dial();
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	assert_story("ERROR");
	ck_assert_int_eq(bufferevent_get_enabled(bev), EV_READ | EV_WRITE);
	ck_assert(is_open(bufferevent_getfd(bev)));
	if (_i == 0)
		ck_assert_int_eq(event_errno, ECONNREFUSED);
}

TEST_OURS(other_failure_is_error_alone_even_if_reading_was_enabled_later)
{
	expect_resets();
	dial();
	bufferevent_enable(bev, EV_READ);
	stop_listening(listening); /* Resets the connection in its queue. */
	event_base_dispatch(base);
	/* There SO_ERROR does not show a reset, so it is the read that fails. */
	assert_story(ON_WINDOWS ? "CONNECTED READING|ERROR" : "ERROR");
	ck_assert_int_eq(event_errno, ECONNRESET);
}

TEST_OURS(connected_comes_before_data)
{
	dial();
	bufferevent_enable(bev, EV_READ);
	send_text(accept(listening, NULL, NULL), "banner");
	RUN_UNTIL(input_length(bev) > 0);
	assert_story("CONNECTED read:6");
}

TEST(write_timeout_is_the_connect_timeout)
{
	stop_answering(listening, &address);
	bufferevent_set_timeouts(bev, NULL, MS(100));
	dial();
	assert_after(100, "WRITING|TIMEOUT");
}

TEST(refusal_at_once_is_deferred_and_disables_both_directions)
{
	bufferevent_enable(bev, EV_READ);
	ck_assert_int_eq(dial_local(ABSENT), 0);
	assert_story("");
	assert_next("ERROR");
	ck_assert_int_eq(event_errno, ECONNREFUSED);
	ck_assert_int_eq(bufferevent_get_enabled(bev), 0);
}

TEST(success_at_once_is_reported_from_the_loop)
{
	ck_assert_int_eq(dial_local(LISTENING), 0);
	assert_story("");
	assert_next("wrote:0 CONNECTED");
}

TEST_OURS(success_at_once_is_reported_with_writing_disabled)
{
	bufferevent_setcb(bev, NULL, NULL, note_event, "");
	bufferevent_disable(bev, EV_WRITE);
	ck_assert_int_eq(dial_local(LISTENING), 0);
	assert_next("CONNECTED");
}

TEST(full_queue_of_a_unix_socket_is_eagain_and_no_connect_goes_on)
{
	ck_assert_int_eq(dial_local(SWAMPED), -1);
	ck_assert_int_eq(errno, EAGAIN);
	ck_assert(loop_is_empty());
	assert_story("");
}

static void
interrupt(int signal_number)
{
}

TEST_OURS(interrupted_connect_of_a_unix_socket_is_not_taken_for_success)
{
	open_on(socket(AF_UNIX, SOCK_STREAM, 0), BEV_OPT_CLOSE_ON_FREE);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ *MS(20), *MS(20) }, NULL);
	int result = dial_local(SWAMPED), err = errno;
	setitimer(ITIMER_REAL, &(struct itimerval){ 0 }, NULL);
	assert_next("");
	ck_assert(result == -1 && err == EINTR);
}

TEST(other_immediate_error_is_returned_and_closes_the_new_socket)
{
	int next_fd = dup(listening);
	close(next_fd);
	ck_assert_int_eq(bufferevent_socket_connect(bev, (struct sockaddr *)&address, 4), -1);
	ck_assert_int_eq(errno, ON_WINDOWS ? EADDRNOTAVAIL : EINVAL);
	ck_assert(!is_open(next_fd));
	assert_next("");
}

TEST(null_address_adopts_a_connect_in_progress)
{
	ck_assert_int_eq(bufferevent_socket_connect(bev, NULL, 0), -1);
	open_on(connect_to(&address), BEV_OPT_CLOSE_ON_FREE);
	ck_assert_int_eq(bufferevent_socket_connect(bev, NULL, 0), 0);
	assert_next("CONNECTED");
}

TEST_OURS(what_is_no_socket_cannot_connect)
{
	struct bufferevent *ends[2];
	int fds[2];
	ck_assert_int_eq(bufferevent_pair_new(base, 0, ends), 0);
	ck_assert_int_eq(
		bufferevent_socket_connect(ends[0], (struct sockaddr *)&address, sizeof address),
		-1);
	ck_assert_int_eq(errno, ENOTSOCK);
	bufferevent_free(ends[0]);
	bufferevent_free(ends[1]);

	ck_assert_int_eq(pipe2(fds, O_NONBLOCK), 0);
	open_on(fds[1], BEV_OPT_CLOSE_ON_FREE);
	ck_assert_int_eq(bufferevent_socket_connect(bev, NULL, 0), 0);
	assert_next("ERROR");
	ck_assert_int_eq(event_errno, ENOTSOCK);
}

TEST_OURS(setfd_cancels_a_connect)
{
	int fds[2];
	socket_pair(fds);
	dial();
	bufferevent_replacefd(bev, fds[0]);
	assert_next("wrote:0");
}

TEST_OURS(filter_connects_through_the_socket_beneath)
{
	bev = bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
	note_all(bev, "");
	dial();
	event_base_dispatch(base);
	assert_story("CONNECTED");
}
