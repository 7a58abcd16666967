/** @file
 * An HTTP/1.1 server and client, with helpers for headers, URIs and queries.
 *
 * Call it from the thread that runs the base. Another thread may read and fill the headers and
 * buffers of a request that a handler holds, and may reply if the bufferevent is thread-safe. */
#ifndef EVENT2_HTTP_H_INCLUDED_
#define EVENT2_HTTP_H_INCLUDED_

#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bufferevent;
struct evbuffer;
struct evconnlistener;
struct evdns_base;
struct event_base;
struct evkeyvalq;

/** A server, or a virtual host of one. */
struct evhttp;
/** One of a server's listening sockets. */
struct evhttp_bound_socket;
/** A connection: one that a server accepted, or a client's, which reconnects as needed. */
struct evhttp_connection;
/** A request together with its response. */
struct evhttp_request;
/** A URI, split into its parts. */
struct evhttp_uri;

/** @name Status codes @{ */
#define HTTP_OK 200                /**< Success. */
#define HTTP_NOCONTENT 204         /**< Success, with no body. */
#define HTTP_MOVEPERM 301          /**< Use the Location from now on. */
#define HTTP_MOVETEMP 302          /**< Use the Location this time. */
#define HTTP_NOTMODIFIED 304       /**< The client's copy is current. */
#define HTTP_BADREQUEST 400        /**< The request is malformed. */
#define HTTP_NOTFOUND 404          /**< Nothing is at that path. */
#define HTTP_BADMETHOD 405         /**< The path does not take that method. */
#define HTTP_ENTITYTOOLARGE 413    /**< The body is over a limit. */
#define HTTP_EXPECTATIONFAILED 417 /**< The Expect header cannot be met. */
#define HTTP_INTERNAL 500          /**< The server failed. */
#define HTTP_NOTIMPLEMENTED 501    /**< The server does not take that method. */
#define HTTP_SERVUNAVAIL 503       /**< Try again later. */

/** The status codes from HTTP_CONTINUE on exist. */
#define EVENTAIL_HAVE_HTTP_MORE_STATUS_CODES 1

/* Older programs define some of these themselves, so a definition that is there already stands. */
#ifndef HTTP_CONTINUE
#define HTTP_CONTINUE 100 /**< Send the body. */
#endif
#ifndef HTTP_SWITCH_PROTOCOLS
#define HTTP_SWITCH_PROTOCOLS 101 /**< Another protocol follows. */
#endif
#ifndef HTTP_PROCESSING
#define HTTP_PROCESSING 102 /**< Still at work. */
#endif
#ifndef HTTP_EARLYHINTS
#define HTTP_EARLYHINTS 103 /**< Some headers, ahead of the answer. */
#endif
#ifndef HTTP_CREATED
#define HTTP_CREATED 201 /**< A new resource exists. */
#endif
#ifndef HTTP_ACCEPTED
#define HTTP_ACCEPTED 202 /**< The work is queued. */
#endif
#ifndef HTTP_NONAUTHORITATIVE
#define HTTP_NONAUTHORITATIVE 203 /**< Success, as altered by a proxy. */
#endif
#ifndef HTTP_UNAUTHORIZED
#define HTTP_UNAUTHORIZED 401 /**< Credentials are missing or wrong. */
#endif
#ifndef HTTP_PAYMENTREQUIRED
#define HTTP_PAYMENTREQUIRED 402 /**< Pay first. */
#endif
#ifndef HTTP_FORBIDDEN
#define HTTP_FORBIDDEN 403 /**< Not for this client. */
#endif
#ifndef HTTP_BADGATEWAY
#define HTTP_BADGATEWAY 502 /**< The server behind this one failed. */
#endif
/** @} */

/** @name Methods @{ */
/** WebDAV's methods have bits of their own. */
#define EVENTAIL_HAVE_HTTP_WEBDAV_METHODS 1

