/* A server port on a listener. */
#include "zone.h"

#include <event2/listener.h>

static struct evdns_server_port *port;
static struct sockaddr_in address;
static struct evdns_server_request *held[256];
static int held_count, served;
static bool holding;

static void
on_request(struct evdns_server_request *request, void *unused)
{
	served++;
	if (holding)
		held[held_count++] = request;
	else
		serve_zone(request, NULL);
}

static void
set_up(void)
{
	base_set_up_with_fake_time();
	int fd = loopback_socket(SOCK_STREAM, &address);
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){ 16384 }, sizeof(int));
	struct evconnlistener *listener =
		evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 0, fd);
	ck_assert_ptr_null(
		evdns_add_server_port_with_listener(base, listener, 1, on_request, NULL));
	port = evdns_add_server_port_with_listener(base, listener, 0, on_request, NULL);
	ck_assert_ptr_nonnull(port);
}

static void
answer_held(void)
{
	holding = false;
	while (held_count > 0)
		serve_zone(held[--held_count], NULL);
}

static void
tear_down(void)
{
	if (port != NULL)
		evdns_close_server_port(port);
	answer_held();
	base_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static int
client_asking(const char *name, int times)
{
	int fd = connect_to(&address);
	struct packet query = query_for(name, A);
	while (times-- > 0)
		send_framed(fd, query);
	settle();
	return fd;
}

static unsigned
answers_in_next_reply(int fd)
{
	struct packet reply = take_framed(fd);
	return get16(&reply, ANSWERS);
}

TEST_OURS(queries_in_a_row_get_whole_replies_of_any_length)
{
	int fd = client_asking("big.test", 2);
	ck_assert_uint_eq(answers_in_next_reply(fd), 100);
	ck_assert_uint_eq(answers_in_next_reply(fd), 100);
}

TEST_OURS(client_that_has_finished_sending_gets_its_reply_and_then_the_end)
{
	holding = true;
	int fd = client_asking("host.test", 1);
	shutdown(fd, SHUT_WR);
	ck_assert(is_silent(fd));
	answer_held();
	ck_assert_uint_eq(answers_in_next_reply(fd), 1);
	ck_assert(was_closed(fd));
}

TEST_OURS(answering_a_client_that_has_left_is_harmless_and_frees_its_place)
{
	evdns_server_port_set_option(port, EVDNS_SOPT_TCP_MAX_CLIENTS, 1);
	holding = true;
	close(client_asking("host.test", 3));
	settle();
	answer_held();
	settle();
	ck_assert_uint_eq(answers_in_next_reply(client_asking("host.test", 1)), 1);
}

TEST_OURS(closing_drops_the_clients_and_leaves_requests_valid)
{
	holding = true;
	int fd = client_asking("host.test", 1);
	evdns_close_server_port(port);
	port = NULL;
	ck_assert(was_closed(fd));
	ck_assert_int_eq(evdns_server_request_respond(held[--held_count], 0), 0);
}

TEST_OURS(eleventh_client_is_turned_away)
{
	for (int i = 1; i <= 11; i++)
		ck_assert_int_eq(was_closed(client_asking("", 0)), i == 11);
}

TEST_OURS_EACH(idle_client_is_dropped_though_it_trickles_bytes, 2)
{
	int seconds = _i ? 3 : 10;
	if (_i == 1)
		ck_assert_int_eq(evdns_server_port_set_option(port, EVDNS_SOPT_TCP_IDLE_TIMEOUT, 3),
		                 0);
	int fd = client_asking("", 0);
	run_for_ms(seconds * 1000 - 100);
	send_text(fd, "abc");
	ck_assert(!was_closed(fd));
	run_for_ms(200);
	ck_assert(was_closed(fd));
}

TEST_OURS(client_that_waits_for_the_program_is_not_idle)
{
	holding = true;
	int fd = client_asking("host.test", 1);
	run_for_ms(60 * 1000);
	answer_held();
	ck_assert_uint_eq(answers_in_next_reply(fd), 1);
}

TEST_OURS(open_requests_of_one_client_are_bounded)
{
	holding = true;
	client_asking("host.test", 200);
	ck_assert_int_eq(served, 128);
	answer_held();
	RUN_UNTIL(served == 200);
}

TEST_OURS(client_that_does_not_read_is_not_read)
{
	enum { QUERIES = 600 };
	static char sink[1 << 16];
	evdns_server_port_set_option(port, EVDNS_SOPT_TCP_IDLE_TIMEOUT, 0);
	int fd = client_asking("big.test", QUERIES);
	run_for_ms(100);
	ck_assert_int_lt(served, QUERIES / 2);
	while (served < QUERIES) {
		ck_assert_int_ne(recv(fd, sink, sizeof sink, 0), 0);
		settle();
	}
}

TEST_OURS(options_are_for_tcp_ports_only)
{
	struct zone zone;
	ck_assert(open_zone(&zone));
	ck_assert_int_eq(evdns_server_port_set_option(zone.udp, EVDNS_SOPT_TCP_MAX_CLIENTS, 1), -1);
	ck_assert_int_eq(evdns_server_port_set_option(zone.tcp, 2, 1), -1);
	ck_assert_ptr_null(evdns_add_server_port_with_listener(base, NULL, 0, on_request, NULL));
	close_zone(&zone);
}
