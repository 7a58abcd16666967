#include "http/client/dial.h"

#include <errno.h>
#include <netinet/in.h>

#include "stream/socket/connector.h"
#include "http/bufferevent.h"
#include "http/input.h"
#include "http/output.h"
#include "stream/socket/resolver.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/log.h"
#include "wire/http_head.h"

enum { DEFAULT_CONNECT_S = 45, DEFAULT_FIRST_RETRY_S = 2, LONGEST_RETRY_S = 3600 };

/* Outlives its connection's interest, because a resolver may answer after being cancelled. */
struct et_http_lookup {
	struct evhttp_connection *conn; /* NULL once it has lost interest. */
	struct evdns_getaddrinfo_request *request;
	enum { LOOKUP_STARTING, LOOKUP_ASKING, LOOKUP_ENDED } state;
	struct et_deferred later;
};

struct service {
	char text[21];
};

static struct service
service_of(ev_uint16_t port)
{
	struct service service = { 0 };
	et_http_format_length(port, service.text);
	return service;
}

/* AI_ADDRCONFIG does not count loopback, so it serves only to choose a family where neither the
 * caller nor a numeric address has. */
struct evutil_addrinfo *
et_http_find_local(const char *address, ev_uint16_t port, int family)
{
	struct evutil_addrinfo *found = NULL, hints = {
		.ai_family = family,
		.ai_socktype = SOCK_STREAM,
		.ai_flags = EVUTIL_AI_PASSIVE | EVUTIL_AI_NUMERICHOST,
	};
	struct service service = service_of(port);
	if (address != NULL && evutil_getaddrinfo(address, service.text, &hints, &found) == 0)
		return found;
	hints.ai_flags = EVUTIL_AI_PASSIVE | (family == AF_UNSPEC ? EVUTIL_AI_ADDRCONFIG : 0);
	int result = evutil_getaddrinfo(address, service.text, &hints, &found);
	if (result == 0)
		return found;
	et_warn("evhttp: cannot bind to %s: %s", address ? address : "any address",
	        evutil_gai_strerror(result));
	return NULL;
}

static bool
binds(const struct et_http_dialer *dialer)
{
	return dialer->family != AF_UNIX &&
	       (dialer->local_address != NULL || dialer->local_port != 0);
}

static void
close_keeping_errno(evutil_socket_t fd)
{
	int err = errno;
	evutil_closesocket(fd);
	errno = err;
}

/* Sandboxes such as Tor's allow a TCP socket only if its protocol is named. */
static evutil_socket_t
stream_socket(int family)
{
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
	              family == AF_UNIX ? 0 : IPPROTO_TCP);
}

/* A socket that is bound as the program chose, or -1 with errno set. */
static evutil_socket_t
open_socket(const struct et_http_dialer *dialer, int family)
{
	if (dialer->local_address_lost) {
		errno = ENOMEM;
		return -1;
	}
	if (!binds(dialer))
		return stream_socket(family);

	struct evutil_addrinfo *local =
		et_http_find_local(dialer->local_address, dialer->local_port, family);
	if (local == NULL) {
		errno = EADDRNOTAVAIL;
		return -1;
	}
	evutil_socket_t fd = stream_socket(local->ai_family);
	if (fd >= 0 && bind(fd, local->ai_addr, local->ai_addrlen) != 0) {
		close_keeping_errno(fd);
		fd = -1;
	}
	evutil_freeaddrinfo(local);
	return fd;
}

bool
et_http_can_bind(const struct evhttp_connection *conn)
{
	if (!binds(&et_client_side(conn)->dialer))
		return true;
	evutil_socket_t fd = open_socket(&et_client_side(conn)->dialer, AF_UNSPEC);
	if (fd >= 0)
		evutil_closesocket(fd);
	return fd >= 0;
}

static void
forget_addresses(struct et_http_dialer *dialer)
{
	if (dialer->addresses != NULL)
		evutil_freeaddrinfo(dialer->addresses);
	dialer->addresses = dialer->untried = NULL;
}

