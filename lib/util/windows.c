/* The calls that are macros on other systems. */
#include <event2/util.h>

#include "sys/clock.h"
#include "sys/socket.h"

int
evutil_socket_geterror(evutil_socket_t sock)
{
	int err = et_socket_error();
	if (err == EAGAIN) {
		int pending = -et_socket_take_error(sock);
		et_set_socket_error(pending != 0 && pending != ENOTSOCK ? pending : err);
	}
	return EVUTIL_SOCKET_ERROR();
}

const char *
evutil_socket_error_to_string(int code)
{
	return et_system_error_text(code);
}

int
evutil_gettimeofday(struct timeval *tv, struct timezone *tz)
{
	if (tv == NULL)
		return -1;
	et_clock_timeval(ET_CLOCK_WALL, tv);
	return 0;
}
