dnl What lib/sys/posix and the backends need to know about a system other than Linux.

AC_CHECK_HEADERS([sys/event.h xlocale.h])
AC_CHECK_FUNCS([kqueue secure_getenv sigtimedwait])
AC_CHECK_DECLS([SOCK_CLOEXEC, POLLRDHUP, getservbyname_r], [], [], [#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>])
AS_IF([test "$ac_cv_func_kqueue" = yes],
	[AC_DEFINE([HAVE_WORKING_KQUEUE], [1], [The kqueue backend is built.])])
AM_CONDITIONAL([KQUEUE], [test "$ac_cv_func_kqueue" = yes])

dnl Linker flags go by the object format: some linkers take those of another in silence.
AS_CASE([$host_os], [darwin*], [object_format=mach-o], [mingw*], [object_format=pe],
	[object_format=elf])
AM_CONDITIONAL([ELF], [test $object_format = elf])
AM_CONDITIONAL([MACH_O], [test $object_format = mach-o])

AS_IF([test $object_format = mach-o], [
	AC_SUBST([LIBEVENT_PARTS], ["-levent_extra -levent_core"])
	AC_DEFINE([__APPLE_USE_RFC_3542], [1], [For IPV6_PKTINFO.])
	AC_DEFINE([_DARWIN_UNLIMITED_SELECT], [1], [For descriptors beyond FD_SETSIZE.])])
