/* The bufferevent_mbedtls_ calls. */
#include "tls/api.h"

#include "sys/alloc.h"
#include "sys/error.h"
#include "tls/mbedtls/bio.h"

mbedtls_dyncontext *
bufferevent_mbedtls_dyncontext_new(struct mbedtls_ssl_config *conf)
{
	if (conf == NULL) {
		et_set_socket_error(EINVAL);
		return NULL;
	}
	mbedtls_ssl_context *ssl = et_malloc(sizeof *ssl);
	if (ssl == NULL)
		return NULL;
	mbedtls_ssl_init(ssl);
	int code = mbedtls_ssl_setup(ssl, conf);
	if (code == 0)
		return ssl;
	bufferevent_mbedtls_dyncontext_free(ssl);
	et_set_socket_error(code == MBEDTLS_ERR_SSL_ALLOC_FAILED ? ENOMEM : EINVAL);
	return NULL;
}

void
bufferevent_mbedtls_dyncontext_free(mbedtls_dyncontext *ctx)
{
	mbedtls_ssl_free(ctx);
	et_free(ctx);
}

struct bufferevent *
bufferevent_mbedtls_filter_new(struct event_base *base, struct bufferevent *underlying,
                               mbedtls_dyncontext *ssl, enum bufferevent_ssl_state state,
                               int options)
{
	const struct et_tls_settings settings = { &et_mbedtls_engine, ssl, state, options };
	return et_tls_api_filter_new(&settings, base, underlying);
}

struct bufferevent *
bufferevent_mbedtls_socket_new(struct event_base *base, evutil_socket_t fd, mbedtls_dyncontext *ssl,
                               enum bufferevent_ssl_state state, int options)
{
	const struct et_tls_settings settings = { &et_mbedtls_engine, ssl, state, options };
	return et_tls_api_socket_new(&settings, base, fd,
	                             ssl != NULL ? et_mbedtls_bio_fd(ssl) : -1);
}

struct mbedtls_ssl_context *
bufferevent_mbedtls_get_ssl(struct bufferevent *bufev)
{
	return et_tls_handle(bufev, &et_mbedtls_engine);
}

int
bufferevent_mbedtls_renegotiate(struct bufferevent *bev)
{
	return (int)et_public_result(et_tls_renegotiate(bev));
}

unsigned long
bufferevent_get_mbedtls_error(struct bufferevent *bev)
{
	return et_tls_take_error_code(bev, &et_mbedtls_engine);
}

int
bufferevent_mbedtls_get_allow_dirty_shutdown(struct bufferevent *bev)
{
	return et_tls_api_allows_dirty_shutdown(bev);
}

void
bufferevent_mbedtls_set_allow_dirty_shutdown(struct bufferevent *bev, int allow_dirty_shutdown)
{
	et_tls_api_allow_dirty_shutdown(bev, allow_dirty_shutdown);
}
