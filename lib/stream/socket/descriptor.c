/* A descriptor as a stream's lower layer: its two events, and its replacement and closing. Bytes
 * move only from the loop, in read.c and write.c. */
#include "stream/layer/layer.h"
#include "stream/pace_target.h"
#include "stream/socket/batch.h"
#include "stream/socket/io.h"

void
et_descriptor_learn_kind(struct et_stream *stream)
{
	struct event_base *base = et_stream_base(stream);
	evutil_socket_t fd = et_descriptor_fd(stream);
	if (fd >= 0 && base != NULL)
		stream->descriptor.kind =
			et_base_classic_io(base) ? ET_KIND_PLAIN : et_socket_kind(fd);
}

bool
et_descriptor_is_datagram(const struct et_stream *stream)
{
	return et_socket_type(et_descriptor_fd(stream)) == SOCK_DGRAM;
}

ssize_t
et_descriptor_retry_or_fail(struct et_stream *stream, ssize_t result)
{
	/* The program has put something else under the same number. */
	if (result == -ENOTSOCK && stream->descriptor.kind != ET_KIND_PLAIN) {
		stream->descriptor.kind = ET_KIND_PLAIN;
		return -EAGAIN;
	}
	return result == -EINTR ? -EAGAIN : result;
}

/* The events */

static void
time_out(struct et_stream *stream, enum et_direction direction)
{
	if (!et_descriptor_awaits_connect(stream) || et_stream_timeout(stream, direction) == NULL ||
	    !et_connect_try_next(stream))
		et_stream_expire(stream, direction);
}

/* Output that is waiting, or that the program adds on hearing the news, goes in the same step. */
static void
finish_connecting(struct et_stream *stream)
{
	stream->references++; /* So it goes even if the program then frees the stream. */
	if (et_connect_finish(stream)) {
		stream->flow[ET_WRITE].owes_callback = false;
		et_stream_update(stream, ET_WRITE);
		if (stream->flow[ET_WRITE].watching)
			stream->bev.be_ops->move[ET_WRITE](stream);
	}
	et_stream_unref(stream);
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
	else if (et_unlikely(et_descriptor_awaits_connect(stream)))
		finish_connecting(stream);
	else if (direction == ET_READ)
		et_read_run(stream);
	else
		et_write_run(stream);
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
			et_write_stop(stream);
		else
			et_read_cancel_leftover(stream);
		return event_del_noblock(ev);
	}
	if (change == ET_WATCH_START && direction == ET_WRITE)
		return et_write_start(stream);
	if (change == ET_WATCH_START)
		et_write_follow_read(stream);
	return event_add(ev, et_stream_timeout(stream, direction));
}

/* The descriptor */

int
et_descriptor_attach(struct et_stream *stream, evutil_socket_t fd)
{
	struct bufferevent *bev = &stream->bev;
	if (stream->descriptor.received != NULL && fd != et_descriptor_fd(stream))
		et_batch_hand_over_received(stream);
	et_stream_halt(stream);
	if (fd != et_descriptor_fd(stream))
		et_read_drop_message(stream);
	bev->ev_read.ev_fd = bev->ev_write.ev_fd = fd;
	et_pace_reset(stream);
	stream->descriptor.kind = ET_KIND_UNKNOWN;
	stream->descriptor.batch_result = 0;
	et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, false);
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, false);

	if (bev->be_ops->rebound != NULL)
		bev->be_ops->rebound(stream);
	if (fd < 0)
		return 0;
	stream->flow[ET_WRITE].owes_callback = true;
	int reading = et_stream_restart(stream, ET_READ);
	return et_stream_restart(stream, ET_WRITE) | reading;
}

int
et_descriptor_finish(struct et_stream *stream)
{
	if (et_descriptor_is_connecting(stream))
		return -EAGAIN;
	if (et_descriptor_fd(stream) < 0)
		return -ENOTCONN;
	if (et_buffer_length(&stream->output) > 0)
		return -EAGAIN;
	int err = et_socket_shut_down_writing(et_descriptor_fd(stream));
	if (err)
		return err == -ENOTSOCK ? ET_FINISHED : err;
	return et_descriptor_is_datagram(stream) ? ET_FINISHED : ET_FINISHED_HALF;
}

static void
close_fd(const struct et_stream *stream, evutil_socket_t fd)
{
	if (fd < 0)
		return;
	if (et_stream_base(stream) != NULL)
		et_base_release_fd(et_stream_base(stream), fd);
	et_socket_close(fd);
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

/* The table */

static void
set_fd(struct et_stream *stream, evutil_socket_t fd, bool close_old)
{
	et_connect_cancel(stream);
	if (close_old && fd != et_descriptor_fd(stream))
		et_descriptor_close(stream);
	/* The public call gives 0 even for a bad descriptor, so the event callback has to say so.
	 */
	if (et_descriptor_attach(stream, fd) < 0) {
		et_stream_update(stream, ET_READ);
		et_stream_update(stream, ET_WRITE);
	}
}

static int
set_base(struct et_stream *stream, struct event_base *base)
{
	struct event_base *old_base = et_stream_base(stream);
	if (event_base_set(base, &stream->bev.ev_read) < 0 ||
	    event_base_set(base, &stream->bev.ev_write) < 0)
		return -1;
	if (old_base != NULL) /* Its loop may never run again to tell the kernel. */
		et_base_release_fd(old_base, et_descriptor_fd(stream));
	stream->descriptor.kind = ET_KIND_UNKNOWN;
	return 0;
}

static int
set_priority(struct et_stream *stream, int priority)
{
	struct bufferevent *bev = &stream->bev;
	int old = event_get_priority(&bev->ev_read);
	if (event_priority_set(&bev->ev_read, priority) < 0)
		return -1;
	if (event_priority_set(&bev->ev_write, priority) < 0) {
		event_priority_set(&bev->ev_read, old);
		return -1;
	}
	return 0;
}

/* Programs get started from the write callback that this causes. */
static void
owe_write_callback(struct et_stream *stream)
{
	stream->flow[ET_WRITE].owes_callback = true;
}

static const struct et_lower_layer descriptor_layer = {
	.writing_allowed = owe_write_callback,
	.still_reading = et_read_check_leftover,
	.room_made = et_write_follow_read,
	.settings_changed = et_write_check_settings,
	.data_goes_first = et_layer_rides_on, /* Otherwise only the program can have queued it. */
	.set_fd = set_fd,
	.set_base = set_base,
	.set_priority = set_priority,
	.read_again = et_read_again,
	.discard = et_read_discard,
	.can_connect = true,
};

void
et_descriptor_init(struct et_stream *stream, evutil_socket_t fd)
{
	struct bufferevent *bev = &stream->bev;
	stream->lower = &descriptor_layer;
	short flags = EV_PERSIST | EV_FINALIZE;
	event_assign(&bev->ev_read, bev->ev_base, fd, EV_READ | flags, on_readable, stream);
	event_assign(&bev->ev_write, bev->ev_base, fd, EV_WRITE | flags, on_writable, stream);
}
