#include <fcntl.h>
#include <netinet/tcp.h>

#include <event2/listener.h>

#include "rig.h"

static struct evconnlistener *listener;
static struct sockaddr_in address;
static int accepted, last_fd, failures;

static void
free_listener(void)
{
	if (listener != NULL)
		evconnlistener_free(listener);
	listener = NULL;
}

static void
tear_down(void)
{
	free_listener();
	rig_tear_down();
}

TEST_FIXTURE(rig_set_up, tear_down)

static void
on_accept(struct evconnlistener *from, evutil_socket_t fd, struct sockaddr *client, int len,
          void *action)
{
	ck_assert(from == listener && client->sa_family == AF_INET && len == sizeof address);
	accepted++;
	last_fd = fd;
	if (action != NULL && strcmp(action, "disable") == 0)
		evconnlistener_disable(from);
	else if (action != NULL)
		free_listener();
}

static void
on_error(struct evconnlistener *from, void *action)
{
	event_errno = socket_errno();
	failures++;
	if (action != NULL)
		free_listener();
}

static void
listen_with(evconnlistener_cb callback, const char *action, unsigned flags)
{
	socklen_t len = sizeof address;
	address = (struct sockaddr_in){ .sin_family = AF_INET,
		                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	listener = evconnlistener_new_bind(base, callback, (void *)action,
	                                   flags | LEV_OPT_CLOSE_ON_FREE, -1,
	                                   (struct sockaddr *)&address, len);
	ck_assert_ptr_nonnull(listener);
	getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&address, &len);
}

static void
dial(int count)
{
	for (int i = 0; i < count; i++)
		connect_to(&address);
}

static int
option_of(int fd, int level, int option)
{
	int value = -1;
	socklen_t len = sizeof value;
	getsockopt(fd, level, option, &value, &len);
	return value;
}

TEST(one_turn_accepts_all_that_wait)
{
	listen_with(on_accept, NULL, 0);
	ck_assert_ptr_eq(evconnlistener_get_base(listener), base);
	for (int round = 0, total = 0; round < 4; round++) {
		dial(round == 3 ? 5 : 1);
		total += round == 3 ? 5 : 1;
		event_base_loop(base, EVLOOP_ONCE);
		ck_assert_int_eq(accepted, total);
	}
}

TEST_EACH(accepted_sockets_follow_the_flags, 2)
{
	listen_with(on_accept, NULL,
	            _i ? LEV_OPT_LEAVE_SOCKETS_BLOCKING | LEV_OPT_CLOSE_ON_EXEC : 0);
	dial(1);
	RUN_UNTIL(accepted);
	ck_assert_int_eq(!(fcntl(last_fd, F_GETFL) & O_NONBLOCK), _i);
	ck_assert_int_eq(fcntl(last_fd, F_GETFD), _i ? FD_CLOEXEC : 0);
	ck_assert_int_eq(fcntl(evconnlistener_get_fd(listener), F_GETFD), _i ? FD_CLOEXEC : 0);
	ck_assert_int_eq(option_of(last_fd, SOL_SOCKET, SO_KEEPALIVE), 1);
}

TEST_EACH(bound_socket_follows_the_flags, 2)
{
	unsigned flags = LEV_OPT_REUSEABLE | LEV_OPT_REUSEABLE_PORT | LEV_OPT_DEFERRED_ACCEPT |
	                 LEV_OPT_THREADSAFE;
	listen_with(on_accept, NULL, _i ? flags : 0);
	int fd = evconnlistener_get_fd(listener);
	ck_assert_int_eq(option_of(fd, SOL_SOCKET, SO_REUSEADDR), _i && !ON_WINDOWS);
#ifdef __linux__
	ck_assert_int_eq(option_of(fd, SOL_SOCKET, SO_REUSEPORT), _i);
	ck_assert_int_eq(option_of(fd, IPPROTO_TCP, TCP_DEFER_ACCEPT), _i);
#endif
}

TEST_OURS_EACH(ipv6_socket_takes_ipv4_as_the_flags_say, 2)
{
	/* Only a socket that takes IPv4 can be bound to ::ffff:127.0.0.1. */
	struct sockaddr_in6 mapped = { .sin6_family = AF_INET6 };
	evutil_inet_pton(AF_INET6, "::ffff:127.0.0.1", &mapped.sin6_addr);
	unsigned flags = _i ? LEV_OPT_BIND_IPV4_AND_IPV6 : LEV_OPT_BIND_IPV6ONLY;
	listener = evconnlistener_new_bind(base, on_accept, NULL, flags | LEV_OPT_CLOSE_ON_FREE, -1,
	                                   (struct sockaddr *)&mapped, sizeof mapped);
	if (listener != NULL || errno != EAFNOSUPPORT)
		ck_assert_int_eq(listener != NULL, _i);
}

TEST(failed_bind_sets_errno_and_logs_nothing)
{
	loopback_socket(SOCK_STREAM, &address);
	struct sockaddr *taken = (struct sockaddr *)&address;
	ck_assert_ptr_null(
		evconnlistener_new_bind(base, on_accept, NULL, 0, -1, taken, sizeof address));
	ck_assert_int_eq(errno, EADDRINUSE);
	address.sin_port = 0;
	ck_assert_ptr_null(
		evconnlistener_new_bind(base, on_accept, NULL, 0, 0, taken, sizeof address));
	ck_assert_str_eq(logged(), "");
}

