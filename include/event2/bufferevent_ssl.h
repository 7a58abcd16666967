/**
 * @file event2/bufferevent_ssl.h
 * Bufferevents that speak TLS through OpenSSL or mbedTLS. Link with libevent_openssl or
 * libevent_mbedtls.
 *
 * The program makes and configures the SSL; nothing is verified unless it asks OpenSSL to.
 */
#ifndef EVENT2_BUFFEREVENT_SSL_H_INCLUDED_
#define EVENT2_BUFFEREVENT_SSL_H_INCLUDED_

#include <event2/bufferevent.h>
#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

/** OpenSSL's SSL. */
struct ssl_st;

/** Where a TLS bufferevent starts from, and starts again after bufferevent_setfd(). */
enum bufferevent_ssl_state {
	/** The handshake is over. The session is left as it is, and no CONNECTED event comes. */
	BUFFEREVENT_SSL_OPEN = 0,
	/** Shake hands as the client. */
	BUFFEREVENT_SSL_CONNECTING = 1,
	/** Shake hands as the server. */
	BUFFEREVENT_SSL_ACCEPTING = 2
};

/** Flag: a peer that leaves without close_notify gives EOF, not an error. */
#define BUFFEREVENT_SSL_DIRTY_SHUTDOWN 1
/** Flag: waiting output is joined into few records. Eventail does so with or without it. */
#define BUFFEREVENT_SSL_BATCH_WRITE 2

#if defined(EVENT__HAVE_OPENSSL) || defined(EVENT_IN_DOXYGEN_)

/**
 * Makes a TLS bufferevent on top of `underlying`, which may be of any kind. It takes over that
 * one's callbacks, clears its read watermarks and enables it, and replaces the BIOs of `ssl`.
 *
 * BEV_OPT_CLOSE_ON_FREE gives it both `ssl` and `underlying` to free. Returns NULL on failure, in
 * which case that option still frees `ssl`.
 */
EVENT2_EXPORT_SYMBOL struct bufferevent *
bufferevent_openssl_filter_new(struct event_base *base, struct bufferevent *underlying,
                               struct ssl_st *ssl, enum bufferevent_ssl_state state, int options);

/**
 * Makes a TLS bufferevent on the non-blocking socket `fd`. With -1 it uses the one that `ssl` has,
 * or else waits for bufferevent_setfd() or a connect. The handshake runs from the loop whatever is
 * enabled, and ends in BEV_EVENT_CONNECTED for client and server alike.
 *
 * BEV_OPT_CLOSE_ON_FREE gives it `ssl` to free and the socket to close. Returns NULL on failure, as
 * when `ssl` has a different socket; that option then still frees `ssl`.
 */
EVENT2_EXPORT_SYMBOL struct bufferevent *
bufferevent_openssl_socket_new(struct event_base *base, evutil_socket_t fd, struct ssl_st *ssl,
                               enum bufferevent_ssl_state state, int options);

/** 1 if BUFFEREVENT_SSL_DIRTY_SHUTDOWN is set, 0 if not, and -1 if `bev` is not TLS. */
EVENT2_EXPORT_SYMBOL int bufferevent_openssl_get_allow_dirty_shutdown(struct bufferevent *bev);

/**
 * Sets or clears BUFFEREVENT_SSL_DIRTY_SHUTDOWN, which is clear at first. Set it only if your
 * protocol can tell by itself that a message was cut short. It never excuses a broken handshake.
 */
EVENT2_EXPORT_SYMBOL void bufferevent_openssl_set_allow_dirty_shutdown(struct bufferevent *bev,
                                                                       int allow_dirty_shutdown);

/** The SSL that `bufev` was made with, or NULL if it does not use OpenSSL. */
EVENT2_EXPORT_SYMBOL struct ssl_st *bufferevent_openssl_get_ssl(struct bufferevent *bufev);

/**
 * Starts another handshake. A client gets BEV_EVENT_CONNECTED when that is over, and a server once
 * it has sent the invitation. Returns 0, or -1 on TLS 1.3 or if the connection is not open.
 */
EVENT2_EXPORT_SYMBOL int bufferevent_ssl_renegotiate(struct bufferevent *bev);

/**
 * Takes one of the codes kept from the last failure, newest first, or gives 0 if none is left.
 * There are up to two for ERR_error_string(), and after them the result of SSL_get_error().
 */
EVENT2_EXPORT_SYMBOL unsigned long bufferevent_get_openssl_error(struct bufferevent *bev);

