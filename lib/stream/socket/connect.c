/* Connecting a stream: to one address, or to each address of a name in turn. */
#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "stream/socket/descriptor.h"
#include "stream/socket/resolver.h"
#include "sys/alloc.h"

/* A connect by name. The lookup may outlive the stream, so this is a block of its own. */
struct et_dial {
	struct et_lock *lock;     /* The stream's. */
	struct et_stream *stream; /* NULL once the lookup is cancelled. */
	const struct et_resolver *resolver;
	struct evdns_getaddrinfo_request *request;
	struct evutil_addrinfo *addresses; /* NULL during the lookup. */
	const struct evutil_addrinfo *untried;
	bool socket_is_ours; /* The program gave none. */
	int family;          /* Of the latest attempt, or AF_UNSPEC. */
};

enum { IN_PROGRESS, DONE_AT_ONCE };

static void
free_dial(struct et_dial *dial)
{
	if (dial->addresses != NULL)
		evutil_freeaddrinfo(dial->addresses);
	et_lock_free(dial->lock);
	et_free(dial);
}

static void
pause_for_lookup(struct et_stream *stream, bool on)
{
	et_stream_pause(stream, ET_READ, ET_PAUSE_LOOKUP, on);
	et_stream_pause(stream, ET_WRITE, ET_PAUSE_LOOKUP, on);
}

void
et_connect_share_lock(struct et_stream *stream)
{
	if (stream->descriptor.dial != NULL)
		stream->descriptor.dial->lock = et_lock_share(stream->lock);
}

void
et_connect_cancel(struct et_stream *stream)
{
	struct et_dial *dial = stream->descriptor.dial;
	if (stream->descriptor.connecting) {
		stream->descriptor.connecting = false;
		et_stream_halt(stream);
	}
	if (dial == NULL)
		return;

	stream->descriptor.dial = NULL;
	if (dial->addresses != NULL) {
		free_dial(dial);
		return;
	}
	dial->stream = NULL;
	if (dial->request != NULL)
		dial->resolver->cancel(dial->request);
	pause_for_lookup(stream, false);
	et_stream_unref(stream);
}

evutil_socket_t
et_stream_socket_new(int family, int flags)
{
	/* Some sandboxes allow a socket only if it names its protocol. */
	int protocol = family == AF_INET || family == AF_INET6 ? IPPROTO_TCP : 0;
	return socket(family, SOCK_STREAM | SOCK_NONBLOCK | flags, protocol);
}

/* Gives IN_PROGRESS, DONE_AT_ONCE or -errno. */
static int
call_connect(evutil_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	if (connect(fd, address, len) == 0)
		return DONE_AT_ONCE;
	/* After EINTR or EAGAIN a Unix socket is not connecting, though it polls as if it had. */
	bool goes_on = errno == EINPROGRESS || (errno == EINTR && address->sa_family != AF_UNIX);
	return goes_on ? IN_PROGRESS : -errno;
}

/* The same, on a new socket if there is none. A NULL address is a connect made by the program. */
static int
begin(struct et_stream *stream, const struct sockaddr *address, socklen_t len)
{
	evutil_socket_t fd = et_descriptor_fd(stream);
	if (fd < 0 && address == NULL)
		return -EBADF;
	if (fd < 0 && (fd = et_stream_socket_new(address->sa_family, SOCK_CLOEXEC)) < 0)
		return -errno;
	bool made_here = fd != et_descriptor_fd(stream);

	int result = address != NULL ? call_connect(fd, address, len) : IN_PROGRESS;
	if (result < 0 && result != -ECONNREFUSED) {
		if (made_here)
			close(fd);
		return result;
	}
	stream->descriptor.connecting = true;
	if (et_descriptor_attach(stream, fd) < 0)
		result = -errno;
	if (result < 0) {
		stream->descriptor.connecting = false;
		et_stream_halt(stream);
		if (made_here && result != -ECONNREFUSED)
			et_descriptor_close(stream);
	}
	return result;
}

static void
give_up(struct et_stream *stream, int err)
{
	et_connect_cancel(stream);
	et_stream_halt(stream);
	stream->bev.be_ops->lower_event(stream, BEV_EVENT_ERROR, err);
}

