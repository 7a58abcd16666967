/** @file
 * Remote procedure calls over HTTP, with messages that event_rpcgen.py generates from a .rpc file.
 *
 * Declare a procedure with EVRPC_HEADER. A server then uses EVRPC_REGISTER and answers with
 * EVRPC_REQUEST_DONE; a client uses EVRPC_GENERATE once, and EVRPC_MAKE_REQUEST on a pool of
 * connections. Like evhttp, none of this may be shared between threads. */
#ifndef EVENT2_RPC_H_INCLUDED_
#define EVENT2_RPC_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;
struct event_base;
struct evhttp;
struct evhttp_connection;
struct evhttp_request;

/** A procedure that a server offers; see event2/rpc_struct.h. */
struct evrpc;
/** The procedures and hooks of one HTTP server. */
struct evrpc_base;
/** What the library keeps for a call's hooks. */
struct evrpc_hook_meta;
/** A client's connections and hooks, and the calls that wait for them. */
struct evrpc_pool;
/** A call at the server, whatever its procedure. */
struct evrpc_req_generic;
/** A call at the client. */
struct evrpc_request_wrapper;
/** How a client's call ended; see event2/rpc_struct.h. */
struct evrpc_status;

/** @name Fields of generated messages
 * Assigning copies the value, and getting lends it. Both give 0 or -1. @{ */

/** Whether the field has a value. */
#define EVTAG_HAS(message, field) ((message)->field##_set == 1)

/* event2/rpc_compat.h has its own forms of these. */
#if !defined(EVENT2_RPC_COMPAT_H_INCLUDED_) || !defined(EVTAG_ASSIGN)
/** Sets a field. */
#define EVTAG_ASSIGN(message, field, value) ((message)->base->field##_assign((message), (value)))
/** Stores a field in `*out`, or fails if it is unset. An unset struct field is created instead. */
#define EVTAG_GET(message, field, out) ((message)->base->field##_get((message), (out)))
#endif

