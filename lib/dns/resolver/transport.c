#include "dns/resolver/transport.h"

#include <unistd.h>

enum et_dns_added
et_dns_open_socket(const struct et_dns_nameserver *server, int type,
                   const struct et_dns_peer *source, int *fd)
{
	/* A sandbox may look for the protocol by number, as Tor's does. */
	int protocol = type == SOCK_STREAM ? IPPROTO_TCP : 0;
	*fd = socket(server->address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol);
	if (*fd < 0)
		return ET_DNS_ADD_NO_SOCKET;
	if (source->size == 0 || bind(*fd, &source->any, source->size) == 0)
		return ET_DNS_ADDED;
	int err = errno;
	close(*fd);
	errno = err;
	return ET_DNS_ADD_CANNOT_BIND;
}

void
et_dns_transport_retire(struct et_dns_nameserver *server)
{
	server->retired = true;
	et_dns_udp_flush(&server->channel.udp);
	et_dns_deadline_clear(&server->dns->idle_timeouts, &server->idle_timeout);
}

void
et_dns_transport_close(struct et_dns_nameserver *server)
{
	et_dns_channel_close(server);
	et_dns_tcp_close(&server->tcp);
}

void
et_dns_set_active(struct evdns_base *dns, bool active)
{
	struct et_dns_nameserver *server;
	if (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE)
		TAILQ_FOREACH(server, &dns->servers, link)
			et_dns_udp_listen(&server->channel.udp, active);
}

static void
randomize_case(struct evdns_base *dns, uint8_t *name, size_t len)
{
	uint64_t random[(ET_DNS_MAX_NAME + 63) / 64];
	et_random_draw(&dns->random, random, (len + 63) / 64 * sizeof *random);
	et_dns_mix_case(name, len, random);
}

void
et_dns_transmit(struct et_dns_query *query)
{
	struct evdns_base *dns = query->dns;
	uint8_t message[ET_DNS_MAX_QUERY_SIZE];
	struct et_dns_writer out;

	et_dns_write_begin(&out, message, sizeof message, (uint16_t)query->id.hash, ET_DNS_RD);
	et_dns_write_question(&out, &query->question);
	if (query->with_edns)
		et_dns_write_opt(&out, (uint16_t)dns->options.edns_udp_size, 0);
	size_t len = et_dns_write_end(&out);
	if (dns->options.randomize_case)
		randomize_case(dns, message + ET_DNS_HEADER_SIZE, query->question.name.len);

	/* This is a second try if it failed as the resolver became active. */
	et_dns_udp_listen(&query->server->channel.udp, true);
	if (query->over_tcp)
		et_dns_send_over_tcp(query, message, len);
	else
		et_dns_channel_send(query->server, message, len);
}
