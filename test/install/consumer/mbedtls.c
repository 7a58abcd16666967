#include <event2/bufferevent_ssl.h>
#include <event2/event.h>
#include <eventail.h>
#include <mbedtls/ssl.h>
#include <stdio.h>

int
main(void)
{
	puts(eventail_version());
	static mbedtls_ssl_config config;
	mbedtls_ssl_config_init(&config);
	struct bufferevent *plain = bufferevent_socket_new(event_base_new(), -1, 0);
	return plain == NULL || bufferevent_mbedtls_get_ssl(plain) != NULL;
}
