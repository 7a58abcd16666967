/* Connecting by name, against a name server of our own. */
#include <pthread.h>
#include <stdio.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/thread.h>

#include "rig.h"

static struct evdns_base *dns;
static struct evdns_server_port *name_server;
static struct sockaddr_in target; /* On 127.0.0.1. */
static int listening, port;

static in_addr_t
loopback(int host)
{
	return htonl(INADDR_LOOPBACK - 1 + host);
}

/* "21.test" has the addresses 127.0.0.2 and 127.0.0.1, in that order. Other names have none. */
static void
answer(struct evdns_server_request *request, void *unused)
{
	const struct evdns_server_question *question = request->questions[0];
	in_addr_t addresses[4];
	int count = (int)strspn(question->name, "123");
	for (int i = 0; i < count && question->type == EVDNS_TYPE_A; i++) {
		addresses[i] = loopback(question->name[i] - '0');
		evdns_server_request_add_a_reply(request, question->name, 1, &addresses[i], 60);
	}
	evdns_server_request_respond(request, count ? 0 : DNS_ERR_NOTEXIST);
}

static void
set_up(void)
{
	struct sockaddr_in address;
	rig_set_up();
	name_server = evdns_add_server_port_with_base(base, loopback_socket(SOCK_DGRAM, &address),
	                                              0, answer, NULL);
	dns = evdns_base_new(base, 0);
	evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&address, sizeof address, 0);
	listening = loopback_socket(SOCK_STREAM, &target);
	port = ntohs(target.sin_port);
	open_on(-1, BEV_OPT_CLOSE_ON_FREE);
}

static void
tear_down(void)
{
	free_bev();
	if (base != NULL)
		settle();
	if (dns != NULL)
		evdns_base_free(dns, 0);
	if (name_server != NULL)
		evdns_close_server_port(name_server);
	rig_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
dial(const char *name)
{
	ck_assert_int_eq(bufferevent_socket_connect_hostname(bev, dns, AF_INET, name, port), 0);
}

/* Holds our port on 127.0.0.`host`, so that nobody else can answer there. */
static int
bind_neighbour(int host, struct sockaddr_in *address)
{
	need_more_loopback_addresses();
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	*address = target;
	address->sin_addr.s_addr = loopback(host);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)address, sizeof *address), 0);
	return fd;
}

static void
refuse_on(int host)
{
	bind_neighbour(host, &(struct sockaddr_in){ 0 });
}

TEST(bad_family_or_port_is_refused)
{
	ck_assert_int_eq(bufferevent_socket_connect_hostname(bev, dns, AF_UNIX, "1.test", port),
	                 -1);
	ck_assert_int_eq(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "1.test", 0), -1);
	ck_assert_int_eq(bufferevent_socket_connect_hostname(bev, dns, AF_INET, "1.test", 65536),
	                 -1);
	assert_next("");
}

TEST(output_waits_for_the_lookup_and_the_connect)
{
	dial("1.test");
	write_text(bev, "hello");
	assert_next("CONNECTED wrote:0");
	ck_assert_str_eq(received_text(accept(listening, NULL, NULL)), "hello");
}

TEST(without_a_resolver_the_lookup_is_made_on_the_spot)
{
	ck_assert_int_eq(
		bufferevent_socket_connect_hostname(bev, NULL, AF_UNSPEC, "127.0.0.1", port), 0);
	ck_assert_int_ge(bufferevent_getfd(bev), 0);
	assert_next("CONNECTED");
}

TEST(failed_lookup_is_error_alone_until_the_next_try)
{
	dial("nowhere.test");
	assert_next("ERROR");
	ck_assert_int_ne(bufferevent_socket_get_dns_error(bev), 0);
	dial("1.test");
	ck_assert_int_eq(bufferevent_socket_get_dns_error(bev), 0);
	assert_next("CONNECTED");
}

TEST_OURS(hints_reach_the_lookup)
{
	struct evutil_addrinfo hints = { .ai_flags = EVUTIL_AI_NUMERICHOST };
	ck_assert_int_eq(bufferevent_socket_connect_hostname_hints(bev, dns, NULL, "1.test", port),
	                 -1);
	ck_assert_int_eq(
		bufferevent_socket_connect_hostname_hints(bev, dns, &hints, "1.test", port), 0);
	assert_story("ERROR");
	ck_assert_int_eq(bufferevent_socket_get_dns_error(bev), EVUTIL_EAI_NONAME);
	bufferevent_socket_connect_hostname_hints(bev, dns, &hints, "127.0.0.1", port);
	assert_next("CONNECTED");
}

