#include "stream/socket/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "stream/pace.h"

/* False also where a protocol takes the option and gives no value. */
static bool
get_option(evutil_socket_t fd, int level, int name, int *value)
{
	socklen_t len = sizeof *value;
	return getsockopt(fd, level, name, value, &len) == 0 && len == sizeof *value;
}

static enum et_fd_kind
ask_kind(evutil_socket_t fd)
{
	int value;
	if (get_option(fd, IPPROTO_TCP, TCP_NODELAY, &value)) /* One call for the usual case. */
		return ET_FD_STREAM;
	/* While in doubt it gets the calls that raise no SIGPIPE. */
	if (!get_option(fd, SOL_SOCKET, SO_TYPE, &value))
		return errno == ENOTSOCK ? ET_FD_PLAIN : ET_FD_UNKNOWN;
	if (value != SOCK_STREAM)
		return ET_FD_MESSAGES;
	bool is_unix = get_option(fd, SOL_SOCKET, SO_DOMAIN, &value) && value == AF_UNIX;
	return is_unix ? ET_FD_STREAM : ET_FD_OTHER_STREAM;
}

static bool
is_datagram_socket(const struct et_stream *stream)
{
	int type;
	return get_option(et_descriptor_fd(stream), SOL_SOCKET, SO_TYPE, &type) &&
	       type == SOCK_DGRAM;
}

void
et_descriptor_learn_kind(struct et_stream *stream)
{
	struct event_base *base = et_stream_base(stream);
	evutil_socket_t fd = et_descriptor_fd(stream);
	if (fd >= 0 && base != NULL)
		stream->descriptor.kind = et_base_classic_io(base) ? ET_FD_PLAIN : ask_kind(fd);
}

static inline enum et_buffer_io
calls_to_use(const struct et_stream *stream)
{
	return stream->descriptor.kind == ET_FD_PLAIN ? ET_IO_PLAIN : ET_IO_SOCKET;
}

static ssize_t
sort_failure(struct et_stream *stream, ssize_t err)
{
	/* The program has put something else under the same number. */
	if (err == -ENOTSOCK && stream->descriptor.kind != ET_FD_PLAIN) {
		stream->descriptor.kind = ET_FD_PLAIN;
		return -EAGAIN;
	}
	return err == -EINTR ? -EAGAIN : err;
}

void
et_descriptor_drop_message(struct et_stream *stream)
{
	if (stream->descriptor.message != NULL)
		evbuffer_free(stream->descriptor.message);
	stream->descriptor.message = NULL;
}

/* The kernel discards what does not fit a read, so a long message is taken whole, to one side. */
static ET_NOINLINE ssize_t
read_message(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	struct evbuffer **message = &stream->descriptor.message;
	evutil_socket_t fd = et_descriptor_fd(stream);
	ssize_t count = 1;
	if (*message == NULL) {
		int size;
		if (ioctl(fd, FIONREAD, &size) < 0 || size <= 0)
			size = ET_BUFFER_LARGEST_READ;
		if ((size_t)size <= limit)
			return et_buffer_read(buf, fd, limit, ET_IO_SOCKET);
		if ((*message = evbuffer_new()) == NULL)
			return -ENOMEM;
		count = et_buffer_read(*message, fd, size, ET_IO_SOCKET);
	}
	if (count > 0)
		count = et_buffer_move(*message, buf, limit);
	if (et_buffer_length(*message) == 0)
		et_descriptor_drop_message(stream);
	et_stream_update(stream, ET_READ);
	return count;
}

