/* Connecting to a name whose first addresses are silent, by a bufferevent and by the HTTP client.
 * The name has 127.0.0.1, 127.0.0.2 and so on, which not every system's loopback has. */
#include "fixture.h"

#if !defined(__linux__) && !defined(_WIN32)
LINUX_ONLY(races, "a silent address on loopback")
#else

#include <fcntl.h>
#include <pthread.h>

#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/thread.h>

#include "support/faults.h"
#include "support/memory.h"

enum { MOST = 14 };

static int listeners[MOST], port;
static struct bufferevent *stream;
static struct evhttp_connection *conn;
static const char *hosts;

static void
set_up(void)
{
	base_set_up_with_fake_time();
}

static void
tear_down(void)
{
	if (stream != NULL)
		bufferevent_free(stream);
	if (conn != NULL)
		evhttp_connection_free(conn);
	stream = NULL;
	conn = NULL;
	resolver_tear_down();
	dns = NULL;
}

TEST_FIXTURE(set_up, tear_down)

static struct sockaddr_in
address_of(int host)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
		                     .sin_port = htons(port),
		                     .sin_addr.s_addr = htonl(INADDR_LOOPBACK + host) };
}

static bool
bind_all(int count)
{
	port = 0;
	for (int i = 0; i < count; i++) {
		struct sockaddr_in address = address_of(i);
		listeners[i] = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
		if (bind(listeners[i], (void *)&address, sizeof address) != 0)
			return false;
		getsockname(listeners[i], (void *)&address, &(socklen_t){ sizeof address });
		port = ntohs(address.sin_port);
	}
	return true;
}

/* A letter for each address: 's' is silent, as its queue is full, 'r' refuses and 'l' listens. */
static void
open_hosts(const char *kinds)
{
	char text[512] = "";
	while (!bind_all((int)strlen(kinds)))
		continue;
	for (int i = 0; kinds[i] != '\0'; i++) {
		struct sockaddr_in address = address_of(i);
		sprintf(strchr(text, '\0'), "127.0.0.%d many.test\n", i + 1);
		if (kinds[i] != 'r')
			listen(listeners[i], kinds[i] == 's' ? 0 : 4096);
		if (kinds[i] == 's')
			connect_to(&address);
	}
	hosts = file_of(text);
}

static void
serve(const char *kinds)
{
	open_hosts(kinds);
	dns = evdns_base_new(base, 0);
	ck_assert_int_eq(evdns_base_load_hosts(dns, hosts), 0);
}

static int
host_of(const struct sockaddr *address)
{
	return (int)(ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) -
	             INADDR_LOOPBACK);
}

static void
note_event(struct bufferevent *bev, short what, void *unused)
{
	struct sockaddr_in peer = { 0 };
	if (what != BEV_EVENT_CONNECTED) {
		note("%s", what & BEV_EVENT_TIMEOUT ? "timeout" : "error");
		return;
	}
	ck_assert_int_eq(
		getpeername(bufferevent_getfd(bev), (void *)&peer, &(socklen_t){ sizeof peer }), 0);
	note("host-%d", host_of((void *)&peer));
}

static void
connect_stream(int fd, int options, const struct timeval *timeout)
{
	stream = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE | options);
	bufferevent_setcb(stream, NULL, NULL, note_event, NULL);
	bufferevent_set_timeouts(stream, NULL, timeout);
	bufferevent_write(stream, "GET ", 4);
	ck_assert_int_eq(
		bufferevent_socket_connect_hostname(stream, dns, AF_UNSPEC, "many.test", port), 0);
}

static void
note_response(struct evhttp_request *request, void *unused)
{
	note("done-%d", request ? evhttp_request_get_response_code(request) : -1);
}

static void
connect_http(void)
{
	conn = evhttp_connection_base_new(base, dns, "many.test", port);
	evhttp_connection_set_timeout(conn, 2);
	evhttp_make_request(conn, evhttp_request_new(note_response, NULL), EVHTTP_REQ_GET, "/");
}

/* Fake time would run ahead of the kernel's answers if it moved in long steps. */
static void
run_until_ms(int ms)
{
	for (settle(); fake_time_elapsed_us() < ms * 1000L; settle())
		run_for_ms(5);
}

/* Returns the socket, on which what was sent has come once. */
static int
expect_arrival(int host, int at_ms)
{
	char text[5] = "";
	run_until_ms(at_ms - 20);
	ck_assert(at_ms == 0 || accept(listeners[host], NULL, NULL) < 0);
	run_until_ms(at_ms + 60);
	int fd = accept4(listeners[host], NULL, NULL, SOCK_NONBLOCK);
	ck_assert_int_eq(recv(fd, text, 4, 0), 4);
	ck_assert_str_eq(text, "GET ");
	return fd;
}

static int
count_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static const struct {
	const char *kinds;
	int winner, at_ms;
} races[] = {
	{ "ll", 0, 0 },    { "sl", 1, 250 },    { "ssll", 2, 500 },           { "srl", 2, 250 },
	{ "rsl", 2, 250 }, { "srsrl", 4, 500 }, { "sssssssssssl", 11, 2750 },
};

