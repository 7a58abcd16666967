/* The client's opening handshake. An evhttp connection borrows the session's bufferevent to connect
 * and to ask for the upgrade, and gives it back however that ends. */
#include "ws/session.h"

#include <event2/http_struct.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "http/client/upgrade.h"
#include "sys/alloc.h"
#include "sys/entropy.h"
#include "sys/error.h"
#include "sys/log.h"
#include "sys/text.h"
#include "wire/http_head.h"
#include "ws/handshake.h"

enum { DEFAULT_TIMEOUT_S = 60 };

struct et_ws_client {
	struct et_random_pool masks;
	void (*on_open)(struct evws_connection *, const char *, const struct evkeyvalq *, void *);

	/* While ET_WS_CONNECTING */
	struct evhttp_connection *conn;
	struct evbuffer *early_frames;
};

void
et_ws_draw_mask(struct et_ws_client *client, uint8_t mask[static 4])
{
	et_random_draw(&client->masks, mask, 4);
}

struct evbuffer *
et_ws_early_frames(const struct et_ws_client *client)
{
	return client->early_frames;
}

static void
end_http(struct et_ws_client *client)
{
	struct evhttp_connection *conn = client->conn;
	client->conn = NULL;
	if (conn != NULL)
		et_http_free_but_bufferevent(conn);
}

void
et_ws_client_free(struct et_ws_client *client)
{
	end_http(client);
	if (client->early_frames != NULL)
		evbuffer_free(client->early_frames);
	et_free(client);
}

/* The response */

static void
fail(struct evws_connection *ws, const char *reason)
{
	bufferevent_lock(ws->http.bev);
	et_ws_give_up(ws, reason);
	bufferevent_unlock(ws->http.bev);
}

/* A refusal's body is of no use, and may be endless. */
static int
on_head(struct evhttp_request *req, void *ws)
{
	if (req->response_code == HTTP_SWITCH_PROTOCOLS || req->response_code == HTTP_CONTINUE)
		return 0;
	char reason[sizeof "the server answered " + ET_MAX_DIGITS];
	char *end = et_write_text(reason, "the server answered ");
	*et_write_decimal(end, (unsigned)req->response_code) = '\0';
	fail(ws, reason);
	return -1;
}

/* False if the session has been closed meanwhile, or cannot go on. */
static bool
open_session(struct evws_connection *ws)
{
	struct bufferevent *bev = ws->http.bev;
	bufferevent_lock(bev);
	if (ws->state == ET_WS_CONNECTING) {
		et_ws_open(ws);
		if (bufferevent_enable(bev, EV_READ | EV_WRITE) != 0 ||
		    evbuffer_add_buffer(bev->output, ws->client->early_frames) != 0)
			et_ws_give_up(ws, "out of memory");
	}
	bool is_open = ws->state == ET_WS_OPEN;
	bufferevent_unlock(bev);
	return is_open;
}

static void
on_response(struct evhttp_request *req, void *arg)
{
	struct evws_connection *ws = arg;
	struct et_ws_client *client = ws->client;
	const char *fault, *subprotocol = NULL;
	if (eventail_http_get_failure(client->conn, &fault) == EVENTAIL_HTTP_NO_FAILURE)
		fault = et_ws_check_answer(req, &subprotocol);
	if (fault != NULL)
		fail(ws, fault);
	end_http(client);
	if (open_session(ws) && client->on_open != NULL)
		ET_CALL_PROGRAM(
			client->on_open, -1,
			client->on_open(ws, subprotocol, req->input_headers, ws->message_arg));
}

/* The request */

struct destination {
	struct evhttp_uri *uri;
	const char *host;
	bool is_secure;
};

/* RFC 6455 §3 allows no user name and no fragment. */
static int
parse_url(const char *url, struct destination *to)
{
	errno = 0;
	if ((to->uri = evhttp_uri_parse(url)) == NULL)
		return errno == ENOMEM ? -ENOMEM : -EINVAL;
	const char *scheme = evhttp_uri_get_scheme(to->uri);
	to->host = evhttp_uri_get_host(to->uri);
	if (scheme == NULL || to->host == NULL || to->host[0] == '\0' ||
	    evhttp_uri_get_port(to->uri) == 0 || evhttp_uri_get_userinfo(to->uri) != NULL ||
	    evhttp_uri_get_fragment(to->uri) != NULL)
		return -EINVAL;
	to->is_secure = et_http_is_word(et_span_of(scheme), "wss");
	return to->is_secure || et_http_is_word(et_span_of(scheme), "ws") ? 0 : -EINVAL;
}