ssize_t
et_descriptor_read(struct et_stream *stream, struct evbuffer *buf, size_t limit)
{
	const struct et_descriptor *descriptor = &stream->descriptor;
	limit = et_stream_allowance(stream, ET_READ, ET_MIN(limit, ET_BUFFER_LARGEST_READ));
	if (limit == 0)
		return -EAGAIN;
	if (et_unlikely(descriptor->kind == ET_FD_UNKNOWN))
		et_descriptor_learn_kind(stream);
	size_t length = et_buffer_length(buf);
	et_buffer_set(buf, ET_BUFFER_COLLECTING, length + limit <= stream->bev.wm_read.low);
	ssize_t count =
		et_unlikely(descriptor->kind == ET_FD_MESSAGES || descriptor->message != NULL)
			? read_message(stream, buf, limit)
			: et_buffer_read(buf, et_descriptor_fd(stream), limit,
	                                 calls_to_use(stream));
	/* That is news of a datagram sent earlier. The socket is as good as before. */
	if (et_unlikely(count == -ECONNREFUSED) && is_datagram_socket(stream))
		return -EAGAIN;
	if (count <= 0)
		return sort_failure(stream, count);
	et_stream_charge(stream, ET_READ, count);
	return count;
}

static void
cancel_leftover(struct et_stream *stream)
{
	if (et_unlikely(stream->descriptor.has_leftover)) {
		stream->descriptor.has_leftover = false;
		et_leftover_cancel(et_stream_base(stream), &stream->descriptor.leftover);
	}
}

static bool
owes_callback(const struct et_stream *stream)
{
	return et_unlikely(stream->pace.read_again) && et_stream_is_open(stream, ET_READ);
}

void
et_descriptor_check_leftover(struct et_stream *stream)
{
	struct et_descriptor *descriptor = &stream->descriptor;
	if (stream->flow[ET_READ].backlog || descriptor->message != NULL || owes_callback(stream)) {
		descriptor->has_leftover = true;
		et_leftover_add(&descriptor->leftover, &stream->bev.ev_read);
	} else {
		cancel_leftover(stream);
	}
}

