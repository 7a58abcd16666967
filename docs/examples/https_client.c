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
#include <eventail.h>

#include <openssl/ssl.h>

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct fetch {
	struct event_base *base;
	struct evhttp_connection *connection;
	bool succeeded;
};

/* NULL stands for the system's authorities. */
static SSL_CTX *
trust(const char *ca_file)
{
	if (ca_file == NULL)
		return NULL;
	SSL_CTX *context = SSL_CTX_new(TLS_client_method());
	if (context == NULL || !SSL_CTX_load_verify_locations(context, ca_file, NULL))
		errx(EXIT_FAILURE, "cannot load the trusted certificates");
	return context;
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
	const char *failure;
	if (eventail_http_get_failure(fetch->connection, &failure) != EVENTAIL_HTTP_NO_FAILURE)
		warnx("%s", failure);
	else if (evhttp_request_get_response_code(req) / 100 != 2)
		warnx("the server answered %d", evhttp_request_get_response_code(req));
	else
		fetch->succeeded = true;
	event_base_loopbreak(fetch->base);
}

static void
send_request(const struct evhttp_uri *uri, struct fetch *fetch)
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
	    evhttp_make_request(fetch->connection, req, EVHTTP_REQ_GET, target) != 0)
		errx(EXIT_FAILURE, "cannot make the request");
	free(target);
	free(authority);
}

static bool
fetch_uri(const struct evhttp_uri *uri, const char *address, const char *ca_file)
{
	const char *host = evhttp_uri_get_host(uri);
	int port = evhttp_uri_get_port(uri);
	struct fetch fetch = { .base = event_base_new() };
	if (fetch.base == NULL)
		errx(EXIT_FAILURE, "cannot make a base");

	SSL_CTX *context = trust(ca_file);
	struct bufferevent *tls = eventail_openssl_client_new(fetch.base, host, context, 0);
	if (tls == NULL) /* Passing NULL on would ask for plain HTTP. */
		err(EXIT_FAILURE, "cannot set up TLS");
	SSL_CTX_free(context);
	/* With no evdns_base the lookup blocks. Pass one if the loop has other work. */
	fetch.connection = evhttp_connection_base_bufferevent_new(
		fetch.base, NULL, tls, address ? address : host, port < 0 ? 443 : port);
	if (fetch.connection == NULL)
		errx(EXIT_FAILURE, "out of memory");

	send_request(uri, &fetch);
	event_base_dispatch(fetch.base);

	evhttp_connection_free(fetch.connection);
	event_base_free(fetch.base);
	return fetch.succeeded;
}

static bool
is_https(const struct evhttp_uri *uri)
{
	const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);
	return scheme != NULL && evutil_ascii_strcasecmp(scheme, "https") == 0 && host != NULL;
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