/* A socket is kept where it can be, since the program may have bound it or set its options. */
static void
undo_attempt(struct et_stream *stream, const struct et_dial *dial, int next_family)
{
	stream->descriptor.connecting = false;
	et_stream_halt(stream);
	if (dial->family == AF_UNSPEC || et_descriptor_fd(stream) < 0)
		return;
	const struct sockaddr nowhere = { .sa_family = AF_UNSPEC };
	if (dial->socket_is_ours && dial->family != next_family)
		et_descriptor_close(stream);
	else
		(void)connect(et_descriptor_fd(stream), &nowhere, sizeof nowhere);
}

/* Starts on the first untried address that does not fail at once. With none left it reports the
 * last error, which so far is `err`. */
static void
dial_next(struct et_stream *stream, int err)
{
	struct et_dial *dial = stream->descriptor.dial;
	while (dial != NULL && dial->untried != NULL) {
		const struct evutil_addrinfo *address = dial->untried;
		dial->untried = address->ai_next;
		undo_attempt(stream, dial, address->ai_family);
		dial->family = address->ai_family;

		int result = begin(stream, address->ai_addr, address->ai_addrlen);
		if (result >= 0)
			return;
		/* That this machine cannot use an address says less than what another answered. */
		if (err == 0 || result == -ECONNREFUSED)
			err = -result;
	}
	give_up(stream, err);
}

bool
et_connect_try_next(struct et_stream *stream)
{
	const struct et_dial *dial = stream->descriptor.dial;
	if (dial == NULL || dial->untried == NULL)
		return false;
	dial_next(stream, ETIMEDOUT);
	return true;
}

/* Another thread may have begun this connect while the loop, with a report on an earlier
 * descriptor, waited for the lock. SO_ERROR is 0 during a connect as it is after one. */
static bool
is_report_stale(const struct et_stream *stream)
{
	struct pollfd question = { .fd = et_descriptor_fd(stream), .events = POLLOUT };
	return stream->lock != NULL && !et_base_classic_io(et_stream_base(stream)) &&
	       poll(&question, 1, 0) == 0;
}

bool
et_connect_finish(struct et_stream *stream)
{
	if (is_report_stale(stream))
		return false;
	evutil_socket_t fd = et_descriptor_fd(stream);
	int err;
	socklen_t len = sizeof err;
	if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &err, &len) < 0)
		err = errno;
	if (err != 0) {
		dial_next(stream, err);
		return false;
	}
	stream->descriptor.connecting = false;
	et_connect_cancel(stream);
	stream->bev.be_ops->lower_event(stream, BEV_EVENT_CONNECTED, 0);
	return !stream->descriptor.connecting && et_descriptor_fd(stream) == fd;
}

/* 0 or -errno. A stream that was freed in the running callback must not start anything. */
static int
check_can_connect(const struct et_stream *stream)
{
	if (!et_descriptor_is_used(stream))
		return -ENOTSOCK;
	return stream->references > 0 ? 0 : -EBADF;
}

static int
connect_to_address(struct et_stream *stream, const struct sockaddr *address, socklen_t len)
{
	int result = check_can_connect(stream);
	if (result < 0)
		return result;
	if (stream->descriptor.dial != NULL)
		et_connect_cancel(stream);

	result = begin(stream, address, len);
	if (result == DONE_AT_ONCE && et_buffer_length(&stream->output) <= stream->bev.wm_write.low)
		et_notify_write(stream, true);
	if (result != -ECONNREFUSED)
		return result;

	stream->bev.enabled &= ~(EV_READ | EV_WRITE);
	bool was_held = et_notify_hold(stream);
	give_up(stream, ECONNREFUSED);
	et_notify_unhold(stream, was_held);
	return 0;
}

int
bufferevent_socket_connect(struct bufferevent *bev, const struct sockaddr *address, int address_len)
{
	struct et_stream *stream = et_stream_enter_bottom(bev);
	int result = connect_to_address(stream, address, address_len);
	et_stream_leave(stream);
	if (result < 0)
		errno = -result;
	return result < 0 ? -1 : 0;
}

/* By name */

