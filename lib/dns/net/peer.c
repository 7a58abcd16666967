#include "dns/net/peer.h"

#include <event2/util.h>

#include "sys/text.h"
#include "wire/address.h"

in_port_t *
et_dns_port_of(struct et_dns_peer *peer)
{
	return peer->any.sa_family == AF_INET ? &peer->v4.sin_port : &peer->v6.sin6_port;
}

bool
et_dns_parse_peer(const char *text, struct et_dns_peer *peer)
{
	struct et_dns_peer parsed = { 0 };
	int size = sizeof parsed.storage;
	if (evutil_parse_sockaddr_port(text, &parsed.any, &size) < 0)
		return false;
	parsed.size = (socklen_t)size;
	*peer = parsed;
	return true;
}

const char *
et_dns_peer_text(const struct et_dns_peer *peer, char text[ET_DNS_PEER_TEXT_SIZE])
{
	bool is_v4 = peer->any.sa_family == AF_INET;
	char *end = et_write_text(text, is_v4 ? "" : "[");
	end += is_v4 ? et_format_ipv4(&peer->v4.sin_addr, end)
	             : et_format_ipv6(&peer->v6.sin6_addr, end);
	end = et_write_text(end, is_v4 ? ":" : "]:");
	*et_write_decimal(end, ntohs(is_v4 ? peer->v4.sin_port : peer->v6.sin6_port)) = '\0';
	return text;
}
