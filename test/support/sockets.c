#include "support/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/event-config.h>

#include "support/test.h"

void
socket_pair(int fds[2])
{
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
#if !defined(__linux__) && !defined(_WIN32)
	/* Tests count on Linux's room, and the BSDs give 8 KiB. */
	for (int i = 0; i < 4; i++)
		setsockopt(fds[i / 2], SOL_SOCKET, i % 2 ? SO_SNDBUF : SO_RCVBUF,
		           &(int){ 200 << 10 }, sizeof(int));
#endif
}

void
tcp_pair(int fds[2])
{
	struct sockaddr_in address;
	int listener = loopback_socket(SOCK_STREAM, &address);
	fcntl(listener, F_SETFL, 0);
	fds[0] = connect_to(&address);
	fds[1] = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
	ck_assert_int_ge(fds[1], 0);
	close(listener);
}

void
message_pair(int type, int fds[2])
{
	if (!ON_WINDOWS) {
		ck_assert_int_eq(socketpair(AF_UNIX, type | SOCK_NONBLOCK, 0, fds), 0);
		return;
	}
	struct sockaddr_in ends[2];
	for (int i = 0; i < 2; i++)
		fds[i] = loopback_socket(SOCK_DGRAM, &ends[i]);
	for (int i = 0; i < 2; i++)
		ck_assert_int_eq(connect(fds[i], (struct sockaddr *)&ends[!i], sizeof *ends), 0);
}

static int
bound_socket(int type, struct sockaddr_in *address)
{
	socklen_t len = sizeof *address;
	*address = (struct sockaddr_in){ .sin_family = AF_INET,
		                         .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int fd = socket(AF_INET, type | SOCK_NONBLOCK, 0);
	ck_assert_int_eq(bind(fd, (struct sockaddr *)address, len), 0);
	ck_assert_int_eq(getsockname(fd, (struct sockaddr *)address, &len), 0);
	return fd;
}

int
loopback_socket(int type, struct sockaddr_in *address)
{
	int fd = bound_socket(type, address);
	if (type == SOCK_STREAM)
		ck_assert_int_eq(listen(fd, SOMAXCONN), 0);
	return fd;
}

int
refusing_socket(struct sockaddr_in *address)
{
	return bound_socket(SOCK_STREAM, address);
}

void
refuse_datagrams(int fd, const struct sockaddr_in *address)
{
	/* It now takes them only from itself. */
	ck_assert_int_eq(connect(fd, (const struct sockaddr *)address, sizeof *address), 0);
	report_refusals(fd, address);
}

void
need_more_loopback_addresses(void)
{
	struct sockaddr_in third = { .sin_family = AF_INET };
	third.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 2);
	int fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (bind(fd, (struct sockaddr *)&third, sizeof third) != 0 && errno == EADDRNOTAVAIL)
		skip_for_lack_of("loopback addresses beyond 127.0.0.1");
	close(fd);
}

void
need_a_second_connect(void)
{
#ifdef EVENT__HAVE_KQUEUE
	skip_for_lack_of("a second connect on one socket");
#endif
}

int
refuse_on_second_address(struct sockaddr_in address)
{
	need_more_loopback_addresses();
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + 1);
	/* An earlier connection in TIME_WAIT holds the port just as well. */
	ck_assert(bind(fd, (struct sockaddr *)&address, sizeof address) == 0 ||
	          errno == EADDRINUSE);
	return fd;
}

int
connect_to(const struct sockaddr_in *address)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	ck_assert_int_eq(connect(fd, (const struct sockaddr *)address, sizeof *address), 0);
	ck_assert_int_eq(fcntl(fd, F_SETFL, O_NONBLOCK), 0);
	return fd;
}

void
send_text(int fd, const char *text)
{
	ck_assert_int_eq(write(fd, text, strlen(text)), strlen(text));
}

static const char filler[4096];

static size_t
fill_with_pieces(int fd, size_t len)
{
	size_t total = 0;
	for (ssize_t sent; (sent = write(fd, filler, len)) > 0;)
		total += sent;
	ck_assert_int_eq(errno, EAGAIN);
	return total;
}

size_t
fill_socket(int fd)
{
	size_t total = fill_with_pieces(fd, sizeof filler);
	/* There a pair is TCP, which gets more room when a delayed acknowledgement comes. */
	for (size_t before = 0; ON_WINDOWS && total > before;) {
		before = total;
		usleep(250000);
		total += fill_with_pieces(fd, sizeof filler) + fill_with_pieces(fd, 1);
	}
	return total;
}