void
et_http_stop_dialing(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &et_client_side(conn)->dialer;
	struct et_http_lookup *lookup = dialer->lookup;
	et_http_timer_clear(&et_client_side(conn)->timer);
	dialer->untried = NULL;
	dialer->lookup = NULL;
	if (lookup == NULL)
		return;
	lookup->conn = NULL;
	if (lookup->state == LOOKUP_ASKING)
		et_resolver_of(dialer->dns)->cancel(lookup->request);
}

void
et_http_dialer_init(struct et_http_dialer *dialer, struct evdns_base *dns)
{
	dialer->family = AF_UNSPEC;
	dialer->dns = dns;
	if (dns != NULL)
		et_resolver_of(dns)->hold(dns);
}

void
et_http_dialer_free(struct evhttp_connection *conn)
{
	struct evdns_base *dns = et_client_side(conn)->dialer.dns;
	et_http_stop_dialing(conn);
	forget_addresses(&et_client_side(conn)->dialer);
	if (dns != NULL)
		et_resolver_of(dns)->release(dns);
}

static struct timeval
retry_delay(const struct et_http_dialer *dialer)
{
	const int64_t longest = LONGEST_RETRY_S * ET_US_PER_S;
	int64_t us = DEFAULT_FIRST_RETRY_S * ET_US_PER_S;
	if (evutil_timerisset(&dialer->first_retry))
		us = ET_MIN(dialer->first_retry.tv_sec, LONGEST_RETRY_S) * ET_US_PER_S +
		     dialer->first_retry.tv_usec;
	for (int i = 0; i < dialer->retries && us > 0 && us < longest; i++)
		us *= 2;
	us = ET_MIN(us, longest);
	return (struct timeval){ us / ET_US_PER_S, us % ET_US_PER_S };
}

static void
report_refusal(struct evhttp_connection *conn)
{
	errno = et_client_side(conn)->dialer.last_error;
	et_http_refused(conn);
}

/* No address is left to try. */
static void
give_up_round(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &et_client_side(conn)->dialer;
	et_http_stop_dialing(conn);
	if (!dialer->worth_retrying) {
		errno = dialer->last_error;
		et_http_unreachable(conn);
	} else if (dialer->max_retries < 0 || dialer->retries < dialer->max_retries) {
		struct timeval delay = retry_delay(dialer);
		dialer->retries += dialer->retries < INT32_MAX;
		et_http_timer_set(&et_client_side(conn)->timer, &delay, et_http_dial);
	} else { /* A Unix socket refuses at once, but programs expect to hear of it from the loop.
		  */
		et_http_timer_set(&et_client_side(conn)->timer, &(struct timeval){ 0 },
		                  report_refusal);
	}
}

static void
note_failure(struct evhttp_connection *conn, int err)
{
	et_client_side(conn)->dialer.last_error = err;
	et_client_side(conn)->dialer.worth_retrying |=
		err == ECONNREFUSED || err == ETIMEDOUT || err == EAGAIN;
	et_http_timer_clear(&et_client_side(conn)->timer);
	et_http_reset_bufferevent(conn);
}

static void try_next_address(struct evhttp_connection *conn);

static void
connect_timed_out(struct evhttp_connection *conn)
{
	note_failure(conn, ETIMEDOUT);
	try_next_address(conn);
}

void
et_http_redo_connect_timeout(struct evhttp_connection *conn)
{
	if (conn->freed || et_client_side(conn)->state != ET_CLIENT_DIALING ||
	    bufferevent_getfd(conn->bev) < 0)
		return;
	if (evutil_timerisset(&et_client_side(conn)->dialer.timeout))
		et_http_timer_set(&et_client_side(conn)->timer,
		                  &et_client_side(conn)->dialer.timeout, connect_timed_out);
	else
		et_http_timer_clear(&et_client_side(conn)->timer);
}

/* Giving the bufferevent a new descriptor is what restarts TLS. */
static bool
begin_connect(struct evhttp_connection *conn, const struct sockaddr *address, socklen_t size)
{
	evutil_socket_t fd = open_socket(&et_client_side(conn)->dialer, address->sa_family);
	if (fd < 0)
		return false;
	if ((connect(fd, address, size) != 0 && errno != EINPROGRESS && errno != EINTR) ||
	    (bufferevent_setfd(conn->bev, fd) != 0 && bufferevent_getfd(conn->bev) != fd)) {
		close_keeping_errno(fd);
		return false;
	}
	if (bufferevent_socket_connect(conn->bev, NULL, 0) != 0)
		return false;
	et_http_set_callbacks(conn);
	et_http_redo_connect_timeout(conn);
	return true;
}

