/* What a program may add to a client's request. Most have none of it, so it is a block apart. */
#ifndef ET_HTTP_CLIENT_OPTIONS_H
#define ET_HTTP_CLIENT_OPTIONS_H

#include <event2/event.h>
#include <event2/http.h>

#include "sys/compiler.h"

/* send.c has the diagram. */
enum et_body_stream { ET_BODY_WHOLE, ET_BODY_OPEN, ET_BODY_ENDED };

struct et_request_options {
	struct timeval timeout; /* Zero for none. */
	struct event *deadline; /* Only while the request has a connection. */

	enum et_body_stream stream;
	void (*body_cb)(struct evhttp_request *, void *);
	void *body_arg;
	int64_t body_left; /* Of its Content-Length, once the head is sent; -1 for chunks. */
	bool body_cb_is_due;
};

/* Makes the block on first need. NULL with errno if `req` is a server's, or memory ran out. */
struct et_request_options *et_request_options(struct evhttp_request *req);

/* For a request that has just been given its connection. 0 or -ENOMEM. */
int et_request_start_deadline(struct evhttp_request *req);

void et_request_stop_deadline(struct et_request_options *options);

#endif
