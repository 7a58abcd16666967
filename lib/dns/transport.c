#include "dns/transport.h"

#include <unistd.h>

#include "dns/channel.h"

enum et_dns_added
et_dns_open_socket(const struct et_dns_nameserver *server, int type,
                   const struct et_dns_peer *source, int *fd)
{
	*fd = socket(server->address.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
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
	for (struct et_dns_channel *each = server->channels; each != NULL; each = each->older)
		et_dns_udp_flush(&each->udp);
	et_dns_deadline_clear(&server->dns->sweeps, &server->sweep_due);
	et_dns_deadline_clear(&server->dns->idle_timeouts, &server->idle_timeout);
}

void
et_dns_transport_close(struct et_dns_nameserver *server)
{
	et_dns_channels_close(server);
	et_dns_tcp_close(&server->tcp);
}

void
et_dns_set_active(struct evdns_base *dns, bool active)
{
	struct et_dns_nameserver *server;
	if (dns->flags & EVDNS_BASE_DISABLE_WHEN_INACTIVE)
		TAILQ_FOREACH(server, &dns->servers, link)
			et_dns_channels_listen(server, active);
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
	et_dns_udp_listen(&query->server->channels->udp, true);
	(query->over_tcp ? et_dns_send_over_tcp : et_dns_send_over_udp)(query, message, len);
}

/* Bursts */

void
et_dns_release_datagrams(struct evdns_base *dns)
{
	struct et_dns_nameserver *server;
	dns->batching = false;
	TAILQ_FOREACH(server, &dns->servers, link)
		et_dns_channels_flush(server);
}

static void
on_end_of_burst(evutil_socket_t fd, short what, void *arg)
{
	struct evdns_base *dns = arg;
	et_lock(dns->lock);
	dns->burst_tick = 0;
	et_dns_release_datagrams(dns);
	et_unlock(dns->lock);
}

/* An event, unlike deferred work, is never put off to a turn that may not come. But a more
 * urgent one could keep it waiting, or break the loop, while the queries' timeouts ran. */
void
et_dns_begin_burst(struct evdns_base *dns)
{
	if (event_base_get_npriorities(dns->events) > 1) {
		et_dns_release_datagrams(dns);
		return;
	}
	dns->burst_tick = et_clock_ns(ET_CLOCK_COARSE);
	event_assign(&dns->end_of_burst, dns->events, -1, 0, on_end_of_burst, dns);
	et_event_make_internal(&dns->end_of_burst);
	event_active(&dns->end_of_burst, EV_WRITE, 1);
}

void
et_dns_before_result(struct evdns_base *dns)
{
	if (dns->burst_tick == 0)
		return;
	et_lock(dns->lock);
	dns->batching = true;
	et_unlock(dns->lock);
}

/* Their timeouts are running, so queries wait for neither slow callbacks nor a broken loop. */
void
et_dns_after_result(struct evdns_base *dns)
{
	if (dns->burst_tick == 0)
		return;
	int64_t now = et_clock_ns(ET_CLOCK_COARSE);
	et_lock(dns->lock);
	dns->batching = false;
	if (dns->server_count > 0 && (now != dns->burst_tick || event_base_got_break(dns->events)))
		et_dns_release_datagrams(dns);
	dns->burst_tick = now;
	et_unlock(dns->lock);
}