/* "HOST[:PORT]", a NUL, and "PATH[?QUERY]", in one block. */
static char *
format_authority_and_target(const struct destination *to)
{
	const char *path = evhttp_uri_get_path(to->uri), *query = evhttp_uri_get_query(to->uri);
	int port = evhttp_uri_get_port(to->uri);
	char *text = et_malloc(strlen(to->host) + strlen(path) + (query ? strlen(query) : 0) +
	                       sizeof ":65535 /?");
	if (text == NULL)
		return NULL;
	char *at = et_write_text(text, to->host);
	if (port > 0)
		at = et_write_decimal(et_write_text(at, ":"), (unsigned)port);
	*at++ = '\0';
	at = et_write_text(at, path[0] != '\0' ? path : "/");
	if (query != NULL)
		at = et_write_text(et_write_text(at, "?"), query);
	*at = '\0';
	return text;
}

static int
ask_for_upgrade(struct evws_connection *ws, const struct destination *to,
                const struct eventail_ws_options *options)
{
	static const struct timeval default_timeout = { DEFAULT_TIMEOUT_S, 0 };
	char *authority = format_authority_and_target(to);
	struct evhttp_request *req = authority ? evhttp_request_new(on_response, ws) : NULL;
	int err =
		req ? et_ws_prepare_request(req, authority, options->subprotocols, options->headers)
		    : -ENOMEM;
	if (err == 0 && eventail_http_set_deadline(req, options->timeout ? options->timeout
	                                                                 : &default_timeout) != 0)
		err = -errno;
	if (err == 0) {
		evhttp_request_set_header_cb(req, on_head);
		const char *target = authority + strlen(authority) + 1;
		err = evhttp_make_request(ws->client->conn, req, EVHTTP_REQ_GET, target) ? -ENOMEM
		                                                                         : 0;
	} else if (req != NULL) {
		evhttp_request_free(req);
	}
	et_free(authority);
	return err;
}

static int
start(struct evws_connection *ws, const struct destination *to,
      const struct eventail_ws_options *options)
{
	struct et_ws_client *client = ws->client = et_calloc(1, sizeof *client);
	if (client == NULL || (client->early_frames = evbuffer_new()) == NULL)
		return -ENOMEM;
	client->on_open = options->on_open;
	int port = evhttp_uri_get_port(to->uri), usual_port = to->is_secure ? 443 : 80;
	client->conn = evhttp_connection_base_bufferevent_new(
		ws->http.bev->ev_base, options->dns, ws->http.bev,
		options->address ? options->address : to->host,
		(ev_uint16_t)(port > 0 ? port : usual_port));
	return client->conn != NULL ? ask_for_upgrade(ws, to, options) : -ENOMEM;
}

static int
new_bufferevent(struct event_base *base, const struct destination *to,
                const struct eventail_ws_options *options, struct bufferevent **bev)
{
	if (to->is_secure && options->new_tls == NULL) {
		et_warn("eventail_ws_connect: a wss URL needs options.new_tls, such as "
		        "eventail_openssl_client_new");
		return -EPROTONOSUPPORT;
	}
	errno = 0;
	*bev = to->is_secure ? options->new_tls(base, to->host, options->tls_context,
	                                        BEV_OPT_CLOSE_ON_FREE)
	                     : bufferevent_socket_new(base, -1, 0);
	if (*bev == NULL)
		return errno != 0 ? -errno : -ENOMEM;
	int err = options->options & BEV_OPT_THREADSAFE ? et_ws_enable_locking(*bev) : 0;
	if (err != 0)
		bufferevent_free(*bev);
	return err;
}

static int
connect_to(struct event_base *base, const struct destination *to,
           const struct eventail_ws_options *options, struct evws_connection **made)
{
	struct bufferevent *bev;
	int err = new_bufferevent(base, to, options, &bev);
	if (err != 0)
		return err;
	struct evws_connection *ws = et_ws_new(options->on_message, options->arg, options->options);
	if (ws == NULL) {
		bufferevent_free(bev);
		return -ENOMEM;
	}
	ws->http.bev = bev;
	et_ws_attach(ws);
	if ((err = start(ws, to, options)) != 0) {
		evws_connection_free(ws);
		return err;
	}
	evws_connection_set_closecb(ws, options->on_close, options->arg);
	*made = ws;
	return 0;
}

struct evws_connection *
eventail_ws_connect(struct event_base *base, const char *url,
                    const struct eventail_ws_options *options)
{
	struct evws_connection *ws = NULL;
	struct destination to = { 0 };
	base = et_base_or_current(base);
	int err = base != NULL && url != NULL && options != NULL ? parse_url(url, &to) : -EINVAL;
	if (err == 0)
		err = connect_to(base, &to, options, &ws);
	evhttp_uri_free(to.uri);
	if (err != 0)
		errno = -err;
	return ws;
}
