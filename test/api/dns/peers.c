/* Our resolver against Unbound, and dig against our server. */
#include "zone.h"

#include "support/process.h"

static struct process peer;
static int results;

static void
tear_down(void)
{
	process_stop(&peer);
	resolver_tear_down();
}

TEST_FIXTURE(base_set_up, tear_down)

/* It serves one zone from a file, and is barred from asking anyone else. */
static const char unbound_conf[] =
	"server:\n"
	" interface: 127.0.0.1\n port: %d\n do-ip6: no\n"
	" do-not-query-address: 0.0.0.0/0\n outgoing-interface: 127.0.0.1\n"
	" do-daemonize: no\n chroot: \"\"\n username: \"\"\n pidfile: \"\"\n"
	" directory: \"/\"\n use-syslog: no\n module-config: \"iterator\"\n"
	" local-zone: \".\" refuse\n local-zone: \"zone.test.\" transparent\n"
	" local-data-ptr: \"192.0.2.1 60 host.zone.test\"\n"
	"auth-zone:\n name: \"zone.test.\"\n zonefile: \"%s\"\n";

static void
start_unbound(void)
{
	char text[4096] = "$ORIGIN zone.test.\n$TTL 60\n@ SOA ns admin 1 60 60 60 25\n@ NS ns\n"
			  "host A 192.0.2.1\nhost AAAA 2001:db8::1\n"
			  "www 30 CNAME middle\nmiddle CNAME host\n"
			  "@ 60 MX 10 host\n_x._tcp SRV 1 2 443 host\nsite CNAME _x._tcp\n"
			  "text TXT \"v=spf1 -all\" \"\" two\n@ CAA 0 issue \";\"\n"
			  "_x._udp PTR a\\.b\n";
	for (int i = 1; i <= 60; i++)
		sprintf(strchr(text, '\0'), "big A 192.0.2.%d\n", i);
	const char *zone_file = file_of(text);
	open_nameserver(&first);
	snprintf(text, sizeof text, unbound_conf, ntohs(first.address.sin_port), zone_file);
	const char *argv[] = { "unbound", "-d", "-c", file_of(text), NULL };
	close(first.udp);
	close(first.tcp);
	process_start(&peer, argv);
	RUN_UNTIL(process_ended(&peer) || strstr(peer.output, "start of service") != NULL);
	ck_assert_msg(!process_ended(&peer), "%s", peer.output);
}

static void
on_records(int result, char type, int count, int ttl, void *addresses, void *unused)
{
	results++;
	if (count > 1)
		note("%d addresses", count);
	else
		note_records(result, type, count, ttl, addresses, NULL);
}

static void
on_host(int result, struct evutil_addrinfo *list, void *unused)
{
	results++;
	note_host(result, list, NULL);
}

static const char *
outcome(const void *request)
{
	ck_assert_ptr_nonnull(request);
	RUN_UNTIL(results > 0);
	results = 0;
	return story();
}

static const char *
addresses_of(const char *name, int flags)
{
	return outcome(evdns_base_resolve_ipv4(dns, name, flags, on_records, NULL));
}

static void
expect_small_answers(void)
{
	struct evutil_addrinfo hints = { EVUTIL_AI_CANONNAME, .ai_socktype = SOCK_STREAM };
	struct in_addr address = { .s_addr = inet_addr("192.0.2.1") };
	ck_assert_str_eq(addresses_of("host.zone.test", 0), "192.0.2.1/60");
	ck_assert_str_eq(addresses_of("www.zone.test", 0), "192.0.2.1/30");
	ck_assert_str_eq(addresses_of("none.zone.test", 0), "error-3/25");
	ck_assert_str_eq(addresses_of("zone.test", 0), "error-70/25");
	ck_assert_str_eq(outcome(evdns_base_resolve_reverse(dns, &address, 0, on_records, NULL)),
	                 "host.zone.test/60");
	const char *host =
		outcome(evdns_getaddrinfo(dns, "www.zone.test", "1", &hints, on_host, NULL));
	ck_assert_msg(strcasecmp(host, "192.0.2.1#1 (host.zone.test) 2001:db8::1#1") == 0, "%s",
	              host);
}

TEST_OURS(resolver_works_against_unbound_over_udp_edns_and_tcp)
{
	if (!have_program("unbound"))
		return;
	start_unbound();
	dns = evdns_base_new(base, 0);
	use_nameserver(&first.address);

	expect_small_answers();
	ck_assert_str_eq(addresses_of("big.zone.test", DNS_QUERY_IGNTC), "error-65/0");
	ck_assert_str_eq(addresses_of("big.zone.test", 0), "32 addresses");
	set_option("edns-udp-size", "1232");
	ck_assert_str_eq(addresses_of("big.zone.test", DNS_QUERY_IGNTC), "60 addresses");
	set_option("use-vc", NULL);
	expect_small_answers();
}

