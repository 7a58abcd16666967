/* Connecting by name, for bufferevents and for the HTTP client. connector.c explains it. */
#ifndef ET_STREAM_SOCKET_CONNECTOR_H
#define ET_STREAM_SOCKET_CONNECTOR_H

#include <event2/event.h>

#include "sys/lock.h"
#include "sys/socket.h"

struct bufferevent;
struct et_connector;
struct evdns_base;

/* What a connector asks of its owner. The owner may free it inside `looked_up` and `failed`. */
struct et_connector_ops {
	/* These two surround the others when the resolver or the timer is the caller. */
	void (*hold)(void *owner);
	void (*release)(void *owner);

	/* `result` is 0, after which the owner calls et_connector_try_all, or an EVUTIL_EAI_ code.
	 * EVUTIL_EAI_CANCEL means that the resolver is gone, or the base is being freed. */
	void (*looked_up)(void *owner, int result);

	/* Gives up any attempt before, and starts one on `address`. 0 or -errno. It must not call
	 * the program. If this attempt fails later, the owner calls et_connector_try_next. */
	int (*attempt)(void *owner, const struct sockaddr *address, socklen_t len);

	/* The base on which other attempts may run beside the owner's, or NULL if the owner must
	 * keep the socket that it has. It is asked before each step. */
	struct event_base *(*race_base)(void *owner);

	/* A socket for such an attempt, or -errno. */
	et_socket_t (*open)(void *owner, int family);

	/* As `attempt`, with a socket that is connecting or connected. It is the owner's in any
	 * case. */
	int (*adopt)(void *owner, et_socket_t fd, const struct sockaddr *address, socklen_t len);

	/* No address is left. `may_pass` says that one of them refused, or did not answer in time.
	 */
	void (*failed)(void *owner, int err, bool may_pass);
};

/* NULL if there is no memory. */
ET_PRIVATE_EXPORT struct et_connector *et_connector_new(const struct et_connector_ops *ops,
                                                        void *owner);

/* Cancels any lookup and timeout, and leaves the socket to the owner. NULL is allowed. */
ET_PRIVATE_EXPORT void et_connector_free(struct et_connector *connector);

/* For an owner that other threads use. It holds `lock` during every call here. */
void et_connector_share_lock(struct et_connector *connector, struct et_lock *lock);

/* Ends in `looked_up`, perhaps before it returns. With no resolver it blocks. Once only. */
ET_PRIVATE_EXPORT void et_connector_look_up(struct et_connector *connector, struct evdns_base *dns,
                                            const struct evutil_addrinfo *hints, const char *name,
                                            uint16_t port);

/* In place of a lookup. `address` is copied. */
ET_PRIVATE_EXPORT void et_connector_set_address(struct et_connector *connector,
                                                const struct sockaddr *address, socklen_t len);

/* Whether any address is left besides that of the owner's attempt. */
bool et_connector_has_untried(const struct et_connector *connector);

/* Starts from the first address. It may be called again after `failed`. */
ET_PRIVATE_EXPORT void et_connector_try_all(struct et_connector *connector);

/* The attempt under way has failed with `err`, a positive errno value. */
ET_PRIVATE_EXPORT void et_connector_try_next(struct et_connector *connector, int err);

/* Forgets the attempt under way, if any. False if no lookup has given it addresses, so that it is
 * not worth keeping. */
ET_PRIVATE_EXPORT bool et_connector_stop(struct et_connector *connector);

/* Gives each attempt, the one under way included, this long from now or from its start. Zero is no
 * limit. Only for an owner with no lock: a bufferevent uses its own timeouts. */
ET_PRIVATE_EXPORT void et_connector_set_timeout(struct et_connector *connector,
                                                struct event_base *base, struct timeval timeout);

/* The local end: bind.c. A NULL `address` is any. These block while they look a name up. */

/* It warns on failure, and gives NULL. */
ET_PRIVATE_EXPORT struct evutil_addrinfo *et_find_local_address(const char *address, uint16_t port,
                                                                int family);

/* A socket to connect with, which is bound unless `address` is NULL and `port` is 0; or -errno. */
ET_PRIVATE_EXPORT et_socket_t et_open_bound_socket(const char *address, uint16_t port, int family);

/* Whether the program has asked for the socket of the connect under way, and so may be using it. */
ET_PRIVATE_EXPORT bool et_stream_socket_is_known(struct bufferevent *bev);

/* Whether the socket has connected, though the program may not have heard yet. */
ET_PRIVATE_EXPORT bool et_stream_socket_is_connected(struct bufferevent *bev);

/* Sets what bufferevent_socket_get_dns_error gives, for an owner that is not the stream itself. */
ET_PRIVATE_EXPORT void et_stream_set_dns_error(struct bufferevent *bev, int error);

#endif
