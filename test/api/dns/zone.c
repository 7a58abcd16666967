#include "zone.h"

#include <ctype.h>

#include <event2/listener.h>

static int
add_records(struct evdns_server_request *request, const char *name, int type)
{
	static const uint8_t v6[16] = { 0x20, 0x01, 0x0d, 0xb8, [15] = 1 };
	uint32_t v4[100];
	int kind = tolower((unsigned char)name[0]);
	for (int i = 0; i < COUNT(v4); i++)
		v4[i] = htonl(0xc0000201 + i);

	if (kind == 'w')
		return evdns_server_request_add_cname_reply(request, name, "host.test", 30) |
		       evdns_server_request_add_a_reply(request, "host.test", 1, v4, 60);
	if (kind == 'l' && type == A)
		return evdns_server_request_add_a_reply(request, name, 2, "\177\0\0\2\177\0\0\1",
		                                        60);
	if (kind == 'l' || kind == 'n')
		return 0;
	if (type == AAAA)
		return evdns_server_request_add_aaaa_reply(request, name, 1, v6, 60);
	return evdns_server_request_add_a_reply(request, name, kind == 'b' ? COUNT(v4) : 1, v4, 60);
}

void
serve_zone(struct evdns_server_request *request, void *unused)
{
	const struct evdns_server_question *question = request->questions[0];
	int rcode =
		tolower((unsigned char)question->name[0]) == 'n' ? DNS_ERR_NOTEXIST : DNS_ERR_NONE;
	if (add_records(request, question->name, question->type) < 0 ||
	    evdns_server_request_respond(request, rcode) < 0)
		evdns_server_request_drop(request);
}

bool
open_zone(struct zone *zone)
{
	struct nameserver sockets;
	struct evconnlistener *listener = NULL;
	open_nameserver(&sockets);
	*zone = (struct zone){ .address = sockets.address };
	zone->udp = evdns_add_server_port_with_base(base, sockets.udp, 0, serve_zone, NULL);
	if (zone->udp == NULL)
		close(sockets.udp);
	if (on_reference())
		return zone->udp != NULL;

	listener = evconnlistener_new(base, NULL, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_THREADSAFE,
	                              16, sockets.tcp);
	zone->tcp = evdns_add_server_port_with_listener(base, listener, 0, serve_zone, NULL);
	if (listener == NULL)
		close(sockets.tcp);
	else if (zone->tcp == NULL)
		evconnlistener_free(listener);
	return zone->udp != NULL && zone->tcp != NULL;
}

void
close_zone(struct zone *zone)
{
	if (zone->udp != NULL)
		evdns_close_server_port(zone->udp);
	if (zone->tcp != NULL)
		evdns_close_server_port(zone->tcp);
}