TEST_OURS_EACH(silent_address_delays_the_next_by_a_quarter_second, COUNT(races))
{
	char expected[16];
	serve(races[_i].kinds);
	int before = count_descriptors();
	connect_stream(-1, 0, NULL);
	close(expect_arrival(races[_i].winner, races[_i].at_ms));
	sprintf(expected, "host-%d", races[_i].winner);
	EXPECT(expected);
	ck_assert_int_eq(count_descriptors(), before + 1);
	ck_assert_int_eq(event_base_dispatch(base), 1);
}

TEST_OURS_EACH(http_client_races_too_and_names_the_winner, COUNT(races) - 1)
{
	serve(races[_i].kinds);
	connect_http();
	int fd = expect_arrival(races[_i].winner, races[_i].at_ms);
	ck_assert_int_eq(host_of(evhttp_connection_get_addr(conn)), races[_i].winner);
	send_text(fd, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
	EXPECT("done-200");
}

/* The kernel repeats the first attempt after a real second. */
TEST_OURS(slow_first_address_can_still_win)
{
	serve("ss");
	connect_stream(-1, 0, NULL);
	run_until_ms(300);
	close(accept(listeners[0], NULL, NULL));
	const char *told = "";
	for (int i = 0; i < 1000 && *(told = settled_story()) == '\0'; i++)
		usleep(10 * 1000);
	ck_assert_str_eq(told, "host-0");
}

/* The socket is given, asked for at once, or asked for when a rival has started. */
TEST_OURS_EACH(socket_that_the_program_knows_tries_the_addresses_in_turn, 3)
{
	SKIP_ON_WINDOWS("a way to give up a connect and keep the socket");
	need_a_second_connect();
	serve("ssl");
	int fd = _i == 0 ? socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0) : -1;
	connect_stream(fd, 0, MS(1000));
	run_until_ms(_i == 2 ? 300 : 0);
	if (_i > 0)
		fd = bufferevent_getfd(stream);
	expect_arrival(2, 2000);
	EXPECT("host-2");
	ck_assert_int_eq(bufferevent_getfd(stream), fd);
}

TEST_OURS(http_socket_that_the_program_knows_has_its_whole_time)
{
	serve("sl");
	connect_http();
	run_until_ms(100);
	ck_assert_int_ge(bufferevent_getfd(evhttp_connection_get_bufferevent(conn)), 0);
	expect_arrival(1, 2000);
}

TEST_OURS_EACH(failure_is_reported_once_when_no_address_is_left, 2)
{
	serve("srs");
	int before = count_descriptors();
	_i ? connect_http() : connect_stream(-1, 0, MS(2000));
	run_until_ms(3900);
	EXPECT("");
	run_until_ms(4100);
	EXPECT(_i ? "done-0" : "timeout");
	ck_assert_int_le(count_descriptors(), before + 1);
}

TEST_OURS_EACH(freeing_during_the_race_closes_every_socket, 2)
{
	serve("sssl");
	int before = count_descriptors();
	_i ? connect_http() : connect_stream(-1, 0, NULL);
	run_until_ms(600);
	ck_assert_int_eq(count_descriptors(), before + 3);
	_i ? evhttp_connection_free(conn) : bufferevent_free(stream);
	conn = NULL;
	stream = NULL;
	ck_assert_int_eq(event_base_dispatch(base), 1);
	ck_assert_int_eq(count_descriptors(), before);
	EXPECT("");
}

static short outcome;

static void
keep_outcome(struct bufferevent *bev, short what, void *unused)
{
	outcome = what;
}

static bool
scene(void)
{
	outcome = 0;
	if ((base = event_base_new()) == NULL)
		return false;
	dns = evdns_base_new(base, 0);
	stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (dns != NULL && stream != NULL && evdns_base_load_hosts(dns, hosts) == 0) {
		bufferevent_setcb(stream, NULL, NULL, keep_outcome, NULL);
		bufferevent_set_timeouts(stream, NULL, MS(1000));
		bufferevent_socket_connect_hostname(stream, dns, AF_INET, "many.test", port);
		while (outcome == 0)
			event_base_loop(base, EVLOOP_ONCE);
	}
	tear_down();
	close(accept(listeners[3], NULL, NULL));
	return outcome == BEV_EVENT_CONNECTED;
}

TEST_OURS(any_system_call_may_fail_during_a_race)
{
	base_tear_down();
	open_hosts("srsl");
	fail_each_system_call(scene);
}

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS(any_allocation_may_fail_during_a_race)
{
	base_tear_down();
	open_hosts("srsl");
	refuse_each_allocation(scene);
}
#endif

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
static void *
run_loop(void *unused)
{
	event_base_loop(base, EVLOOP_NO_EXIT_ON_EMPTY);
	return NULL;
}

/* Under fake time the loop runs through a race at full speed, so the free falls anywhere in it. */
TEST_OURS(another_thread_may_free_the_stream_at_any_moment)
{
	pthread_t loop;
	base_tear_down();
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	base = event_base_new();
	serve("srsssl");
	int before = count_descriptors();
	pthread_create(&loop, NULL, run_loop, NULL);
	for (int i = 0; i < 200; i++) {
		struct bufferevent *bev = bufferevent_socket_new(
			base, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_THREADSAFE);
		bufferevent_socket_connect_hostname(bev, dns, AF_INET, "many.test", port);
		usleep(i % 20 * 20);
		bufferevent_free(bev);
	}
	event_base_loopexit(base, NULL);
	pthread_join(loop, NULL);
	settle();
	ck_assert_int_eq(count_descriptors(), before);
}
#endif

#endif
