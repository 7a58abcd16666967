/* Connecting a bufferevent. This file makes each attempt on the stream's own socket and sees it
 * end; for a name, the connector (connector.c) says which address is next.
 *
 *   IDLE --connect--> ATTEMPTING --writable, no error--> IDLE, BEV_EVENT_CONNECTED
 *                     ATTEMPTING --error or timeout--> next address, or IDLE, BEV_EVENT_ERROR
 *   IDLE --connect_hostname--> LOOKING_UP --addresses--> ATTEMPTING
 *                              LOOKING_UP --none--> IDLE, BEV_EVENT_ERROR
 *
 * While LOOKING_UP, both directions are paused and the lookup holds a reference to the stream. */
#include "stream/socket/connector.h"
#include "stream/socket/descriptor.h"
#include "sys/assert.h"

enum { IN_PROGRESS, DONE_AT_ONCE };

static struct et_connect *
connect_of(struct et_stream *stream)
{
	return &stream->descriptor.connect;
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
	if (connect_of(stream)->connector != NULL)
		et_connector_share_lock(connect_of(stream)->connector, stream->lock);
}

static void
stop_attempt(struct et_stream *stream)
{
	connect_of(stream)->state = ET_CONNECT_IDLE;
	et_stream_halt(stream);
}

static void
free_connector(struct et_stream *stream)
{
	struct et_connector *connector = connect_of(stream)->connector;
	connect_of(stream)->connector = NULL;
	et_connector_free(connector);
}

void
et_connect_cancel(struct et_stream *stream)
{
	enum et_connect_state state = connect_of(stream)->state;
	if (state == ET_CONNECT_ATTEMPTING)
		stop_attempt(stream);
	connect_of(stream)->state = ET_CONNECT_IDLE;
	free_connector(stream);
	if (state == ET_CONNECT_LOOKING_UP) {
		pause_for_lookup(stream, false);
		et_stream_unref(stream);
	}
}

/* Gives IN_PROGRESS, DONE_AT_ONCE or -errno. */
static int
call_connect(et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	int result = et_socket_connect(fd, address, len);
	if (result == 0)
		return DONE_AT_ONCE;
	return result == -EINPROGRESS ? IN_PROGRESS : result;
}

/* Layers ask for the descriptor as it is attached, which does not count as the program's asking. */
static int
await_connect(struct et_stream *stream, et_socket_t fd, bool is_same_socket)
{
	struct et_connect *connect = connect_of(stream);
	bool is_known = is_same_socket && connect->socket_is_known;
	connect->state = ET_CONNECT_ATTEMPTING;
	int err = et_descriptor_attach(stream, fd) < 0 ? -et_socket_error() : 0;
	connect->socket_is_known = is_known;
	return err;
}

/* As call_connect, on a new socket if there is none. A NULL address is a connect made by the
 * program. */
