#include "http/message/request.h"

#include <errno.h>
#include <event2/buffer.h>

#include "http/client/options.h"
#include "http/server/connection.h"
#include "sys/cache.h"

static void
destroy(struct evhttp_request *req)
{
	enum { USUAL_HEAD = 4096 };
	if (req->headers_size <= USUAL_HEAD) {
		et_header_recycle_all(req->output_headers);
		et_header_recycle_all(req->input_headers);
	} else {
		evhttp_clear_headers(req->input_headers);
		evhttp_clear_headers(req->output_headers);
	}
	if (req->input_buffer != NULL)
		evbuffer_free(req->input_buffer);
	if (req->output_buffer != NULL)
		evbuffer_free(req->output_buffer);
	if (req->uri_elems != NULL)
		evhttp_uri_free(req->uri_elems);
	if (et_request_of(req)->options != NULL)
		et_free(et_request_of(req)->options);
	et_free(req->uri);
	et_free(req->remote_host);
	et_free(req->host_cache);
	et_free(req->response_code_line);
	et_http_lock_free(et_request_of(req)->lock);
	et_cache_give(ET_FREE_LIST_REQUESTS, et_request_of(req), sizeof(struct et_request));
}

struct evhttp_request *
evhttp_request_new(void (*cb)(struct evhttp_request *, void *), void *arg)
{
	struct et_request *whole = et_cache_take(ET_FREE_LIST_REQUESTS, sizeof *whole);
	if (whole == NULL)
		return NULL;
	*whole = (struct et_request){
		.visible.kind = EVHTTP_RESPONSE,
		.visible.input_headers = &whole->input_headers,
		.visible.output_headers = &whole->output_headers,
		.visible.cb = cb,
		.visible.cb_arg = arg,
		.input_headers = TAILQ_HEAD_INITIALIZER(whole->input_headers),
		.output_headers = TAILQ_HEAD_INITIALIZER(whole->output_headers),
	};

	struct evhttp_request *req = &whole->visible;
	req->input_buffer = evbuffer_new();
	req->output_buffer = evbuffer_new();
	if (req->input_buffer == NULL || req->output_buffer == NULL) {
		destroy(req);
		return NULL;
	}
	return req;
}

void
et_request_unpin(struct evhttp_request *req)
{
	struct et_request *whole = et_request_of(req);
	if (--whole->pins == 0 && whole->freed)
		destroy(req);
}

void
et_request_enqueue(struct evhttp_request *req, struct et_request_queue *queue)
{
	TAILQ_INSERT_TAIL(queue, req, next);
	et_request_of(req)->queue = queue;
}

void
et_request_dequeue(struct evhttp_request *req)
{
	struct et_request *whole = et_request_of(req);
	if (whole->queue != NULL)
		TAILQ_REMOVE(whole->queue, req, next);
	whole->queue = NULL;
}

void
et_request_detach(struct evhttp_request *req)
{
	et_request_dequeue(req);
	req->evcon = NULL;
	if (et_unlikely(et_request_of(req)->options != NULL))
		et_request_stop_deadline(et_request_of(req)->options);
}

void
et_request_free(struct evhttp_request *req)
{
	et_request_detach(req);
	if (et_request_of(req)->pins > 0)
		et_request_of(req)->freed = true;
	else
		destroy(req);
}

void
et_request_release(struct evhttp_request *req)
{
	if (req->flags & EVHTTP_USER_OWNED)
		et_request_detach(req);
	else
		et_request_free(req);
}

void
evhttp_cancel_request(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = et_http_connection_of(req);
	if (conn == NULL) {
		et_request_release(req);
	} else {
		et_http_enter(conn);
		conn->role->fail(conn, EVREQ_HTTP_REQUEST_CANCEL);
		et_http_leave(conn);
	}
	et_http_unlock(lock);
}

