/** @file
 * Listeners: a callback for each connection that arrives on a listening socket. */
#ifndef EVENT2_LISTENER_H_INCLUDED_
#define EVENT2_LISTENER_H_INCLUDED_

#include <event2/event.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evconnlistener;
struct sockaddr;

/** Receives a new connection, and owns `fd` from then on. `peer` lasts only for the call. */
typedef void (*evconnlistener_cb)(struct evconnlistener *listener, evutil_socket_t fd,
                                  struct sockaddr *peer, int peer_len, void *arg);

/** Told that accepting failed, with errno set. It gets the same `arg`. */
typedef void (*evconnlistener_errorcb)(struct evconnlistener *listener, void *arg);

/** Hand over connections in blocking mode. */
#define LEV_OPT_LEAVE_SOCKETS_BLOCKING (1u << 0)
/** Close the listening socket along with the listener. */
#define LEV_OPT_CLOSE_ON_FREE (1u << 1)
/** Mark connections, and a socket that the listener makes, close-on-exec. */
#define LEV_OPT_CLOSE_ON_EXEC (1u << 2)
/** Bind with SO_REUSEADDR. */
#define LEV_OPT_REUSEABLE (1u << 3)
/** Give the listener a lock, if threads are set up. Its callbacks run without it. */
#define LEV_OPT_THREADSAFE (1u << 4)
/** Accept nothing until evconnlistener_enable. */
#define LEV_OPT_DISABLED (1u << 5)
/** Bind with TCP_DEFER_ACCEPT: a connection shows up once its client has sent something. */
#define LEV_OPT_DEFERRED_ACCEPT (1u << 6)
/** Bind with SO_REUSEPORT, so that several listeners can share the port. */
#define LEV_OPT_REUSEABLE_PORT (1u << 7)
/** Keep IPv4 clients off an IPv6 socket. */
#define LEV_OPT_BIND_IPV6ONLY (1u << 8)

/** LEV_OPT_BIND_IPV4_AND_IPV6 exists. */
#define EVENTAIL_HAVE_BIND_IPV4_AND_IPV6 1
/** Let IPv4 clients reach an IPv6 socket, whatever the system's default. */
#define LEV_OPT_BIND_IPV4_AND_IPV6 (1u << 9)

/** Accepts on `fd`, which must be bound and non-blocking. A positive `backlog` goes to listen(2), a
 * negative one picks a default, and 0 says that it is listening already. With a NULL `cb` it waits
 * for evconnlistener_set_cb. On failure it gives NULL and leaves `fd` open. */
EVENT2_EXPORT_SYMBOL
struct evconnlistener *evconnlistener_new(struct event_base *base, evconnlistener_cb cb, void *arg,
                                          unsigned flags, int backlog, evutil_socket_t fd);

/** As evconnlistener_new, on a new stream socket with SO_KEEPALIVE that is bound to `address`.
 * `backlog` must not be 0. On failure it gives NULL with errno set. */
EVENT2_EXPORT_SYMBOL
struct evconnlistener *evconnlistener_new_bind(struct event_base *base, evconnlistener_cb cb,
                                               void *arg, unsigned flags, int backlog,
                                               const struct sockaddr *address, int address_len);

/** Stops accepting and frees the listener: at once, or when its running callback returns. */
EVENT2_EXPORT_SYMBOL
void evconnlistener_free(struct evconnlistener *listener);

/** Starts or resumes accepting. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evconnlistener_enable(struct evconnlistener *listener);

/** Stops accepting; further connections wait in the kernel's queue. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evconnlistener_disable(struct evconnlistener *listener);

/** The base that it runs on. */
EVENT2_EXPORT_SYMBOL
struct event_base *evconnlistener_get_base(struct evconnlistener *listener);

/** The listening socket. */
EVENT2_EXPORT_SYMBOL
evutil_socket_t evconnlistener_get_fd(struct evconnlistener *listener);

/** Replaces the callback, and the argument of both callbacks. */
EVENT2_EXPORT_SYMBOL
void evconnlistener_set_cb(struct evconnlistener *listener, evconnlistener_cb cb, void *arg);

/** Sets what to call when accepting fails; with NULL a warning is logged, at most once a second.
 * From the second failure in a row, as when descriptors have run out, it rests 100 ms each time. */
EVENT2_EXPORT_SYMBOL
void evconnlistener_set_error_cb(struct evconnlistener *listener, evconnlistener_errorcb errorcb);

#ifdef __cplusplus
}
#endif

#endif