TEST(given_descriptor_stays_open_on_failure_and_without_close_on_free)
{
	int datagrams = loopback_socket(SOCK_DGRAM, &address);
	ck_assert_ptr_null(
		evconnlistener_new(base, on_accept, NULL, LEV_OPT_CLOSE_ON_FREE, 5, datagrams));
	ck_assert(is_open(datagrams));

	int fd = loopback_socket(SOCK_STREAM, &address);
	listener = evconnlistener_new(base, on_accept, NULL, 0, 0, fd);
	free_listener();
	ck_assert(is_open(fd) && loop_is_empty());
}

TEST_OURS(listener_needs_a_base)
{
	int fd = loopback_socket(SOCK_STREAM, &address);
	ck_assert_ptr_null(evconnlistener_new(NULL, on_accept, NULL, 0, 0, fd));
	ck_assert_ptr_nonnull(strstr(logged(), "no base"));
}

TEST(free_closes_at_once)
{
	listen_with(on_accept, NULL, 0);
	int fd = evconnlistener_get_fd(listener);
	free_listener();
	ck_assert(!is_open(fd));
}

TEST(disabling_inside_the_callback_leaves_the_rest_queued)
{
	listen_with(on_accept, "disable", 0);
	dial(3);
	for (int i = 1; i <= 3; i++) {
		ck_assert_int_eq(event_base_dispatch(base), 1);
		ck_assert_int_eq(accepted, i);
		ck_assert_int_eq(evconnlistener_enable(listener), 0);
	}
}

TEST(freeing_inside_the_callback_stops_at_once)
{
	listen_with(on_accept, "free", 0);
	int fd = evconnlistener_get_fd(listener);
	dial(3);
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(accepted == 1 && !is_open(fd));
}

TEST_EACH(listener_waits_for_a_callback_or_for_enable, 2)
{
	listen_with(_i ? on_accept : NULL, NULL, _i ? LEV_OPT_DISABLED : 0);
	dial(1);
	ck_assert(loop_is_empty());
	if (_i)
		evconnlistener_enable(listener);
	else
		evconnlistener_set_cb(listener, on_accept, "disable");
	RUN_UNTIL(accepted == 1);
}

TEST(connections_are_closed_once_the_callback_is_taken_away)
{
	listen_with(on_accept, NULL, 0);
	evconnlistener_set_cb(listener, NULL, NULL);
	int client = connect_to(&address);
	RUN_UNTIL(read(client, &(char){ 0 }, 1) == 0);
}

TEST(error_callback_gets_errno_and_may_free)
{
	listen_with(on_accept, "free", 0);
	evconnlistener_set_error_cb(listener, on_error);
	dial(1);
	exhaust_descriptors();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	release_descriptors();
	ck_assert(failures == 1 && event_errno == EMFILE);
}

TEST_OURS_EACH(failing_listener_rests_between_tries, 2)
{
	listen_with(on_accept, NULL, 0);
	evconnlistener_set_error_cb(listener, on_error);
	dial(1);
	exhaust_descriptors();
	if (_i == 1) {
		release_descriptors();
		stop_listening(evconnlistener_get_fd(listener));
	}
	run_for_ms(550);
	release_descriptors();
	ck_assert_int_eq(failures, 7);
	evconnlistener_disable(listener);
	ck_assert(loop_is_empty());
}

static void
reconfigure(struct evconnlistener *from, void *unused)
{
	failures++;
	release_descriptors();
	evconnlistener_disable(from);
	evconnlistener_set_error_cb(from, NULL);
	evconnlistener_set_cb(from, on_accept, "free");
	evconnlistener_enable(from);
}

TEST(error_callback_may_reconfigure)
{
	listen_with(on_accept, NULL, 0);
	evconnlistener_set_error_cb(listener, reconfigure);
	dial(1);
	exhaust_descriptors();
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert(failures == 1 && accepted == 1);
}

TEST(datagram_socket_is_an_error)
{
	int fd = loopback_socket(SOCK_DGRAM, &address);
	listener = evconnlistener_new(base, on_accept, "free", LEV_OPT_CLOSE_ON_FREE, 0, fd);
	evconnlistener_set_error_cb(listener, on_error);
	sendto(fd, "x", 1, 0, (struct sockaddr *)&address, sizeof address);
	RUN_UNTIL(failures == 1);
	ck_assert_int_eq(event_errno, EOPNOTSUPP);
}

static void
give_back_descriptors(evutil_socket_t fd, short what, void *unused)
{
	release_descriptors();
}

TEST_OURS(resting_listener_logs_rarely_keeps_the_loop_alive_and_recovers)
{
	listen_with(on_accept, "free", 0);
	dial(1);
	exhaust_descriptors();
	event_base_once(base, -1, EV_TIMEOUT, give_back_descriptors, NULL, MS(2550));
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(accepted, 1);

	int lines = 0;
	for (const char *log = logged(); (log = strstr(log, strerror(EMFILE))) != NULL; log++)
		lines++;
	ck_assert_int_eq(lines, 3);
}

static void
make_room(struct evconnlistener *from, void *unused)
{
	failures++;
	close(last_fd);
}

TEST_OURS(error_callback_that_frees_a_descriptor_costs_no_wait_and_no_second_call)
{
	listen_with(on_accept, NULL, 0);
	evconnlistener_set_error_cb(listener, make_room);
	dial(1);
	RUN_UNTIL(accepted == 1);
	dial(1);
	exhaust_descriptors();
	settle();
	release_descriptors();
	ck_assert(accepted == 2 && failures == 1);
}
