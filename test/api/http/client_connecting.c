#include <arpa/inet.h>
#include <errno.h>
#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <sys/socket.h>

#include "scene.h"

static struct evdns_base *dns;
static struct evdns_server_port *name_server;
static int lookups;

static void
tear_down(void)
{
	if (conn != NULL)
		evhttp_connection_free(conn);
	conn = NULL;
	if (dns != NULL) {
		settle();
		evdns_base_free(dns, 0);
		evdns_close_server_port(name_server);
	}
	scene_tear_down();
}

TEST_FIXTURE(client_set_up_with_fake_time, tear_down)

static void
refuse_connections(void)
{
	listener = reserve_port();
	use_connection(
		evhttp_connection_base_new(base, NULL, "127.0.0.1", ntohs(address.sin_port)));
}

/* With its queue full, a listener lets connects hang. */
static void
ignore_connections(void)
{
	listen(listener, 0);
	connect_to(&address);
}

static int64_t
seconds_until(const char *words)
{
	int64_t start = clock_ms();
	const char *told;
	for (settle(); *(told = story()) == '\0' && clock_ms() - start < 1000000; settle())
		run_for_ms(500);
	ck_assert_str_eq(told, words);
	return (clock_ms() - start) / 1000;
}

TEST(a_refusal_completes_every_request_with_code_0)
{
	refuse_connections();
	get();
	get();
	EXPECT_STORY("done:0: done:0:");
}
END_TEST

TEST(retries_wait_twice_as_long_each_time)
{
	refuse_connections();
	evhttp_connection_set_retries(conn, 3);
	get();
	ck_assert_int_eq(seconds_until("done:0:"), 2 + 4 + 8);
}
END_TEST

TEST(a_retry_may_succeed_for_requests_made_meanwhile)
{
	refuse_connections();
	evhttp_connection_set_retries(conn, -1);
	evhttp_connection_set_initial_retry_tv(conn, MS(10));
	get();
	run_for_ms(1000);
	get();
	listen(listener, 8);
	int fd = answer(OK);
	EXPECT(fd, GET);
	EXPECT_STORY("done:200:ok");
}
END_TEST

TEST_OURS(the_connection_works_again_after_retries_ran_out)
{
	refuse_connections();
	evhttp_connection_set_retries(conn, 1);
	for (int i = 0; i < 2; i++) {
		get();
		ck_assert_int_eq(seconds_until("done:0:"), 2);
	}
	listen(listener, 8);
	get();
	EXPECT(pick_up(), GET);
}
END_TEST

TEST(connecting_may_take_45_seconds)
{
	ignore_connections();
	get();
	ck_assert_int_eq(seconds_until("done:0:"), 45);
	evhttp_connection_set_timeout(conn, 3);
	get();
	ck_assert_int_eq(seconds_until("done:0:"), 3);
}
END_TEST

TEST(a_response_may_be_silent_for_50_seconds)
{
	evhttp_connection_set_timeout_tv(conn, MS(3000));
	evhttp_connection_set_timeout_tv(conn, NULL);
	get();
	answer("HTTP/1.1");
	ck_assert_int_eq(seconds_until("close error:TIMEOUT done:NULL"), 50);
}
END_TEST

TEST(a_timeout_of_zero_is_the_default_until_connected_and_then_none)
{
	evhttp_connection_set_timeout(conn, 0);
	get();
	answer("HTTP/1.1");
	ck_assert_int_eq(seconds_until("close error:TIMEOUT done:NULL"), 50);
	get();
	answer("HTTP/1.1");
	evhttp_connection_set_timeout(conn, 0);
	run_for_ms(500000);
	EXPECT_STORY("");
}
END_TEST

TEST(an_idle_socket_times_out_and_each_request_starts_afresh)
{
	evhttp_connection_set_timeout(conn, 10);
	get();
	int fd = answer(OK);
	run_for_ms(9000);
	get();
	run_for_ms(9000);
	send_text(fd, OK);
	EXPECT_STORY("done:200:ok done:200:ok");
	ck_assert_int_eq(seconds_until("close"), 10);
}
END_TEST

