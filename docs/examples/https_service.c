/*
 * A service that serves a folder's files and a JSON status over HTTPS, and stops without failing a
 * request:
 *
 *	cc -o https_service https_service.c $(pkg-config --cflags --libs libevent_openssl openssl)
 *	./https_service 8443 chain.pem key.pem public/
 *	curl --cacert chain.pem https://localhost:8443/api/status
 *
 * https_server.c shows how to make a certificate. Port 0 takes any free one. On SIGINT or
 * SIGTERM it finishes the requests in progress, for 30 s at most, and prints how many it served.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <event2/http.h>
#include <eventail.h>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct service {
	struct event_base *base;
	struct evhttp *http;
	int folder;
	unsigned long served;
	int unfinished;
};

static struct bufferevent *
new_tls_bufferevent(struct event_base *base, void *tls)
{
	SSL *ssl = SSL_new(tls);
	struct bufferevent *bev =
		ssl == NULL
			? NULL
			: bufferevent_openssl_socket_new(base, -1, ssl, BUFFEREVENT_SSL_ACCEPTING,
	                                                 BEV_OPT_CLOSE_ON_FREE);
	if (bev == NULL) /* Returning NULL would ask for plain HTTP. */
		errx(EXIT_FAILURE, "out of memory");
	return bev;
}

static void
reply(struct service *service, struct evhttp_request *req, const char *type)
{
	service->served++;
	evhttp_add_header(evhttp_request_get_output_headers(req), "Content-Type", type);
	evhttp_send_reply(req, HTTP_OK, NULL, NULL);
}

static void
serve_status(struct evhttp_request *req, void *arg)
{
	struct service *service = arg;
	if (evbuffer_add_printf(evhttp_request_get_output_buffer(req),
	                        "{\"served\": %lu, \"connections\": %d}\n", service->served,
	                        evhttp_get_connection_count(service->http)) < 0)
		evhttp_send_error(req, HTTP_SERVUNAVAIL, NULL);
	else
		reply(service, req, "application/json");
}

static const char *
type_of(const char *name)
{
	static const char *const types[][2] = { { ".html", "text/html; charset=utf-8" },
		                                { ".txt", "text/plain; charset=utf-8" },
		                                { ".css", "text/css" },
		                                { ".js", "text/javascript" },
		                                { ".json", "application/json" },
		                                { ".png", "image/png" } };
	const char *ending = strrchr(name, '.');
	for (size_t i = 0; ending != NULL && i < sizeof types / sizeof types[0]; i++) {
		if (strcmp(ending, types[i][0]) == 0)
			return types[i][1];
	}
	return "application/octet-stream";
}

/* Check a path after decoding it. No part may begin with a dot, and it must stay relative. Links in
 * the folder are followed. */
static int
open_public_file(int folder, const char *path, size_t len)
{
	if (path[0] != '/' || path[1] == '/' || strlen(path) != len || strstr(path, "/.") != NULL) {
		errno = ENOENT;
		return -1;
	}
	return openat(folder, path[1] != '\0' ? path + 1 : "index.html",
	              O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Gives the status. The buffer closes the file once it has it. */
static int
add_file(struct evbuffer *body, int file)
{
	if (file < 0)
		return errno == EMFILE || errno == ENFILE || errno == ENOMEM ? HTTP_SERVUNAVAIL
		                                                             : HTTP_NOTFOUND;
	struct stat about;
	int status = fstat(file, &about) == 0 && S_ISREG(about.st_mode) ? HTTP_OK : HTTP_NOTFOUND;
	if (status == HTTP_OK && evbuffer_add_file(body, file, 0, about.st_size) != 0)
		status = HTTP_INTERNAL;
	if (status != HTTP_OK)
		close(file);
	return status;
}

static void
serve_file(struct evhttp_request *req, void *arg)
{
	struct service *service = arg;
	size_t len;
	char *path =
		evhttp_uridecode(evhttp_uri_get_path(evhttp_request_get_evhttp_uri(req)), 0, &len);
	int status = path == NULL ? HTTP_SERVUNAVAIL
	                          : add_file(evhttp_request_get_output_buffer(req),
	                                     open_public_file(service->folder, path, len));
	if (status == HTTP_OK)
		reply(service, req, type_of(path[1] != '\0' ? path : ".html"));
	else
		evhttp_send_error(req, status, NULL);
	free(path);
}

static void
on_drained(struct evhttp *http, int unfinished, void *arg)
{
	struct service *service = arg;
	service->unfinished = unfinished;
	event_base_loopbreak(service->base);
}

static void
on_signal(evutil_socket_t signal_number, short what, void *arg)
{
	struct service *service = arg;
	const struct timeval deadline = { 30, 0 };
	if (eventail_http_drain(service->http, &deadline, on_drained, service) != 0 &&
	    errno != EALREADY)
		err(EXIT_FAILURE, "cannot drain");
}

static void
start(struct service *service, const char *port, SSL_CTX *tls)
{
	struct evhttp *http = service->http = evhttp_new(service->base);
	if (http == NULL || evhttp_set_cb(http, "/api/status", serve_status, service) != 0)
		errx(EXIT_FAILURE, "cannot make a server");
	evhttp_set_gencb(http, serve_file, service);
	evhttp_set_bevcb(http, new_tls_bufferevent, tls);
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_body_size(http, 0);
	eventail_http_set_memory_limit(http, 64 << 20);

	struct evhttp_bound_socket *bound =
		evhttp_bind_socket_with_handle(http, "127.0.0.1", strtoul(port, NULL, 10));
	if (bound == NULL)
		err(EXIT_FAILURE, "cannot listen on port %s", port);
	struct sockaddr_in at = { 0 };
	getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&at,
	            &(socklen_t){ sizeof at });
	fprintf(stderr, "listening on 127.0.0.1:%d\n", ntohs(at.sin_port));
}

int
main(int argc, char **argv)
{
	if (argc != 5)
		errx(EXIT_FAILURE, "usage: https_service PORT CHAIN-FILE KEY-FILE FOLDER");
	SSL_CTX *tls = SSL_CTX_new(TLS_server_method());
	if (tls == NULL || !SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION) ||
	    SSL_CTX_use_certificate_chain_file(tls, argv[2]) != 1 ||
	    SSL_CTX_use_PrivateKey_file(tls, argv[3], SSL_FILETYPE_PEM) != 1) {
		ERR_print_errors_fp(stderr);
		errx(EXIT_FAILURE, "cannot use %s and %s", argv[2], argv[3]);
	}
	struct service service = { .folder = open(argv[4], O_RDONLY | O_DIRECTORY | O_CLOEXEC) };
	if (service.folder < 0)
		err(EXIT_FAILURE, "cannot open %s", argv[4]);
	if ((service.base = event_base_new()) == NULL)
		errx(EXIT_FAILURE, "cannot make a base");

	struct event *interrupt = evsignal_new(service.base, SIGINT, on_signal, &service);
	struct event *terminate = evsignal_new(service.base, SIGTERM, on_signal, &service);
	if (interrupt == NULL || terminate == NULL || event_add(interrupt, NULL) != 0 ||
	    event_add(terminate, NULL) != 0)
		errx(EXIT_FAILURE, "cannot watch for signals");
	start(&service, argv[1], tls);
	int result = event_base_dispatch(service.base);
	printf("served %lu, cut off %d\n", service.served, service.unfinished);

	evhttp_free(service.http);
	event_free(interrupt);
	event_free(terminate);
	event_base_free(service.base);
	SSL_CTX_free(tls);
	close(service.folder);
	return result < 0 || service.unfinished > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
