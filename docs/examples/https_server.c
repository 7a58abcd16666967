/*
 * An HTTPS server:
 *
 *	cc -o https_server https_server.c $(pkg-config --cflags --libs libevent_openssl openssl)
 *	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -subj /CN=localhost \
 *		-addext subjectAltName=DNS:localhost -keyout key.pem -out chain.pem
 *	./https_server 8443 chain.pem key.pem
 *
 * Port 0 takes any free one. It runs until SIGINT or SIGTERM. https_client.c can talk to it.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <err.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static SSL_CTX *
load_identity(const char *chain_file, const char *key_file)
{
	SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
	if (tls == NULL || !SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) ||
	    SSL_CTX_use_certificate_chain_file(tls, chain_file) != 1 ||
	    SSL_CTX_use_PrivateKey_file(tls, key_file, SSL_FILETYPE_PEM) != 1 ||
	    SSL_CTX_check_private_key(tls) != 1) {
		ERR_print_errors_fp(stderr);
		errx(EXIT_FAILURE, "cannot use %s and %s", chain_file, key_file);
	}
	return tls;
}

/* Each connection gets its transport here. Never return NULL: that asks for plain HTTP. */
static struct bufferevent *
make_transport(struct event_base *base, void *tls)
{
	SSL *ssl = SSL_new(tls);
	struct bufferevent *transport = NULL;
	if (ssl != NULL)
		transport = bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
		                                           BEV_OPT_CLOSE_ON_FREE);
	if (transport == NULL)
		errx(EXIT_FAILURE, "out of memory");
	return transport;
}

static void
greet(struct evhttp_request *req, void *unused)
{
	struct evhttp_connection *connection = evhttp_request_get_connection(req);
	SSL *ssl = bufferevent_openssl_get_ssl(evhttp_connection_get_bufferevent(connection));
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type", "text/plain");
	evbuffer_add_printf(evhttp_request_get_output_buffer(req), "Hello over %s\n",
	                    SSL_get_version(ssl));
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static void
stop(evutil_socket_t signal_number, short what, void *base)
{
	event_base_loopbreak(base);
}

static struct event *
stop_on(struct event_base *base, int signal_number)
{
	struct event *event = evsignal_new(base, signal_number, stop, base);
	if (event == NULL || event_add(event, NULL) != 0)
		errx(EXIT_FAILURE, "cannot watch for signals");
	return event;
}

int
main(int argc, char **argv)
{
	if (argc != 4)
		errx(EXIT_FAILURE, "usage: https_server PORT CHAIN-FILE KEY-FILE");
	SSL_CTX *tls = load_identity(argv[2], argv[3]);
	struct event_base *base = event_base_new();
	struct evhttp *http = base != NULL ? evhttp_new(base) : NULL;
	if (http == NULL || evhttp_set_cb(http, "/", greet, NULL) != 0)
		errx(EXIT_FAILURE, "cannot make a server");
	evhttp_set_bevcb(http, make_transport, tls);
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_body_size(http, 0);

	struct evhttp_bound_socket *bound =
		evhttp_bind_socket_with_handle(http, "127.0.0.1", strtoul(argv[1], NULL, 10));
	if (bound == NULL)
		err(EXIT_FAILURE, "cannot listen on port %s", argv[1]);
	struct event *interrupt = stop_on(base, SIGINT);
	struct event *terminate = stop_on(base, SIGTERM);

	struct sockaddr_in at = { 0 };
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	            &(socklen_t){ sizeof at });
	fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(at.sin_port));
	int result = event_base_dispatch(base);

	event_free(interrupt);
	event_free(terminate);
	evhttp_free(http);
	event_base_free(base);
	SSL_CTX_free(tls);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
