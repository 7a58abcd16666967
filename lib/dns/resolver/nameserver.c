#include "dns/resolver/nameserver.h"

#include <string.h>

#include "dns/log.h"
#include "dns/resolver/health.h"
#include "sys/alloc.h"

enum { DNS_PORT = 53 };

enum et_dns_added
et_dns_open_socket(const struct et_dns_nameserver *server, int type,
                   const struct et_dns_peer *source, et_socket_t *fd)
{
	*fd = et_socket_open(server->address.any.sa_family, type, ET_SOCKET_OURS);
	if (et_public_result(*fd) < 0)
		return ET_DNS_ADD_NO_SOCKET;
	int err = source->size > 0 ? et_socket_bind(*fd, &source->any, source->size) : 0;
	if (err == 0)
		return ET_DNS_ADDED;
	et_socket_close(*fd);
	et_set_socket_error(-err);
	return ET_DNS_ADD_CANNOT_BIND;
}

void
et_dns_set_active(struct evdns_base *dns, bool active)
{
	struct et_dns_nameserver *server;
	if (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE)
		TAILQ_FOREACH(server, &dns->servers, link)
			et_dns_udp_listen(&server->udp.endpoint, active);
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

static struct et_dns_nameserver *
find_server(struct evdns_base *dns, const struct et_dns_peer *address)
{
	struct et_dns_nameserver *server;
	TAILQ_FOREACH(server, &dns->servers, link)
		if (is_same_server(&server->address, address))
			break;
	return server;
}

static uint64_t
unused_bit(const struct evdns_base *dns)
{
	uint64_t unused = UINT64_MAX;
	struct et_dns_nameserver *server;
	TAILQ_FOREACH(server, &dns->servers, link)
		unused &= ~server->bit;
	return unused != 0 ? unused & -unused : UINT64_C(1) << dns->server_count % 64;
}

static enum et_dns_added
add_locked(struct evdns_base *dns, const struct et_dns_peer *address, enum et_dns_origin origin)
{
	struct et_dns_nameserver *server = find_server(dns, address);
	if (server != NULL) {
		if (server->origin == ET_DNS_NO_LONGER_LISTED)
			server->origin = origin;
		return ET_DNS_ADD_DUPLICATE;
	}
	if (!et_dns_has_loop(dns))
		return ET_DNS_ADD_NO_SOCKET;
	if ((server = et_calloc(1, sizeof *server)) == NULL)
		return ET_DNS_ADD_NO_MEMORY;

	server->dns = dns;
	server->bit = unused_bit(dns);
	server->origin = origin;
	server->address = *address;
	if (!is_loopback(address))
		server->source = dns->options.bind_to;
	TAILQ_INIT(&server->tcp.queries);
	enum et_dns_added result = et_dns_udp_client_open(server);
	if (result != ET_DNS_ADDED) {
		et_free(server);
		return result;
	}
	TAILQ_INSERT_TAIL(&dns->servers, server, link);
	dns->server_count++;
	dns->servers_up++;
	et_dns_udp_client_connect(TAILQ_FIRST(&dns->servers));
	et_dns_udp_client_connect(server);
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
	int result = add_locked(dns, &address, ET_DNS_BY_PROGRAM);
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
	et_set_address_length((struct sockaddr *)&v4, sizeof v4);
	return evdns_base_nameserver_sockaddr_add(dns, (struct sockaddr *)&v4, sizeof v4, 0);
}

static void
default_port(struct et_dns_peer *address)
{
	if (*et_dns_port_of(address) == 0)
		*et_dns_port_of(address) = htons(DNS_PORT);
}

enum et_dns_added
et_dns_list_server(struct evdns_base *dns, struct et_dns_peer *address)
{
	default_port(address);
	return add_locked(dns, address, ET_DNS_LISTED);
}

void
et_dns_relabel_servers(struct evdns_base *dns, enum et_dns_origin from, enum et_dns_origin to)
{
	struct et_dns_nameserver *server;
	TAILQ_FOREACH(server, &dns->servers, link)
		if (server->origin == from)
			server->origin = to;
}

int
evdns_base_nameserver_ip_add(struct evdns_base *dns, const char *ip_as_string)
{
	struct et_dns_peer address;
	if (!et_dns_parse_peer(ip_as_string, &address)) {
		et_dns_log(ET_LOG_WARN, "The nameserver \"%s\" is not an IP address", ip_as_string);
		return ET_DNS_ADD_MALFORMED;
	}
	default_port(&address);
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
	et_socket_t fd = server ? server->udp.endpoint.socket.fd : -1;
	if (server != NULL)
		server->udp.is_kept = true;
	et_unlock(dns->lock);
	return fd;
}

/* Closing waits for callbacks that take the lock, so only this first step is done with it held. */
static void
begin_closing(struct et_dns_nameserver *server)
{
	server->is_closing = true;
	et_dns_udp_flush(&server->udp.endpoint);
	et_dns_deadline_clear(&server->dns->idle_timeouts, &server->tcp.idle_timeout);
}

static void
close_all(struct et_dns_nameservers *removed)
{
	struct et_dns_nameserver *server, *next;
	TAILQ_FOREACH_SAFE(server, removed, link, next) {
		et_dns_udp_client_close(server);
		et_dns_tcp_close(&server->tcp.connection);
		et_free(server);
	}
}

void
et_dns_remove_unlisted_servers(struct evdns_base *dns)
{
	struct et_dns_nameservers removed = TAILQ_HEAD_INITIALIZER(removed);
	struct et_dns_nameserver *server, *next;
	TAILQ_FOREACH_SAFE(server, &dns->servers, link, next) {
		if (server->origin != ET_DNS_NO_LONGER_LISTED)
			continue;
		TAILQ_REMOVE(&dns->servers, server, link);
		TAILQ_INSERT_TAIL(&removed, server, link);
		dns->server_count--;
		dns->servers_up -= !server->is_down;
		dns->next_server = NULL;
	}
	TAILQ_FOREACH(server, &removed, link) {
		et_dns_stop_probing(server);
		et_dns_move_queries_from(server);
		begin_closing(server);
	}
	close_all(&removed);
}

int
evdns_base_clear_nameservers_and_suspend(struct evdns_base *dns)
{
	struct et_dns_nameservers removed = TAILQ_HEAD_INITIALIZER(removed);
	struct et_dns_nameserver *server;

	et_lock(dns->lock);
	TAILQ_CONCAT(&removed, &dns->servers, link);
	dns->server_count = dns->servers_up = 0;
	dns->next_server = NULL;
	TAILQ_FOREACH(server, &removed, link)
		et_dns_stop_probing(server);
	et_dns_requeue_queries(dns);
	TAILQ_FOREACH(server, &removed, link)
		begin_closing(server);
	et_dns_cache_forget_learned(&dns->cache);
	et_unlock(dns->lock);

	close_all(&removed);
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