static bool
try_address(struct evhttp_connection *conn, const struct sockaddr *address, socklen_t size)
{
	conn->peer_size = size;
	memmove(&conn->peer, address, size);
	if (begin_connect(conn, address, size))
		return true;
	note_failure(conn, errno);
	return false;
}

static void
try_next_address(struct evhttp_connection *conn)
{
	const struct evutil_addrinfo *next;
	while ((next = et_client_side(conn)->dialer.untried) != NULL) {
		et_client_side(conn)->dialer.untried = next->ai_next;
		if (try_address(conn, next->ai_addr, next->ai_addrlen))
			return;
	}
	give_up_round(conn);
}

static bool
socket_is_connected(struct evhttp_connection *conn)
{
	struct sockaddr_storage peer;
	return getpeername(bufferevent_getfd(conn->bev), (struct sockaddr *)&peer,
	                   &(socklen_t){ sizeof peer }) == 0;
}

void
et_http_dial_event(struct evhttp_connection *conn, short what)
{
	int err = errno;
	if (what & BEV_EVENT_CONNECTED) {
		et_http_stop_dialing(conn);
		forget_addresses(&et_client_side(conn)->dialer);
		et_client_side(conn)->dialer.peer_has_answered = true;
		et_http_connected(conn);
	} else if (socket_is_connected(conn)) { /* The handshake failed, and would again. */
		errno = err;
		et_http_unreachable(conn);
	} else {
		note_failure(conn, err);
		try_next_address(conn);
	}
}

static void
take_answer(struct evhttp_connection *conn, int result, struct evutil_addrinfo *addresses)
{
	et_client_side(conn)->dialer.addresses = et_client_side(conn)->dialer.untried =
		result == 0 ? addresses : NULL;
	et_stream_set_dns_error(conn->bev, result);
}

static void
end_lookup(void *arg, bool base_is_being_freed)
{
	struct et_http_lookup *lookup = arg;
	struct evhttp_connection *conn = lookup->conn;
	et_free(lookup);
	if (conn == NULL)
		return;
	et_client_side(conn)->dialer.lookup = NULL;
	if (base_is_being_freed)
		return;
	et_http_enter(conn);
	try_next_address(conn);
	et_http_leave(conn);
}

static void
on_answer(int result, struct evutil_addrinfo *addresses, void *arg)
{
	struct et_http_lookup *lookup = arg;
	struct evhttp_connection *conn = lookup->conn;
	bool starting = lookup->state == LOOKUP_STARTING;
	lookup->state = LOOKUP_ENDED;
	if (conn != NULL)
		take_answer(conn, result, addresses);
	else if (addresses != NULL)
		evutil_freeaddrinfo(addresses);

	if (conn != NULL && !starting && result == EVUTIL_EAI_CANCEL) {
		/* The resolver or the base was freed. Only the base can say which. */
		struct event_base *base = et_base_or_current(conn->base);
		et_defer_init(&lookup->later, et_default_priority(base), end_lookup, lookup);
		et_defer(base, &lookup->later);
	} else if (!starting) {
		end_lookup(lookup, false);
	}
}

/* Fills in the dialer's addresses, unless it returns false because the answer comes later. */
static bool
look_up(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &et_client_side(conn)->dialer;
	struct evutil_addrinfo hints = { .ai_family = dialer->family,
		                         .ai_socktype = SOCK_STREAM,
		                         .ai_protocol = IPPROTO_TCP };
	struct service service = service_of(conn->port);
	forget_addresses(dialer);
	if (dialer->dns == NULL) {
		struct evutil_addrinfo *addresses = NULL;
		int result = evutil_getaddrinfo(conn->address, service.text, &hints, &addresses);
		take_answer(conn, result, addresses);
		return true;
	}

	struct et_http_lookup *lookup = et_malloc(sizeof *lookup);
	take_answer(conn, lookup ? 0 : EVUTIL_EAI_MEMORY, NULL);
	if (lookup == NULL)
		return true;
	*lookup = (struct et_http_lookup){ .conn = conn, .state = LOOKUP_STARTING };
	lookup->request = et_resolver_of(dialer->dns)
	                          ->start(dialer->dns, conn->address, service.text, &hints,
	                                  on_answer, lookup);
	if (lookup->state == LOOKUP_ENDED) {
		et_free(lookup);
		return true;
	}
	lookup->state = LOOKUP_ASKING;
	dialer->lookup = lookup;
	return false;
}