TEST_OURS(each_phase_may_have_its_own_timeout)
{
	evhttp_connection_set_connect_timeout_tv(conn, MS(7000));
	evhttp_connection_set_timeout(conn, 1);
	evhttp_connection_set_read_timeout_tv(conn, NULL);
	get();
	answer("");
	run_for_ms(500000);
	evhttp_connection_set_read_timeout_tv(conn, MS(2000));
	ck_assert_int_eq(seconds_until("close error:TIMEOUT done:NULL"), 2);

	evhttp_connection_set_write_timeout_tv(conn, MS(30000));
	add_filler(make(new_request(), EVHTTP_REQ_POST, "/")->output_buffer, 64 << 20);
	pick_up();
	ck_assert_int_ge(seconds_until("close error:TIMEOUT done:NULL"), 30);

	ignore_connections();
	get();
	ck_assert_int_eq(seconds_until("done:0:"), 7);
}
END_TEST

static void
note_errno(enum evhttp_request_error error, void *unused)
{
	note("%s", socket_errno() == ECONNRESET ? "reset" : strerror(socket_errno()));
}

static void
spoil_errno(struct evhttp_connection *evcon, void *unused)
{
	EVUTIL_SET_SOCKET_ERROR(SOCKET_CODE(EINVAL));
}

TEST(the_cause_of_a_failure_is_in_errno)
{
	evhttp_connection_set_closecb(conn, spoil_errno, NULL);
	evhttp_request_set_error_cb(get(), note_errno);
	reset(answer(""));
	EXPECT_STORY("reset done:NULL");
}
END_TEST

TEST(the_local_address_may_be_chosen)
{
	need_more_loopback_addresses();
	evhttp_connection_set_local_address(conn, "127.0.0.2");
	get();
	struct sockaddr_in peer = { 0 };
	getpeername(answer(OK), (struct sockaddr *)&peer, &(socklen_t){ sizeof peer });
	ck_assert_str_eq(inet_ntoa(peer.sin_addr), "127.0.0.2");
	ck_assert_mem_eq(evhttp_connection_get_addr(conn), &address, sizeof address);
}
END_TEST

/* "two.test" has an address where the port is closed, and then the listener's. */
static void
resolve(struct evdns_server_request *query, void *unused)
{
	const char *name = query->questions[0]->name;
	const in_addr_t both[] = { inet_addr("127.0.0.2"), inet_addr("127.0.0.1") };
	bool known = strcasecmp(name, "none.test") != 0;
	lookups++;
	for (int i = strcasecmp(name, "two.test") == 0 ? 0 : 1; known && i < 2; i++)
		evdns_server_request_add_a_reply(query, name, 1, &both[i], 60);
	evdns_server_request_respond(query, known ? 0 : DNS_ERR_NOTEXIST);
}

static void
connect_by_name(const char *name)
{
	struct sockaddr_in at;
	name_server = evdns_add_server_port_with_base(base, loopback_socket(SOCK_DGRAM, &at), 0,
	                                              resolve, NULL);
	dns = evdns_base_new(base, 0);
	evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&at, sizeof at, 0);
	use_connection(evhttp_connection_base_new(base, dns, name, ntohs(address.sin_port)));
	evhttp_connection_set_family(conn, AF_INET);
}

TEST_OURS(each_address_of_a_name_is_tried)
{
	refuse_on_second_address(address);
	connect_by_name("two.test");
	get();
	answer(OK);
	EXPECT_STORY("done:200:ok");
}
END_TEST

TEST(a_failed_lookup_is_not_retried)
{
	connect_by_name("none.test");
	evhttp_connection_set_retries(conn, 5);
	get();
	get();
	EXPECT_STORY("error:EOF done:NULL error:EOF done:NULL");
	ck_assert_int_eq(lookups, 2);
}
END_TEST

static void
note_dns_error(struct evhttp_request *req, void *unused)
{
	int error = bufferevent_socket_get_dns_error(evhttp_connection_get_bufferevent(conn));
	note("%s", error == EVUTIL_EAI_NONAME ? "no such name" : evutil_gai_strerror(error));
}