static bool
is_blocking(evutil_socket_t fd)
{
	return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

static int
try_before_next_poll(struct et_stream *stream)
{
	stream->descriptor.will_try = true;
	if (et_event_add_early_write(&stream->bev.ev_write, et_stream_timeout(stream, ET_WRITE)) <
	    0)
		return -1;
	et_descriptor_hide_early_write(stream);
	return 0;
}

ssize_t
et_descriptor_take_sent_ahead(struct et_stream *stream)
{
	int result = stream->descriptor.sent_ahead;
	stream->descriptor.sent_ahead = 0;
	return sort_failure(stream, result);
}

ssize_t
et_descriptor_write(struct et_stream *stream, struct evbuffer *buf)
{
	evutil_socket_t fd = et_descriptor_fd(stream);
	bool from_file = et_buffer_starts_with_file(buf);
	bool may_block = !et_descriptor_is_stream(stream) || (from_file && is_blocking(fd));
	bool unpolled = stream->descriptor.unpolled;
	if (may_block && unpolled)
		return -EAGAIN;

	bool classic_size = may_block && stream->flow[ET_WRITE].cap == 0;
	size_t limit = et_stream_allowance(stream, ET_WRITE,
	                                   classic_size ? ET_CLASSIC_WRITE : EV_SSIZE_MAX);
	if (limit == 0)
		return -EAGAIN;
	ssize_t count = et_buffer_write(buf, fd, limit, calls_to_use(stream));
	if (count <= 0)
		return sort_failure(stream, count);
	et_stream_charge(stream, ET_WRITE, count);

	/* If it was not the socket that cut this write short, the next need not wait for it. */
	if (unpolled && et_buffer_length(buf) > 0 && stream->flow[ET_WRITE].watching &&
	    ((size_t)count == limit || from_file != et_buffer_starts_with_file(buf)))
		try_before_next_poll(stream);
	return count;
}

static void
time_out(struct et_stream *stream, enum et_direction direction)
{
	if (!stream->descriptor.connecting || et_stream_timeout(stream, direction) == NULL ||
	    !et_connect_try_next(stream))
		et_stream_expire(stream, direction);
}

/* Output that is waiting, or that the program adds on hearing the news, goes in the same step. */
static void
finish_connecting(struct et_stream *stream)
{
	stream->references++; /* So it goes even if the program then frees the stream. */
	if (et_connect_finish(stream)) {
		stream->descriptor.announce_room = false;
		et_stream_update(stream, ET_WRITE);
		stream->descriptor.unpolled = false;
		if (stream->flow[ET_WRITE].watching)
			stream->bev.be_ops->move[ET_WRITE](stream);
	}
	et_stream_unref(stream);
}

static void
write_now(struct et_stream *stream)
{
	struct et_descriptor *descriptor = &stream->descriptor;
	struct et_flow *flow = &stream->flow[ET_WRITE];
	descriptor->unpolled = descriptor->will_try;
	descriptor->will_try = false;

	/* With nothing to write, only the kernel can tell a program that there is room. */
	if (descriptor->unpolled && et_buffer_length(&stream->output) == 0 && !flow->needed &&
	    !flow->backlog && descriptor->sent_ahead == 0 &&
	    (stream->bev.writecb || et_stream_timeout(stream, ET_WRITE)) &&
	    poll(&(struct pollfd){ .fd = et_descriptor_fd(stream), .events = POLLOUT }, 1, 0) < 1)
		return;
	descriptor->announce_room = false;
	stream->bev.be_ops->move[ET_WRITE](stream);
}

static inline void
read_now(struct et_stream *stream)
{
	bool had_leftover = stream->descriptor.has_leftover;
	if (owes_callback(stream)) {
		stream->pace.read_again = false;
		if (et_buffer_length(&stream->input) > 0)
			et_notify_read(stream, false);
	} else {
		stream->bev.be_ops->move[ET_READ](stream);
	}
	if (et_unlikely(had_leftover))
		et_stream_update(stream, ET_READ);
}

static inline void
on_ready(struct et_stream *stream, enum et_direction direction, short what)
{
	et_stream_enter(stream);
	/* Another thread may just have stopped it, or the program added the event itself. */
	if (et_unlikely(!stream->flow[direction].watching))
		event_del_noblock(et_stream_event(stream, direction));
	else if (et_unlikely(!(what & (EV_READ | EV_WRITE))))
		time_out(stream, direction);
	else if (et_unlikely(stream->descriptor.connecting))
		finish_connecting(stream);
	else if (direction == ET_READ)
		read_now(stream);
	else
		write_now(stream);
	et_stream_leave(stream);
}

static void
on_readable(evutil_socket_t fd, short what, void *stream)
{
	on_ready(stream, ET_READ, what);
}

static void
on_writable(evutil_socket_t fd, short what, void *stream)
{
	on_ready(stream, ET_WRITE, what);
}

int
et_descriptor_watch(struct et_stream *stream, enum et_direction direction, enum et_watch change)
{
	struct event *ev = et_stream_event(stream, direction);
	if (change == ET_WATCH_STOP) {
		if (direction == ET_WRITE)
			stream->descriptor.will_try = false;
		else
			cancel_leftover(stream);
		return event_del_noblock(ev);
	}
	if (direction == ET_READ && change == ET_WATCH_START)
		et_descriptor_let_read_lead(stream);
	if (direction == ET_WRITE && change == ET_WATCH_START && !stream->descriptor.connecting &&
	    et_descriptor_is_stream(stream))
		return try_before_next_poll(stream);
	return event_add(ev, et_stream_timeout(stream, direction));
}

void
et_descriptor_init(struct et_stream *stream, evutil_socket_t fd)
{
	struct bufferevent *bev = &stream->bev;
	short flags = EV_PERSIST | EV_FINALIZE;
	event_assign(&bev->ev_read, bev->ev_base, fd, EV_READ | flags, on_readable, stream);
	event_assign(&bev->ev_write, bev->ev_base, fd, EV_WRITE | flags, on_writable, stream);
}

int
et_descriptor_attach(struct et_stream *stream, evutil_socket_t fd)
{
	struct bufferevent *bev = &stream->bev;
	et_stream_halt(stream);
	if (fd != et_descriptor_fd(stream))
		et_descriptor_drop_message(stream);
	bev->ev_read.ev_fd = bev->ev_write.ev_fd = fd;
	stream->pace.relayed_by = NULL;
	et_pace_forget_outlet(&stream->pace);
	stream->descriptor.kind = ET_FD_UNKNOWN;
	stream->descriptor.sent_ahead = 0;
	et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, false);
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, false);

	if (bev->be_ops->rebound != NULL)
		bev->be_ops->rebound(stream);
	if (fd < 0)
		return 0;
	stream->descriptor.announce_room = true;
	int reading = et_stream_restart(stream, ET_READ);
	return et_stream_restart(stream, ET_WRITE) | reading;
}