/** A bit for each built-in method. The last seven are WebDAV's. */
enum evhttp_cmd_type {
	EVHTTP_REQ_GET = 1 << 0,        /**< Fetches a resource. */
	EVHTTP_REQ_POST = 1 << 1,       /**< Hands it a body to act on. */
	EVHTTP_REQ_HEAD = 1 << 2,       /**< GET, but the reply has no body. */
	EVHTTP_REQ_PUT = 1 << 3,        /**< Replaces it with the body. */
	EVHTTP_REQ_DELETE = 1 << 4,     /**< Removes it. */
	EVHTTP_REQ_OPTIONS = 1 << 5,    /**< Asks what may be done with it. */
	EVHTTP_REQ_TRACE = 1 << 6,      /**< Asks for an echo of the request. */
	EVHTTP_REQ_CONNECT = 1 << 7,    /**< Asks for a tunnel to a host and port. */
	EVHTTP_REQ_PATCH = 1 << 8,      /**< Changes a part of it. */
	EVHTTP_REQ_PROPFIND = 1 << 9,   /**< Reads its properties. */
	EVHTTP_REQ_PROPPATCH = 1 << 10, /**< Changes its properties. */
	EVHTTP_REQ_MKCOL = 1 << 11,     /**< Makes a collection. */
	EVHTTP_REQ_LOCK = 1 << 12,      /**< Locks it. */
	EVHTTP_REQ_UNLOCK = 1 << 13,    /**< Gives up a lock. */
	EVHTTP_REQ_COPY = 1 << 14,      /**< Copies it to another URI. */
	EVHTTP_REQ_MOVE = 1 << 15       /**< Moves it to another URI. */
};
/** The highest built-in bit. Those above it are free for extension methods. */
#define EVHTTP_REQ_MAX EVHTTP_REQ_MOVE

/** Extension methods exist. */
#define EVENTAIL_HAVE_HTTP_EXT_METHODS 1

/** A question about a method that is not built in, and room for the answer. */
struct evhttp_ext_method {
	const char *method; /**< Its name. */
	ev_uint32_t type;   /**< Its bit, above EVHTTP_REQ_MAX. */
	ev_uint16_t flags;  /**< 0 or EVHTTP_METHOD_HAS_BODY. */
};
/** A client announces this method's body even when it is empty. */
#define EVHTTP_METHOD_HAS_BODY 0x0001

/** Given a `method`, sets `type` and nothing else. Given a NULL `method` and a `type`, sets
 * `method` and `flags`. Returns 0, or -1 if it does not know the method. */
typedef int (*evhttp_ext_method_cb)(struct evhttp_ext_method *method);
/** @} */

/** @name Setting up a server @{ */

/** A server with no sockets yet, or NULL. */
EVENT2_EXPORT_SYMBOL
struct evhttp *evhttp_new(struct event_base *base);

/** Closes the sockets and connections, running close callbacks, and frees the server with its
 * virtual hosts. Unanswered requests are freed too, unless owned, and unsent output is lost. */
EVENT2_EXPORT_SYMBOL
void evhttp_free(struct evhttp *http);

/** Listens on the first address that a blocking lookup gives for `address`. Port 0 takes any free
 * one. It may be called for several addresses. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evhttp_bind_socket(struct evhttp *http, const char *address, ev_uint16_t port);

/** As evhttp_bind_socket, giving the new socket or NULL. */
EVENT2_EXPORT_SYMBOL
struct evhttp_bound_socket *evhttp_bind_socket_with_handle(struct evhttp *http, const char *address,
                                                           ev_uint16_t port);

/** Serves on `fd`, which must be listening and non-blocking. On success the server owns it. 0 or
 * -1. */
EVENT2_EXPORT_SYMBOL
int evhttp_accept_socket(struct evhttp *http, evutil_socket_t fd);

/** As evhttp_accept_socket, giving the new socket or NULL. */
EVENT2_EXPORT_SYMBOL
struct evhttp_bound_socket *evhttp_accept_socket_with_handle(struct evhttp *http,
                                                             evutil_socket_t fd);

/** Serves on `listener`, replacing its callback. Unless the result is NULL, the server owns it. */
EVENT2_EXPORT_SYMBOL
struct evhttp_bound_socket *evhttp_bind_listener(struct evhttp *http,
                                                 struct evconnlistener *listener);

/** The listener behind `bound`, which stays the server's. */
EVENT2_EXPORT_SYMBOL
struct evconnlistener *evhttp_bound_socket_get_listener(struct evhttp_bound_socket *bound);

/** The descriptor behind `bound`, which stays the server's. */
EVENT2_EXPORT_SYMBOL
evutil_socket_t evhttp_bound_socket_get_fd(struct evhttp_bound_socket *bound);

/** Visits one socket. It may delete that socket. */
typedef void evhttp_bound_socket_foreach_fn(struct evhttp_bound_socket *bound, void *arg);

/** Calls `visit` for each of the server's sockets, oldest first. */
EVENT2_EXPORT_SYMBOL
void evhttp_foreach_bound_socket(struct evhttp *http, evhttp_bound_socket_foreach_fn *visit,
                                 void *arg);

/** Frees `bound` and its listener. Connections that came through it go on. */
EVENT2_EXPORT_SYMBOL
void evhttp_del_accept_socket(struct evhttp *http, struct evhttp_bound_socket *bound);

