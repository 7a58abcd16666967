/** @file
 * Portable types, and helpers for sockets, addresses, time, text and random bytes. */
#ifndef EVENT2_UTIL_H_INCLUDED_
#define EVENT2_UTIL_H_INCLUDED_

#include <event2/visibility.h>

#include <errno.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>
#include <time.h>
#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netdb.h>
#include <sys/socket.h>
#include <sys/time.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** @name The standard integer types, under the names that the API uses
 * @{ */
#define ev_uint64_t uint64_t   /**< Unsigned, of exactly 64 bits. */
#define ev_int64_t int64_t     /**< Signed, of exactly 64 bits. */
#define ev_uint32_t uint32_t   /**< Unsigned, of exactly 32 bits. */
#define ev_int32_t int32_t     /**< Signed, of exactly 32 bits. */
#define ev_uint16_t uint16_t   /**< Unsigned, of exactly 16 bits. */
#define ev_int16_t int16_t     /**< Signed, of exactly 16 bits. */
#define ev_uint8_t uint8_t     /**< Unsigned, of exactly 8 bits. */
#define ev_int8_t int8_t       /**< Signed, of exactly 8 bits. */
#define ev_uintptr_t uintptr_t /**< Unsigned, and able to hold a pointer. */
#define ev_intptr_t intptr_t   /**< Signed, and able to hold a pointer. */
#ifdef _WIN32
#define ev_ssize_t intptr_t
#define ev_socklen_t int
#else
#define ev_ssize_t ssize_t     /**< A size, or a negative value for failure. */
#define ev_socklen_t socklen_t /**< The length of a socket address. */
#endif
/** @} */

/** A file offset, as wide as the library's own whatever the program's off_t is. */
#if defined(_WIN32) || EVENT__SIZEOF_OFF_T == 8
#define ev_off_t ev_int64_t
#else
#define ev_off_t ev_int32_t
#endif

/** @name The limits of those types
 * @{ */
#define EV_UINT64_MAX UINT64_MAX /**< The largest #ev_uint64_t. */
#define EV_INT64_MAX INT64_MAX   /**< The largest #ev_int64_t. */
#define EV_INT64_MIN INT64_MIN   /**< The least #ev_int64_t. */
#define EV_UINT32_MAX UINT32_MAX /**< The largest #ev_uint32_t. */
#define EV_INT32_MAX INT32_MAX   /**< The largest #ev_int32_t. */
#define EV_INT32_MIN INT32_MIN   /**< The least #ev_int32_t. */
#define EV_UINT16_MAX UINT16_MAX /**< The largest #ev_uint16_t. */
#define EV_INT16_MAX INT16_MAX   /**< The largest #ev_int16_t. */
#define EV_INT16_MIN INT16_MIN   /**< The least #ev_int16_t. */
#define EV_UINT8_MAX UINT8_MAX   /**< The largest #ev_uint8_t. */
#define EV_INT8_MAX INT8_MAX     /**< The largest #ev_int8_t. */
#define EV_INT8_MIN INT8_MIN     /**< The least #ev_int8_t. */
#if EVENT__SIZEOF_SIZE_T == 8
#define EV_SIZE_MAX EV_UINT64_MAX /**< The largest size_t. */
#define EV_SSIZE_MAX EV_INT64_MAX /**< The largest #ev_ssize_t. */
#else
#define EV_SIZE_MAX EV_UINT32_MAX
#define EV_SSIZE_MAX EV_INT32_MAX
#endif
#define EV_SSIZE_MIN (-EV_SSIZE_MAX - 1) /**< The least #ev_ssize_t. */
/** @} */

/** The standard offsetof. */
#define evutil_offsetof(type, field) offsetof(type, field)

/* Sockets. Unless it says otherwise, each call returns 0, or -1 with errno set. */

#ifdef _WIN32
struct timezone;
/* Only sockets can be watched, and their errors are Winsock's codes. */
#define evutil_socket_t intptr_t
#define EVUTIL_INVALID_SOCKET INVALID_SOCKET
#define EVUTIL_SOCKET_ERROR() WSAGetLastError()
#define EVUTIL_SET_SOCKET_ERROR(code)                                                              \
	do {                                                                                       \
		WSASetLastError(code);                                                             \
	} while (0)
/** The latest error; but in place of WSAEWOULDBLOCK, the socket's pending error if it has one. */
EVENT2_EXPORT_SYMBOL int evutil_socket_geterror(evutil_socket_t sock);
/** The system's text for an error, with no line ending. It stays valid. */
EVENT2_EXPORT_SYMBOL const char *evutil_socket_error_to_string(int code);
#else
/** A socket, or any other file descriptor. */
#define evutil_socket_t int
/** The value that stands for no socket. */
#define EVUTIL_INVALID_SOCKET (-1)

/** The error of this thread's latest failed socket call. */
#define EVUTIL_SOCKET_ERROR() (errno)
/** Replaces that error. */
#define EVUTIL_SET_SOCKET_ERROR(code)                                                              \
	do {                                                                                       \
		errno = (code);                                                                    \
	} while (0)
/** EVUTIL_SOCKET_ERROR(); `sock` is not evaluated. */
#define evutil_socket_geterror(sock) (errno)
/** The text for such an error. Needs <string.h>. */
#define evutil_socket_error_to_string(code) (strerror(code))
#endif

/** Makes two connected sockets, as socketpair(2) does. */
EVENT2_EXPORT_SYMBOL int evutil_socketpair(int domain, int type, int protocol,
                                           evutil_socket_t pair[2]);

/** Closes a socket. */
EVENT2_EXPORT_SYMBOL int evutil_closesocket(evutil_socket_t sock);
/** The same as evutil_closesocket(). */
#define EVUTIL_CLOSESOCKET(sock) evutil_closesocket(sock)

/** Sets O_NONBLOCK and keeps the other flags. A failure is also logged. */
EVENT2_EXPORT_SYMBOL int evutil_make_socket_nonblocking(evutil_socket_t sock);

/** Sets FD_CLOEXEC and keeps the other flags. A failure is also logged. */
EVENT2_EXPORT_SYMBOL int evutil_make_socket_closeonexec(evutil_socket_t sock);

/** Sets SO_REUSEADDR, so that a restarted server can bind while its old connections linger. */
EVENT2_EXPORT_SYMBOL int evutil_make_listen_socket_reuseable(evutil_socket_t sock);

/** Sets SO_REUSEPORT, so that several sockets can bind one port and divide its traffic. */
EVENT2_EXPORT_SYMBOL int evutil_make_listen_socket_reuseable_port(evutil_socket_t sock);

/** Sets IPV6_V6ONLY, which leaves the port's IPv4 side to other sockets. Call it before binding. */
EVENT2_EXPORT_SYMBOL int evutil_make_listen_socket_ipv6only(evutil_socket_t sock);

/** Holds back each new connection from accept() until its client has sent something. Does nothing
 * where the system lacks TCP_DEFER_ACCEPT. */
EVENT2_EXPORT_SYMBOL int evutil_make_tcp_listen_socket_deferred(evutil_socket_t sock);

/** Defined where the next two calls, from libevent 2.2, exist. */
#define EVENTAIL_HAVE_SOCKET_OPTIONS 1

/** Clears IPV6_V6ONLY, so that the socket serves IPv4 too. Call it before binding. */
EVENT2_EXPORT_SYMBOL int evutil_make_listen_socket_not_ipv6only(evutil_socket_t sock);

/** Turns TCP keep-alive on or off. When on, three probes are sent after `timeout` idle seconds, a
 * third of that time apart. If `timeout` is not positive nothing is changed, whatever `on` is. */
EVENT2_EXPORT_SYMBOL int evutil_set_tcp_keepalive(evutil_socket_t sock, int on, int timeout);

/* Addresses */

/** Writes the AF_INET or AF_INET6 address at `src` as text, in lower case and in its short form.
 * @return `dst`, or NULL if the family is another or the text and its NUL need over `len` bytes. */
EVENT2_EXPORT_SYMBOL const char *evutil_inet_ntop(int af, const void *src, char *dst, size_t len);

/** Reads an address into `dst`, a struct in_addr or in6_addr. Unlike inet_pton(3) it allows leading
 * zeros in a dotted quad; the numbers are still decimal.
 * @return 1; 0 if `src` is no address of that family; -1 for an unknown family. */
EVENT2_EXPORT_SYMBOL int evutil_inet_pton(int af, const char *src, void *dst);

/** evutil_inet_pton(), but an IPv6 address may end in `%` and an interface's name or number. The
 * interface's index, or 0 if none is given, goes to `*index`. */
EVENT2_EXPORT_SYMBOL int evutil_inet_pton_scope(int af, const char *src, void *dst,
                                                unsigned *index);

/** Reads `1.2.3.4`, `1.2.3.4:80`, `::1`, `[::1]` or `[::1]:80`; IPv6 may carry a scope. A port runs
 * from 1 to 65535, and is stored as 0 if left out. No name is looked up.
 * @param outlen The room at `out`, all of which is cleared; afterwards, the address's size.
 * @return 0, or -1 if the text is malformed or the room too small. */
EVENT2_EXPORT_SYMBOL int evutil_parse_sockaddr_port(const char *text, struct sockaddr *out,
                                                    int *outlen);

/** Compares by family, then address, then port if `include_port` is not 0. The order suits sorting
 * and is not numeric. Only IPv4 and IPv6 addresses are ever equal.
 * @return A negative number, 0 or a positive number. */
EVENT2_EXPORT_SYMBOL int evutil_sockaddr_cmp(const struct sockaddr *a, const struct sockaddr *b,
                                             int include_port);

/* Name lookup */

/** `struct evutil_addrinfo` is the system's `struct addrinfo`. */
#define evutil_addrinfo addrinfo
struct evutil_addrinfo;

/** @name Lookup errors and hint flags
 * Each means what its namesake does for getaddrinfo(3). If <netdb.h> hides the namesake, as it may
 * when a system header was included first without _GNU_SOURCE, a placeholder stands in that no
 * lookup returns or obeys.
 * @{ */
/** The host has no address in the family that was asked for. */
#ifdef EAI_ADDRFAMILY
#define EVUTIL_EAI_ADDRFAMILY EAI_ADDRFAMILY
#else
#define EVUTIL_EAI_ADDRFAMILY (-901)
#endif

/** The host exists, but has no address. */
#if defined(EAI_NODATA) && EAI_NODATA != EAI_NONAME
#define EVUTIL_EAI_NODATA EAI_NODATA
#else
#define EVUTIL_EAI_NODATA (-907)
#endif

#ifdef EAI_AGAIN
#define EVUTIL_EAI_AGAIN EAI_AGAIN       /**< It failed for now; try later. */
#define EVUTIL_EAI_BADFLAGS EAI_BADFLAGS /**< The flags make no sense. */
#define EVUTIL_EAI_FAIL EAI_FAIL         /**< It failed for good. */
#define EVUTIL_EAI_FAMILY EAI_FAMILY     /**< The family is not supported. */
#define EVUTIL_EAI_MEMORY EAI_MEMORY     /**< Memory ran out. */
#define EVUTIL_EAI_NONAME EAI_NONAME     /**< The name is not known. */
#define EVUTIL_EAI_SERVICE EAI_SERVICE   /**< No such service for the socket type. */
#define EVUTIL_EAI_SOCKTYPE EAI_SOCKTYPE /**< The socket type is not supported. */
#ifdef EAI_SYSTEM
#define EVUTIL_EAI_SYSTEM EAI_SYSTEM /**< See errno. */
#else
#define EVUTIL_EAI_SYSTEM (-911)
#endif
#define EVUTIL_AI_PASSIVE AI_PASSIVE         /**< With no host, give the wildcard address. */
#define EVUTIL_AI_CANONNAME AI_CANONNAME     /**< Also give the canonical name. */
#define EVUTIL_AI_NUMERICHOST AI_NUMERICHOST /**< The host must be an address. */
#define EVUTIL_AI_NUMERICSERV AI_NUMERICSERV /**< The service must be a port number. */
#define EVUTIL_AI_V4MAPPED AI_V4MAPPED       /**< For lack of IPv6 addresses, map IPv4 ones. */
#define EVUTIL_AI_ALL AI_ALL                 /**< With V4MAPPED, give both kinds. */
#define EVUTIL_AI_ADDRCONFIG AI_ADDRCONFIG   /**< Only families that this machine uses. */
#else
#define EVUTIL_EAI_AGAIN (-902)
#define EVUTIL_EAI_BADFLAGS (-903)
#define EVUTIL_EAI_FAIL (-904)
#define EVUTIL_EAI_FAMILY (-905)
#define EVUTIL_EAI_MEMORY (-906)
#define EVUTIL_EAI_NONAME (-908)
#define EVUTIL_EAI_SERVICE (-909)
#define EVUTIL_EAI_SOCKTYPE (-910)
#define EVUTIL_EAI_SYSTEM (-911)
#define EVUTIL_AI_PASSIVE 0x1000
#define EVUTIL_AI_CANONNAME 0x2000
#define EVUTIL_AI_NUMERICHOST 0x4000
#define EVUTIL_AI_NUMERICSERV 0x8000
#define EVUTIL_AI_V4MAPPED 0x10000
#define EVUTIL_AI_ALL 0x20000
#define EVUTIL_AI_ADDRCONFIG 0x40000
#endif
/** @} */

/** The error of a lookup that was cancelled. */
#define EVUTIL_EAI_CANCEL (-90001)

/** Looks up a host and a service through the system's resolver, and blocks while it does; see
 * evdns_getaddrinfo() for a lookup that does not. NULL hints mean any family and no flags.
 * @return 0, with a list for evutil_freeaddrinfo() in `*res`; or an EVUTIL_EAI_* error. */
EVENT2_EXPORT_SYMBOL int evutil_getaddrinfo(const char *node, const char *service,
                                            const struct evutil_addrinfo *hints,
                                            struct evutil_addrinfo **res);

/** Frees a list from evutil_getaddrinfo() or evdns_getaddrinfo(). freeaddrinfo(3) cannot. */
EVENT2_EXPORT_SYMBOL void evutil_freeaddrinfo(struct evutil_addrinfo *list);

/** Constant text for an EVUTIL_EAI_* error. */
EVENT2_EXPORT_SYMBOL const char *evutil_gai_strerror(int err);

/* Time. These macros take pointers to struct timeval, and evaluate them more than once. */

/** Stores `*a + *b` in `*sum`, which may be either of them. */
#define evutil_timeradd(a, b, sum)                                                                 \
	do {                                                                                       \
		(sum)->tv_usec = (a)->tv_usec + (b)->tv_usec;                                      \
		(sum)->tv_sec = (a)->tv_sec + (b)->tv_sec + ((sum)->tv_usec > 999999);             \
		(sum)->tv_usec -= (sum)->tv_usec > 999999 ? 1000000 : 0;                           \
	} while (0)

/** Stores `*a - *b` in `*rest`, which may be either of them. Its tv_usec is never negative. */
#define evutil_timersub(a, b, rest)                                                                \
	do {                                                                                       \
		(rest)->tv_usec = (a)->tv_usec - (b)->tv_usec;                                     \
		(rest)->tv_sec = (a)->tv_sec - (b)->tv_sec - ((rest)->tv_usec < 0);                \
		(rest)->tv_usec += (rest)->tv_usec < 0 ? 1000000 : 0;                              \
	} while (0)

/** Whether `*a op *b` holds, where `op` is any of C's six comparisons. */
#define evutil_timercmp(a, b, op)                                                                  \
	((a)->tv_sec != (b)->tv_sec ? (a)->tv_sec op(b)->tv_sec : (a)->tv_usec op(b)->tv_usec)

/** Sets a time to zero. */
#define evutil_timerclear(tv) ((tv)->tv_usec = 0, (tv)->tv_sec = 0)

/** Whether a time is other than zero. */
#define evutil_timerisset(tv) ((tv)->tv_sec != 0 || (tv)->tv_usec != 0)

/** Reads the wall clock, as gettimeofday(2) does. */
#ifndef _WIN32
#define evutil_gettimeofday(tv, tz) gettimeofday((tv), (tz))
#else
EVENT2_EXPORT_SYMBOL int evutil_gettimeofday(struct timeval *tv, struct timezone *tz);
#endif

/** Writes a UTC time, or the present if `tm` is NULL, in HTTP's form and in any locale:
 * `Sun, 06 Nov 1994 08:49:37 GMT`. The weekday is taken as given. 30 bytes hold it.
 * @return As evutil_snprintf(); -1 if the month or the weekday is out of range. */
EVENT2_EXPORT_SYMBOL int evutil_date_rfc1123(char *date, size_t size, const struct tm *tm);

/** A clock that never runs backwards. Use each from one thread at a time. */
struct evutil_monotonic_timer;

/** @name Flags for evutil_configure_monotonic_time()
 * @{ */
#define EV_MONOT_PRECISE 1  /**< Microseconds, in place of cheaper steps of a few milliseconds. */
#define EV_MONOT_FALLBACK 2 /**< The wall clock, with its backward jumps taken out. */
/** @} */

/** Makes a timer, to be configured before use. NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL struct evutil_monotonic_timer *evutil_monotonic_timer_new(void);

/** Frees a timer; NULL is ignored. */
EVENT2_EXPORT_SYMBOL void evutil_monotonic_timer_free(struct evutil_monotonic_timer *timer);

/** Chooses a timer's clock by EV_MONOT_* flags. Returns 0. */
EVENT2_EXPORT_SYMBOL int evutil_configure_monotonic_time(struct evutil_monotonic_timer *timer,
                                                         int flags);

/** Reads a timer. Only the difference between two of its readings means anything. Returns 0. */
EVENT2_EXPORT_SYMBOL int evutil_gettime_monotonic(struct evutil_monotonic_timer *timer,
                                                  struct timeval *now);

/* Text */

/** strtoll(3), with a result of exactly 64 bits. */
EVENT2_EXPORT_SYMBOL ev_int64_t evutil_strtoll(const char *text, char **end, int base);

/** Formats into `size` bytes, cutting the text short if it must, and ends it with a NUL.
 * @return The length that the whole text has, or -1. But if `size` is 0 the result is 0. */
EVENT2_EXPORT_SYMBOL int evutil_snprintf(char *buf, size_t size, const char *format, ...)
	EVENT2_PRINTF_(3, 4);

/** evutil_snprintf() with a va_list. */
EVENT2_EXPORT_SYMBOL int evutil_vsnprintf(char *buf, size_t size, const char *format,
                                          va_list values) EVENT2_PRINTF_(3, 0);

/** Compares strings with A to Z taken as a to z, whatever the locale. Returns -1, 0 or 1. */
EVENT2_EXPORT_SYMBOL int evutil_ascii_strcasecmp(const char *a, const char *b);

/** evutil_ascii_strcasecmp() of no more than the first `n` bytes. */
EVENT2_EXPORT_SYMBOL int evutil_ascii_strncasecmp(const char *a, const char *b, size_t n);

/* Random bytes */

/** Fills `buf` with `n` bytes fit for keys. Safe in any thread and after a fork. */
EVENT2_EXPORT_SYMBOL void evutil_secure_rng_get_bytes(void *buf, size_t n);

/** Returns 0: the system's generator needs no setting up. */
EVENT2_EXPORT_SYMBOL int evutil_secure_rng_init(void);

/** Returns -1: the system's generator reads no device file that could be replaced. */
EVENT2_EXPORT_SYMBOL int evutil_secure_rng_set_urandom_device_file(char *path);

/** Does nothing: the system's generator gathers its own entropy. */
EVENT2_EXPORT_SYMBOL void evutil_secure_rng_add_bytes(const char *bytes, size_t len);

#ifdef __cplusplus
}
#endif

#endif
