/*
 * Fetches an https URL to the standard output, from a server that proves its name:
 *
 *	cc -o https_client https_client.c $(pkg-config --cflags --libs libevent_openssl openssl)
 *	./https_client [-c CA-FILE] [-a ADDRESS] URL
 *
 * -c trusts that file in place of the system's authorities. -a connects to that address, and the
 * certificate must still be for the URL's host.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* For asprintf */
#endif

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct fetch {
	struct event_base *base;
	struct bufferevent *transport;
	int verdict; /* On the server's certificate: an X509_V_ code. */
	bool succeeded;
};

static int
note_verdict(int is_good, X509_STORE_CTX *store)
{
	SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
	struct fetch *fetch = SSL_get_app_data(ssl);
	fetch->verdict = X509_STORE_CTX_get_error(store);
	return is_good;
}

/* OpenSSL verifies neither the certificate nor the name unless it is told to. */
static SSL *
new_verifying_ssl(const char *host, const char *ca_file)
{
	SSL_CTX *tls = SSL_CTX_new(TLS_client_method());
	if (tls == NULL || !SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) ||
	    !(ca_file != NULL ? SSL_CTX_load_verify_file(tls, ca_file)
	                      : SSL_CTX_set_default_verify_paths(tls)))
		errx(EXIT_FAILURE, "cannot load the trusted certificates");
	SSL_CTX_set_verify(tls, SSL_VERIFY_PEER, note_verdict);
	SSL *ssl = SSL_new(tls);
	SSL_CTX_free(tls);
	if (ssl == NULL)
		errx(EXIT_FAILURE, "out of memory");

	/* Only a name, not an address, may be announced to the server. */
	bool is_address = X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host);
	if (!is_address && !(SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host)))
		errx(EXIT_FAILURE, "cannot verify the name %s", host);
	return ssl;
}

/* Called as the body arrives, so its size does not matter. */
static void
print_body(struct evhttp_request *req, void *fetch)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(req);
	while (evbuffer_get_length(body) > 0)
		if (evbuffer_write(body, STDOUT_FILENO) < 0)
			err(EXIT_FAILURE, "cannot write");
}

static void
finish(struct evhttp_request *req, void *arg)
{
	struct fetch *fetch = arg;
	int status = req != NULL ? evhttp_request_get_response_code(req) : 0;
	unsigned long tls_error = bufferevent_get_openssl_error(fetch->transport);
	if (status / 100 == 2)
		fetch->succeeded = true;
	else if (status != 0)
		warnx("the server answered %d", status);
	else if (fetch->verdict != X509_V_OK)
		warnx("bad certificate: %s", X509_verify_cert_error_string(fetch->verdict));
	else if (ERR_reason_error_string(tls_error) != NULL)
		warnx("TLS failed: %s", ERR_reason_error_string(tls_error));
	else
		warnx("the connection failed");
	event_base_loopbreak(fetch->base);
}

static void
send_request(struct evhttp_connection *connection, const struct evhttp_uri *uri,
             struct fetch *fetch)
{
	const char *path = evhttp_uri_get_path(uri), *query = evhttp_uri_get_query(uri);
	int port = evhttp_uri_get_port(uri);
	char *target, *authority;
	struct evhttp_request *req = evhttp_request_new(finish, fetch);
	if (req == NULL ||
	    asprintf(&target, "%s%s%s", *path ? path : "/", query ? "?" : "", query ? query : "") <
	            0 ||
	    asprintf(&authority, port < 0 ? "%s" : "%s:%d", evhttp_uri_get_host(uri), port) < 0)
		errx(EXIT_FAILURE, "out of memory");
	evhttp_request_set_chunked_cb(req, print_body);
	if (evhttp_add_header(evhttp_request_get_output_headers(req), "Host", authority) != 0 ||
	    evhttp_make_request(connection, req, EVHTTP_REQ_GET, target) != 0)
		errx(EXIT_FAILURE, "cannot make the request");
	free(target);
	free(authority);
}

static bool
fetch_uri(const struct evhttp_uri *uri, const char *address, const char *ca_file)
{
	const char *written = evhttp_uri_get_host(uri); /* An IPv6 address comes in brackets. */
	char *host = *written == '[' ? strndup(written + 1, strlen(written) - 2) : strdup(written);
	int port = evhttp_uri_get_port(uri);
	struct fetch fetch = { .base = event_base_new(), .verdict = X509_V_OK };
	if (host == NULL || fetch.base == NULL)
		errx(EXIT_FAILURE, "cannot make a base");

	SSL *ssl = new_verifying_ssl(host, ca_file);
	SSL_set_app_data(ssl, &fetch);
	fetch.transport = bufferevent_openssl_socket_new(
		fetch.base, -1, ssl, BUFFEREVENT_SSL_CONNECTING, BEV_OPT_CLOSE_ON_FREE);
	if (fetch.transport == NULL) /* Passing NULL on would ask for plain HTTP. */
		errx(EXIT_FAILURE, "out of memory");
	/* With no evdns_base the lookup blocks. Pass one if the loop has other work. */
	struct evhttp_connection *connection = evhttp_connection_base_bufferevent_new(
		fetch.base, NULL, fetch.transport, address ? address : host, port < 0 ? 443 : port);
	if (connection == NULL)
		errx(EXIT_FAILURE, "out of memory");

	send_request(connection, uri, &fetch);
	event_base_dispatch(fetch.base);

	evhttp_connection_free(connection);
	event_base_free(fetch.base);
	free(host);
	return fetch.succeeded;
}

static bool
is_https(const struct evhttp_uri *uri)
{
	const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);
	/* An empty name would turn OpenSSL's check of it off. */
	return scheme != NULL && evutil_ascii_strcasecmp(scheme, "https") == 0 && host != NULL &&
	       *host != '\0';
}

int
main(int argc, char **argv)
{
	const char *address = NULL, *ca_file = NULL;
	int option;
	while ((option = getopt(argc, argv, "a:c:")) == 'a' || option == 'c')
		*(option == 'a' ? &address : &ca_file) = optarg;
	if (option != -1 || optind != argc - 1)
		errx(EXIT_FAILURE, "usage: https_client [-c CA-FILE] [-a ADDRESS] URL");

	struct evhttp_uri *uri = evhttp_uri_parse(argv[optind]);
	if (uri == NULL || !is_https(uri))
		errx(EXIT_FAILURE, "%s is no https URL", argv[optind]);
	bool succeeded = fetch_uri(uri, address, ca_file);
	evhttp_uri_free(uri);
	return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