TEST(the_lookups_error_is_kept_until_the_next_lookup)
{
	connect_by_name("none.test");
	make(evhttp_request_new(note_dns_error, NULL), EVHTTP_REQ_GET, "/");
	EXPECT_STORY("no such name");
	get();
	ck_assert_int_eq(bufferevent_socket_get_dns_error(evhttp_connection_get_bufferevent(conn)),
	                 0);
	EXPECT_STORY("error:EOF done:NULL");
}
END_TEST

TEST_EACH(a_retry_reuses_the_address_on_request, 2)
{
	reserve_port();
	connect_by_name("one.test");
	evhttp_connection_set_flags(conn, _i ? EVHTTP_CON_REUSE_CONNECTED_ADDR : 0);
	evhttp_connection_set_retries(conn, 2);
	get();
	seconds_until("done:0:");
	ck_assert_int_eq(lookups, _i ? 1 : 3);
}
END_TEST

TEST_EACH(the_address_that_worked_is_reused_on_request, 2)
{
	connect_by_name("one.test");
	evhttp_connection_set_flags(conn, _i ? EVHTTP_CON_REUSE_CONNECTED_ADDR : 0);
	for (int i = 0; i < 2; i++) {
		get();
		close(answer(OK));
		EXPECT_STORY("done:200:ok close");
	}
	ck_assert_int_eq(lookups, _i ? 1 : 2);
}
END_TEST

TEST_OURS_EACH(a_lookup_may_be_abandoned, 2)
{
	connect_by_name("one.test");
	struct evhttp_request *req = get();
	if (_i)
		use_connection(evhttp_connection_base_new(base, dns, "one.test", 1));
	else
		evhttp_cancel_request(req);
	EXPECT_STORY(_i ? "" : "error:CANCEL");
	ck_assert_int_eq(accept(listener, NULL, NULL), -1);
}
END_TEST

static void
count_and_ask_again(struct evhttp_request *req, void *count)
{
	if (++*(int *)count < 3000)
		evhttp_make_request(conn, evhttp_request_new(count_and_ask_again, count),
		                    EVHTTP_REQ_GET, "/");
}

TEST_OURS(a_failure_that_comes_at_once_is_told_inside_the_call_but_never_nests)
{
	int count = 0;
	use_connection(
		evhttp_connection_base_bufferevent_unix_new(base, NULL, "/nonexistent/socket"));
	make(evhttp_request_new(count_and_ask_again, &count), EVHTTP_REQ_GET, "/");
	ck_assert_int_eq(count, 1);
	event_base_dispatch(base);
	ck_assert_int_eq(count, 3000);
}
END_TEST

TEST_OURS_EACH(freeing_the_resolver_ends_the_requests_that_wait_for_it, 4)
{
	bool fails_requests = _i % 2, connection_goes_next = _i / 2;
	connect_by_name("one.test");
	get();
	get();
	evdns_base_free(dns, fails_requests);
	evdns_close_server_port(name_server);
	dns = NULL;
	if (connection_goes_next)
		use_connection(evhttp_connection_base_new(base, NULL, "127.0.0.1", 1));
	EXPECT_STORY(connection_goes_next ? "" : "error:EOF done:NULL error:EOF done:NULL");
}
END_TEST

TEST_OURS(a_connect_timeout_may_be_lifted_meanwhile)
{
	ignore_connections();
	get();
	evhttp_connection_set_connect_timeout_tv(conn, NULL);
	run_for_ms(100000);
	EXPECT_STORY("");
}
END_TEST

TEST(a_local_address_of_another_family_fails_the_request)
{
	evhttp_connection_set_family(conn, AF_INET);
	evhttp_connection_set_local_address(conn, "::1");
	/* It is -1 on a host that has no such address. */
	if (evhttp_make_request(conn, new_request(), EVHTTP_REQ_GET, "/") == 0)
		EXPECT_STORY("error:EOF done:NULL");
	ck_assert_int_eq(accept(listener, NULL, NULL), -1);
}
END_TEST