static void
use_answer(struct et_stream *stream, struct et_dial *dial, int result)
{
	pause_for_lookup(stream, false);
	if (result == 0) {
		dial->untried = dial->addresses;
		dial->socket_is_ours = et_descriptor_fd(stream) < 0;
		dial_next(stream, 0);
		return;
	}
	stream->descriptor.dial = NULL;
	free_dial(dial);
	if (result != EVUTIL_EAI_CANCEL) {
		stream->descriptor.dns_error = result;
		give_up(stream, result == EVUTIL_EAI_MEMORY ? ENOMEM : EHOSTUNREACH);
	}
}

static void
on_answer(int result, struct evutil_addrinfo *addresses, void *arg)
{
	struct et_dial *dial = arg;
	et_lock(dial->lock);
	struct et_stream *stream = dial->stream ? et_stream_enter(dial->stream) : NULL;
	et_unlock(dial->lock);

	dial->addresses = addresses;
	if (stream == NULL) {
		free_dial(dial);
		return;
	}
	use_answer(stream, dial, result == 0 && addresses == NULL ? EVUTIL_EAI_NODATA : result);
	et_stream_unref(stream);
	et_stream_leave(stream);
}

static void
look_up(struct et_stream *stream, struct evdns_base *dns, const struct evutil_addrinfo *hints,
        const char *name, const char *service)
{
	et_connect_cancel(stream);
	stream->descriptor.dns_error = 0;
	struct et_dial *dial = et_malloc(sizeof *dial);
	if (dial == NULL) {
		give_up(stream, ENOMEM);
		return;
	}
	*dial = (struct et_dial){ .lock = et_lock_share(stream->lock), .stream = stream };
	stream->descriptor.dial = dial;
	stream->references++;
	pause_for_lookup(stream, true);

	if (dns == NULL) {
		struct evutil_addrinfo *addresses = NULL;
		int result = evutil_getaddrinfo(name, service, hints, &addresses);
		on_answer(result, addresses, dial);
		return;
	}
	dial->resolver = et_resolver_of(dns);
	struct evdns_getaddrinfo_request *request =
		dial->resolver->start(dns, name, service, hints, on_answer, dial);
	if (request != NULL) /* Otherwise the answer has come, and `dial` may be gone. */
		dial->request = request;
}

int
bufferevent_socket_connect_hostname_hints(struct bufferevent *bev, struct evdns_base *dns,
                                          const struct evutil_addrinfo *hints, const char *hostname,
                                          int port)
{
	if (hints == NULL || port < 1 || port > UINT16_MAX ||
	    (hints->ai_family != AF_INET && hints->ai_family != AF_INET6 &&
	     hints->ai_family != AF_UNSPEC))
		return -1;

	/* With no type, each address would be listed and tried once per type. */
	struct evutil_addrinfo typed = *hints;
	if (typed.ai_socktype == 0 && typed.ai_protocol == 0)
		typed.ai_socktype = SOCK_STREAM;
	char service[sizeof "65535"];
	snprintf(service, sizeof service, "%d", port);

	struct et_stream *stream = et_stream_enter_bottom(bev);
	bool can_connect = check_can_connect(stream) == 0;
	if (can_connect)
		look_up(stream, dns, &typed, hostname, service);
	et_stream_leave(stream);
	return can_connect ? 0 : -1;
}

int
bufferevent_socket_connect_hostname(struct bufferevent *bev, struct evdns_base *dns, int family,
                                    const char *hostname, int port)
{
	const struct evutil_addrinfo hints = { .ai_family = family,
		                               .ai_socktype = SOCK_STREAM,
		                               .ai_protocol = IPPROTO_TCP };
	return bufferevent_socket_connect_hostname_hints(bev, dns, &hints, hostname, port);
}

int
bufferevent_socket_get_dns_error(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter_bottom(bev);
	int err = stream->descriptor.dns_error;
	et_stream_leave(stream);
	return err;
}

void
et_stream_set_dns_error(struct bufferevent *bev, int error)
{
	struct et_stream *stream = et_stream_enter_bottom(bev);
	stream->descriptor.dns_error = error;
	et_stream_leave(stream);
}