#endif

#if defined(EVENT__HAVE_MBEDTLS) || defined(EVENT_IN_DOXYGEN_)

/** libevent 2.2's calls for mbedTLS exist, in libevent_mbedtls. */
#define EVENTAIL_HAVE_MBEDTLS 1

/** mbedTLS's mbedtls_ssl_config. */
struct mbedtls_ssl_config;

/** An mbedtls_ssl_context. BEV_OPT_CLOSE_ON_FREE needs one from the next call. */
typedef struct mbedtls_ssl_context mbedtls_dyncontext;

/** A context on the heap, set up from `conf`, which must outlive it. NULL with errno on failure. */
EVENT2_EXPORT_SYMBOL mbedtls_dyncontext *
bufferevent_mbedtls_dyncontext_new(struct mbedtls_ssl_config *conf);

/** Frees a context that bufferevent_mbedtls_dyncontext_new() made. NULL is allowed. */
EVENT2_EXPORT_SYMBOL void bufferevent_mbedtls_dyncontext_free(mbedtls_dyncontext *ctx);

/**
 * As bufferevent_openssl_filter_new(). It replaces the I/O callbacks of `ssl`, whose configuration
 * must agree with `state` on the role. If you keep `ssl` after freeing the bufferevent, give it to
 * another or call mbedtls_ssl_set_bio() before it does any more I/O.
 */
EVENT2_EXPORT_SYMBOL struct bufferevent *
bufferevent_mbedtls_filter_new(struct event_base *base, struct bufferevent *underlying,
                               mbedtls_dyncontext *ssl, enum bufferevent_ssl_state state,
                               int options);

/**
 * The same on a socket, as bufferevent_openssl_socket_new(). If `ssl` sends with mbedtls_net_send,
 * `fd` must be -1 or the socket of that mbedtls_net_context.
 */
EVENT2_EXPORT_SYMBOL struct bufferevent *
bufferevent_mbedtls_socket_new(struct event_base *base, evutil_socket_t fd, mbedtls_dyncontext *ssl,
                               enum bufferevent_ssl_state state, int options);

/** As bufferevent_openssl_get_allow_dirty_shutdown(). */
EVENT2_EXPORT_SYMBOL int bufferevent_mbedtls_get_allow_dirty_shutdown(struct bufferevent *bev);

/** As bufferevent_openssl_set_allow_dirty_shutdown(). */
EVENT2_EXPORT_SYMBOL void bufferevent_mbedtls_set_allow_dirty_shutdown(struct bufferevent *bev,
                                                                       int allow_dirty_shutdown);

/** The context that `bufev` was made with, or NULL if it does not use mbedTLS. */
EVENT2_EXPORT_SYMBOL struct mbedtls_ssl_context *
bufferevent_mbedtls_get_ssl(struct bufferevent *bufev);

/** As bufferevent_ssl_renegotiate(). */
EVENT2_EXPORT_SYMBOL int bufferevent_mbedtls_renegotiate(struct bufferevent *bev);

/** Takes mbedTLS's negative code for the last failure, or gives 0. Cast it to int. */
EVENT2_EXPORT_SYMBOL unsigned long bufferevent_get_mbedtls_error(struct bufferevent *bev);

#endif

#if defined(EVENT__HAVE_OPENSSL) || defined(EVENT__HAVE_MBEDTLS) || defined(EVENT_IN_DOXYGEN_)

/** The three calls for flags, from libevent 2.2, exist. */
#define EVENTAIL_HAVE_SSL_FLAGS 1

/** The BUFFEREVENT_SSL_ flags that are set, or EV_UINT64_MAX if `bev` is not TLS. */
EVENT2_EXPORT_SYMBOL ev_uint64_t bufferevent_ssl_get_flags(struct bufferevent *bev);

/** Sets `flags` and returns the earlier ones; EV_UINT64_MAX if not TLS or no flag is known. */
EVENT2_EXPORT_SYMBOL ev_uint64_t bufferevent_ssl_set_flags(struct bufferevent *bev,
                                                           ev_uint64_t flags);

/** Clears `flags`, and returns as bufferevent_ssl_set_flags() does. */
EVENT2_EXPORT_SYMBOL ev_uint64_t bufferevent_ssl_clear_flags(struct bufferevent *bev,
                                                             ev_uint64_t flags);

#endif

#ifdef __cplusplus
}
#endif

#endif
