/* Pools of connections. A call waits, then passes through start, the output hooks, send_request,
 * receive, the input hooks, decode and finish. Any of them may skip to finish, with a failure. */
#include "rpc/hooks.h"

#include <event2/event.h>
#include <event2/event_struct.h>
#include <event2/http.h>
#include <event2/http_compat.h>
#include <event2/rpc_struct.h>
#include <eventail.h>

#include <errno.h>

#include "event/base_access.h"
#include "event/callee.h"
#include "rpc/path.h"
#include "rpc/tag.h"
#include "sys/alloc.h"
#include "sys/log.h"

/* A connection of a pool. */
struct member {
	TAILQ_ENTRY(member) link;
	struct evhttp_connection *connection;
	/* Calls that await a response. A paused call does not count, since its hook may be waiting
	 * for another call; so after it resumes there can be several. */
	unsigned calls_sent;
};

TAILQ_HEAD(call_queue, evrpc_request_wrapper);

struct evrpc_pool {
	struct et_rpc_owner owner; /* Each call that was made holds it. */
	struct event_base *base;
	int timeout;
	bool is_starting_calls;
	TAILQ_HEAD(, member) members;
	struct call_queue waiting, sent;
};

struct evrpc_request_wrapper {
	struct evrpc_hook_meta *hook_meta;
	struct evrpc_hook_meta meta;
	struct evrpc_pool *pool;
	TAILQ_ENTRY(evrpc_request_wrapper) link; /* While it is waiting or sent. */
	struct member *member; /* While it is sent, unless the connection was removed. */
	struct evhttp_request *http_req;
	bool must_free_http_req;
	bool has_deadline;
	struct event deadline;

	void *request, *reply;
	void (*request_marshal)(struct evbuffer *, void *);
	void (*reply_clear)(void *);
	int (*reply_unmarshal)(void *, struct evbuffer *);
	void (*cb)(struct evrpc_status *, void *, void *, void *);
	void *cb_arg;
	char path[];
};

static void start_waiting_calls(struct evrpc_pool *pool);

static void
finish(struct evrpc_request_wrapper *call, int error)
{
	struct evrpc_pool *pool = call->pool;
	bool was_sent = error != EVRPC_STATUS_ERR_UNSTARTED;
	bool has_response = was_sent && error != EVRPC_STATUS_ERR_TIMEOUT;
	struct evrpc_status status = { error, has_response ? call->http_req : NULL };
	if (!pool->owner.closed) {
		if (was_sent && error != EVRPC_STATUS_ERR_NONE)
			call->reply_clear(call->reply);
		ET_CALL_PROGRAM(call->cb, -1,
		                call->cb(&status, call->request, call->reply, call->cb_arg));
	}
	if (call->must_free_http_req)
		evhttp_request_free(call->http_req);
	et_rpc_free_metadata(&call->meta);
	et_free(call);
	start_waiting_calls(pool);
	et_rpc_owner_release(&pool->owner);
}

/* Keeps the HTTP request for longer than evhttp would. */
static void
own_http_request(struct evrpc_request_wrapper *call)
{
	evhttp_request_own(call->http_req);
	call->must_free_http_req = true;
}

static void
decode(void *arg, bool go_on)
{
	struct evrpc_request_wrapper *call = arg;
	struct evbuffer *body = evhttp_request_get_input_buffer(call->http_req);
	if (!go_on)
		finish(call, EVRPC_STATUS_ERR_HOOKABORTED);
	else if (evhttp_request_get_response_code(call->http_req) / 100 != 2 ||
	         call->reply_unmarshal(call->reply, body) == -1)
		finish(call, EVRPC_STATUS_ERR_BADPAYLOAD);
	else
		finish(call, EVRPC_STATUS_ERR_NONE);
}

static void
stop_awaiting_response(struct evrpc_request_wrapper *call)
{
	TAILQ_REMOVE(&call->pool->sent, call, link);
	if (call->member != NULL)
		call->member->calls_sent--;
	if (call->has_deadline) {
		event_del(&call->deadline);
		event_debug_unassign(&call->deadline);
	}
}

static void
receive(struct evhttp_request *response, void *arg)
{
	struct evrpc_request_wrapper *call = arg;
	struct evrpc_pool *pool = call->pool;
	stop_awaiting_response(call);
	if (response == NULL) {
		finish(call, EVRPC_STATUS_ERR_TIMEOUT);
	} else if (et_rpc_run_hooks(&pool->owner, EVRPC_INPUT, call, response,
	                            evhttp_request_get_input_buffer(response), decode)) {
		own_http_request(call);
		start_waiting_calls(pool);
	}
}

