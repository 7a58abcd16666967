/* The services, written as a careful user would write them. */
#include <string.h>

#include <event2/bufferevent_ssl.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <event2/ws.h>

#include "soak.h"
#include "support/tls.h"

enum { MOST_UNSENT = 1 << 15 };

static struct service {
	enum kind kind;
	struct timeval timeout;
	struct evconnlistener *listener;
	struct evhttp *http;
} services[KINDS][DOORS];

static SSL_CTX *tls;

static struct bufferevent *
new_tls_stream(evutil_socket_t fd)
{
	SSL *ssl = SSL_new(tls);
	REQUIRE(ssl != NULL);
	if (random_below(4) > 0)
		return bufferevent_openssl_socket_new(base, fd, ssl, BUFFEREVENT_SSL_ACCEPTING,
		                                      BEV_OPT_CLOSE_ON_FREE);
	struct bufferevent *below = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	REQUIRE(below != NULL);
	return bufferevent_openssl_filter_new(base, below, ssl, BUFFEREVENT_SSL_ACCEPTING,
	                                      BEV_OPT_CLOSE_ON_FREE);
}

static enum bufferevent_filter_result
translate(struct evbuffer *from, struct evbuffer *to, unsigned char (*change)(unsigned char))
{
	unsigned char piece[4096];
	for (int len; (len = evbuffer_remove(from, piece, sizeof piece)) > 0;) {
		for (int i = 0; i < len; i++)
			piece[i] = change(piece[i]);
		REQUIRE(evbuffer_add(to, piece, len) == 0);
	}
	return BEV_OK;
}

static enum bufferevent_filter_result
decode(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
       enum bufferevent_flush_mode mode, void *unused)
{
	return translate(from, to, decoded);
}

static enum bufferevent_filter_result
encode(struct evbuffer *from, struct evbuffer *to, ev_ssize_t limit,
       enum bufferevent_flush_mode mode, void *unused)
{
	return translate(from, to, encoded);
}

static struct bufferevent *
new_stream(enum kind kind, evutil_socket_t fd)
{
	if (kind == TLS)
		return new_tls_stream(fd);
	struct bufferevent *plain = bufferevent_socket_new(base, fd, BEV_OPT_CLOSE_ON_FREE);
	if (kind == ECHO || plain == NULL)
		return plain;
	return bufferevent_filter_new(plain, decode, encode, BEV_OPT_CLOSE_ON_FREE, NULL, NULL);
}

static void
echo(struct bufferevent *stream, void *unused)
{
	REQUIRE(bufferevent_write_buffer(stream, bufferevent_get_input(stream)) == 0);
	if (evbuffer_get_length(bufferevent_get_output(stream)) > MOST_UNSENT)
		bufferevent_disable(stream, EV_READ);
}

static void
read_again(struct bufferevent *stream, void *unused)
{
	if (!(bufferevent_get_enabled(stream) & EV_READ))
		REQUIRE(bufferevent_enable(stream, EV_READ) == 0);
}

static void
hang_up(struct bufferevent *stream, short what, void *unused)
{
	if (what != BEV_EVENT_CONNECTED)
		bufferevent_free(stream);
}

static void
accept_stream(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *peer, int len,
              void *arg)
{
	struct service *service = arg;
	struct bufferevent *stream = new_stream(service->kind, fd);
	REQUIRE(stream != NULL);
	bufferevent_setcb(stream, echo, read_again, hang_up, NULL);
	REQUIRE(bufferevent_set_timeouts(stream, &service->timeout, &service->timeout) == 0);
	REQUIRE(bufferevent_enable(stream, EV_READ | EV_WRITE) == 0);
}

static void
add_header(struct evhttp_request *req, const char *name, const char *value)
{
	REQUIRE(value != NULL);
	REQUIRE(evhttp_add_header(evhttp_request_get_output_headers(req), name, value) == 0);
}

static void
send_body_back(struct evhttp_request *req, void *unused)
{
	struct evbuffer *body = evhttp_request_get_input_buffer(req);
	add_header(req, "Date", REPLY_DATE);
	add_header(req, "Content-Type", REPLY_TYPE);
	add_header(req, "Tag", evhttp_find_header(evhttp_request_get_input_headers(req), "Tag"));
	if (strcmp(evhttp_request_get_uri(req), "/whole") == 0) {
		evhttp_send_reply(req, HTTP_OK, "OK", body);
		return;
	}
	evhttp_send_reply_start(req, HTTP_OK, "OK");
	evhttp_send_reply_chunk(req, body);
	evhttp_send_reply_end(req);
}

static void
send_message_back(struct evws_connection *ws, int type, const unsigned char *data, size_t len,
                  void *unused)
{
	evws_send_binary(ws, (const char *)data, len);
}

static void
upgrade(struct evhttp_request *req, void *arg)
{
	struct service *service = arg;
	add_header(req, "Date", REPLY_DATE);
	struct evws_connection *ws = evws_new_session(req, send_message_back, NULL, 0);
	REQUIRE(ws != NULL);
	REQUIRE(bufferevent_set_timeouts(evws_connection_get_bufferevent(ws), &service->timeout,
	                                 &service->timeout) == 0);
}

static struct bufferevent *
new_https_stream(struct event_base *same, void *unused)
{
	struct bufferevent *stream = new_tls_stream(-1);
	REQUIRE(stream != NULL);
	return stream;
}

static void
start_service(struct service *service, evutil_socket_t fd)
{
	if (service->kind < HTTP) {
		service->listener = evconnlistener_new(base, accept_stream, service,
		                                       LEV_OPT_CLOSE_ON_FREE, 0, fd);
		REQUIRE(service->listener != NULL);
		return;
	}
	REQUIRE((service->http = evhttp_new(base)) != NULL);
	evhttp_set_timeout_tv(service->http, &service->timeout);
	evhttp_set_gencb(service->http, service->kind == WEBSOCKET ? upgrade : send_body_back,
	                 service);
	if (service->kind == HTTPS)
		evhttp_set_bevcb(service->http, new_https_stream, NULL);
	REQUIRE(evhttp_accept_socket(service->http, fd) == 0);
}

void
server_start(void)
{
	tls = tls_server_context(0);
	/* OpenSSL's cache would grow for minutes, up to its own limit. */
	SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
	for (enum kind kind = 0; kind < KINDS; kind++) {
		for (enum door door = 0; door < DOORS; door++) {
			int64_t timeout_ms = door == PATIENT ? PATIENCE_MS : plan.lifetime_ms;
			services[kind][door] =
				(struct service){ .kind = kind, .timeout = *MS(timeout_ms) };
			start_service(&services[kind][door], plan.doors[kind][door].listener);
		}
	}
}

void
server_free(void)
{
	for (enum kind kind = 0; kind < KINDS; kind++) {
		for (enum door door = 0; door < DOORS; door++) {
			if (kind < HTTP)
				evconnlistener_free(services[kind][door].listener);
			else
				evhttp_free(services[kind][door].http);
		}
	}
	SSL_CTX_free(tls);
}
