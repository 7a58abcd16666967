#include "http/dial.h"

#include <errno.h>
#include <netinet/in.h>

#include "http/transport.h"
#include "stream/resolver.h"
#include "sys/alloc.h"
#include "sys/clock.h"
#include "sys/log.h"
#include "wire/http_head.h"

enum { DEFAULT_FIRST_RETRY_S = 2, LONGEST_RETRY_S = 3600 };

/* Outlives its connection's interest, because a resolver may answer after being cancelled. */
struct et_http_lookup {
	struct evhttp_connection *conn;
	struct evdns_getaddrinfo_request *request;
	bool starting, answered;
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

struct evutil_addrinfo *
et_http_find_local(const char *address, ev_uint16_t port, int family)
{
	struct evutil_addrinfo *found = NULL, hints = {
		.ai_family = family,
		.ai_socktype = SOCK_STREAM,
		.ai_flags = EVUTIL_AI_PASSIVE | EVUTIL_AI_ADDRCONFIG,
	};
	struct service service = service_of(port);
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

/* A socket that is bound as the program chose, or -1 with errno set. */
static evutil_socket_t
open_socket(const struct et_http_dialer *dialer, int family)
{
	const int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	if (dialer->local_address_lost) {
		errno = ENOMEM;
		return -1;
	}
	if (!binds(dialer))
		return socket(family, type, 0);

	struct evutil_addrinfo *local =
		et_http_find_local(dialer->local_address, dialer->local_port, family);
	if (local == NULL) {
		errno = EADDRNOTAVAIL;
		return -1;
	}
	evutil_socket_t fd = socket(local->ai_family, type, 0);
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
	if (!binds(&conn->dialer))
		return true;
	evutil_socket_t fd = open_socket(&conn->dialer, conn->dialer.family);
	if (fd >= 0)
		evutil_closesocket(fd);
	return fd >= 0;
}

void
et_http_stop_dialing(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &conn->dialer;
	struct et_http_lookup *lookup = dialer->lookup;
	et_http_clear_timer(conn);
	if (dialer->addresses != NULL)
		evutil_freeaddrinfo(dialer->addresses);
	dialer->addresses = dialer->untried = NULL;
	dialer->lookup = NULL;
	if (lookup != NULL) {
		lookup->conn = NULL;
		et_resolver_of(dialer->dns)->cancel(lookup->request);
	}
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
	errno = conn->dialer.last_error;
	et_http_refused(conn);
}

/* No address is left to try. */
static void
give_up_round(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &conn->dialer;
	et_http_stop_dialing(conn);
	if (!dialer->worth_retrying) {
		errno = dialer->last_error;
		et_http_unreachable(conn);
	} else if (dialer->max_retries < 0 || dialer->retries < dialer->max_retries) {
		struct timeval delay = retry_delay(dialer);
		dialer->retries += dialer->retries < INT32_MAX;
		et_http_set_timer(conn, &delay, et_http_dial);
	} else { /* A Unix socket refuses at once, but programs expect to hear of it from the loop.
		  */
		et_http_set_timer(conn, &(struct timeval){ 0 }, report_refusal);
	}
}

static void
note_failure(struct evhttp_connection *conn, int err)
{
	conn->dialer.last_error = err;
	conn->dialer.worth_retrying |= err == ECONNREFUSED || err == ETIMEDOUT || err == EAGAIN;
	et_http_clear_timer(conn);
	et_http_reset_transport(conn);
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
	if (conn->freed || conn->client.state != ET_CLIENT_DIALING ||
	    bufferevent_getfd(conn->bev) < 0)
		return;
	if (evutil_timerisset(&conn->dialer.timeout))
		et_http_set_timer(conn, &conn->dialer.timeout, connect_timed_out);
	else
		et_http_clear_timer(conn);
}

/* Giving the bufferevent a new descriptor is what restarts TLS. */
static bool
begin_connect(struct evhttp_connection *conn, const struct sockaddr *address, socklen_t size)
{
	evutil_socket_t fd = open_socket(&conn->dialer, address->sa_family);
	if (fd < 0)
		return false;
	if ((connect(fd, address, size) != 0 && errno != EINPROGRESS && errno != EINTR) ||
	    (bufferevent_setfd(conn->bev, fd) != 0 && bufferevent_getfd(conn->bev) != fd)) {
		close_keeping_errno(fd);
		return false;
	}
	if (bufferevent_socket_connect(conn->bev, NULL, 0) != 0)
		return false;
	et_http_claim_transport(conn);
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
	while ((next = conn->dialer.untried) != NULL) {
		conn->dialer.untried = next->ai_next;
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
		conn->dialer.peer_has_answered = true;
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
found(int result, struct evutil_addrinfo *addresses, void *arg)
{
	struct et_http_lookup *lookup = arg;
	struct evhttp_connection *conn = lookup->conn;
	bool starting = lookup->starting;
	lookup->answered = true;
	if (!starting)
		et_free(lookup);
	if (conn == NULL) {
		if (addresses != NULL)
			evutil_freeaddrinfo(addresses);
		return;
	}

	conn->dialer.lookup = NULL;
	conn->dialer.addresses = conn->dialer.untried = addresses;
	if (starting)
		return;
	/* The resolver or the base is being freed, so this is no time to call the program. */
	if (result == EVUTIL_EAI_CANCEL)
		return;
	et_http_hold(conn);
	try_next_address(conn);
	et_http_let_go(conn);
}

/* Fills in the dialer's addresses, unless it returns false because the answer comes later. */
static bool
look_up(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &conn->dialer;
	struct evutil_addrinfo hints = { .ai_family = dialer->family,
		                         .ai_socktype = SOCK_STREAM,
		                         .ai_protocol = IPPROTO_TCP };
	struct service service = service_of(conn->port);
	if (dialer->dns == NULL) {
		if (evutil_getaddrinfo(conn->address, service.text, &hints, &dialer->addresses) !=
		    0)
			dialer->addresses = NULL;
		dialer->untried = dialer->addresses;
		return true;
	}

	struct et_http_lookup *lookup = et_malloc(sizeof *lookup);
	if (lookup == NULL)
		return true;
	*lookup = (struct et_http_lookup){ .conn = conn, .starting = true };
	lookup->request =
		et_resolver_of(dialer->dns)
			->start(dialer->dns, conn->address, service.text, &hints, found, lookup);
	lookup->starting = false;
	if (lookup->answered) {
		et_free(lookup);
		return true;
	}
	dialer->lookup = lookup;
	return false;
}

void
et_http_dial(struct evhttp_connection *conn)
{
	struct et_http_dialer *dialer = &conn->dialer;
	conn->client.state = ET_CLIENT_DIALING;
	dialer->worth_retrying = false;
	dialer->last_error = EHOSTUNREACH;
	et_http_reset_transport(conn);

	bool reuses =
		(conn->client.flags & EVHTTP_CON_REUSE_CONNECTED_ADDR) && dialer->peer_has_answered;
	if (dialer->family == AF_UNIX || reuses) {
		if (!try_address(conn, (struct sockaddr *)&conn->peer, conn->peer_size))
			give_up_round(conn);
		return;
	}
	dialer->peer_has_answered = false;
	if (conn->address == NULL || look_up(conn))
		try_next_address(conn);
}

void
et_http_dial_soon(struct evhttp_connection *conn)
{
	conn->client.state = ET_CLIENT_DIALING;
	et_http_set_timer(conn, &(struct timeval){ 0 }, et_http_dial);
}

void
evhttp_connection_set_family(struct evhttp_connection *evcon, int family)
{
	if (evcon->dialer.family != AF_UNIX && family != AF_UNIX)
		evcon->dialer.family = family;
}

void
evhttp_connection_set_local_address(struct evhttp_connection *evcon, const char *address)
{
	char *copy = address ? et_strdup(address) : NULL;
	et_free(evcon->dialer.local_address);
	evcon->dialer.local_address = copy;
	evcon->dialer.local_address_lost = address != NULL && copy == NULL;
}

void
evhttp_connection_set_local_port(struct evhttp_connection *evcon, ev_uint16_t port)
{
	evcon->dialer.local_port = port;
}

void
evhttp_connection_set_retries(struct evhttp_connection *evcon, int retries)
{
	evcon->dialer.max_retries = retries;
}

void
evhttp_connection_set_initial_retry_tv(struct evhttp_connection *evcon, const struct timeval *delay)
{
	evcon->dialer.first_retry = delay ? *delay : (struct timeval){ 0 };
}
