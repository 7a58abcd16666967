#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <eventail.h>
#include <openssl/ssl.h>
#include <stdio.h>

int
main(void)
{
	puts(eventail_version());
	SSL *ssl = SSL_new(SSL_CTX_new(TLS_client_method()));
	return bufferevent_openssl_socket_new(event_base_new(), -1, ssl, BUFFEREVENT_SSL_CONNECTING,
	                                      BEV_OPT_CLOSE_ON_FREE) == NULL;
}