/** Has `cb` make the bufferevent for each new connection, as for TLS. It returns one with no
 * descriptor, which the server then owns, or NULL for a plain one. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_bevcb(struct evhttp *http, struct bufferevent *(*cb)(struct event_base *, void *),
                      void *arg);

/** evhttp_bound_set_bevcb exists. */
#define EVENTAIL_HAVE_HTTP_BOUND_BEVCB 1

/** As evhttp_set_bevcb, for one socket. If `cb` gives NULL, the server's callback is asked. */
EVENT2_EXPORT_SYMBOL
void evhttp_bound_set_bevcb(struct evhttp_bound_socket *bound,
                            struct bufferevent *(*cb)(struct event_base *, void *), void *arg);

/** Caps a request's first line, headers and trailers together, line ends aside, for connections
 * accepted from now on. More gets 400. Negative lifts the cap, which starts at 1 MiB. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_max_headers_size(struct evhttp *http, ev_ssize_t size);

/** Caps a request's decoded body, for connections accepted from now on. More gets 413. Negative
 * lifts the cap, which starts at 1 GiB held in memory. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_max_body_size(struct evhttp *http, ev_ssize_t size);

/** The Content-Type of replies that set none; NULL sends none. The string is not copied. It starts
 * as "text/html; charset=ISO-8859-1". */
EVENT2_EXPORT_SYMBOL
void evhttp_set_default_content_type(struct evhttp *http, const char *content_type);

/** Lets only these methods, a mask of evhttp_cmd_type bits, reach handlers; others get 501. It
 * starts as GET, POST, HEAD, PUT and DELETE. With all of bits 9 to 15 and no extension callback,
 * unknown methods pass too, as 0x8000. A macro of the same name lets the mask hold extension
 * bits. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_allowed_methods(struct evhttp *http, ev_uint16_t methods);

/** evhttp_set_allowed_methods for all 32 bits, for callers that cannot use the macro. */
EVENT2_EXPORT_SYMBOL
void eventail_http_set_allowed_methods(struct evhttp *http, ev_uint32_t methods);

/** Asks `cb` about methods that are not built in, on connections accepted from now on. The type
 * that it gives must be allowed too. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_ext_method_cmp(struct evhttp *http, evhttp_ext_method_cb cb);

/** Closes connections, accepted from now on, that make no progress reading or writing for this
 * long. -1 means never. Either replaces the default of 120 s to deliver a request's headers. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_timeout(struct evhttp *http, int seconds);

/** As evhttp_set_timeout; NULL means never. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_timeout_tv(struct evhttp *http, const struct timeval *timeout);

/** Connecting, reading and writing may each have a timeout. */
#define EVENTAIL_HAVE_HTTP_PHASE_TIMEOUTS 1

/** As evhttp_set_timeout_tv, for reading alone. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_read_timeout_tv(struct evhttp *http, const struct timeval *timeout);

/** As evhttp_set_timeout_tv, for writing alone. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_write_timeout_tv(struct evhttp *http, const struct timeval *timeout);

/** Read and drop a body that is over the limit before answering 413, so that a client that is still
 * sending sees the answer. */
#define EVHTTP_SERVER_LINGERING_CLOSE 0x0001

/** Replaces the server's flags. 0, or 1 for an unknown bit. */
EVENT2_EXPORT_SYMBOL
int evhttp_set_flags(struct evhttp *http, int flags);

/** The calls that cap and count connections exist. */
#define EVENTAIL_HAVE_HTTP_MAX_CONNECTIONS 1

/** Answers connections beyond this many with 503 and closes them. 0 or less means no cap. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_max_connections(struct evhttp *http, int max_connections);

/** How many connections are open, counting WebSocket sessions and those being turned away. */
EVENT2_EXPORT_SYMBOL
int evhttp_get_connection_count(struct evhttp *http);
/** @} */

/** @name Routing @{ */

/** Sends requests for exactly `path` (after percent-decoding, and without the query) to `cb`, once
 * their body has arrived. The handler may reply then or at any later time. 0, -1 if the path is
 * taken, or -2 for lack of memory. */
EVENT2_EXPORT_SYMBOL
int evhttp_set_cb(struct evhttp *http, const char *path,
                  void (*cb)(struct evhttp_request *, void *), void *arg);

/** Forgets the handler for `path`. 0, or -1 if there is none. */
EVENT2_EXPORT_SYMBOL
int evhttp_del_cb(struct evhttp *http, const char *path);

/** Sends requests that match no path to `cb`. With none they get 404. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_gencb(struct evhttp *http, void (*cb)(struct evhttp_request *, void *), void *arg);

/** evhttp_set_newreqcb exists. */
#define EVENTAIL_HAVE_HTTP_NEWREQCB 1

