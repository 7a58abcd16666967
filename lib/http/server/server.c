#include "http/server/server.h"

#include <event2/http_compat.h>

#include "http/server/upgrade.h"
#include "sys/alloc.h"

#undef evhttp_set_allowed_methods

struct evhttp *
evhttp_new(struct event_base *base)
{
	struct evhttp *http = et_malloc(sizeof *http);
	if (http == NULL)
		return NULL;
	*http = (struct evhttp){
		.base = base,
		.sockets = TAILQ_HEAD_INITIALIZER(http->sockets),
		.connections = TAILQ_HEAD_INITIALIZER(http->connections),
		.idle = TAILQ_HEAD_INITIALIZER(http->idle),
		.lingering = TAILQ_HEAD_INITIALIZER(http->lingering),
		.vhosts = TAILQ_HEAD_INITIALIZER(http->vhosts),
		.limits = et_http_default_limits(),
		.allowed_methods = EVHTTP_REQ_GET | EVHTTP_REQ_POST | EVHTTP_REQ_HEAD |
		                   EVHTTP_REQ_PUT | EVHTTP_REQ_DELETE,
		.content_type = "text/html; charset=ISO-8859-1",
	};
	return http;
}

struct evhttp *
evhttp_start(const char *address, ev_uint16_t port)
{
	struct evhttp *http = evhttp_new(NULL);
	if (http != NULL && evhttp_bind_socket(http, address, port) != 0) {
		evhttp_free(http);
		return NULL;
	}
	return http;
}

void
evhttp_free(struct evhttp *http)
{
	if (http->freed_notice != NULL)
		*http->freed_notice = true;
	et_http_cancel_drain(http);
	while (!TAILQ_EMPTY(&http->sockets))
		evhttp_del_accept_socket(http, TAILQ_FIRST(&http->sockets));
	while (!TAILQ_EMPTY(&http->connections))
		evhttp_connection_free(&TAILQ_FIRST(&http->connections)->shared);
	while (!LIST_EMPTY(&http->sessions))
		LIST_FIRST(&http->sessions)->drop(LIST_FIRST(&http->sessions));
	while (et_http_close_oldest_lingering(http))
		continue;
	et_http_free_hosts(http);
	et_http_free_routes(http);
	et_free(http);
}

void
evhttp_set_max_headers_size(struct evhttp *http, ev_ssize_t size)
{
	http->limits.head = et_http_chosen_limit(size);
}

void
evhttp_set_max_body_size(struct evhttp *http, ev_ssize_t size)
{
	http->limits.body = et_http_chosen_limit(size);
}

void
evhttp_set_max_connections(struct evhttp *http, int max_connections)
{
	http->max_connections = max_connections;
}

int
evhttp_get_connection_count(struct evhttp *http)
{
	return http->open_count;
}

void
evhttp_set_default_content_type(struct evhttp *http, const char *content_type)
{
	http->content_type = content_type;
}

void
evhttp_set_allowed_methods(struct evhttp *http, ev_uint16_t methods)
{
	http->allowed_methods = methods;
}

void
eventail_http_set_allowed_methods(struct evhttp *http, ev_uint32_t methods)
{
	http->allowed_methods = methods;
}

void
evhttp_set_ext_method_cmp(struct evhttp *http, evhttp_ext_method_cb cb)
{
	http->ext_method_cb = cb;
}

void
evhttp_set_read_timeout_tv(struct evhttp *http, const struct timeval *timeout)
{
	http->read_timeout = timeout ? *timeout : (struct timeval){ 0 };
	http->read_timeout_chosen = true;
}

void
evhttp_set_write_timeout_tv(struct evhttp *http, const struct timeval *timeout)
{
	http->write_timeout = timeout ? *timeout : (struct timeval){ 0 };
}

void
evhttp_set_timeout_tv(struct evhttp *http, const struct timeval *timeout)
{
	evhttp_set_read_timeout_tv(http, timeout);
	evhttp_set_write_timeout_tv(http, timeout);
}

void
evhttp_set_timeout(struct evhttp *http, int seconds)
{
	evhttp_set_timeout_tv(http, &(struct timeval){ ET_MAX(seconds, 0), 0 });
}

int
evhttp_set_flags(struct evhttp *http, int flags)
{
	if (flags & ~EVHTTP_SERVER_LINGERING_CLOSE)
		return 1;
	http->flags = flags;
	return 0;
}

void
evhttp_set_bevcb(struct evhttp *http, struct bufferevent *(*cb)(struct event_base *, void *),
                 void *arg)
{
	http->bev_maker = (struct et_http_bev_maker){ cb, arg };
}

void
evhttp_set_newreqcb(struct evhttp *http, int (*cb)(struct evhttp_request *, void *), void *arg)
{
	http->new_request_cb = cb;
	http->new_request_arg = arg;
}

void
evhttp_set_errorcb(struct evhttp *http,
                   int (*cb)(struct evhttp_request *req, struct evbuffer *page, int error,
                             const char *reason, void *arg),
                   void *arg)
{
	http->error_page_cb = cb;
	http->error_page_arg = arg;
}
