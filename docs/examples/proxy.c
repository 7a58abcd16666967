/*
 * A TCP proxy, which also ends TLS if it is given a certificate:
 *
 *	cc -o proxy proxy.c $(pkg-config --cflags --libs libevent_openssl openssl)
 *	./proxy 7000 127.0.0.1:8080 [chain.pem key.pem]
 *
 * Port 0 takes any free one. It prints a line for each connection that ends. SIGTERM stops it
 * accepting, and the program ends when its last client has left.
 */
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/listener.h>
#include <eventail.h>

#include <openssl/ssl.h>

#include <err.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IDLE_SECONDS = 120 };

static struct sockaddr_storage origin_address;
static int origin_address_size = sizeof origin_address;
static SSL_CTX *tls; /* NULL for plain TCP. */

static void
on_done(struct bufferevent *client, struct bufferevent *origin,
        const struct eventail_relay_result *result, void *unused)
{
	printf("%" PRIu64 " bytes up, %" PRIu64 " down", result->a_to_b, result->b_to_a);
	if (result->error != 0)
		printf("; the %s: %s", result->failed == client ? "client" : "origin",
		       strerror(result->error));
	putchar('\n');
	bufferevent_free(client);
	bufferevent_free(origin);
}

static struct bufferevent *
open_client(struct event_base *base, evutil_socket_t fd)
{
	if (tls == NULL)
		return bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	SSL *ssl = SSL_new(tls);
	return ssl == NULL
	               ? NULL
	               : bufferevent_openssl_socket_new(base, fd, ssl, BUFFEREVENT_SSL_ACCEPTING,
	                                                BEV_OPT_CLOSE_ON_FREE);
}

/* The relay need not wait for the handshake or the connect. */
static int
join(struct bufferevent *client, struct bufferevent *origin)
{
	const struct timeval idle = { IDLE_SECONDS, 0 };
	bufferevent_set_timeouts(client, &idle, &idle);
	bufferevent_set_timeouts(origin, &idle, &idle);
	if (bufferevent_socket_connect(origin, (struct sockaddr *)&origin_address,
	                               origin_address_size) != 0)
		return -1;
	return eventail_bufferevent_relay(client, origin, on_done, NULL);
}

static void
welcome(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int peer_size,
        void *unused)
{
	struct event_base *base = evconnlistener_get_base(listener);
	struct bufferevent *client = open_client(base, fd);
	struct bufferevent *origin = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
	if (client != NULL && origin != NULL && join(client, origin) == 0)
		return;

	warn("cannot serve a client");
	if (client != NULL)
		bufferevent_free(client);
	else
		evutil_closesocket(fd);
	if (origin != NULL)
		bufferevent_free(origin);
}

static void
stop_accepting(evutil_socket_t signal_number, short what, void *listener)
{
	evconnlistener_free(listener);
}

int
main(int argc, char **argv)
{
	if ((argc != 3 && argc != 5) ||
	    evutil_parse_sockaddr_port(argv[2], (struct sockaddr *)&origin_address,
	                               &origin_address_size) != 0)
		errx(EXIT_FAILURE, "usage: proxy PORT ADDRESS:PORT [CHAIN KEY]");
	if (argc == 5 && ((tls = SSL_CTX_new(TLS_server_method())) == NULL ||
	                  SSL_CTX_use_certificate_chain_file(tls, argv[3]) != 1 ||
	                  SSL_CTX_use_PrivateKey_file(tls, argv[4], SSL_FILETYPE_PEM) != 1))
		errx(EXIT_FAILURE, "cannot load %s and %s", argv[3], argv[4]);
	struct event_base *base = event_base_new();
	if (base == NULL)
		errx(EXIT_FAILURE, "cannot make a base");

	struct sockaddr_in at = {
		.sin_family = AF_INET,
		.sin_port = htons(strtoul(argv[1], NULL, 10)),
		.sin_addr.s_addr = htonl(INADDR_LOOPBACK),
	};
	struct evconnlistener *listener = evconnlistener_new_bind(
		base, welcome, NULL, LEV_OPT_CLOSE_ON_FREE | LEV_OPT_REUSEABLE, SOMAXCONN,
		(struct sockaddr *)&at, sizeof at);
	if (listener == NULL)
		err(EXIT_FAILURE, "cannot listen on port %s", argv[1]);
	struct event *terminate = event_new(base, SIGTERM, EV_SIGNAL, stop_accepting, listener);
	if (terminate == NULL || event_add(terminate, NULL) != 0)
		errx(EXIT_FAILURE, "cannot watch for signals");

	getsockname(evconnlistener_get_fd(listener), (struct sockaddr *)&at,
	            &(socklen_t){ sizeof at });
	fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(at.sin_port));
	int result = event_base_dispatch(base);
	event_free(terminate);
	event_base_free(base);
	SSL_CTX_free(tls);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