/** EVTAG_ASSIGN for bytes of variable length. */
#define EVTAG_ASSIGN_WITH_LEN(message, field, bytes, len)                                          \
	((message)->base->field##_assign((message), (bytes), (len)))
/** EVTAG_GET for bytes of variable length. */
#define EVTAG_GET_WITH_LEN(message, field, out, len_out)                                           \
	((message)->base->field##_get((message), (out), (len_out)))

/** Appends to an array of numbers or strings. Gives the new slot, or NULL. */
#define EVTAG_ARRAY_ADD_VALUE(message, field, value)                                               \
	((message)->base->field##_add((message), (value)))
/** Appends an empty element to an array of structs. Gives the element, or NULL. */
#define EVTAG_ARRAY_ADD(message, field) ((message)->base->field##_add(message))
/** Stores an element in `*out`, or fails if there is none at `index`. */
#define EVTAG_ARRAY_GET(message, field, index, out)                                                \
	((message)->base->field##_get((message), (index), (out)))
/** How many elements an array has. */
#define EVTAG_ARRAY_LEN(message, field) ((message)->field##_length)
/** @} */

/** @name Declaring procedures @{ */

/** The type that a handler of procedure `name` gets a pointer to. */
#define EVRPC_STRUCT(name) struct evrpc_req__##name

/** Declares a procedure from message `in` to message `out`: its EVRPC_STRUCT, whose `request` a
 * handler reads and whose `reply` it fills, and the function that EVRPC_GENERATE defines. */
#define EVRPC_HEADER(name, in, out)                                                                \
	EVRPC_STRUCT(name)                                                                         \
	{                                                                                          \
		struct evrpc_hook_meta *hook_meta;                                                 \
		struct in *request;                                                                \
		struct out *reply;                                                                 \
		struct evrpc *rpc;                                                                 \
		struct evhttp_request *http_req;                                                   \
		struct evbuffer *rpc_data;                                                         \
	};                                                                                         \
	EVENT2_EXPORT_SYMBOL int evrpc_send_request_##name(                                        \
		struct evrpc_pool *, struct in *, struct out *,                                    \
		void (*)(struct evrpc_status *, struct in *, struct out *, void *), void *);

/** Defines the function behind EVRPC_MAKE_REQUEST. Use it in one source file of a client. */
#define EVRPC_GENERATE(name, in, out)                                                              \
	int evrpc_send_request_##name(                                                             \
		struct evrpc_pool *pool_, struct in *request_, struct out *reply_,                 \
		void (*cb_)(struct evrpc_status *, struct in *, struct out *, void *), void *arg_) \
	{                                                                                          \
		return evrpc_send_request_generic(                                                 \
			pool_, request_, reply_, EVRPC_UNTYPED_CB_(cb_), arg_, #name,              \
			EVRPC_CLIENT_CODEC_(in##_marshal, out##_clear, out##_unmarshal));          \
	}

#define EVRPC_UNTYPED_CB_(cb) (void (*)(struct evrpc_status *, void *, void *, void *))(cb)
#define EVRPC_CLIENT_CODEC_(marshal, clear, unmarshal)                                             \
	(void (*)(struct evbuffer *, void *))(marshal), (void (*)(void *))(clear),                 \
		(int (*)(void *, struct evbuffer *))(unmarshal)
/** @} */

/** @name The server @{ */

/** A place to register procedures on `server`, or NULL. */
EVENT2_EXPORT_SYMBOL
struct evrpc_base *evrpc_init(struct evhttp *server);

/** Unregisters every procedure and frees `base`; do this before evhttp_free. Paused calls are
 * answered with 503 now, and those that a handler holds when it finishes them. */
EVENT2_EXPORT_SYMBOL
void evrpc_free(struct evrpc_base *base);

/** Serves procedure `name` with `void handler(EVRPC_STRUCT(name) *, void *arg)`. A name that is
 * taken keeps its handler. 0, or -1 if memory runs out. */
#define EVRPC_REGISTER(base, name, in, out, handler, arg)                                          \
	evrpc_register_generic(                                                                    \
		(base), #name, (void (*)(struct evrpc_req_generic *, void *))(handler), (arg),     \
		(void *(*)(void *))in##_new_with_arg, NULL, (void (*)(void *))in##_free,           \
		(int (*)(void *, struct evbuffer *))in##_unmarshal,                                \
		(void *(*)(void *))out##_new_with_arg, NULL, (void (*)(void *))out##_free,         \
		(int (*)(void *))out##_complete,                                                   \
		(void (*)(struct evbuffer *, void *))out##_marshal)

/** EVRPC_REGISTER for messages of any kind; struct evrpc describes the functions. `name` is copied.
 * 0, or -1 if it is taken or memory ran out. */
EVENT2_EXPORT_SYMBOL
int evrpc_register_generic(struct evrpc_base *base, const char *name,
                           void (*handler)(struct evrpc_req_generic *, void *), void *arg,
                           void *(*request_new)(void *), void *request_new_arg,
                           void (*request_free)(void *),
                           int (*request_unmarshal)(void *, struct evbuffer *),
                           void *(*reply_new)(void *), void *reply_new_arg,
                           void (*reply_free)(void *), int (*reply_complete)(void *),
                           void (*reply_marshal)(struct evbuffer *, void *));

/** Registers a struct that the caller filled in. On success (0, not -1) the library will free it
 * and its name, which must both be blocks from the library's allocator. */
EVENT2_EXPORT_SYMBOL
int evrpc_register_rpc(struct evrpc_base *base, struct evrpc *rpc,
                       void (*handler)(struct evrpc_req_generic *, void *), void *arg);

/** Stops serving a procedure; calls under way go on. 0, or -1 if there is no such name. */
EVENT2_EXPORT_SYMBOL
int evrpc_unregister_rpc(struct evrpc_base *base, const char *name);

/** evrpc_unregister_rpc with the name unquoted. */
#define EVRPC_UNREGISTER(base, name) evrpc_unregister_rpc((base), #name)

/** The HTTP request that carries a handler's call. */
#define EVRPC_REQUEST_HTTP(call) ((call)->http_req)

/** The call's request message. */
EVENT2_EXPORT_SYMBOL
void *evrpc_get_request(struct evrpc_req_generic *call);

/** The call's reply message, for the handler to fill. */
EVENT2_EXPORT_SYMBOL
void *evrpc_get_reply(struct evrpc_req_generic *call);

/** Sends the reply, or 503 if it is incomplete, and frees the call with both messages. Each call
 * needs this once, in its handler or later, and before evhttp_free. */
EVENT2_EXPORT_SYMBOL
void evrpc_request_done(struct evrpc_req_generic *call);

/** evrpc_request_done for a pointer to an EVRPC_STRUCT. */
#define EVRPC_REQUEST_DONE(call) evrpc_request_done((struct evrpc_req_generic *)(call))
/** @} */

/** @name The client @{ */

/** A pool with no connections, or NULL. With a NULL `base`, each connection keeps its own. */
EVENT2_EXPORT_SYMBOL
struct evrpc_pool *evrpc_pool_new(struct event_base *base);

/** Frees the pool and its connections, from anywhere. Unfinished calls end with no callback. */
EVENT2_EXPORT_SYMBOL
void evrpc_pool_free(struct evrpc_pool *pool);

/** Gives the pool a connection, which moves to the pool's base, and takes the pool's timeout if it
 * has none of its own. If memory runs out, a warning is logged and it stays the caller's. */
EVENT2_EXPORT_SYMBOL
void evrpc_pool_add_connection(struct evrpc_pool *pool, struct evhttp_connection *connection);

/** Hands a connection back to the caller. A call that was sent on it goes on. */
EVENT2_EXPORT_SYMBOL
void evrpc_pool_remove_connection(struct evrpc_pool *pool, struct evhttp_connection *connection);

/** Sets this timeout on each connection. If the pool has a base, it also limits the time from
 * sending a later call to its reply. -1, the default, leaves only the connections' own. */
EVENT2_EXPORT_SYMBOL
void evrpc_pool_set_timeout(struct evrpc_pool *pool, int seconds);

/** Calls procedure `name` on the first idle connection, or when one comes free. Then
 * `cb(status, request, reply, arg)` runs once, which may be before this returns. Both messages must
 * last until then, and `reply` must start out clear. 0, or -1 after `cb` if memory ran out. */
#define EVRPC_MAKE_REQUEST(name, pool, request, reply, cb, arg)                                    \
	evrpc_send_request_##name((pool), (request), (reply), (cb), (arg))

/** EVRPC_MAKE_REQUEST for messages of any kind. `reply_unmarshal` gives -1 for a bad reply. */
EVENT2_EXPORT_SYMBOL
int evrpc_send_request_generic(struct evrpc_pool *pool, void *request, void *reply,
                               void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg,
                               const char *name, void (*request_marshal)(struct evbuffer *, void *),
                               void (*reply_clear)(void *),
                               int (*reply_unmarshal)(void *, struct evbuffer *));

/** Prepares a call for evrpc_make_request, or gives NULL. */
#define EVRPC_MAKE_CTX(name, in, out, pool, request, reply, cb, arg)                               \
	evrpc_make_request_ctx((pool), (request), (reply), #name,                                  \
	                       EVRPC_CLIENT_CODEC_(in##_marshal, out##_clear, out##_unmarshal),    \
	                       EVRPC_UNTYPED_CB_(cb), (arg))

/** EVRPC_MAKE_CTX for messages of any kind. */
EVENT2_EXPORT_SYMBOL
struct evrpc_request_wrapper *
evrpc_make_request_ctx(struct evrpc_pool *pool, void *request, void *reply, const char *name,
                       void (*request_marshal)(struct evbuffer *, void *),
                       void (*reply_clear)(void *),
                       int (*reply_unmarshal)(void *, struct evbuffer *),
                       void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg);

/** Hands a prepared call to its pool, which frees it after the callback. Returns 0. */
EVENT2_EXPORT_SYMBOL
int evrpc_make_request(struct evrpc_request_wrapper *call);

/** The pool of a prepared call. */
EVENT2_EXPORT_SYMBOL
struct evrpc_pool *evrpc_request_get_pool(struct evrpc_request_wrapper *call);

/** Changes the pool of a call that is prepared and not yet made. */
EVENT2_EXPORT_SYMBOL
void evrpc_request_set_pool(struct evrpc_request_wrapper *call, struct evrpc_pool *pool);

/** Changes a call's callback. */
EVENT2_EXPORT_SYMBOL
void evrpc_request_set_cb(struct evrpc_request_wrapper *call,
                          void (*cb)(struct evrpc_status *, void *, void *, void *), void *arg);
/** @} */

/** @name Hooks
 * A hook may inspect or change the encoded messages of an `owner`: an evrpc_base or an evrpc_pool.
 * @{ */

/** Which messages a hook sees. */
enum EVRPC_HOOK_TYPE {
	EVRPC_INPUT, /**< Those received, before they are decoded. */
	EVRPC_OUTPUT /**< Those about to be sent. */
};

#ifndef _WIN32 /* windows.h has an INPUT. */
/** EVRPC_INPUT's older name. */
#define INPUT EVRPC_INPUT
/** EVRPC_OUTPUT's older name. */
#define OUTPUT EVRPC_OUTPUT
#endif

/** What a hook returns. Only after EVRPC_CONTINUE do later hooks see the message. */
enum EVRPC_HOOK_RESULT {
	EVRPC_TERMINATE = -1, /**< Fail the call. */
	EVRPC_CONTINUE = 0,   /**< Go on. */
	EVRPC_PAUSE = 1       /**< Wait for evrpc_resume_request. */
};

/** Adds `hook(call, http_request, body, arg)` after the others of its type. Gives a handle, or
 * NULL. */
EVENT2_EXPORT_SYMBOL
void *evrpc_add_hook(void *owner, enum EVRPC_HOOK_TYPE type,
                     int (*hook)(void *, struct evhttp_request *, struct evbuffer *, void *),
                     void *arg);

/** Removes a hook, from anywhere. 1, or 0 if `handle` is not among those of that type. */
EVENT2_EXPORT_SYMBOL
int evrpc_remove_hook(void *owner, enum EVRPC_HOOK_TYPE type, void *handle);

/** Continues or terminates a paused call before returning. 0, or -1 if it is not paused. */
EVENT2_EXPORT_SYMBOL
int evrpc_resume_request(void *owner, void *call, enum EVRPC_HOOK_RESULT result);

/** Keeps a copy of `data` until the call ends. A key keeps the first value that it was given. */
EVENT2_EXPORT_SYMBOL
void evrpc_hook_add_meta(void *call, const char *key, const void *data, size_t size);

/** Lends what was kept under `key`. 0, or -1 if nothing was. */
EVENT2_EXPORT_SYMBOL
int evrpc_hook_find_meta(void *call, const char *key, void **data, size_t *size);

/** The connection that carries the call. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evrpc_hook_get_connection(void *call);

#ifdef __GNUC__
/** As in libevent 2.2, a call of evrpc_hook_add_meta gives 0, or 1 if memory ran out. The function
 * keeps 2.1's type, for programs that take its address. */
#define EVENTAIL_HAVE_RPC_META_RESULT 1
static __inline__ int
evrpc_hook_add_meta_(void *call, const char *key, const void *data, size_t size)
{
	void *kept;
	evrpc_hook_add_meta(call, key, data, size);
	return evrpc_hook_find_meta(call, key, &kept, &size) != 0;
}
/** Calls the function, and gives 0, or 1 if memory ran out. */
#define evrpc_hook_add_meta(call, key, data, size) evrpc_hook_add_meta_(call, key, data, size)
#endif
/** @} */

#ifdef __cplusplus
}
#endif

#endif