static int
begin(struct et_stream *stream, const struct sockaddr *address, socklen_t len)
{
	et_assert(connect_of(stream)->state != ET_CONNECT_LOOKING_UP);
	et_socket_t fd = et_descriptor_fd(stream);
	if (fd < 0 && address == NULL)
		return -EBADF;
	if (fd < 0 && (fd = et_socket_open(address->sa_family, SOCK_STREAM, ET_SOCKET_OURS)) < 0)
		return fd;
	bool made_here = fd != et_descriptor_fd(stream);

	int result = address != NULL ? call_connect(fd, address, len) : IN_PROGRESS;
	if (result < 0 && result != -ECONNREFUSED) {
		if (made_here)
			et_socket_close(fd);
		return result;
	}
	int err = await_connect(stream, fd, address != NULL && !made_here);
	if (err != 0)
		result = err;
	if (result < 0) {
		stop_attempt(stream);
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

bool
et_connect_try_next(struct et_stream *stream)
{
	struct et_connector *connector = connect_of(stream)->connector;
	if (connector == NULL || !et_connector_has_untried(connector))
		return false;
	et_connector_try_next(connector, ETIMEDOUT);
	return true;
}

/* Another thread may have begun this connect while the loop, with a report on an earlier
 * descriptor, waited for the lock. A socket has no error during a connect, just as after one. */
static bool
is_report_stale(const struct et_stream *stream)
{
	return stream->lock != NULL && !et_base_classic_io(et_stream_base(stream)) &&
	       et_socket_readiness(et_descriptor_fd(stream), ET_READY_TO_WRITE) == 0;
}

bool
et_connect_finish(struct et_stream *stream)
{
	struct et_connect *connect = connect_of(stream);
	et_assert(connect->state == ET_CONNECT_ATTEMPTING);
	if (is_report_stale(stream))
		return false;
	et_socket_t fd = et_descriptor_fd(stream);
	int err = -et_socket_take_error(fd);
	if (err != 0) {
		if (connect->connector != NULL)
			et_connector_try_next(connect->connector, err);
		else
			give_up(stream, err);
		return false;
	}
	connect->state = ET_CONNECT_IDLE;
	free_connector(stream);
	stream->bev.be_ops->lower_event(stream, BEV_EVENT_CONNECTED, 0);
	return connect->state != ET_CONNECT_ATTEMPTING && et_descriptor_fd(stream) == fd;
}

/* 0 or -errno. A stream that was freed in the running callback must not start anything. */
static int
check_can_connect(const struct et_stream *stream)
{
	if (!stream->lower->can_connect)
		return -ENOTSOCK;
	return stream->references > 0 ? 0 : -EBADF;
}

static int
connect_to_address(struct et_stream *stream, const struct sockaddr *address, socklen_t len)
{
	int result = check_can_connect(stream);
	if (result < 0)
		return result;
	if (connect_of(stream)->connector != NULL)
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
	return result < 0 ? (int)et_public_result(result) : 0;
}

/* By name */

static void
hold(void *stream)
{
	et_stream_enter(stream);
}

static void
release(void *stream)
{
	et_stream_leave(stream);
}

static void
looked_up(void *owner, int result)
{
	struct et_stream *stream = owner;
	struct et_connect *connect = connect_of(stream);
	et_assert(connect->state == ET_CONNECT_LOOKING_UP);
	pause_for_lookup(stream, false);
	connect->state = ET_CONNECT_IDLE;
	if (result == 0) {
		connect->socket_is_ours = et_descriptor_fd(stream) < 0;
		connect->last_family = AF_UNSPEC;
		et_connector_try_all(connect->connector);
	} else if (result == EVUTIL_EAI_CANCEL) {
		free_connector(stream);
	} else {
		connect->dns_error = result;
		give_up(stream, result == EVUTIL_EAI_MEMORY ? ENOMEM : EHOSTUNREACH);
	}
	et_stream_unref(stream);
}

/* A socket is kept where it can be, since the program may have bound it or set its options. */
static int
attempt(void *owner, const struct sockaddr *address, socklen_t len)
{
	struct et_stream *stream = owner;
	struct et_connect *connect = connect_of(stream);
	stop_attempt(stream);
	if (connect->last_family != AF_UNSPEC && et_descriptor_fd(stream) >= 0) {
		bool suits = !connect->socket_is_ours || connect->last_family == address->sa_family;
		bool is_ready = suits && et_socket_disconnect(et_descriptor_fd(stream)) == 0;
		if (!is_ready && connect->socket_is_ours)
			et_descriptor_close(stream);
	}
	connect->last_family = address->sa_family;
	int result = begin(stream, address, len);
	return result < 0 ? result : 0;
}

static struct event_base *
race_base(void *owner)
{
	struct et_stream *stream = owner;
	const struct et_connect *connect = connect_of(stream);
	return connect->socket_is_ours && !connect->socket_is_known ? et_stream_base(stream) : NULL;
}

static et_socket_t
open_rival(void *owner, int family)
{
	return et_socket_open(family, SOCK_STREAM, ET_SOCKET_OURS);
}

static int
adopt(void *owner, et_socket_t fd, const struct sockaddr *address, socklen_t len)
{
	struct et_stream *stream = owner;
	stop_attempt(stream);
	et_descriptor_close(stream);
	connect_of(stream)->last_family = address->sa_family;
	int err = await_connect(stream, fd, false);
	if (err != 0)
		stop_attempt(stream);
	return err;
}

static void
failed(void *stream, int err, bool may_pass)
{
	give_up(stream, err);
}

static void
look_up(struct et_stream *stream, struct evdns_base *dns, const struct evutil_addrinfo *hints,
        const char *name, uint16_t port)
{
	static const struct et_connector_ops ops = { hold,      release,    looked_up, attempt,
		                                     race_base, open_rival, adopt,     failed };
	struct et_connect *connect = connect_of(stream);
	et_connect_cancel(stream);
	connect->dns_error = 0;
	if ((connect->connector = et_connector_new(&ops, stream)) == NULL) {
		give_up(stream, ENOMEM);
		return;
	}
	et_connector_share_lock(connect->connector, stream->lock);
	connect->state = ET_CONNECT_LOOKING_UP;
	stream->references++;
	pause_for_lookup(stream, true);
	et_connector_look_up(connect->connector, dns, hints, name, port);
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

	struct et_stream *stream = et_stream_enter_bottom(bev);
	bool can_connect = check_can_connect(stream) == 0;
	if (can_connect)
		look_up(stream, dns, &typed, hostname, (uint16_t)port);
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
	int err = connect_of(stream)->dns_error;
	et_stream_leave(stream);
	return err;
}

void
et_stream_set_dns_error(struct bufferevent *bev, int error)
{
	struct et_stream *stream = et_stream_enter_bottom(bev);
	connect_of(stream)->dns_error = error;
	et_stream_leave(stream);
}

void
et_connect_note_socket_is_known(struct et_stream *stream)
{
	connect_of(stream)->socket_is_known = true;
}

bool
et_stream_socket_is_known(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter_bottom(bev);
	bool is_known = connect_of(stream)->socket_is_known;
	et_stream_leave(stream);
	return is_known;
}

bool
et_stream_socket_is_connected(struct bufferevent *bev)
{
	struct sockaddr_storage peer;
	struct et_stream *stream = et_stream_enter_bottom(bev);
	int err = et_socket_peer_address(et_descriptor_fd(stream), (struct sockaddr *)&peer,
	                                 &(socklen_t){ sizeof peer });
	et_stream_leave(stream);
	return err == 0;
}
