/* The macros of event-config.h by which programs choose their code. */
#include <event2/event-config.h>

#include <pthread.h>
#include <sys/types.h>

#include "pins.h"

TEST(version_is_libevents)
{
	ck_assert_int_eq(EVENT__NUMERIC_VERSION, 0x02010c00);
	ck_assert_str_eq(EVENT__VERSION, "2.1.12-stable");
	ck_assert_str_eq(EVENT__PACKAGE_VERSION, EVENT__VERSION);
}
END_TEST

TEST(sizes_are_the_compilers)
{
	const struct pin sizes[] = {
		{ "short", EVENT__SIZEOF_SHORT, sizeof(short) },
		{ "int", EVENT__SIZEOF_INT, sizeof(int) },
		{ "long", EVENT__SIZEOF_LONG, sizeof(long) },
		{ "long long", EVENT__SIZEOF_LONG_LONG, sizeof(long long) },
		{ "void *", EVENT__SIZEOF_VOID_P, sizeof(void *) },
		{ "size_t", EVENT__SIZEOF_SIZE_T, sizeof(size_t) },
		{ "time_t", EVENT__SIZEOF_TIME_T, sizeof(time_t) },
		{ "pthread_t", EVENT__SIZEOF_PTHREAD_T, sizeof(pthread_t) },
	};
	check_pins(sizes, COUNT(sizes));
	/* The library has large files, whether or not the program does. */
	ck_assert_int_eq(EVENT__SIZEOF_OFF_T, 8);
}
END_TEST

TEST(what_every_posix_system_has_is_announced)
{
	ck_assert(EVENT__HAVE_SYS_TYPES_H && EVENT__HAVE_SYS_TIME_H && EVENT__HAVE_SYS_SOCKET_H);
	ck_assert(EVENT__HAVE_NETDB_H && EVENT__HAVE_UNISTD_H && EVENT__HAVE_STDINT_H);
	ck_assert(EVENT__HAVE_GETADDRINFO && EVENT__HAVE_POLL && EVENT__HAVE_SELECT);
	ck_assert(EVENT__HAVE_STRUCT_SOCKADDR_IN6 && EVENT__HAVE_UINT64_T);
}
END_TEST
