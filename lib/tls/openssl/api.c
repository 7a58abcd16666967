/* The bufferevent_openssl_ calls. */
#include "tls/api.h"

#include "sys/error.h"
#include "tls/openssl/engine.h"

struct bufferevent *
bufferevent_openssl_filter_new(struct event_base *base, struct bufferevent *underlying, SSL *ssl,
                               enum bufferevent_ssl_state state, int options)
{
	const struct et_tls_settings settings = { &et_openssl_engine, ssl, state, options };
	return et_tls_api_filter_new(&settings, base, underlying);
}

struct bufferevent *
bufferevent_openssl_socket_new(struct event_base *base, evutil_socket_t fd, SSL *ssl,
                               enum bufferevent_ssl_state state, int options)
{
	const struct et_tls_settings settings = { &et_openssl_engine, ssl, state, options };
	return et_tls_api_socket_new(&settings, base, fd, ssl != NULL ? SSL_get_wfd(ssl) : -1);
}

SSL *
bufferevent_openssl_get_ssl(struct bufferevent *bufev)
{
	return et_tls_handle(bufev, &et_openssl_engine);
}

int
bufferevent_ssl_renegotiate(struct bufferevent *bev)
{
	return (int)et_public_result(et_tls_renegotiate(bev));
}

unsigned long
bufferevent_get_openssl_error(struct bufferevent *bev)
{
	return et_tls_take_error_code(bev, &et_openssl_engine);
}

int
bufferevent_openssl_get_allow_dirty_shutdown(struct bufferevent *bev)
{
	return et_tls_api_allows_dirty_shutdown(bev);
}

void
bufferevent_openssl_set_allow_dirty_shutdown(struct bufferevent *bev, int allow_dirty_shutdown)
{
	et_tls_api_allow_dirty_shutdown(bev, allow_dirty_shutdown);
}