/** Shows `cb` each request before any of it is read: on accepting, and after each reply on a kept
 * connection. A negative result closes the connection. It may set the request's header, chunk and
 * error callbacks, whose argument is then `http`. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_newreqcb(struct evhttp *http, int (*cb)(struct evhttp_request *, void *),
                         void *arg);

/** evhttp_set_errorcb exists. */
#define EVENTAIL_HAVE_HTTP_ERRORCB 1

/** Has `cb` write into `page` the body of each error reply, automatic ones included. It may set
 * output headers, and must not reply. A negative result or an empty `page` gives the stock one.
 * `reason` is not escaped. */
EVENT2_EXPORT_SYMBOL
void evhttp_set_errorcb(struct evhttp *http,
                        int (*cb)(struct evhttp_request *req, struct evbuffer *page, int error,
                                  const char *reason, void *arg),
                        void *arg);

/** Hands requests whose host matches `pattern` to the handlers of `vhost`, which `http` then owns.
 * In the pattern `*` stands for any text, and case is ignored; the first match wins. Limits and
 * other settings stay those of the listening server. 0, or -1 if `vhost` has sockets or a
 * parent. */
EVENT2_EXPORT_SYMBOL
int evhttp_add_virtual_host(struct evhttp *http, const char *pattern, struct evhttp *vhost);

/** Gives `vhost` back to the caller. 0, or -1 if it is not a child of `http`. */
EVENT2_EXPORT_SYMBOL
int evhttp_remove_virtual_host(struct evhttp *http, struct evhttp *vhost);

/** Gives a server or virtual host an exact name, which is tried before any pattern. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evhttp_add_server_alias(struct evhttp *http, const char *alias);

/** Takes such a name away. 0, or -1 if it has no such name. */
EVENT2_EXPORT_SYMBOL
int evhttp_remove_server_alias(struct evhttp *http, const char *alias);
/** @} */

/** @name Replying
 * A NULL `reason` picks the usual phrase. The call that ends a reply hands the request back to the
 * library, which frees it when the reply is written or the client has gone.
 *
 * Any thread may make these calls if evhttp_set_bevcb gave the connection a bufferevent with
 * BEV_OPT_THREADSAFE. The request may then be freed before the call that ends its reply returns.
 * @{ */

/** Replies with the request's output headers, and a body made of its output buffer and then `body`.
 * `body` may be NULL; it is emptied and stays the caller's. */
EVENT2_EXPORT_SYMBOL
void evhttp_send_reply(struct evhttp_request *req, int code, const char *reason,
                       struct evbuffer *body);

/** Replies with the output buffer and a short error page, then closes. Output headers are dropped.
 */
EVENT2_EXPORT_SYMBOL
void evhttp_send_error(struct evhttp_request *req, int code, const char *reason);

/** Begins a reply whose body comes in pieces. If the client leaves meanwhile, the request loses its
 * connection but stays valid until evhttp_send_reply_end. */
EVENT2_EXPORT_SYMBOL
void evhttp_send_reply_start(struct evhttp_request *req, int code, const char *reason);

/** Moves the contents of `piece` into a reply that has begun. */
EVENT2_EXPORT_SYMBOL
void evhttp_send_reply_chunk(struct evhttp_request *req, struct evbuffer *piece);

/** As evhttp_send_reply_chunk, and calls `cb` once all output is written, unless another piece or
 * the end comes first. */
EVENT2_EXPORT_SYMBOL
void evhttp_send_reply_chunk_with_cb(struct evhttp_request *req, struct evbuffer *piece,
                                     void (*cb)(struct evhttp_connection *, void *), void *arg);

/** Ends a reply that has begun. */
EVENT2_EXPORT_SYMBOL
void evhttp_send_reply_end(struct evhttp_request *req);
/** @} */

/** @name Connections @{ */

/** A client connection, or NULL. It connects when it has a request, trying each address of the
 * name. `address` is a name or a numeric address without brackets. With a NULL `dns`, lookups
 * block. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evhttp_connection_base_new(struct event_base *base,
                                                     struct evdns_base *dns, const char *address,
                                                     ev_uint16_t port);

/** As evhttp_connection_base_new, over `bev` (as for TLS), which it owns on success. NULL for `bev`
 * gives a plain one. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evhttp_connection_base_bufferevent_new(struct event_base *base,
                                                                 struct evdns_base *dns,
                                                                 struct bufferevent *bev,
                                                                 const char *address,
                                                                 ev_uint16_t port);

/** A client may connect to a Unix socket. */
#define EVENTAIL_HAVE_HTTP_UNIX_SOCKETS 1

