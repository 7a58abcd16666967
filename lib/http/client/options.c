/* A request's options, and the timer for its deadline. */
#include "http/client/options.h"

#include "http/client/connection.h"
#include "sys/alloc.h"

struct et_request_options *
et_request_options(struct evhttp_request *req)
{
	if (req->flags & EVHTTP_REQ_OWN_CONNECTION) {
		errno = EINVAL;
		return NULL;
	}
	struct et_request *whole = et_request_of(req);
	if (whole->options == NULL)
		whole->options = et_calloc(1, sizeof *whole->options);
	return whole->options;
}

static void
on_deadline(evutil_socket_t fd, short what, void *arg)
{
	struct evhttp_request *req = arg;
	struct evhttp_connection *conn = req->evcon;
	et_http_enter(conn);
	et_client_expire(conn, req);
	et_http_leave(conn);
}

int
et_request_start_deadline(struct evhttp_request *req)
{
	struct et_request_options *options = et_request_of(req)->options;
	if (options == NULL || !evutil_timerisset(&options->timeout))
		return 0;
	if (options->deadline == NULL)
		options->deadline =
			evtimer_new(et_base_or_current(req->evcon->base), on_deadline, req);
	return options->deadline != NULL && evtimer_add(options->deadline, &options->timeout) == 0
	               ? 0
	               : -ENOMEM;
}

void
et_request_stop_deadline(struct et_request_options *options)
{
	if (options->deadline != NULL)
		event_free(options->deadline);
	options->deadline = NULL;
}

int
eventail_http_set_deadline(struct evhttp_request *req, const struct timeval *timeout)
{
	if (timeout != NULL && (timeout->tv_sec < 0 || timeout->tv_usec < 0))
		return (int)et_public_result(-EINVAL);
	struct et_request_options *options = et_request_options(req);
	if (options == NULL)
		return -1;
	if (timeout == NULL) {
		options->timeout = (struct timeval){ 0 };
		et_request_stop_deadline(options);
		return 0;
	}
	/* Zero is what is left of a time budget that has run out, and must not mean none. */
	options->timeout = evutil_timerisset(timeout) ? *timeout : (struct timeval){ 0, 1 };
	return req->evcon != NULL ? (int)et_public_result(et_request_start_deadline(req)) : 0;
}