TEST_OURS_EACH(each_address_is_tried_in_turn, 2)
{
	if (_i == 1)
		need_a_second_connect();
	int given = _i ? socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0) : -1;
	open_on(given, BEV_OPT_CLOSE_ON_FREE);
	refuse_on(2);
	refuse_on(3);
	dial("321.test");
	bufferevent_enable(bev, EV_READ);
	write_text(bev, "third time");
	assert_next("CONNECTED wrote:0");
	ck_assert_str_eq(received_text(accept(listening, NULL, NULL)), "third time");
	ck_assert(given < 0 || bufferevent_getfd(bev) == given);
}

/* Whichever family is tried first, it refuses in one of the two runs. */
TEST_OURS_EACH(address_of_another_family_gets_another_socket, 2)
{
	int other = socket(AF_INET6, SOCK_STREAM, 0);
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6,
		                     .sin6_port = target.sin_port,
		                     .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	if (bind(other, (struct sockaddr *)&ipv6, sizeof ipv6) < 0)
		return; /* No IPv6 here. */
	if (_i == 1) {
		stop_listening(listening);
		listen(listening = other, 1);
	}
	FILE *hosts = tmpfile();
	fputs("::1 both.test\n127.0.0.1 both.test\n", hosts);
	ck_assert_int_eq(evdns_base_load_hosts(dns, path_to_reopen(hosts)), 0);
	fclose(hosts);

	bufferevent_socket_connect_hostname(bev, dns, AF_UNSPEC, "both.test", port);
	assert_next("CONNECTED");
	ck_assert_int_ge(accept(listening, NULL, NULL), 0);
}

TEST_OURS(address_that_does_not_answer_gets_one_timeout)
{
	struct sockaddr_in silent;
	stop_answering(bind_neighbour(2, &silent), &silent);
	bufferevent_set_timeouts(bev, MS(100), MS(100));
	bufferevent_enable(bev, EV_READ);
	dial("21.test");
	assert_after(100, "CONNECTED");
}

TEST(error_comes_once_when_every_address_refuses)
{
	refuse_on(2);
	refuse_on(3);
	dial("23.test");
	assert_next("ERROR");
	ck_assert_int_eq(event_errno, ECONNREFUSED);
	ck_assert_int_eq(bufferevent_socket_get_dns_error(bev), 0);
}

TEST(setfd_cancels_the_lookup_silently)
{
	dial("1.test");
	bufferevent_setfd(bev, -1);
	assert_next("");
	ck_assert_int_eq(accept(listening, NULL, NULL), -1);
}

TEST_OURS(free_cancels_the_lookup)
{
	dial("1.test");
	free_bev();
	assert_next("");
	ck_assert_int_eq(accept(listening, NULL, NULL), -1);
}

TEST_OURS(second_lookup_replaces_the_first)
{
	dial("nowhere.test");
	dial("1.test");
	assert_next("CONNECTED");
}

TEST(connect_to_an_address_replaces_the_lookup)
{
	dial("nowhere.test");
	ck_assert_int_eq(bufferevent_socket_connect(bev, (struct sockaddr *)&target, sizeof target),
	                 0);
	assert_next("CONNECTED");
}

/* Stream and resolver go in either order, and the base goes without another turn. */
TEST_OURS_EACH(everything_may_be_freed_during_a_lookup, 4)
{
	dial("1.test");
	if (_i & 1)
		free_bev();
	evdns_base_free(dns, _i >> 1);
	dns = NULL;
	evdns_close_server_port(name_server);
	name_server = NULL;
	rig_tear_down();
	assert_story("");
}

#ifdef EVTHREAD_USE_PTHREADS_IMPLEMENTED

static void *
take_the_answer(void *unused)
{
	for (int i = 0; i < 10; i++)
		event_base_loop(base, EVLOOP_NONBLOCK);
	return NULL;
}

static void
count_event(struct bufferevent *stream, short what, void *count)
{
	++*(int *)count;
}

/* The pause lets the answer get as far as the lock. Either order is right. */
TEST_OURS(lookup_is_guarded_by_a_lock_that_came_after_it)
{
	tear_down();
	ck_assert_int_eq(evthread_use_pthreads(), 0);
	set_up();
	dial("1.test");
	struct bufferevent *filter =
		bufferevent_filter_new(bev, NULL, NULL, BEV_OPT_THREADSAFE, NULL, NULL);
	int events = 0;
	bufferevent_setcb(filter, NULL, NULL, count_event, &events);
	pthread_t loop;
	bufferevent_lock(filter);
	ck_assert_int_eq(pthread_create(&loop, NULL, take_the_answer, NULL), 0);
	usleep(50000);
	bufferevent_setfd(bev, -1);
	bufferevent_unlock(filter);
	pthread_join(loop, NULL);
	settle();
	ck_assert_int_eq(events, 0);
	bufferevent_free(filter);
}

#endif