/** A client connection to the Unix socket at `path`. `bev` is NULL or has no descriptor. NULL if
 * the path is too long. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evhttp_connection_base_bufferevent_unix_new(struct event_base *base,
                                                                      struct bufferevent *bev,
                                                                      const char *path);

/** A client may take over a connected bufferevent. */
#define EVENTAIL_HAVE_HTTP_CONNECTION_REUSE 1

/** A client connection over `bev`, which is connected already and which it owns on success. It
 * cannot reconnect. NULL if `bev` is NULL. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evhttp_connection_base_bufferevent_reuse_new(struct event_base *base,
                                                                       struct evdns_base *dns,
                                                                       struct bufferevent *bev);

/** Closes and frees the connection, from anywhere, its own callbacks included. The close callback
 * runs if it was open. Its requests are freed, unless owned, with no callbacks. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_free(struct evhttp_connection *evcon);

/** Has a client connection free itself once it has no requests and its socket is closed. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_free_on_completion(struct evhttp_connection *evcon);

/** The transport, the same for the connection's life. It stays the connection's. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *evhttp_connection_get_bufferevent(struct evhttp_connection *evcon);

/** The server that accepted it, or NULL for a client's. */
EVENT2_EXPORT_SYMBOL
struct evhttp *evhttp_connection_get_server(struct evhttp_connection *evcon);

/** The base that it runs on. */
EVENT2_EXPORT_SYMBOL
struct event_base *evhttp_connection_get_base(struct evhttp_connection *evcon);

/** Lends the peer's name (numeric on a server) and gives its port. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_get_peer(struct evhttp_connection *evcon, char **address, ev_uint16_t *port);

/** Lends the peer's socket address, or gives NULL if there has been none yet. */
EVENT2_EXPORT_SYMBOL
const struct sockaddr *evhttp_connection_get_addr(struct evhttp_connection *evcon);

/** Keeps lookups to AF_INET or AF_INET6; AF_UNSPEC allows both. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_family(struct evhttp_connection *evcon, int family);

/** Reconnect to the address that last worked, with no new lookup. */
#define EVHTTP_CON_REUSE_CONNECTED_ADDR 0x0008
/** If sending fails, still read what the server has answered. */
#define EVHTTP_CON_READ_ON_WRITE_ERROR 0x0010
/** Reserved: use EVHTTP_SERVER_LINGERING_CLOSE. */
#define EVHTTP_CON_LINGERING_CLOSE 0x0020
/** No public flag is this high. */
#define EVHTTP_CON_PUBLIC_FLAGS_END 0x100000

/** Replaces the connection's flags. 0, or 1 for a bit that it does not take. */
EVENT2_EXPORT_SYMBOL
int evhttp_connection_set_flags(struct evhttp_connection *evcon, int flags);

/** As evhttp_set_max_headers_size, for what this connection reads. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_max_headers_size(struct evhttp_connection *evcon, ev_ssize_t size);

/** As evhttp_set_max_body_size, for what this connection reads. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_max_body_size(struct evhttp_connection *evcon, ev_ssize_t size);

/** Asks `cb` about this connection's methods that are not built in. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_ext_method_cmp(struct evhttp_connection *evcon, evhttp_ext_method_cb cb);

/** Binds later sockets to this local address, which is copied. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_local_address(struct evhttp_connection *evcon, const char *address);

/** Binds later sockets to this local port. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_local_port(struct evhttp_connection *evcon, ev_uint16_t port);

/** How long reading, writing or connecting may make no progress. -1 restores 50 s, 50 s and 45 s.
 * So does 0, except that on a connected socket it means no timeout for reading or writing. A
 * connect timeout that was set on its own stands. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_timeout(struct evhttp_connection *evcon, int seconds);

/** As evhttp_connection_set_timeout; NULL restores the defaults. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_timeout_tv(struct evhttp_connection *evcon,
                                      const struct timeval *timeout);

/** The timeout for connecting to each address, from now on. NULL means none. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_connect_timeout_tv(struct evhttp_connection *evcon,
                                              const struct timeval *timeout);

/** The timeout for reading alone, from now on. NULL means none. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_read_timeout_tv(struct evhttp_connection *evcon,
                                           const struct timeval *timeout);

/** The timeout for writing alone, from now on. NULL means none. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_write_timeout_tv(struct evhttp_connection *evcon,
                                            const struct timeval *timeout);

/** How often to try again after a refused or timed-out connect: 0 at first, -1 for ever. When that
 * runs out, each queued request completes with response code 0. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_retries(struct evhttp_connection *evcon, int retries);

/** The wait before the first retry; NULL restores 2 s. It doubles each time, up to an hour. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_initial_retry_tv(struct evhttp_connection *evcon,
                                            const struct timeval *delay);

/** Calls `cb` just before an open socket is closed: once on a server, and for each socket on a
 * client. */