/* With EVHTTP_CON_REUSE_CONNECTED_ADDR a name is looked up once. All its addresses are tried until
 * one has answered, and from then on only that one. */
void
et_http_dial(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &et_client_side(conn)->dialer;
	et_client_side(conn)->state = ET_CLIENT_DIALING;
	dialer->worth_retrying = false;
	dialer->last_error = EHOSTUNREACH;
	et_http_reset_bufferevent(conn);

	bool reuses = et_client_side(conn)->flags & EVHTTP_CON_REUSE_CONNECTED_ADDR;
	if (dialer->family == AF_UNIX || (reuses && dialer->peer_has_answered)) {
		if (!try_address(conn, (struct sockaddr *)&conn->peer, conn->peer_size))
			give_up_round(conn);
		return;
	}
	dialer->peer_has_answered = false;
	dialer->untried = reuses ? dialer->addresses : NULL;
	if (dialer->untried != NULL || conn->address == NULL || look_up(conn))
		try_next_address(conn);
}

void
et_http_dial_soon(struct evhttp_connection *conn)
{
	et_client_side(conn)->state = ET_CLIENT_DIALING;
	et_http_timer_set(&et_client_side(conn)->timer, &(struct timeval){ 0 }, et_http_dial);
}

void
evhttp_connection_set_family(struct evhttp_connection *evcon, int family)
{
	if (et_client_side(evcon) == NULL)
		return;
	if (et_client_side(evcon)->dialer.family != AF_UNIX && family != AF_UNIX)
		et_client_side(evcon)->dialer.family = family;
}

void
evhttp_connection_set_local_address(struct evhttp_connection *evcon, const char *address)
{
	if (et_client_side(evcon) == NULL)
		return;
	char *copy = address ? et_strdup(address) : NULL;
	et_free(et_client_side(evcon)->dialer.local_address);
	et_client_side(evcon)->dialer.local_address = copy;
	et_client_side(evcon)->dialer.local_address_lost = address != NULL && copy == NULL;
}

void
evhttp_connection_set_local_port(struct evhttp_connection *evcon, ev_uint16_t port)
{
	if (et_client_side(evcon) == NULL)
		return;
	et_client_side(evcon)->dialer.local_port = port;
}

void
evhttp_connection_set_retries(struct evhttp_connection *evcon, int retries)
{
	if (et_client_side(evcon) == NULL)
		return;
	et_client_side(evcon)->dialer.max_retries = retries;
}

void
evhttp_connection_set_initial_retry_tv(struct evhttp_connection *evcon, const struct timeval *delay)
{
	if (et_client_side(evcon) == NULL)
		return;
	et_client_side(evcon)->dialer.first_retry = delay ? *delay : (struct timeval){ 0 };
}

void
evhttp_connection_set_connect_timeout_tv(struct evhttp_connection *evcon,
                                         const struct timeval *timeout)
{
	if (et_client_side(evcon) == NULL)
		return;
	et_client_side(evcon)->dialer.timeout = timeout ? *timeout : (struct timeval){ 0 };
	et_client_side(evcon)->dialer.timeout_set_alone = true;
	et_http_redo_connect_timeout(evcon);
}

void
et_http_set_usual_connect_timeout(struct evhttp_connection *conn, const struct timeval *timeout)
{
	struct et_http_dialer *dialer = &et_client_side(conn)->dialer;
	if (dialer->timeout_set_alone)
		return;
	dialer->timeout = timeout ? *timeout : (struct timeval){ DEFAULT_CONNECT_S, 0 };
	et_http_redo_connect_timeout(conn);
}

void
et_http_dialer_destroy(struct evhttp_connection *conn)
{
	et_http_timer_clear(&et_client_side(conn)->timer);
	et_free(et_client_side(conn)->dialer.local_address);
}