void
evhttp_request_free(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	req->flags &= ~EVHTTP_USER_OWNED;
	req->error_cb = NULL;
	/* A reply that is on its way is the library's to free. */
	struct evhttp_connection *conn = et_http_connection_of(req);
	if (conn == NULL || conn->role->side != ET_HTTP_SERVER ||
	    !et_exchange_reply_has_ended(conn))
		evhttp_cancel_request(req);
	et_http_unlock(lock);
}

int
et_request_set_status(struct evhttp_request *req, int code, struct et_span reason)
{
	char *copy = et_strmemdup(reason.data, reason.len);
	if (copy == NULL)
		return -ENOMEM;
	et_free(req->response_code_line);
	req->response_code_line = copy;
	req->response_code = code;
	req->kind = EVHTTP_RESPONSE;
	return 0;
}

static size_t
length_without_port(const char *host)
{
	size_t len = strlen(host), colon = len;
	while (colon > 0 && host[colon - 1] >= '0' && host[colon - 1] <= '9')
		colon--;
	return colon > 1 && host[colon - 1] == ':' ? colon - 1 : len;
}

const char *
evhttp_request_get_host(struct evhttp_request *req)
{
	if (req->host_cache != NULL)
		return req->host_cache;
	const char *host = req->uri_elems ? evhttp_uri_get_host(req->uri_elems) : NULL;
	if (host != NULL || (host = evhttp_find_header(req->input_headers, "Host")) == NULL)
		return host;

	size_t len = length_without_port(host);
	if (host[len] == '\0')
		return host;
	req->host_cache = et_strmemdup(host, len);
	return req->host_cache;
}

void
evhttp_request_own(struct evhttp_request *req)
{
	req->flags |= EVHTTP_USER_OWNED;
}

int
evhttp_request_is_owned(struct evhttp_request *req)
{
	return (req->flags & EVHTTP_USER_OWNED) != 0;
}

void
evhttp_request_set_header_cb(struct evhttp_request *req, int (*cb)(struct evhttp_request *, void *))
{
	req->header_cb = cb;
}

void
evhttp_request_set_chunked_cb(struct evhttp_request *req,
                              void (*cb)(struct evhttp_request *, void *))
{
	req->chunk_cb = cb;
}

void
evhttp_request_set_error_cb(struct evhttp_request *req,
                            void (*cb)(enum evhttp_request_error, void *))
{
	req->error_cb = cb;
}

void
evhttp_request_set_on_complete_cb(struct evhttp_request *req,
                                  void (*cb)(struct evhttp_request *, void *), void *arg)
{
	req->on_complete_cb = cb;
	req->on_complete_cb_arg = arg;
}

struct evhttp_connection *
evhttp_request_get_connection(struct evhttp_request *req)
{
	struct et_http_lock *lock = et_request_lock(req);
	struct evhttp_connection *conn = req->evcon;
	et_http_unlock(lock);
	return conn;
}

const char *
evhttp_request_get_uri(const struct evhttp_request *req)
{
	return req->uri;
}

const struct evhttp_uri *
evhttp_request_get_evhttp_uri(const struct evhttp_request *req)
{
	return req->uri_elems;
}

enum evhttp_cmd_type
evhttp_request_get_command(const struct evhttp_request *req)
{
	return req->type;
}

int
evhttp_request_get_response_code(const struct evhttp_request *req)
{
	return req->response_code;
}

const char *
evhttp_request_get_response_code_line(const struct evhttp_request *req)
{
	return req->response_code_line;
}

struct evkeyvalq *
evhttp_request_get_input_headers(struct evhttp_request *req)
{
	return req->input_headers;
}

struct evkeyvalq *
evhttp_request_get_output_headers(struct evhttp_request *req)
{
	return req->output_headers;
}

struct evbuffer *
evhttp_request_get_input_buffer(struct evhttp_request *req)
{
	return req->input_buffer;
}

struct evbuffer *
evhttp_request_get_output_buffer(struct evhttp_request *req)
{
	return req->output_buffer;
}