EVENT2_EXPORT_SYMBOL
void evhttp_connection_set_closecb(struct evhttp_connection *evcon,
                                   void (*cb)(struct evhttp_connection *, void *), void *arg);
/** @} */

/** @name Requests @{ */

/** What the message that a request object reads is. */
enum evhttp_request_kind {
	EVHTTP_REQUEST, /**< A request, which a server reads. */
	EVHTTP_RESPONSE /**< A response, which a client reads. */
};

/** Why a request failed. */
enum evhttp_request_error {
	EVREQ_HTTP_TIMEOUT,        /**< Reading or writing made no progress in time. */
	EVREQ_HTTP_EOF,            /**< The connection ended early or could not be made. */
	EVREQ_HTTP_INVALID_HEADER, /**< The head or framing was malformed or over the limit. */
	EVREQ_HTTP_BUFFER_ERROR,   /**< Memory ran out. */
	EVREQ_HTTP_REQUEST_CANCEL, /**< evhttp_cancel_request was called. */
	EVREQ_HTTP_DATA_TOO_LONG   /**< The body was over the limit. */
};

/** A request for evhttp_make_request, or NULL. `cb` gets it back with the response, or with
 * response code 0 if connecting was refused or timed out; after any other failure it gets NULL. The
 * request is freed when `cb` returns. */
EVENT2_EXPORT_SYMBOL
struct evhttp_request *evhttp_request_new(void (*cb)(struct evhttp_request *, void *), void *arg);

/** Frees a request that is owned, was never made, or has lost its connection. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_free(struct evhttp_request *req);

/** Makes freeing a client's request the program's job. On a server this only keeps an unfinished
 * request from being freed with its connection. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_own(struct evhttp_request *req);

/** Whether evhttp_request_own was called. */
EVENT2_EXPORT_SYMBOL
int evhttp_request_is_owned(struct evhttp_request *req);

/** Calls `cb` when the headers have arrived, before the body. A negative result closes the
 * connection. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_set_header_cb(struct evhttp_request *req,
                                  int (*cb)(struct evhttp_request *, void *));

/** Calls `cb` as the body arrives, with the new part in the input buffer, which is emptied
 * afterwards. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_set_chunked_cb(struct evhttp_request *req,
                                   void (*cb)(struct evhttp_request *, void *));

/** Calls `cb` with the cause of a failure, before the completion callback. The request is gone by
 * then, unless owned. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_set_error_cb(struct evhttp_request *req,
                                 void (*cb)(enum evhttp_request_error, void *));

/** On a server, calls `cb` when the whole reply is written, just before the request is freed. */
EVENT2_EXPORT_SYMBOL
void evhttp_request_set_on_complete_cb(struct evhttp_request *req,
                                       void (*cb)(struct evhttp_request *, void *), void *arg);

/** Queues `req` behind the connection's other requests, with its output headers and buffer as they
 * are when its turn comes. `uri` is copied and sent as it is, and no Host header is added. A
 * failure to connect may run the callbacks inside this call. Returns 0, or -1 after freeing `req`
 * (unless owned), as for an unknown `type` or a line break in `uri`. */
EVENT2_EXPORT_SYMBOL
int evhttp_make_request(struct evhttp_connection *evcon, struct evhttp_request *req,
                        enum evhttp_cmd_type type, const char *uri);

/** Withdraws and frees a request, without its completion callback. If it was the first in the
 * queue, the socket is closed and its error callback runs. */
EVENT2_EXPORT_SYMBOL
void evhttp_cancel_request(struct evhttp_request *req);

/** Its connection, or NULL once it has left it. */
EVENT2_EXPORT_SYMBOL
struct evhttp_connection *evhttp_request_get_connection(struct evhttp_request *req);

/** The target as it stands in the request line. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_request_get_uri(const struct evhttp_request *req);

/** On a server, the target's parts. They belong to the request. */
EVENT2_EXPORT_SYMBOL
const struct evhttp_uri *evhttp_request_get_evhttp_uri(const struct evhttp_request *req);

/** The host named by the target, or else by the Host header, without a port; NULL if neither. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_request_get_host(struct evhttp_request *req);

/** The method. */
EVENT2_EXPORT_SYMBOL
enum evhttp_cmd_type evhttp_request_get_command(const struct evhttp_request *req);

