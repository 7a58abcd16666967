/* Whose turn it is among the nameservers, and which of them are down.
 *
 *   up --REFUSED, a failed send, or too many timeouts--> down --any answer--> up
 *
 * Those that are up take turns; if none is, all do. A server that is down is always either waiting
 * for its next probe or being probed, at growing intervals. */
#include "dns/resolver/health.h"

#include "dns/log.h"
#include "sys/assert.h"

struct et_dns_nameserver *
et_dns_pick_server(struct evdns_base *dns)
{
	struct et_dns_nameserver *server;
	et_assert(dns->server_count > 0 && dns->servers_up <= dns->server_count);
	do {
		server = dns->next_server ? dns->next_server : TAILQ_FIRST(&dns->servers);
		dns->next_server = TAILQ_NEXT(server, link);
	} while (server->is_down && dns->servers_up > 0);
	return server;
}

struct et_dns_nameserver *
et_dns_pick_other_server(struct et_dns_nameserver *server)
{
	struct et_dns_nameserver *next = et_dns_pick_server(server->dns);
	return next != server ? next : et_dns_pick_server(server->dns);
}

struct et_dns_nameserver *
et_dns_pick_server_except(struct evdns_base *dns, uint64_t excluded)
{
	struct et_dns_nameserver *server, *fallback = NULL;
	TAILQ_FOREACH(server, &dns->servers, link) {
		if (server->bit & excluded)
			continue;
		if (!server->is_down)
			return server;
		if (fallback == NULL)
			fallback = server;
	}
	return fallback;
}

static void
schedule_probe(struct et_dns_nameserver *server, int64_t interval_ns)
{
	struct evdns_base *dns = server->dns;
	server->probe_interval_ns =
		ET_MIN(interval_ns, dns->options.max_probe_timeout_s * ET_NS_PER_S);
	et_dns_deadline_set(&dns->probe_timeouts, dns->events, &server->probe_due,
	                    server->probe_interval_ns);
}

void
et_dns_stop_probing(struct et_dns_nameserver *server)
{
	et_dns_deadline_clear(&server->dns->probe_timeouts, &server->probe_due);
	et_dns_query_stop(&server->probe);
}

static void
on_probe_failed(struct et_dns_query *probe, int result)
{
	struct et_dns_nameserver *server = ET_CONTAINER_OF(probe, struct et_dns_nameserver, probe);
	schedule_probe(server,
	               server->probe_interval_ns * probe->dns->options.probe_backoff_factor);
}

/* The name is libevent's choice, which firewall rules and test servers may expect. */
void
et_dns_on_probe_due(struct et_dns_deadline *due)
{
	struct et_dns_nameserver *server =
		ET_CONTAINER_OF(due, struct et_dns_nameserver, probe_due);
	et_dns_query_init(&server->probe, server->dns, et_span_of("google.com"), ET_DNS_A,
	                  DNS_QUERY_NO_SEARCH, on_probe_failed);
	et_dns_query_start_probe(&server->probe, server);
}

void
et_dns_server_failed(struct et_dns_nameserver *server, const char *why)
{
	struct evdns_base *dns = server->dns;
	char text[ET_DNS_PEER_TEXT_SIZE];
	if (server->is_down)
		return;
	server->is_down = true;
	dns->servers_up--;
	schedule_probe(server, dns->options.initial_probe_timeout_ns);
	et_dns_log(ET_LOG_MSG, "Nameserver %s has failed: %s",
	           et_dns_peer_text(&server->address, text), why);
	if (dns->servers_up == 0)
		et_dns_log(ET_LOG_MSG, "All nameservers have failed");
}

void
et_dns_server_timed_out(struct et_dns_nameserver *server, bool was_last_attempt)
{
	if (was_last_attempt ||
	    (!server->is_down && ++server->timeouts_in_a_row > server->dns->options.max_timeouts))
		et_dns_server_failed(server, "request timed out.");
}

void
et_dns_server_answered(struct et_dns_nameserver *server)
{
	char text[ET_DNS_PEER_TEXT_SIZE];
	server->timeouts_in_a_row = 0;
	if (!server->is_down)
		return;
	server->is_down = false;
	server->dns->servers_up++;
	et_dns_log(ET_LOG_MSG, "Nameserver %s is back up",
	           et_dns_peer_text(&server->address, text));
	et_dns_stop_probing(server);
}