int
et_descriptor_finish(struct et_stream *stream)
{
	if (stream->descriptor.connecting || stream->descriptor.dial != NULL)
		return -EAGAIN;
	if (et_descriptor_fd(stream) < 0)
		return -ENOTCONN;
	if (et_buffer_length(&stream->output) > 0)
		return -EAGAIN;
	if (shutdown(et_descriptor_fd(stream), SHUT_WR) < 0)
		return errno == ENOTSOCK ? ET_FINISHED : -errno;
	return is_datagram_socket(stream) ? ET_FINISHED : ET_FINISHED_HALF;
}

static void
close_fd(const struct et_stream *stream, evutil_socket_t fd)
{
	if (fd < 0)
		return;
	if (et_stream_base(stream) != NULL)
		et_base_release_fd(et_stream_base(stream), fd);
	close(fd);
}

void
et_descriptor_close(struct et_stream *stream)
{
	evutil_socket_t fd = et_descriptor_fd(stream);
	et_descriptor_attach(stream, -1);
	close_fd(stream, fd);
}

void
et_descriptor_destroy(struct et_stream *stream)
{
	if (stream->options & BEV_OPT_CLOSE_ON_FREE)
		close_fd(stream, et_descriptor_fd(stream));
}

static int
set_fd(struct et_stream *stream, evutil_socket_t fd, bool close_old)
{
	int result = 0;
	et_stream_enter(stream);
	if (fd < 0 && !close_old && stream->bev.be_ops->reset != NULL &&
	    bufferevent_getfd(&stream->bev) >= 0) {
		stream->bev.be_ops->reset(stream);
	} else if (stream->below != NULL) {
		result = set_fd(stream->below, fd, close_old);
		if (result == 0 && stream->bev.be_ops->rebound != NULL)
			stream->bev.be_ops->rebound(stream);
	} else if (stream->bev.be_ops->on_descriptor) {
		et_connect_cancel(stream);
		if (close_old && fd != et_descriptor_fd(stream))
			et_descriptor_close(stream);
		/* This gives 0 even for a bad descriptor, so the event callback has to say so. */
		if (et_descriptor_attach(stream, fd) < 0) {
			et_stream_update(stream, ET_READ);
			et_stream_update(stream, ET_WRITE);
		}
	} else {
		result = -1;
	}
	et_stream_leave(stream);
	return result;
}

int
bufferevent_setfd(struct bufferevent *bev, evutil_socket_t fd)
{
	return set_fd(et_stream_of(bev), fd, false);
}

int
bufferevent_replacefd(struct bufferevent *bev, evutil_socket_t fd)
{
	return set_fd(et_stream_of(bev), fd, true);
}

evutil_socket_t
bufferevent_getfd(struct bufferevent *bev)
{
	struct et_stream *bottom = et_stream_enter_bottom(bev);
	evutil_socket_t fd = et_descriptor_fd(bottom);
	et_stream_leave(bottom);
	return fd;
}
