/*
 * Looks up any number of names at once, and prints their addresses as they come:
 *
 *	cc -o dns_lookup dns_lookup.c $(pkg-config --cflags --libs libevent)
 *	./dns_lookup [-s ADDRESS[:PORT]] NAME...
 *
 * It follows /etc/resolv.conf and /etc/hosts, unless -s names the one server to ask.
 */
#include <event2/dns.h>
#include <event2/event.h>
#include <event2/util.h>

#include <err.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int exit_status = EXIT_SUCCESS;

/* For a numeric address or a name in the hosts file, this runs inside evdns_getaddrinfo. */
static void
print_addresses(int result, struct evutil_addrinfo *addresses, void *arg)
{
	const char *name = arg;
	if (result != 0) {
		warnx("%s: %s", name, evutil_gai_strerror(result));
		exit_status = EXIT_FAILURE;
		return;
	}
	for (struct evutil_addrinfo *each = addresses; each != NULL; each = each->ai_next) {
		char text[NI_MAXHOST];
		if (getnameinfo(each->ai_addr, each->ai_addrlen, text, sizeof text, NULL, 0,
		                NI_NUMERICHOST) == 0)
			printf("%s %s\n", name, text);
	}
	evutil_freeaddrinfo(addresses);
}

static struct evdns_base *
new_resolver(struct event_base *base, const char *server)
{
	/* This flag lets the loop end after the last answer. */
	int flags = EVDNS_BASE_DISABLE_WHEN_INACTIVE;
	if (server == NULL)
		flags |= EVDNS_BASE_INITIALIZE_NAMESERVERS;
	struct evdns_base *resolver = evdns_base_new(base, flags);
	if (resolver == NULL)
		errx(EXIT_FAILURE, "cannot make a resolver");
	if (server != NULL && evdns_base_nameserver_ip_add(resolver, server) != 0)
		errx(EXIT_FAILURE, "cannot use %s as a server", server);
	return resolver;
}

int
main(int argc, char **argv)
{
	const char *server = NULL;
	int option;
	while ((option = getopt(argc, argv, "s:")) == 's')
		server = optarg;
	if (option != -1 || optind == argc)
		errx(EXIT_FAILURE, "usage: dns_lookup [-s ADDRESS[:PORT]] NAME...");
	struct event_base *base = event_base_new();
	if (base == NULL)
		errx(EXIT_FAILURE, "cannot make a base");
	struct evdns_base *resolver = new_resolver(base, server);

	/* With no socket type, each address would come once for TCP and once for UDP. */
	const struct evutil_addrinfo hints = { .ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM };
	for (int i = optind; i < argc; i++)
		evdns_getaddrinfo(resolver, argv[i], NULL, &hints, print_addresses, argv[i]);
	if (event_base_dispatch(base) < 0)
		exit_status = EXIT_FAILURE;

	evdns_base_free(resolver, 0);
	event_base_free(base);
	return exit_status;
}
