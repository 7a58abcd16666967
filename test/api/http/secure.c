#include "secure.h"

#include "scene.h"

#ifdef EVENT__HAVE_OPENSSL
#include <event2/bufferevent_ssl.h>

static struct bufferevent *
new_transport(enum transport transport, enum bufferevent_ssl_state role)
{
	if (transport == PLAIN)
		return NULL;
	SSL_CTX *context =
		role == BUFFEREVENT_SSL_ACCEPTING ? tls_server_context(0) : tls_client_context(0);
	SSL *ssl = SSL_new(context);
	SSL_CTX_free(context);
	if (transport == TLS_SOCKET)
		return bufferevent_openssl_socket_new(base, -1, ssl, role, BEV_OPT_CLOSE_ON_FREE);
	return bufferevent_openssl_filter_new(
		base, bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE), ssl, role,
		BEV_OPT_CLOSE_ON_FREE);
}

static struct bufferevent *
accept_through(struct event_base *on, void *transport)
{
	return new_transport(*(enum transport *)transport, BUFFEREVENT_SSL_ACCEPTING);
}
#endif

void
serve_over(enum transport transport)
{
#ifdef EVENT__HAVE_OPENSSL
	static enum transport chosen;
	chosen = transport;
	evhttp_set_bevcb(http, accept_through, &chosen);
#endif
}

void
connect_over(enum transport transport)
{
	struct bufferevent *bev = NULL;
#ifdef EVENT__HAVE_OPENSSL
	bev = new_transport(transport, BUFFEREVENT_SSL_CONNECTING);
#endif
	use_connection(evhttp_connection_base_bufferevent_new(base, NULL, bev, "127.0.0.1",
	                                                      ntohs(address.sin_port)));
}

const char *
certificate_path(void)
{
#ifdef EVENT__HAVE_OPENSSL
	return tls_pem_path();
#else
	return "";
#endif
}
