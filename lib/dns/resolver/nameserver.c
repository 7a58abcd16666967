#include "dns/resolver/nameserver.h"

#include <stdio.h>
#include <string.h>

#include "dns/log.h"
#include "dns/resolver/transport.h"
#include "sys/alloc.h"
#include "wire/address.h"

enum { DNS_PORT = 53 };

const char *
et_dns_peer_text(const struct et_dns_peer *peer, char text[ET_DNS_PEER_TEXT_SIZE])
{
	char host[INET6_ADDRSTRLEN];
	if (peer->any.sa_family == AF_INET) {
		et_format_ipv4(&peer->v4.sin_addr, host);
		snprintf(text, ET_DNS_PEER_TEXT_SIZE, "%s:%hu", host, ntohs(peer->v4.sin_port));
	} else {
		et_format_ipv6(&peer->v6.sin6_addr, host);
		snprintf(text, ET_DNS_PEER_TEXT_SIZE, "[%s]:%hu", host, ntohs(peer->v6.sin6_port));
	}
	return text;
}

struct et_dns_nameserver *
et_dns_pick_server(struct evdns_base *dns)
{
	struct et_dns_nameserver *server;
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

static void
stop_probing(struct et_dns_nameserver *server)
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
	stop_probing(server);
}

static bool
is_loopback(const struct et_dns_peer *peer)
{
	if (peer->any.sa_family == AF_INET)
		return ntohl(peer->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(&peer->v6.sin6_addr);
}

/* Link-local addresses on two interfaces are two servers. */
static bool
is_same_server(const struct et_dns_peer *a, const struct et_dns_peer *b)
{
	return evutil_sockaddr_cmp(&a->any, &b->any, 1) == 0 &&
	       (a->any.sa_family == AF_INET || a->v6.sin6_scope_id == b->v6.sin6_scope_id);
}

static enum et_dns_added
add_locked(struct evdns_base *dns, const struct et_dns_peer *address)
{
	struct et_dns_nameserver *server;
	TAILQ_FOREACH(server, &dns->servers, link)
		if (is_same_server(&server->address, address))
			return ET_DNS_ADD_DUPLICATE;
	if (!et_dns_has_loop(dns))
		return ET_DNS_ADD_NO_SOCKET;
	if ((server = et_calloc(1, sizeof *server)) == NULL)
		return ET_DNS_ADD_NO_MEMORY;

	server->dns = dns;
	server->bit = UINT64_C(1) << dns->server_count % 64;
	server->address = *address;
	if (!is_loopback(address))
		server->source = dns->options.bind_to;
	TAILQ_INIT(&server->on_connection);
	enum et_dns_added result = et_dns_channel_open(server);
	if (result != ET_DNS_ADDED) {
		et_free(server);
		return result;
	}
	TAILQ_INSERT_TAIL(&dns->servers, server, link);
	dns->server_count++;
	dns->servers_up++;
	et_dns_channel_connect(TAILQ_FIRST(&dns->servers));
	et_dns_channel_connect(server);
	return ET_DNS_ADDED;
}

int
evdns_base_nameserver_sockaddr_add(struct evdns_base *dns, const struct sockaddr *sa,
                                   ev_socklen_t len, unsigned flags)
{
	struct et_dns_peer address = { .size = len };
	if (len > sizeof address.storage)
		return ET_DNS_ADD_NO_SOCKET;
	memcpy(&address.storage, sa, len);
	if (!(address.any.sa_family == AF_INET && len >= sizeof address.v4) &&
	    !(address.any.sa_family == AF_INET6 && len >= sizeof address.v6))
		return ET_DNS_ADD_NO_SOCKET;

	et_lock(dns->lock);
	int result = add_locked(dns, &address);
	et_unlock(dns->lock);
	return result;
}

int
evdns_base_nameserver_add(struct evdns_base *dns, unsigned long int address)
{
	struct sockaddr_in v4 = {
		.sin_family = AF_INET,
		.sin_port = htons(DNS_PORT),
		.sin_addr.s_addr = (in_addr_t)address,
	};
	return evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&v4, sizeof v4, 0);
}

int
evdns_base_nameserver_ip_add(struct evdns_base *dns, const char *ip_as_string)
{
	struct et_dns_peer address;
	if (!et_dns_parse_peer(ip_as_string, &address)) {
		et_dns_log(ET_LOG_WARN, "The nameserver \"%s\" is not an IP address", ip_as_string);
		return ET_DNS_ADD_MALFORMED;
	}
	if (*et_dns_port_of(&address) == 0)
		*et_dns_port_of(&address) = htons(DNS_PORT);
	return evdns_base_nameserver_sockaddr_add(dns, &address.any, address.size, 0);
}

int
evdns_base_count_nameservers(struct evdns_base *dns)
{
	et_lock(dns->lock);
	int count = (int)dns->server_count;
	et_unlock(dns->lock);
	return count;
}

static struct et_dns_nameserver *
server_at(struct evdns_base *dns, int index)
{
	struct et_dns_nameserver *server = index < 0 ? NULL : TAILQ_FIRST(&dns->servers);
	while (server != NULL && index-- > 0)
		server = TAILQ_NEXT(server, link);
	return server;
}

int
evdns_base_get_nameserver_addr(struct evdns_base *dns, int idx, struct sockaddr *sa,
                               ev_socklen_t len)
{
	et_lock(dns->lock);
	struct et_dns_nameserver *server = server_at(dns, idx);
	int size = server ? (int)server->address.size : -1;
	if (server != NULL && server->address.size <= len)
		memcpy(sa, &server->address.storage, server->address.size);
	et_unlock(dns->lock);
	return size;
}

int
evdns_base_get_nameserver_fd(struct evdns_base *dns, int idx)
{
	et_lock(dns->lock);
	struct et_dns_nameserver *server = server_at(dns, idx);
	int fd = server ? server->channel.udp.socket.fd : -1;
	if (server != NULL)
		server->channel.is_kept = true;
	et_unlock(dns->lock);
	return fd;
}

int
evdns_base_clear_nameservers_and_suspend(struct evdns_base *dns)
{
	struct et_dns_nameservers retired = TAILQ_HEAD_INITIALIZER(retired);
	struct et_dns_nameserver *server, *next;

	et_lock(dns->lock);
	TAILQ_CONCAT(&retired, &dns->servers, link);
	dns->server_count = dns->servers_up = 0;
	dns->next_server = NULL;
	TAILQ_FOREACH(server, &retired, link)
		stop_probing(server);
	et_dns_recall_queries(dns);
	TAILQ_FOREACH(server, &retired, link)
		et_dns_transport_retire(server);
	et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);

	TAILQ_FOREACH_SAFE(server, &retired, link, next) {
		et_dns_transport_close(server);
		et_free(server);
	}
	return 0;
}

int
evdns_base_resume(struct evdns_base *dns)
{
	et_lock(dns->lock);
	et_dns_start_waiting(dns);
	et_unlock(dns->lock);
	return 0;
}
