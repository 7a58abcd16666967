/* The local end of a socket, where a program has chosen it by name. */
#include "stream/socket/connector.h"

#include "sys/log.h"
#include "sys/text.h"

/* AI_ADDRCONFIG does not count loopback, so it serves only to choose a family where neither the
 * caller nor a numeric address has. */
struct evutil_addrinfo *
et_find_local_address(const char *address, uint16_t port, int family)
{
	struct evutil_addrinfo *found = NULL, hints = {
		.ai_family = family,
		.ai_socktype = SOCK_STREAM,
		.ai_flags = EVUTIL_AI_PASSIVE | EVUTIL_AI_NUMERICHOST,
	};
	char service[sizeof "65535"];
	*et_write_decimal(service, port) = '\0';
	if (address != NULL && evutil_getaddrinfo(address, service, &hints, &found) == 0)
		return found;

	hints.ai_flags = EVUTIL_AI_PASSIVE | (family == AF_UNSPEC ? EVUTIL_AI_ADDRCONFIG : 0);
	int result = evutil_getaddrinfo(address, service, &hints, &found);
	if (result == 0)
		return found;
	et_warn("evhttp: cannot bind to %s: %s", address ? address : "any address",
	        evutil_gai_strerror(result));
	return NULL;
}

et_socket_t
et_open_bound_socket(const char *address, uint16_t port, int family)
{
	if (address == NULL && port == 0)
		return et_socket_open(family, SOCK_STREAM, ET_SOCKET_OURS);

	struct evutil_addrinfo *local = et_find_local_address(address, port, family);
	if (local == NULL)
		return -EADDRNOTAVAIL;
	et_socket_t fd = et_socket_open(local->ai_family, SOCK_STREAM, ET_SOCKET_OURS);
	int err = fd < 0 ? 0 : et_socket_bind(fd, local->ai_addr, local->ai_addrlen);
	evutil_freeaddrinfo(local);
	if (err == 0)
		return fd;
	et_socket_close(fd);
	return err;
}