static void
on_any_records(int result, struct eventail_dns_record *records, int count, int ttl, void *unused)
{
	results++;
	if (count > 1)
		note("%d records", count);
	else
		note_any_records(result, records, count, ttl, NULL);
}

static const struct {
	const char *name;
	int type;
	const char *outcome;
} questions[] = {
	{ "_x._tcp", EVENTAIL_DNS_SRV, "_x._tcp.zone.test 33 60 1 2 443 host.zone.test;" },
	{ "site", EVENTAIL_DNS_SRV, "_x._tcp.zone.test 33 60 1 2 443 host.zone.test;" },
	{ "zone.test", EVENTAIL_DNS_MX, "zone.test 15 60 10 host.zone.test;" },
	{ "text", EVENTAIL_DNS_TXT, "text.zone.test 16 60 [11:v=spf1 -all][0:][3:two];" },
	{ "zone.test", EVENTAIL_DNS_NS, "zone.test 2 60 ns.zone.test;" },
	{ "www", EVENTAIL_DNS_CNAME, "www.zone.test 5 30 middle.zone.test;" },
	{ "zone.test", EVENTAIL_DNS_SOA,
	  "zone.test 6 60 ns.zone.test admin.zone.test 1 60 60 60 25;" },
	{ "_x._udp", EVENTAIL_DNS_PTR, "_x._udp.zone.test 12 60 a\\.b.zone.test;" },
	{ "www", EVENTAIL_DNS_A, "host.zone.test 1 60 c0000201;" },
	{ "host", EVENTAIL_DNS_AAAA, "host.zone.test 28 60 20010db8000000000000000000000001;" },
	{ "zone.test", 257, "zone.test 257 60 000569737375653b;" },
	{ "big", EVENTAIL_DNS_A, "60 records" },
	{ "host.zone.test.", EVENTAIL_DNS_MX, "error-70/25" },
	{ "none.zone.test.", EVENTAIL_DNS_SRV, "error-3/25" },
};

TEST_OURS(each_type_of_record_is_read_from_unbound)
{
	if (!have_program("unbound"))
		return;
	start_unbound();
	dns = evdns_base_new(base, 0);
	use_nameserver(&first.address);
	evdns_base_search_add(dns, "zone.test");
	for (int i = 0; i < 2 * COUNT(questions); i++) {
		int flags = i % 2 ? DNS_QUERY_USEVC : 0;
		const char *told = outcome(eventail_dns_query(dns, questions[i / 2].name,
		                                              questions[i / 2].type, flags,
		                                              on_any_records, NULL));
		ck_assert_str_eq(told, questions[i / 2].outcome);
	}
}

static const struct {
	const char *name, *option, *expected[2];
} digs[] = {
	{ "www.test",
	  "+notcp",
	  { "CNAME\thost.test.\nhost.test.\t\t60\tIN\tA\t192.0.2.1\n", "udp: 512" } },
	{ "www.test", "+tcp", { "ANSWER: 2,", "A\t192.0.2.1\n" } },
	{ "none.test", "+noedns", { "status: NXDOMAIN", "ADDITIONAL: 0" } },
	{ "big.test", "+noedns", { "retrying in TCP mode", "ANSWER: 100," } },
	{ "big.test", "+ignore", { "flags: qr tc rd;", "A\t192.0.2.20\n" } },
	{ "host.test", "+opcode=notify", { "opcode: NOTIFY", "status: NOTIMP" } },
};

TEST_OURS_EACH(dig_works_against_the_server_over_udp_and_tcp, COUNT(digs))
{
	struct zone zone;
	char port[8];
	if (!have_program("dig"))
		return;
	ck_assert(open_zone(&zone));
	snprintf(port, sizeof port, "%d", ntohs(zone.address.sin_port));
	const char *argv[] = { "dig", "-r",          "@127.0.0.1",    "-p",
		               port,  digs[_i].name, digs[_i].option, NULL };
	process_start(&peer, argv);
	RUN_UNTIL(process_ended(&peer));
	close_zone(&zone);

	ck_assert_msg(peer.status == 0 && strstr(peer.output, "malformed") == NULL &&
	                      strstr(peer.output, digs[_i].expected[0]) != NULL &&
	                      strstr(peer.output, digs[_i].expected[1]) != NULL,
	              "%.1500s", peer.output);
}