/** The status code, or 0 if there is none yet. */
EVENT2_EXPORT_SYMBOL
int evhttp_request_get_response_code(const struct evhttp_request *req);

/** The phrase after the status code, or NULL if there is no status yet. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_request_get_response_code_line(const struct evhttp_request *req);

/** The headers that came from the peer. Trailers are never among them. */
EVENT2_EXPORT_SYMBOL
struct evkeyvalq *evhttp_request_get_input_headers(struct evhttp_request *req);

/** The headers to send. */
EVENT2_EXPORT_SYMBOL
struct evkeyvalq *evhttp_request_get_output_headers(struct evhttp_request *req);

/** The body that came from the peer, without chunk framing. */
EVENT2_EXPORT_SYMBOL
struct evbuffer *evhttp_request_get_input_buffer(struct evhttp_request *req);

/** The body to send. */
EVENT2_EXPORT_SYMBOL
struct evbuffer *evhttp_request_get_output_buffer(struct evhttp_request *req);
/** @} */

/** @name Header lists
 * Keys match whatever their ASCII case. @{ */

/** The value of the first entry with this key, or NULL. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_find_header(const struct evkeyvalq *headers, const char *key);

/** Appends copies of both strings. 0, or -1 if either holds CR or LF or memory ran out. */
EVENT2_EXPORT_SYMBOL
int evhttp_add_header(struct evkeyvalq *headers, const char *key, const char *value);

/** Frees the first entry with this key. 0, or -1 if there is none. */
EVENT2_EXPORT_SYMBOL
int evhttp_remove_header(struct evkeyvalq *headers, const char *key);

/** Frees every entry and leaves the list ready for use. */
EVENT2_EXPORT_SYMBOL
void evhttp_clear_headers(struct evkeyvalq *headers);
/** @} */

/** @name Escaping
 * Each call returns a new string for the caller to free, or NULL for lack of memory. @{ */

/** Writes every byte but letters, digits and `-._~` as `%XX`, or a space as `+` if `space_to_plus`.
 * A negative `size` means up to the NUL. */
EVENT2_EXPORT_SYMBOL
char *evhttp_uriencode(const char *text, ev_ssize_t size, int space_to_plus);

/** evhttp_uriencode of a whole string, with spaces as `%20`. */
EVENT2_EXPORT_SYMBOL
char *evhttp_encode_uri(const char *text);

/** Turns each valid `%XX` into its byte, and `+` into a space if `decode_plus`. The result may hold
 * NULs; its length goes in `*size_out` unless that is NULL. */
EVENT2_EXPORT_SYMBOL
char *evhttp_uridecode(const char *text, int decode_plus, size_t *size_out);

/** As evhttp_uridecode, with `+` a space only after the first `?`. Better: split, then decode. */
EVENT2_EXPORT_SYMBOL
char *evhttp_decode_uri(const char *uri);

/** Writes `<`, `>`, `&` and both quotes as character references. NULL gives NULL. */
EVENT2_EXPORT_SYMBOL
char *evhttp_htmlescape(const char *text);
/** @} */

/** @name Queries @{ */

/** Initialises `pairs` and fills it from "k=v&k2=v2". Values are decoded and keys are not. Release
 * it with evhttp_clear_headers. 0, or -1 with `pairs` empty if a piece lacks its key or `=`. */
EVENT2_EXPORT_SYMBOL
int evhttp_parse_query_str(const char *query, struct evkeyvalq *pairs);

/** As evhttp_parse_query_str, for the query part of a whole URI, which must be valid. */
EVENT2_EXPORT_SYMBOL
int evhttp_parse_query(const char *uri, struct evkeyvalq *pairs);

/** evhttp_parse_query_str_flags and its flags exist. */
#define EVENTAIL_HAVE_HTTP_QUERY_FLAGS 1

/** Give a piece with no `=` an empty value, and skip pieces with no key. */
#define EVHTTP_URI_QUERY_NONCONFORMANT 0x01
/** Let a repeated key, whatever its case, remove the earlier entry. */
#define EVHTTP_URI_QUERY_LAST_VAL 0x02

/** evhttp_parse_query_str with EVHTTP_URI_QUERY_ flags. */
EVENT2_EXPORT_SYMBOL
int evhttp_parse_query_str_flags(const char *query, struct evkeyvalq *pairs, unsigned flags);
/** @} */

/** @name URIs
 * Parts are kept as written, never decoded. A getter lends its string and gives NULL for an absent
 * part. A setter copies its string, or clears the part for NULL; it returns 0, or -1 with nothing
 * changed if the text is not valid there. @{ */