static void
give_up(struct evrpc_request_wrapper *call)
{
	stop_awaiting_response(call);
	/* The program may have freed a connection that it removed. */
	if (evhttp_request_get_connection(call->http_req) != NULL)
		evhttp_cancel_request(call->http_req);
	finish(call, EVRPC_STATUS_ERR_TIMEOUT);
}

static void
on_deadline(evutil_socket_t fd, short what, void *call)
{
	give_up(call);
}

/* A pool with no base has only its connections' timeouts, as in libevent. */
static bool
set_deadline(struct evrpc_request_wrapper *call)
{
	struct event_base *base = et_base_or_current(call->pool->base);
	struct timeval timeout = { call->pool->timeout, 0 };
	if (timeout.tv_sec <= 0 || base == NULL)
		return true;
	call->has_deadline = evtimer_assign(&call->deadline, base, on_deadline, call) == 0;
	return call->has_deadline && evtimer_add(&call->deadline, &timeout) == 0;
}

static struct member *
find_member(struct evrpc_pool *pool, struct evhttp_connection *connection)
{
	struct member *member = TAILQ_FIRST(&pool->members);
	while (member != NULL && member->connection != connection)
		member = TAILQ_NEXT(member, link);
	return member;
}

static void
send_request(void *arg, bool go_on)
{
	struct evrpc_request_wrapper *call = arg;
	struct evrpc_pool *pool = call->pool;
	/* The connection that the hooks saw may have been removed since. */
	struct member *member = find_member(pool, call->meta.connection);
	if (member == NULL)
		member = TAILQ_FIRST(&pool->members);
	if (!go_on || member == NULL) {
		finish(call, EVRPC_STATUS_ERR_UNSTARTED);
		return;
	}

	struct evhttp_connection *connection = member->connection;
	call->meta.connection = connection;
	call->member = member;
	member->calls_sent++;
	TAILQ_INSERT_TAIL(&pool->sent, call, link);
	if (set_deadline(call)) {
		call->must_free_http_req = false;
		if (evhttp_make_request(connection, call->http_req, EVHTTP_REQ_POST, call->path) ==
		    0)
			return;
	}
	stop_awaiting_response(call);
	finish(call, EVRPC_STATUS_ERR_UNSTARTED);
}

static void
start(struct evrpc_request_wrapper *call, struct evhttp_connection *connection)
{
	call->meta.connection = connection;
	call->http_req = evhttp_request_new(receive, call);
	call->must_free_http_req = call->http_req != NULL;
	struct evbuffer *body =
		call->http_req ? evhttp_request_get_output_buffer(call->http_req) : NULL;
	if (body != NULL && et_tag_marshal_whole(call->request_marshal, body, call->request))
		et_rpc_run_hooks(&call->pool->owner, EVRPC_OUTPUT, call, call->http_req, body,
		                 send_request);
	else
		finish(call, EVRPC_STATUS_ERR_UNSTARTED);
}

static struct member *
first_idle_member(struct evrpc_pool *pool)
{
	struct member *member = TAILQ_FIRST(&pool->members);
	while (member != NULL && member->calls_sent > 0)
		member = TAILQ_NEXT(member, link);
	return member;
}

/* It never nests, so a long queue of calls that fail at once does not deepen the stack. */
static void
start_waiting_calls(struct evrpc_pool *pool)
{
	if (pool->is_starting_calls)
		return;
	pool->is_starting_calls = true;
	et_rpc_owner_hold(&pool->owner);
	while (!pool->owner.closed && !TAILQ_EMPTY(&pool->waiting)) {
		struct evrpc_request_wrapper *call = TAILQ_FIRST(&pool->waiting);
		struct member *idle = first_idle_member(pool);
		if (idle == NULL)
			break;
		TAILQ_REMOVE(&pool->waiting, call, link);
		start(call, idle->connection);
	}
	pool->is_starting_calls = false;
	et_rpc_owner_release(&pool->owner);
}

/* Calls */

struct evrpc_request_wrapper *
evrpc_make_request_ctx(struct evrpc_pool *pool, void *request, void *reply, const char *name,
                       void (*request_marshal)(struct evbuffer *, void *),
                       void (*reply_clear)(void *),
                       int (*reply_unmarshal)(void *, struct evbuffer *),
                       void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg)
{
	struct evrpc_request_wrapper *call = et_malloc(sizeof *call + et_rpc_path_size(name));
	if (call == NULL)
		return NULL;
	*call = (struct evrpc_request_wrapper){
		.hook_meta = &call->meta,
		.pool = pool,
		.request = request,
		.reply = reply,
		.request_marshal = request_marshal,
		.reply_clear = reply_clear,
		.reply_unmarshal = reply_unmarshal,
		.cb = cb,
		.cb_arg = arg,
	};
	et_rpc_write_path(call->path, name);
	return call;
}

