/* Windows 10 has the options that time a TCP socket's keepalives, and Wine does not. Here the
 * library's last value for each is kept, for a test with one socket. */
#include "support/sockets.h"
#include "support/windows/imports.h"

static int values[TCP_KEEPINTVL + 1];

static bool
times_keepalives(SOCKET fd, int level, int name)
{
	int type;
	return level == IPPROTO_TCP &&
	       (name == TCP_KEEPIDLE || name == TCP_KEEPCNT || name == TCP_KEEPINTVL) &&
	       getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(int){ sizeof type }) == 0 &&
	       type == SOCK_STREAM;
}

static int WINAPI
set_option(SOCKET fd, int level, int name, const char *value, int len)
{
	if (!times_keepalives(fd, level, name))
		return (setsockopt)(fd, level, name, value, len);
	ck_assert_int_eq(len, sizeof *values);
	memcpy(&values[name], value, len);
	return 0;
}

void
expect_keepalive_times(void)
{
	replace_import("setsockopt", set_option);
}

int
keepalive_time(int fd, int name)
{
	return values[name];
}
