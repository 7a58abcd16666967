/* Procedures on an HTTP server. A call passes through receive, the input hooks, run_handler,
 * evrpc_request_done, the output hooks and answer. Any of them may skip to answer, with a failure.
 */
#include "rpc/hooks.h"

#include <event2/buffer.h>
#include <event2/http.h>
#include <event2/rpc_struct.h>

#include <string.h>

#include "event/callee.h"
#include "rpc/path.h"
#include "rpc/tag.h"
#include "sys/alloc.h"

struct evrpc_base {
	struct et_rpc_owner owner;
	struct evhttp *http;
	LIST_HEAD(, procedure) procedures;
};

/* It holds its base, and lasts until it is unregistered and its last call has ended. */
struct procedure {
	LIST_ENTRY(procedure) link;
	struct evrpc *rpc;
	unsigned references;
	char path[];
};

struct evrpc_req_generic {
	/* As in EVRPC_HEADER. */
	struct evrpc_hook_meta *hook_meta;
	void *request;
	void *reply;
	struct evrpc *rpc;
	struct evhttp_request *http_req;
	struct evbuffer *rpc_data;

	struct procedure *procedure;
	struct evrpc_hook_meta meta;
};

static void
free_rpc(struct evrpc *rpc)
{
	et_free((char *)rpc->uri);
	et_free(rpc);
}

static void
release_procedure(struct procedure *procedure)
{
	if (--procedure->references > 0)
		return;
	et_rpc_owner_release(&procedure->rpc->base->owner);
	free_rpc(procedure->rpc);
	et_free(procedure);
}

static void
free_call(struct evrpc_req_generic *call)
{
	if (call->request != NULL)
		call->rpc->request_free(call->request);
	if (call->reply != NULL)
		call->rpc->reply_free(call->reply);
	if (call->rpc_data != NULL)
		evbuffer_free(call->rpc_data);
	et_rpc_free_metadata(&call->meta);
	release_procedure(call->procedure);
	et_free(call);
}

static bool
ensure_content_type(struct evhttp_request *http_req)
{
	struct evkeyvalq *headers = evhttp_request_get_output_headers(http_req);
	return evhttp_find_header(headers, "Content-Type") != NULL ||
	       evhttp_add_header(headers, "Content-Type", "application/octet-stream") == 0;
}

static void
answer(void *arg, bool succeeded)
{
	struct evrpc_req_generic *call = arg;
	if (succeeded && ensure_content_type(call->http_req))
		evhttp_send_reply(call->http_req, HTTP_OK, "OK", call->rpc_data);
	else
		evhttp_send_error(call->http_req, HTTP_SERVUNAVAIL, NULL);
	free_call(call);
}

static bool
encode_reply(struct evrpc_req_generic *call)
{
	if (call->rpc->reply_complete(call->reply) == -1)
		return false;
	call->rpc_data = evbuffer_new();
	return call->rpc_data != NULL &&
	       et_tag_marshal_whole(call->rpc->reply_marshal, call->rpc_data, call->reply);
}

void
evrpc_request_done(struct evrpc_req_generic *call)
{
	if (encode_reply(call))
		et_rpc_run_hooks(&call->rpc->base->owner, EVRPC_OUTPUT, call, call->http_req,
		                 call->rpc_data, answer);
	else
		answer(call, false);
}

static bool
make_messages(struct evrpc_req_generic *call)
{
	struct evrpc *rpc = call->rpc;
	struct evbuffer *body = evhttp_request_get_input_buffer(call->http_req);
	call->request = rpc->request_new(rpc->request_new_arg);
	if (call->request == NULL || rpc->request_unmarshal(call->request, body) == -1)
		return false;
	call->reply = rpc->reply_new(rpc->reply_new_arg);
	return call->reply != NULL;
}

static void
run_handler(void *arg, bool go_on)
{
	struct evrpc_req_generic *call = arg;
	if (go_on && make_messages(call))
		ET_CALL_PROGRAM(call->rpc->cb, -1, call->rpc->cb(call, call->rpc->cb_arg));
	else
		answer(call, false);
}

