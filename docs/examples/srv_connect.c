/*
 * Looks up a service's SRV records, and connects to the first of its servers that answers:
 *
 *	cc -o srv_connect srv_connect.c $(pkg-config --cflags --libs libevent)
 *	./srv_connect [-s ADDRESS[:PORT]] _xmpp-client._tcp.example.org
 *
 * It follows /etc/resolv.conf and /etc/hosts, unless -s names the one nameserver to ask.
 */
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <event2/event.h>
#include <eventail.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SERVERS = 16, CONNECT_TIMEOUT_S = 5 };

struct server {
	char host[256];
	int port;
};

struct client {
	struct event_base *base;
	struct evdns_base *resolver;
	struct server servers[MAX_SERVERS];
	int count, tried;
	int exit_status;
};

static void try_next_server(struct client *client);

static void
on_event(struct bufferevent *stream, short what, void *arg)
{
	struct client *client = arg;
	const struct server *server = &client->servers[client->tried - 1];
	bufferevent_free(stream); /* A real client would start talking on CONNECTED. */
	if (what & BEV_EVENT_CONNECTED) {
		printf("connected to %s:%d\n", server->host, server->port);
		client->exit_status = EXIT_SUCCESS;
	} else {
		warnx("cannot connect to %s:%d", server->host, server->port);
		try_next_server(client);
	}
}

static void
try_next_server(struct client *client)
{
	if (client->tried == client->count) {
		warnx("no server is available");
		return;
	}
	const struct server *server = &client->servers[client->tried++];
	struct bufferevent *stream = bufferevent_socket_new(
		client->base, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS);
	if (stream == NULL)
		errx(EXIT_FAILURE, "out of memory");
	bufferevent_setcb(stream, NULL, NULL, on_event, client);
	bufferevent_set_timeouts(stream, NULL, &(struct timeval){ CONNECT_TIMEOUT_S, 0 });
	if (bufferevent_socket_connect_hostname(stream, client->resolver, AF_UNSPEC, server->host,
	                                        server->port) != 0)
		bufferevent_trigger_event(stream, BEV_EVENT_ERROR, 0);
}

/* The records last only until this returns, so what is needed of them is copied. */
static void
on_records(int result, struct eventail_dns_record *records, int count, int ttl, void *arg)
{
	struct client *client = arg;
	if (result != DNS_ERR_NONE) {
		warnx("%s", evdns_err_to_string(result));
		return;
	}
	eventail_dns_sort_srv(records, count);
	for (int i = 0; i < count && client->count < MAX_SERVERS; i++) {
		const struct eventail_dns_srv *srv = &records[i].parsed.srv;
		struct server *server = &client->servers[client->count];
		/* The final dot keeps the search list from being applied to a whole name. */
		int len = snprintf(server->host, sizeof server->host, "%s.", srv->target);
		server->port = srv->port;
		if (strcmp(srv->target, ".") != 0 && len < (int)sizeof server->host)
			client->count++;
	}
	try_next_server(client);
}

int
main(int argc, char **argv)
{
	const char *nameserver = NULL;
	int option;
	while ((option = getopt(argc, argv, "s:")) == 's')
		nameserver = optarg;
	if (option != -1 || optind != argc - 1)
		errx(EXIT_FAILURE, "usage: srv_connect [-s ADDRESS[:PORT]] _SERVICE._tcp.DOMAIN");

	/* The first flag lets the loop end when there is no more to do. */
	struct client client = { .base = event_base_new(), .exit_status = EXIT_FAILURE };
	int flags = EVDNS_BASE_DISABLE_WHEN_INACTIVE |
	            (nameserver ? 0 : EVDNS_BASE_INITIALIZE_NAMESERVERS);
	if (client.base == NULL || (client.resolver = evdns_base_new(client.base, flags)) == NULL)
		errx(EXIT_FAILURE, "cannot make a resolver");
	if (nameserver != NULL && evdns_base_nameserver_ip_add(client.resolver, nameserver) != 0)
		errx(EXIT_FAILURE, "cannot use %s as a server", nameserver);

	if (!eventail_dns_query(client.resolver, argv[optind], EVENTAIL_DNS_SRV, 0, on_records,
	                        &client))
		errx(EXIT_FAILURE, "cannot look up %s", argv[optind]);
	event_base_dispatch(client.base);

	evdns_base_free(client.resolver, 0);
	event_base_free(client.base);
	return client.exit_status;
}
