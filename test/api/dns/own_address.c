/* A port that is bound to every address replies from the one that was asked. On Windows it replies
 * from the one that the route picks. */
#include "zone.h"

TEST_FIXTURE(base_set_up_with_fake_time, base_tear_down)

/* Only loopback can reach it. -1 if the machine lacks the family. */
static int
socket_on_every_address(int family, in_port_t *port)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} address = { .v6.sin6_family = family };
	socklen_t size = family == AF_INET ? sizeof address.v4 : sizeof address.v6;
	int fd = socket(family, SOCK_DGRAM | SOCK_NONBLOCK, 0);
	if (fd < 0)
		return -1;
#ifdef SO_BINDTODEVICE
	setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
#endif
	if (family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){ 0 }, sizeof(int));
	ck_assert_int_eq(bind(fd, &address.any, size), 0);
	getsockname(fd, &address.any, &size);
	*port = family == AF_INET ? address.v4.sin_port : address.v6.sin6_port;
	return fd;
}

static void
ask_at(int client, struct sockaddr_in *server, uint32_t host)
{
	struct packet query = query_for("host.test", A);
	server->sin_addr.s_addr = htonl(host);
	ck_assert_int_eq(sendto(client, query.bytes, query.len, 0, (void *)server, sizeof *server),
	                 query.len);
}

/* Queries come together, and then singly for long enough to be read singly. */
TEST_OURS_EACH(reply_comes_from_the_address_that_was_asked, 2)
{
	struct sockaddr_in server = { .sin_family = AF_INET }, own;
	need_more_loopback_addresses();
	int fd = socket_on_every_address(_i ? AF_INET6 : AF_INET, &server.sin_port);
	if (fd < 0 && _i == 1)
		return;
	int client = loopback_socket(SOCK_DGRAM, &own);
	struct evdns_server_port *port =
		evdns_add_server_port_with_base(base, fd, 0, serve_zone, NULL);
	for (uint32_t i = 0; i < 10; i++)
		ask_at(client, &server, INADDR_LOOPBACK + i);
	for (uint32_t i = 0; i < 90; i++) {
		if (i >= 10)
			ask_at(client, &server, INADDR_LOOPBACK + i);
		ck_assert_uint_eq(ntohl(take_datagram(client).from.sin_addr.s_addr),
		                  INADDR_LOOPBACK + (ON_WINDOWS ? 0 : i));
	}

	/* Nothing can come from loopback's broadcast address. */
	setsockopt(client, SOL_SOCKET, SO_BROADCAST, &(int){ 1 }, sizeof(int));
	ask_at(client, &server, 0x7fffffff);
	ck_assert_uint_eq(ntohl(take_datagram(client).from.sin_addr.s_addr), INADDR_LOOPBACK);
	evdns_close_server_port(port);
}