int
evrpc_make_request(struct evrpc_request_wrapper *call)
{
	et_rpc_owner_hold(&call->pool->owner);
	TAILQ_INSERT_TAIL(&call->pool->waiting, call, link);
	start_waiting_calls(call->pool);
	return 0;
}

int
evrpc_send_request_generic(struct evrpc_pool *pool, void *request, void *reply,
                           void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg,
                           const char *name, void (*request_marshal)(struct evbuffer *, void *),
                           void (*reply_clear)(void *),
                           int (*reply_unmarshal)(void *, struct evbuffer *))
{
	struct evrpc_request_wrapper *call = evrpc_make_request_ctx(
		pool, request, reply, name, request_marshal, reply_clear, reply_unmarshal, cb, arg);
	if (call != NULL)
		return evrpc_make_request(call);
	cb(&(struct evrpc_status){ EVRPC_STATUS_ERR_UNSTARTED, NULL }, request, reply, arg);
	return -1;
}

struct evrpc_pool *
evrpc_request_get_pool(struct evrpc_request_wrapper *call)
{
	return call->pool;
}

void
evrpc_request_set_pool(struct evrpc_request_wrapper *call, struct evrpc_pool *pool)
{
	call->pool = pool;
}

void
evrpc_request_set_cb(struct evrpc_request_wrapper *call,
                     void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg)
{
	call->cb = cb;
	call->cb_arg = arg;
}

/* Pools */

struct evrpc_pool *
evrpc_pool_new(struct event_base *base)
{
	struct evrpc_pool *pool = et_rpc_owner_new(sizeof *pool);
	if (pool == NULL)
		return NULL;
	pool->base = base;
	pool->timeout = -1;
	TAILQ_INIT(&pool->members);
	TAILQ_INIT(&pool->waiting);
	TAILQ_INIT(&pool->sent);
	return pool;
}

void
evrpc_pool_free(struct evrpc_pool *pool)
{
	et_rpc_owner_close(&pool->owner);
	/* From the back: cancelling the first request of a connection would start the next. */
	while (!TAILQ_EMPTY(&pool->sent))
		give_up(TAILQ_LAST(&pool->sent, call_queue));
	while (!TAILQ_EMPTY(&pool->members)) {
		struct evhttp_connection *connection = TAILQ_FIRST(&pool->members)->connection;
		evrpc_pool_remove_connection(pool, connection);
		evhttp_connection_free(connection);
	}
	/* Last, since the connections' close callbacks may have made calls. */
	while (!TAILQ_EMPTY(&pool->waiting)) {
		struct evrpc_request_wrapper *call = TAILQ_FIRST(&pool->waiting);
		TAILQ_REMOVE(&pool->waiting, call, link);
		finish(call, EVRPC_STATUS_ERR_UNSTARTED);
	}
	et_rpc_owner_release(&pool->owner);
}

void
evrpc_pool_add_connection(struct evrpc_pool *pool, struct evhttp_connection *connection)
{
	struct member *member = et_calloc(1, sizeof *member);
	if (member == NULL) {
		et_fail(-ENOMEM, "evrpc_pool_add_connection");
		return;
	}
	member->connection = connection;
	TAILQ_INSERT_TAIL(&pool->members, member, link);
	if (pool->base != NULL && evhttp_connection_get_base(connection) != pool->base)
		evhttp_connection_set_base(connection, pool->base);
	if (pool->timeout != -1 && !eventail_http_has_own_timeout(connection))
		evhttp_connection_set_timeout(connection, pool->timeout);
	start_waiting_calls(pool);
}

void
evrpc_pool_remove_connection(struct evrpc_pool *pool, struct evhttp_connection *connection)
{
	struct member *member = find_member(pool, connection);
	if (member == NULL)
		return;
	struct evrpc_request_wrapper *call;
	TAILQ_FOREACH(call, &pool->sent, link) {
		if (call->member == member) {
			call->member = NULL;
			own_http_request(
				call); /* Or it would go with the connection, unannounced. */
		}
	}
	TAILQ_REMOVE(&pool->members, member, link);
	et_free(member);
}

void
evrpc_pool_set_timeout(struct evrpc_pool *pool, int seconds)
{
	pool->timeout = seconds;
	struct member *member;
	TAILQ_FOREACH(member, &pool->members, link)
		evhttp_connection_set_timeout(member->connection, seconds);
}
