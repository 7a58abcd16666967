/* bufferevent_socket_connect_hostname through a resolver. */
#include "zone.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>

static struct zone zone;
static struct bufferevent *stream;
static struct nameserver service; /* Only its TCP port is used. */
static int events_seen;

static void
note_event(struct bufferevent *bev, short what, void *unused)
{
	events_seen++;
	note("%s", what == BEV_EVENT_CONNECTED ? "connected" : "failed");
}

static void
set_up(void)
{
	base_set_up();
	ck_assert(open_zone(&zone));
	dns = evdns_base_new(base, 0);
	use_nameserver(&zone.address);
	open_nameserver(&service);
	stream = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	bufferevent_setcb(stream, NULL, NULL, note_event, NULL);
}

static void
tear_down(void)
{
	if (stream != NULL)
		bufferevent_free(stream);
	close_zone(&zone);
	resolver_tear_down();
}

TEST_FIXTURE(set_up, tear_down)

static void
connect_by_name(const char *name)
{
	ck_assert_int_eq(bufferevent_socket_connect_hostname(stream, dns, AF_INET, name,
	                                                     ntohs(service.address.sin_port)),
	                 0);
}

/* The name has 127.0.0.2 first, where the test holds the port without listening. */
TEST_OURS_EACH(each_address_is_tried_before_failure_is_reported, 2)
{
	refuse_on_second_address(service.address);
	if (_i == 0)
		listen(service.tcp, 1);
	connect_by_name("local.test");
	RUN_UNTIL(events_seen > 0);
	EXPECT(_i ? "failed" : "connected");
	ck_assert_int_eq(bufferevent_socket_get_dns_error(stream), 0);
}

TEST(unknown_name_is_a_dns_error)
{
	connect_by_name("none.test");
	RUN_UNTIL(events_seen > 0);
	EXPECT("failed");
	ck_assert_int_eq(bufferevent_socket_get_dns_error(stream), EVUTIL_EAI_NONAME);
}

static void
note_release(const void *data, size_t length, void *unused)
{
	note("released");
}

TEST_OURS(stream_that_is_freed_during_the_lookup_is_released)
{
	evbuffer_add_reference(bufferevent_get_output(stream), "x", 1, note_release, NULL);
	connect_by_name("none.test");
	bufferevent_free(stream);
	stream = NULL;
	settle();
	EXPECT("released");
}

/* Bit 0: the resolver fails its lookups. Bit 1: it goes first. Bit 2: the loop runs again. */
TEST_OURS_EACH(stream_and_resolver_may_be_freed_in_any_order_during_the_lookup, 8)
{
	connect_by_name("none.test");
	if (!(_i & 2))
		bufferevent_free(stream);
	evdns_base_free(dns, _i & 1);
	if (_i & 2)
		bufferevent_free(stream);
	stream = NULL;
	dns = NULL;
	if (_i & 4)
		settle();
	ck_assert_int_eq(events_seen, 0);
}
