/* When packets come together, none of those that they prompt may be lost or left behind. */
#include "zone.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>

#include <event2/thread.h>

enum { BURST = 16, LONG_BURST = 60 };

static struct evdns_server_port *port;
static int client;

static void
set_up(void)
{
#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED
	evthread_use_pthreads();
#endif
	resolver_set_up();
}

static void
tear_down(void)
{
	if (port != NULL)
		evdns_close_server_port(port);
	resolver_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

/* Takes what has arrived, without running the loop. */
static int
count_datagrams(int fd)
{
	struct packet packet;
	int count = 0;
	while (recv(fd, packet.bytes, sizeof packet.bytes, 0) > 0)
		count++;
	return count;
}

static void
send_queries(int count)
{
	struct sockaddr_in own;
	struct packet query = query_for("host.test", A);
	client = loopback_socket(SOCK_DGRAM, &own);
	ck_assert_int_eq(connect(client, (void *)&second.address, sizeof second.address), 0);
	while (count-- > 0)
		ck_assert_int_eq(send(client, query.bytes, query.len, 0), query.len);
}

static void
serve_with(evdns_request_callback_fn_type callback)
{
	port = evdns_add_server_port_with_base(base, second.udp, 0, callback, NULL);
	settle();
}

static void
serve_and_look(struct evdns_server_request *request, void *unused)
{
	serve_zone(request, NULL);
	note("%d", count_datagrams(client));
}

TEST(each_reply_leaves_inside_the_call)
{
	send_queries(BURST);
	serve_with(serve_and_look);
	EXPECT("1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1");
}

enum ending { EXIT, EXIT_AT_ONCE, EXEC, FORK, BREAK, EXIT_LOOP, CLOSE_PORT, ENDINGS };
static enum ending ending;
static struct evdns_server_request *keeps_port_alive;

static void
end_serving(void)
{
	if (ending == EXIT)
		exit(0);
	if (ending == EXIT_AT_ONCE)
		_exit(0);
	if (ending == EXEC)
		execl("/bin/sh", "sh", "-c", "", NULL);
	if (ending == FORK && fork() == 0)
		exit(0);
	if (ending == FORK)
		wait(NULL);
	if (ending == CLOSE_PORT) {
		evdns_close_server_port(port);
		port = NULL;
	}
	ending == BREAK ? event_base_loopbreak(base) : event_base_loopexit(base, NULL);
}

static void
serve_three_and_end(struct evdns_server_request *request, void *unused)
{
	static int served;
	if (++served == 1)
		keeps_port_alive = request;
	else if (served <= 4)
		serve_zone(request, NULL);
	else
		evdns_server_request_drop(request);
	if (served == 4)
		end_serving();
}

static void
serve_in_child(void)
{
	event_reinit(base);
	port = evdns_add_server_port_with_base(base, second.udp, 0, serve_three_and_end, NULL);
	event_base_dispatch(base);
	evdns_server_request_drop(keeps_port_alive);
}

TEST_EACH(each_reply_arrives_once_however_a_callback_ends_the_serving, ENDINGS)
{
	SKIP_ON_WINDOWS("fork");
	ending = _i;
	send_queries(BURST);
	int status = status_of_child(serve_in_child);
	ck_assert(WIFEXITED(status));
	ck_assert_int_eq(count_datagrams(client), 3);
}

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

static void *
work(void *request)
{
	serve_zone(request, NULL);
	return NULL;
}

static void
serve_by_worker(struct evdns_server_request *request, void *unused)
{
	pthread_t worker;
	pthread_create(&worker, NULL, work, request);
	pthread_join(worker, NULL);
	ck_assert_int_eq(count_datagrams(client), 1);
	note("sent");
}

/* The reference keeps the port locked while it calls back. */
TEST_OURS(reply_from_another_thread_does_not_wait_for_the_loop)
{
	send_queries(BURST);
	serve_with(serve_by_worker);
	ck_assert_uint_eq(strlen(story()), BURST * sizeof "sent" - 1);
}

#endif

static void
answer_together(evdns_callback_type callback, int count)
{
	static struct packet queries[LONG_BURST];
	for (int i = 0; i < count; i++)
		evdns_base_resolve_ipv4(dns, "host.test", 0, callback, NULL);
	for (int i = 0; i < count; i++)
		queries[i] = take_query(&first, "host.test");
	for (int i = 0; i < count; i++)
		send_reply(&first, answer_to(&queries[i], "192.0.2.1"));
}

static void
ask_and_break(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	resolve("next.test", 0);
	event_base_loopbreak(base);
}

TEST(queries_leave_though_a_callback_breaks_the_loop)
{
	answer_together(ask_and_break, BURST);
	event_base_dispatch(base);
	ck_assert_int_eq(count_datagrams(first.udp), 1);
	resolve("outside.test", 0);
	ck_assert_int_eq(count_datagrams(first.udp), 1);
}

static void
ask_and_count(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	find_host("next.test", AF_UNSPEC, 0);
	note("%d", count_datagrams(first.udp));
}

TEST(each_query_leaves_inside_the_call)
{
	answer_together(ask_and_count, BURST);
	EXPECT("2 2 2 2 2 2 2 2 2 2 2 2 2 2 2 2");
}

static int asked;

static void
ask_and_exit(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	resolve("next.test", 0);
	asked++;
	event_base_loopexit(base, NULL);
}

/* There are more results than one turn delivers. */
TEST(queries_have_left_when_the_loop_exits)
{
	answer_together(ask_and_exit, LONG_BURST);
	event_base_dispatch(base);
	ck_assert_int_gt(asked, 0);
	ck_assert_int_eq(count_datagrams(first.udp), asked);
}
