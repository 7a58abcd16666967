/* Each thing that a program may do, from inside each kind of callback. */
#include "zone.h"

#include <event2/listener.h>

#include "support/memory.h"

enum place { RECORDS, ALIAS, HOST, LISTED_HOST, UDP_REQUEST, TCP_REQUEST, PLACES };
enum action {
	CANCEL_ALL,
	FREE_AND_FAIL,
	FREE_IN_SILENCE,
	REPLACE_SERVERS,
	RECONFIGURE,
	ASK_AGAIN,
	CLOSE_PORTS,
	ACTIONS,
};

enum { LOOKUPS = 12 }; /* Of each kind: enough for a burst. */

static enum place place;
static enum action action;
static bool acted;
static struct zone zone;

static struct lookup {
	struct evdns_request *records;
	struct evdns_getaddrinfo_request *host;
	int results;
} lookups[2 * LOOKUPS + 2];
static int started, ended;

static void start(const char *name, int flags);

static void
act(void)
{
	for (int i = 0; action == CANCEL_ALL && i < started; i++) {
		if (lookups[i].records != NULL)
			evdns_cancel_request(NULL, lookups[i].records);
		if (lookups[i].host != NULL)
			evdns_getaddrinfo_cancel(lookups[i].host);
	}
	if (action == FREE_AND_FAIL || action == FREE_IN_SILENCE) {
		evdns_base_free(dns, action == FREE_AND_FAIL);
		dns = NULL;
	} else if (action == REPLACE_SERVERS) {
		evdns_base_clear_nameservers_and_suspend(dns);
		use_nameserver(&zone.address);
		evdns_base_resume(dns);
	} else if (action == RECONFIGURE) {
		set_option("max-inflight", "1");
		set_option("edns-udp-size", "4096");
		set_option("cache-size", "1");
		evdns_base_search_clear(dns);
		evdns_base_clear_host_addresses(dns);
		evdns_server_port_set_option(zone.tcp, EVDNS_SOPT_TCP_MAX_CLIENTS, 1);
		evdns_server_port_set_option(zone.tcp, EVDNS_SOPT_TCP_IDLE_TIMEOUT, 1);
	} else if (action == ASK_AGAIN) {
		fake_time_advance_us(1100 * 1000); /* For a new socket. */
		start("host.test", 0);
	} else if (action == CLOSE_PORTS) {
		close_zone(&zone);
		zone.udp = zone.tcp = NULL;
	}
}

static void
pass_through(enum place here)
{
	if (here == place && !acted) {
		acted = true;
		act();
	}
}

static void
end(struct lookup *lookup, bool succeeded)
{
	bool may_fail = action <= FREE_AND_FAIL || action == CLOSE_PORTS;
	ck_assert(succeeded || may_fail);
	ck_assert_int_eq(++lookup->results, 1);
	lookup->records = NULL;
	lookup->host = NULL;
	ended++;
}

static void
on_records(int result, char type, int count, int ttl, void *addresses, void *lookup)
{
	pass_through(type == DNS_CNAME ? ALIAS : RECORDS);
	if (type == DNS_CNAME)
		ck_assert_str_eq(addresses, "host.test");
	else
		end(lookup, result == DNS_ERR_NONE && *(uint32_t *)addresses == htonl(0xc0000201));
}

static void
on_host(int result, struct evutil_addrinfo *list, void *lookup)
{
	pass_through(((struct lookup *)lookup)->host ? HOST : LISTED_HOST);
	end(lookup, result == 0 && list->ai_addr->sa_family == AF_INET);
	if (list != NULL)
		evutil_freeaddrinfo(list);
}

static void
start(const char *name, int flags)
{
	struct lookup *lookup = &lookups[started++];
	lookup->records = evdns_base_resolve_ipv4(dns, name, flags, on_records, lookup);
}

static void
start_host(const char *name)
{
	struct lookup *lookup = &lookups[started++];
	lookup->host = evdns_getaddrinfo(dns, name, "80", NULL, on_host, lookup);
}

static void
on_request(struct evdns_server_request *request, void *here)
{
	pass_through(*(enum place *)here);
	serve_zone(request, NULL);
}

static void
play(void)
{
	static enum place udp_request = UDP_REQUEST, tcp_request = TCP_REQUEST;
	struct nameserver sockets;
	open_nameserver(&sockets);
	struct evconnlistener *listener =
		evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE, 16, sockets.tcp);
	zone = (struct zone){
		sockets.address,
		evdns_add_server_port_with_base(base, sockets.udp, 0, on_request, &udp_request),
		evdns_add_server_port_with_listener(base, listener, 0, on_request, &tcp_request),
	};
	dns = evdns_base_new(base, 0);
	use_nameserver(&zone.address);
	evdns_base_search_add(dns, "corp.test");
	evdns_base_load_hosts(dns, NULL);
	for (int i = 0; i < LOOKUPS; i++) {
		start("www", DNS_CNAME_CALLBACK | (i % 4 == 3 ? DNS_QUERY_USEVC : 0));
		start_host("host");
	}
	start_host("localhost");

	RUN_UNTIL(acted);
	if (action == FREE_IN_SILENCE)
		settle();
	else
		RUN_UNTIL(ended == started);
	close_zone(&zone);
}

TEST_OURS_EACH(each_lookup_ends_once_and_nothing_leaks, (PLACES * ACTIONS))
{
	place = _i / ACTIONS;
	action = _i % ACTIONS;
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	watch_memory();
	base_set_up();
	base_tear_down();
	long before = live_blocks();
#endif
	base_set_up_with_fake_time();
	play();
	resolver_tear_down();
#ifndef EVENT__DISABLE_MM_REPLACEMENT
	ck_assert_int_eq(live_blocks(), before);
#endif
}
