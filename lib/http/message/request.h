/* The request object: its private part, and who keeps it alive. */
#ifndef ET_HTTP_MESSAGE_REQUEST_H
#define ET_HTTP_MESSAGE_REQUEST_H

#include "http/lock.h"
#include "http/message/headers.h"

#include <event2/http.h>
#include <event2/http_struct.h>

TAILQ_HEAD(et_request_queue, evhttp_request);

enum et_http_framing { ET_FRAMING_RAW, ET_FRAMING_CHUNKED, ET_FRAMING_NO_BODY };

/* What a server keeps about one exchange. It starts as zeros. */
struct et_http_reply {
	enum et_http_framing framing;
	bool is_last;            /* The connection closes after it. */
	bool is_early;           /* It ended before the request did. */
	bool client_keeps_alive; /* As the request's head said. */
	bool is_own_memory; /* It is whole, with no reference or file. Only set for a pipeline. */
	bool told_gone;
	void (*gone_cb)(struct evhttp_request *, void *);
	void *gone_arg;
	void (*drained_cb)(struct evhttp_connection *, void *);
	void *drained_arg;
};

struct et_request {
	struct evhttp_request visible;
	struct evkeyvalq input_headers, output_headers;
	struct et_request_queue *queue; /* The one that it is in, if any. */
	struct et_http_lock *lock;      /* Its connection's, for life. */
	unsigned pins;                  /* Not in `flags`, which a worker thread may be using. */
	bool freed;                     /* While pinned. */
	struct et_http_reply reply;
	struct et_request_options *options; /* A client's, and usually NULL. */
};

static inline struct et_request *
et_request_of(struct evhttp_request *req)
{
	return ET_CONTAINER_OF(req, struct et_request, visible);
}

static inline struct et_http_reply *
et_reply_of(struct evhttp_request *req)
{
	return &et_request_of(req)->reply;
}

/* For a call that any thread may make. Pass the result to et_http_unlock. */
static inline struct et_http_lock *
et_request_lock(struct evhttp_request *req)
{
	return et_http_lock(et_request_of(req)->lock, ET_HTTP_ANY_THREAD);
}

static inline bool
et_request_is_1_1(const struct evhttp_request *req)
{
	return req->major > 1 || (req->major == 1 && req->minor >= 1);
}

/* After this response the connection carries something other than HTTP. */
static inline bool
et_response_opens_tunnel(const struct evhttp_request *req)
{
	return req->response_code == HTTP_SWITCH_PROTOCOLS ||
	       (req->type == EVHTTP_REQ_CONNECT && req->response_code / 100 == 2);
}

/* Another status is to follow this one. */
static inline bool
et_response_is_interim(const struct evhttp_request *req)
{
	return req->response_code / 100 == 1 && !et_response_opens_tunnel(req);
}

/* RFC 9112 §6.3. */
static inline bool
et_response_has_body(const struct evhttp_request *req)
{
	int code = req->response_code;
	return req->type != EVHTTP_REQ_HEAD && code / 100 != 1 && code != HTTP_NOCONTENT &&
	       code != HTTP_NOTMODIFIED && !et_response_opens_tunnel(req);
}

/* A pinned request stays readable, whoever frees it, until it is unpinned. */
static inline void
et_request_pin(struct evhttp_request *req)
{
	et_request_of(req)->pins++;
}

void et_request_unpin(struct evhttp_request *req);

void et_request_enqueue(struct evhttp_request *req, struct et_request_queue *queue);
void et_request_dequeue(struct evhttp_request *req);

/* Takes it out of its queue and its connection. */
void et_request_detach(struct evhttp_request *req);

/* Detaches and frees it. */
void et_request_free(struct evhttp_request *req);

/* Detaches it, and frees it unless the program owns it. */
void et_request_release(struct evhttp_request *req);

/* 0 or -ENOMEM. `reason` may be the one that it has now. */
int et_request_set_status(struct evhttp_request *req, int code, struct et_span reason);

#endif