/** Allow bytes that RFC 3986 does not in the path, query and fragment. */
#define EVHTTP_URI_NONCONFORMANT 0x01
/** The URI flags for brackets and Unix sockets exist. */
#define EVENTAIL_HAVE_HTTP_URI_FLAGS 1

/** Have evhttp_uri_get_host leave out an IPv6 address's brackets. Joining puts them back. */
#define EVHTTP_URI_HOST_STRIP_BRACKETS 0x04
/** Accept `http://unix:SOCKET:/path`, where SOCKET takes the place of host and port. */
#define EVHTTP_URI_UNIX_SOCKET 0x08

/** Splits an RFC 3986 URI or relative reference. NULL if it is not one. */
EVENT2_EXPORT_SYMBOL
struct evhttp_uri *evhttp_uri_parse(const char *text);

/** evhttp_uri_parse with EVHTTP_URI_ flags, which the result keeps. */
EVENT2_EXPORT_SYMBOL
struct evhttp_uri *evhttp_uri_parse_with_flags(const char *text, unsigned flags);

/** A URI with no parts, or NULL. */
EVENT2_EXPORT_SYMBOL
struct evhttp_uri *evhttp_uri_new(void);

/** Frees it and its strings. */
EVENT2_EXPORT_SYMBOL
void evhttp_uri_free(struct evhttp_uri *uri);

/** Replaces the flags that the setters go by. */
EVENT2_EXPORT_SYMBOL
void evhttp_uri_set_flags(struct evhttp_uri *uri, unsigned flags);

/** Writes the URI and a NUL into `buf` and returns it. NULL if that takes over `limit` bytes, or if
 * a relative path follows a host. A macro of the same name lets `uri` be const. */
EVENT2_EXPORT_SYMBOL
char *evhttp_uri_join(struct evhttp_uri *uri, char *buf, size_t limit);

/** What stands before the first colon. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_scheme(const struct evhttp_uri *uri);
/** What stands before the host's at sign. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_userinfo(const struct evhttp_uri *uri);
/** The host; an IPv6 one has its brackets. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_host(const struct evhttp_uri *uri);
/** The path of the Unix socket. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_unixsocket(const struct evhttp_uri *uri);
/** The port, or -1 if there is none. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_get_port(const struct evhttp_uri *uri);
/** The path. After parsing it may be empty but is never absent. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_path(const struct evhttp_uri *uri);
/** What follows the question mark. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_query(const struct evhttp_uri *uri);
/** What follows the hash sign. */
EVENT2_EXPORT_SYMBOL
const char *evhttp_uri_get_fragment(const struct evhttp_uri *uri);

/** Sets the scheme, given without its colon. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_scheme(struct evhttp_uri *uri, const char *scheme);
/** Sets the user information, given without its at sign. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_userinfo(struct evhttp_uri *uri, const char *userinfo);
/** Sets the host; an IPv6 one needs its brackets. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_host(struct evhttp_uri *uri, const char *host);
/** Sets a Unix socket, which joining writes in place of host and port. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_unixsocket(struct evhttp_uri *uri, const char *path);
/** Sets the port; -1 clears it. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_port(struct evhttp_uri *uri, int port);
/** Sets the path. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_path(struct evhttp_uri *uri, const char *path);
/** Sets the query, given without its question mark. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_query(struct evhttp_uri *uri, const char *query);
/** Sets the fragment, given without its hash sign. */
EVENT2_EXPORT_SYMBOL
int evhttp_uri_set_fragment(struct evhttp_uri *uri, const char *fragment);
/** @} */

/* libevent 2.2 widens a parameter of each of these two. The functions keep 2.1's types, for
 * programs that take their address, and calls go through wrappers that accept 2.2's. */
#ifdef __GNUC__
static __inline__ void
evhttp_set_allowed_methods_(struct evhttp *http, ev_uint32_t methods)
{
	if (methods > 0xffff)
		eventail_http_set_allowed_methods(http, methods);
	else
		evhttp_set_allowed_methods(http, methods & 0xffff);
}
/** Lets a call of the function pass 32 bits, for extension methods. */
#define evhttp_set_allowed_methods(http, methods) evhttp_set_allowed_methods_(http, methods)

static __inline__ char *
evhttp_uri_join_(const struct evhttp_uri *uri, char *buf, size_t limit)
{
	union {
		const struct evhttp_uri *given;
		struct evhttp_uri *declared;
	} same;
	same.given = uri;
	return evhttp_uri_join(same.declared, buf, limit);
}
/** Lets a call of the function pass a const URI. */
#define evhttp_uri_join(uri, buf, limit) evhttp_uri_join_(uri, buf, limit)
#endif

#ifdef __cplusplus
}
#endif

#endif
