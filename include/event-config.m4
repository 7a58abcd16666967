dnl What programs expect to find in event2/event-config.h, beyond what the library itself asks for.

dnl The two _TOGETHER macros try a whole list in one run of the compiler. If that works, the
dnl ordinary check finds its answers cached; if not, it tries the names one by one.
AC_DEFUN([ET_CHECK_HEADERS_TOGETHER], [
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([m4_foreach_w([name], [$1], [@%:@include <name>
])])], [m4_foreach_w([name], [$1], [AS_TR_SH([ac_cv_header_]name)=yes; ])])
	AC_CHECK_HEADERS(m4_normalize([$1]))])

AC_DEFUN([ET_CHECK_FUNCS_TOGETHER], [
	AC_LINK_IFELSE([AC_LANG_PROGRAM([m4_foreach_w([name], [$1], [char name (void); ])],
			[m4_foreach_w([name], [$1], [name (); ])])],
		[m4_foreach_w([name], [$1], [: ${AS_TR_SH([ac_cv_func_]name)=yes}; ])])
	AC_CHECK_FUNCS(m4_normalize([$1]))])

dnl ET_CHECK_CODE(what, macros, statements) defines the macros if the statements compile.
AC_DEFUN([ET_CHECK_CODE], [
	AC_MSG_CHECKING([for $1])
	AC_LINK_IFELSE([AC_LANG_PROGRAM([
#include <stdint.h>
#include <sys/time.h>
#include <time.h>
#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#include <afunix.h>
#else
#include <netdb.h>
#include <netinet/in.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#endif
#ifdef HAVE_SYS_QUEUE_H
#include <sys/queue.h>
#endif], [$3])],
		[AC_MSG_RESULT([yes])
		 m4_foreach_w([name], [$2], [AC_DEFINE(name, [1], [The system has $1.])])],
		[AC_MSG_RESULT([no])])])

ET_CHECK_HEADERS_TOGETHER([arpa/inet.h errno.h fcntl.h ifaddrs.h netdb.h netinet/in.h netinet/tcp.h
	poll.h stdarg.h stddef.h sys/ioctl.h sys/mman.h sys/param.h sys/queue.h sys/random.h
	sys/resource.h sys/select.h sys/socket.h sys/time.h sys/uio.h sys/un.h sys/wait.h])

ET_CHECK_FUNCS_TOGETHER([clock_gettime fcntl getaddrinfo getegid geteuid getifaddrs getnameinfo
	getprotobynumber getservbyname gettimeofday inet_ntop inet_pton mmap nanosleep pipe poll putenv
	select setenv setrlimit sigaction signal strsep strtok_r strtoll umask unsetenv usleep vasprintf])
ET_CHECK_FUNCS_TOGETHER([epoll_create1 epoll_ctl eventfd getrandom pipe2 sendfile splice
	timerfd_create])
ET_CHECK_FUNCS_TOGETHER([arc4random arc4random_buf])

AS_IF([test "$ac_cv_func_epoll_ctl" = yes], [AC_DEFINE([HAVE_EPOLL], [1], [The system has epoll.])])
AS_IF([test "$enable_openssl" = yes],
	[AC_DEFINE([HAVE_OPENSSL_SSL_H], [1], [OpenSSL's headers were found.])])

ET_CHECK_CODE([the types of C99 and POSIX],
	[HAVE_UINT8_T HAVE_UINT16_T HAVE_UINT32_T HAVE_UINT64_T HAVE_UINTPTR_T
	 HAVE_STRUCT_ADDRINFO HAVE_STRUCT_IN6_ADDR HAVE_STRUCT_LINGER HAVE_STRUCT_SOCKADDR_IN6
	 HAVE_STRUCT_SOCKADDR_STORAGE HAVE_STRUCT_SOCKADDR_STORAGE_SS_FAMILY HAVE_STRUCT_SOCKADDR_UN
	 HAVE_SETFD HAVE___func__ TIME_WITH_SYS_TIME],
	[uint8_t a; uint16_t b; uint32_t c; uint64_t d; uintptr_t e;
	 struct addrinfo g; struct in6_addr h; struct linger i; struct sockaddr_in6 j;
	 struct sockaddr_storage k; struct sockaddr_un l; fd_set m;
	 k.ss_family = sizeof __func__; FD_ZERO(&m); FD_SET(0, &m)])
ET_CHECK_CODE([sa_family_t], [HAVE_SA_FAMILY_T], [return sizeof(sa_family_t)])
ET_CHECK_CODE([__FUNCTION__], [HAVE___FUNCTION__], [return sizeof __FUNCTION__])
ET_CHECK_CODE([fd_mask], [HAVE_FD_MASK], [return sizeof(fd_mask)])
ET_CHECK_CODE([wide views of in6_addr],
	[HAVE_STRUCT_IN6_ADDR_S6_ADDR16 HAVE_STRUCT_IN6_ADDR_S6_ADDR32],
	[struct in6_addr a; return sizeof a.s6_addr16 + sizeof a.s6_addr32])
ET_CHECK_CODE([lengths in addresses],
	[HAVE_STRUCT_SOCKADDR_IN_SIN_LEN HAVE_STRUCT_SOCKADDR_IN6_SIN6_LEN],
	[struct sockaddr_in a; struct sockaddr_in6 b; return sizeof a.sin_len + sizeof b.sin6_len])
ET_CHECK_CODE([the timeval macros], [HAVE_TIMERADD HAVE_TIMERCLEAR HAVE_TIMERCMP HAVE_TIMERISSET],
	[struct timeval t; timerclear(&t); timeradd(&t, &t, &t);
	 return timerisset(&t) || timercmp(&t, &t, <)])
ET_CHECK_CODE([TAILQ_FOREACH], [HAVE_TAILQFOREACH],
	[struct item { TAILQ_ENTRY(item) link; } *i; TAILQ_HEAD(items, item) all;
	 TAILQ_INIT(&all); TAILQ_FOREACH(i, &all, link) {}])

m4_foreach([type], [[short], [int], [long], [long long], [void *], [size_t], [off_t], [time_t]],
	[AC_CHECK_SIZEOF(type)])
AC_CHECK_SIZEOF([pthread_t], [], [#include <pthread.h>])