static void
receive(struct evhttp_request *http_req, void *arg)
{
	struct procedure *procedure = arg;
	struct evbuffer *body = evhttp_request_get_input_buffer(http_req);
	bool is_call = evhttp_request_get_command(http_req) == EVHTTP_REQ_POST &&
	               evbuffer_get_length(body) > 0;
	struct evrpc_req_generic *call = is_call ? et_malloc(sizeof *call) : NULL;
	if (call == NULL) {
		evhttp_send_error(http_req, HTTP_SERVUNAVAIL, NULL);
		return;
	}
	*call = (struct evrpc_req_generic){
		.hook_meta = &call->meta,
		.rpc = procedure->rpc,
		.http_req = http_req,
		.procedure = procedure,
		.meta.connection = evhttp_request_get_connection(http_req),
	};
	procedure->references++;
	et_rpc_run_hooks(&call->rpc->base->owner, EVRPC_INPUT, call, http_req, body, run_handler);
}

void *
evrpc_get_request(struct evrpc_req_generic *call)
{
	return call->request;
}

void *
evrpc_get_reply(struct evrpc_req_generic *call)
{
	return call->reply;
}

int
evrpc_register_rpc(struct evrpc_base *base, struct evrpc *rpc,
                   void (*handler)(struct evrpc_req_generic *, void *), void *arg)
{
	struct procedure *procedure = et_malloc(sizeof *procedure + et_rpc_path_size(rpc->uri));
	if (procedure == NULL)
		return -1;
	procedure->rpc = rpc;
	procedure->references = 1;
	et_rpc_write_path(procedure->path, rpc->uri);
	/* A path that is taken gives -1, and keeps its handler. Only -2, no memory, is a failure.
	 */
	if (evhttp_set_cb(base->http, procedure->path, receive, procedure) == -2) {
		et_free(procedure);
		return -1;
	}
	rpc->cb = handler;
	rpc->cb_arg = arg;
	rpc->base = base;
	et_rpc_owner_hold(&base->owner);
	LIST_INSERT_HEAD(&base->procedures, procedure, link);
	return 0;
}

int
evrpc_register_generic(struct evrpc_base *base, const char *name,
                       void (*handler)(struct evrpc_req_generic *, void *), void *arg,
                       void *(*request_new)(void *), void *request_new_arg,
                       void (*request_free)(void *),
                       int (*request_unmarshal)(void *, struct evbuffer *),
                       void *(*reply_new)(void *), void *reply_new_arg, void (*reply_free)(void *),
                       int (*reply_complete)(void *),
                       void (*reply_marshal)(struct evbuffer *, void *))
{
	struct evrpc *rpc = et_malloc(sizeof *rpc);
	if (rpc == NULL)
		return -1;
	*rpc = (struct evrpc){
		.uri = et_strdup(name),
		.request_new = request_new,
		.request_new_arg = request_new_arg,
		.request_free = request_free,
		.request_unmarshal = request_unmarshal,
		.reply_new = reply_new,
		.reply_new_arg = reply_new_arg,
		.reply_free = reply_free,
		.reply_complete = reply_complete,
		.reply_marshal = reply_marshal,
	};
	if (rpc->uri != NULL && evrpc_register_rpc(base, rpc, handler, arg) == 0)
		return 0;
	free_rpc(rpc);
	return -1;
}

static void
unregister(struct evrpc_base *base, struct procedure *procedure)
{
	evhttp_del_cb(base->http, procedure->path);
	LIST_REMOVE(procedure, link);
	release_procedure(procedure);
}

int
evrpc_unregister_rpc(struct evrpc_base *base, const char *name)
{
	struct procedure *procedure;
	LIST_FOREACH(procedure, &base->procedures, link) {
		if (strcmp(procedure->rpc->uri, name) == 0) {
			unregister(base, procedure);
			return 0;
		}
	}
	return -1;
}

struct evrpc_base *
evrpc_init(struct evhttp *server)
{
	struct evrpc_base *base = et_rpc_owner_new(sizeof *base);
	if (base != NULL)
		base->http = server;
	return base;
}

void
evrpc_free(struct evrpc_base *base)
{
	et_rpc_owner_close(&base->owner);
	while (!LIST_EMPTY(&base->procedures))
		unregister(base, LIST_FIRST(&base->procedures));
	et_rpc_owner_release(&base->owner);
}
