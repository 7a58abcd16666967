/* The calls of event2/bufferevent_ssl.h. */
#include <errno.h>

#include <openssl/ssl.h>

#include "tls/openssl/engine.h"

enum { KNOWN_FLAGS = BUFFEREVENT_SSL_DIRTY_SHUTDOWN | BUFFEREVENT_SSL_BATCH_WRITE };

static struct bufferevent *
give_up(SSL *ssl, int options, int err)
{
	if (options & BEV_OPT_CLOSE_ON_FREE)
		SSL_free(ssl);
	errno = err;
	return NULL;
}

static struct bufferevent *
new_stream(struct event_base *base, evutil_socket_t fd, struct bufferevent *below, SSL *ssl,
           enum bufferevent_ssl_state state, int options)
{
	if (ssl == NULL || (unsigned)state > BUFFEREVENT_SSL_ACCEPTING)
		return give_up(ssl, options, EINVAL);
	const struct et_tls_plan plan = { &et_openssl_engine, ssl, state, options };
	struct bufferevent *bev = et_tls_new(&plan, base, fd, below);
	return bev != NULL ? bev : give_up(ssl, options, errno);
}

struct bufferevent *
bufferevent_openssl_filter_new(struct event_base *base, struct bufferevent *underlying, SSL *ssl,
                               enum bufferevent_ssl_state state, int options)
{
	if (underlying == NULL)
		return give_up(ssl, options, EINVAL);
	return new_stream(base, -1, underlying, ssl, state, options);
}

struct bufferevent *
bufferevent_openssl_socket_new(struct event_base *base, evutil_socket_t fd, SSL *ssl,
                               enum bufferevent_ssl_state state, int options)
{
	evutil_socket_t own = ssl != NULL ? SSL_get_wfd(ssl) : -1;
	if (own >= 0 && fd >= 0 && own != fd)
		return give_up(ssl, options, EINVAL);
	return new_stream(base, own >= 0 ? own : fd, NULL, ssl, state, options);
}

SSL *
bufferevent_openssl_get_ssl(struct bufferevent *bufev)
{
	const struct et_tls_session *session = et_tls_session_of(bufev);
	return session != NULL ? session->handle : NULL;
}

int
bufferevent_ssl_renegotiate(struct bufferevent *bev)
{
	return et_tls_renegotiate(bev);
}

unsigned long
bufferevent_get_openssl_error(struct bufferevent *bev)
{
	struct et_tls_session *session = et_tls_session_of(bev);
	if (session == NULL)
		return 0;
	bufferevent_lock(bev);
	uint32_t reason = session->reason_count > 0 ? session->reasons[--session->reason_count] : 0;
	bufferevent_unlock(bev);
	return reason;
}

ev_uint64_t
bufferevent_ssl_get_flags(struct bufferevent *bev)
{
	return et_tls_change_flags(bev, 0, 0);
}

ev_uint64_t
bufferevent_ssl_set_flags(struct bufferevent *bev, ev_uint64_t flags)
{
	unsigned known = flags & KNOWN_FLAGS;
	return known != 0 ? et_tls_change_flags(bev, known, 0) : EV_UINT64_MAX;
}

ev_uint64_t
bufferevent_ssl_clear_flags(struct bufferevent *bev, ev_uint64_t flags)
{
	unsigned known = flags & KNOWN_FLAGS;
	return known != 0 ? et_tls_change_flags(bev, 0, known) : EV_UINT64_MAX;
}

int
bufferevent_openssl_get_allow_dirty_shutdown(struct bufferevent *bev)
{
	uint64_t flags = et_tls_change_flags(bev, 0, 0);
	return flags == EV_UINT64_MAX ? -1 : (flags & BUFFEREVENT_SSL_DIRTY_SHUTDOWN) != 0;
}

void
bufferevent_openssl_set_allow_dirty_shutdown(struct bufferevent *bev, int allow_dirty_shutdown)
{
	unsigned flag = BUFFEREVENT_SSL_DIRTY_SHUTDOWN;
	et_tls_change_flags(bev, allow_dirty_shutdown ? flag : 0, allow_dirty_shutdown ? 0 : flag);
}
