/* Sends several queries in one turn to a server of its own. Each has one try, so all must arrive.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/socket.h>

#include <event2/dns.h>
#include <event2/dns_struct.h>
#include <event2/event.h>

enum { LOOKUPS = 4 };

static int ended, answered;

static void
on_query(struct evdns_server_request *request, void *unused)
{
	uint32_t address = htonl(INADDR_LOOPBACK);
	evdns_server_request_add_a_reply(request, request->questions[0]->name, 1, &address, 1);
	evdns_server_request_respond(request, DNS_ERR_NONE);
}

static void
on_result(int result, char type, int count, int ttl, void *addresses, void *base)
{
	answered += result == DNS_ERR_NONE && count == 1;
	if (++ended == LOOKUPS)
		event_base_loopbreak(base);
}

int
main(void)
{
	struct sockaddr_in server = { .sin_family = AF_INET };
	server.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	struct sockaddr *address = (struct sockaddr *)&server;
	socklen_t len = sizeof server;
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (fd < 0 || bind(fd, address, len) < 0 || getsockname(fd, address, &len) < 0) {
		perror("the server's socket");
		return 1;
	}
	evutil_make_socket_nonblocking(fd);

	struct event_base *base = event_base_new();
	evdns_add_server_port_with_base(base, fd, 0, on_query, NULL);
	struct evdns_base *resolver = evdns_base_new(base, 0);
	evdns_base_set_option(resolver, "attempts:", "1");
	evdns_base_nameserver_sockaddr_add(resolver, address, len, 0);
	for (int i = 0; i < LOOKUPS; i++) {
		char name[32];
		snprintf(name, sizeof name, "host%d.test", i);
		evdns_base_resolve_ipv4(resolver, name, DNS_QUERY_NO_SEARCH, on_result, base);
	}
	event_base_dispatch(base);
	printf("%d of %d lookups were answered\n", answered, LOOKUPS);
	return answered != LOOKUPS;
}
