/* The public calls that are the same for every kind of bufferevent. */
#include <limits.h>

#include <event2/bufferevent_compat.h>

#include "stream/high_mark.h"
#include "stream/socket/descriptor.h"

static inline struct et_stream *
enter(struct bufferevent *bev)
{
	return et_stream_enter(et_stream_of(bev));
}

static void
note_settings(struct et_stream *stream)
{
	if (stream->lower->settings_changed != NULL)
		stream->lower->settings_changed(stream);
}

void
bufferevent_setcb(struct bufferevent *bev, bufferevent_data_cb readcb, bufferevent_data_cb writecb,
                  bufferevent_event_cb eventcb, void *cbarg)
{
	struct et_stream *stream = enter(bev);
	bev->readcb = readcb;
	bev->writecb = writecb;
	bev->errorcb = eventcb;
	bev->cbarg = cbarg;
	stream->has_quiet_writes = false;
	note_settings(stream);
	et_stream_leave(stream);
}

void
bufferevent_getcb(struct bufferevent *bev, bufferevent_data_cb *readcb,
                  bufferevent_data_cb *writecb, bufferevent_event_cb *eventcb, void **cbarg)
{
	struct et_stream *stream = enter(bev);
	if (readcb != NULL)
		*readcb = bev->readcb;
	if (writecb != NULL)
		*writecb = bev->writecb;
	if (eventcb != NULL)
		*eventcb = bev->errorcb;
	if (cbarg != NULL)
		*cbarg = bev->cbarg;
	et_stream_leave(stream);
}

struct evbuffer *
bufferevent_get_input(struct bufferevent *bev)
{
	return bev->input;
}

struct evbuffer *
bufferevent_get_output(struct bufferevent *bev)
{
	return bev->output;
}

int
bufferevent_write(struct bufferevent *bev, const void *data, size_t size)
{
	return evbuffer_add(bev->output, data, size);
}

int
bufferevent_write_buffer(struct bufferevent *bev, struct evbuffer *buf)
{
	return evbuffer_add_buffer(bev->output, buf);
}

size_t
bufferevent_read(struct bufferevent *bev, void *data, size_t size)
{
	int count = evbuffer_remove(bev->input, data, size);
	return count < 0 ? 0 : (size_t)count;
}

int
bufferevent_read_buffer(struct bufferevent *bev, struct evbuffer *buf)
{
	return evbuffer_add_buffer(buf, bev->input);
}

int
bufferevent_enable(struct bufferevent *bev, short directions)
{
	struct et_stream *stream = enter(bev);
	int result = 0;
	if (bev->be_ops->switching != NULL)
		bev->be_ops->switching(stream, directions, true);
	if (directions & EV_READ)
		result |= et_stream_enable(stream, ET_READ);
	if (directions & EV_WRITE)
		result |= et_stream_enable(stream, ET_WRITE);
	et_stream_leave(stream);
	return result;
}

int
bufferevent_disable(struct bufferevent *bev, short directions)
{
	struct et_stream *stream = enter(bev);
	if (bev->be_ops->switching != NULL)
		bev->be_ops->switching(stream, directions, false);
	if (directions & EV_READ)
		et_stream_disable(stream, ET_READ);
	if (directions & EV_WRITE)
		et_stream_disable(stream, ET_WRITE);
	et_stream_leave(stream);
	return 0;
}

short
bufferevent_get_enabled(struct bufferevent *bev)
{
	struct et_stream *stream = enter(bev);
	short enabled = bev->enabled;
	et_stream_leave(stream);
	return enabled;
}

static int
set_timeout(struct et_stream *stream, enum et_direction direction, struct timeval *field,
            const struct timeval *timeout)
{
	bool had_one = evutil_timerisset(field);
	*field = timeout ? *timeout : (struct timeval){ 0 };
	if (!stream->flow[direction].watching)
		return 0;
	if (evutil_timerisset(field))
		return et_stream_restart(stream, direction);
	return had_one ? event_remove_timer(et_stream_event(stream, direction)) : 0;
}

int
bufferevent_set_timeouts(struct bufferevent *bev, const struct timeval *read_timeout,
                         const struct timeval *write_timeout)
{
	struct et_stream *stream = enter(bev);
	int result = set_timeout(stream, ET_READ, &bev->timeout_read, read_timeout);
	result |= set_timeout(stream, ET_WRITE, &bev->timeout_write, write_timeout);
	et_stream_leave(stream);
	return result;
}

void
bufferevent_settimeout(struct bufferevent *bev, int read_seconds, int write_seconds)
{
	bufferevent_set_timeouts(bev, &(struct timeval){ .tv_sec = read_seconds },
	                         &(struct timeval){ .tv_sec = write_seconds });
}

void
bufferevent_setwatermark(struct bufferevent *bev, short directions, size_t low, size_t high)
{
	struct et_stream *stream = enter(bev);
	if (directions & EV_WRITE)
		bev->wm_write = (struct event_watermark){ low, high };
	if (directions & EV_READ)
		et_high_mark_set(stream, (struct event_watermark){ low, high });
	et_stream_leave(stream);
}

int
bufferevent_getwatermark(struct bufferevent *bev, short direction, size_t *low, size_t *high)
{
	if (direction != EV_READ && direction != EV_WRITE)
		return -1;
	struct et_stream *stream = enter(bev);
	const struct event_watermark *marks = direction == EV_READ ? &bev->wm_read : &bev->wm_write;
	if (low != NULL)
		*low = marks->low;
	if (high != NULL)
		*high = marks->high;
	et_stream_leave(stream);
	return 0;
}

static int
set_cap(struct bufferevent *bev, enum et_direction direction, size_t size)
{
	struct et_stream *stream = enter(bev);
	size_t cap = size > EV_SSIZE_MAX ? 0 : size;
	stream->flow[direction].cap = cap;
	note_settings(stream);
	/* A cap up to the default asks for no more than libevent would give. */
	if (direction == ET_READ)
		et_buffer_set_max_read(&stream->input,
		                       cap > ET_CLASSIC_WRITE ? (int)ET_MIN(cap, INT_MAX) : -1);
	et_stream_leave(stream);
	return 0;
}

int
bufferevent_set_max_single_read(struct bufferevent *bev, size_t size)
{
	return set_cap(bev, ET_READ, size);
}

int
bufferevent_set_max_single_write(struct bufferevent *bev, size_t size)
{
	return set_cap(bev, ET_WRITE, size);
}

static ev_ssize_t
get_cap(struct bufferevent *bev, enum et_direction direction, bool with_rate_limit)
{
	struct et_stream *stream = enter(bev);
	size_t cap = stream->flow[direction].cap ? stream->flow[direction].cap : ET_CLASSIC_WRITE;
	if (with_rate_limit)
		cap = et_stream_allowance(stream, direction, cap);
	et_stream_leave(stream);
	return (ev_ssize_t)cap;
}

ev_ssize_t
bufferevent_get_max_single_read(struct bufferevent *bev)
{
	return get_cap(bev, ET_READ, false);
}

ev_ssize_t
bufferevent_get_max_single_write(struct bufferevent *bev)
{
	return get_cap(bev, ET_WRITE, false);
}

ev_ssize_t
bufferevent_get_max_to_read(struct bufferevent *bev)
{
	return get_cap(bev, ET_READ, true);
}

ev_ssize_t
bufferevent_get_max_to_write(struct bufferevent *bev)
{
	return get_cap(bev, ET_WRITE, true);
}

int
bufferevent_flush(struct bufferevent *bev, short directions, enum bufferevent_flush_mode mode)
{
	struct et_stream *stream = enter(bev);
	int result = bev->be_ops->flush ? bev->be_ops->flush(stream, directions, mode) : 0;
	et_stream_leave(stream);
	return result;
}

void
bufferevent_trigger(struct bufferevent *bev, short directions, int options)
{
	struct et_stream *stream = enter(bev);
	bool always = options & BEV_TRIG_IGNORE_WATERMARKS;
	bool defer = options & BEV_TRIG_DEFER_CALLBACKS;
	if (directions & EV_READ && (always || et_buffer_length(bev->input) >= bev->wm_read.low))
		et_notify_read(stream, defer);
	if (directions & EV_WRITE && (always || et_buffer_length(bev->output) <= bev->wm_write.low))
		et_notify_write(stream, defer);
	et_stream_leave(stream);
}

void
bufferevent_trigger_event(struct bufferevent *bev, short what, int options)
{
	int err = et_socket_error();
	struct et_stream *stream = enter(bev);
	et_notify_event(stream, what, err, options & BEV_TRIG_DEFER_CALLBACKS);
	et_stream_leave(stream);
}

struct event_base *
bufferevent_get_base(struct bufferevent *bev)
{
	return bev->ev_base;
}

static int
move_to_base(struct et_stream *stream, struct event_base *base)
{
	struct event_base *old_base = et_stream_base(stream);
	if (stream->lower->set_base == NULL || stream->flow[ET_READ].watching ||
	    stream->flow[ET_WRITE].watching || stream->closing != NULL ||
	    stream->lower->set_base(stream, base) < 0)
		return -1;

	stream->bev.ev_base = base;
	et_notify_relocate(stream, old_base);
	if (et_stream_base(stream) != old_base)
		et_high_mark_relocate(stream);
	if (stream->rate_limit != NULL)
		et_rate_limit_relocate(stream);
	if (old_base == NULL) /* Output may have been waiting for a base. */
		et_stream_update(stream, ET_WRITE);
	return 0;
}

int
bufferevent_base_set(struct event_base *base, struct bufferevent *bev)
{
	struct et_stream *stream = enter(bev);
	int result = move_to_base(stream, base);
	et_stream_leave(stream);
	return result;
}

static int
set_priority(struct et_stream *stream, int priority)
{
	if (stream->lower->set_priority == NULL ||
	    stream->lower->set_priority(stream, priority) < 0)
		return -1;
	et_notify_relocate(stream, et_stream_base(stream));
	return 0;
}

int
bufferevent_priority_set(struct bufferevent *bev, int priority)
{
	struct et_stream *stream = enter(bev);
	int result = set_priority(stream, priority);
	et_stream_leave(stream);
	return result;
}

int
bufferevent_get_priority(const struct bufferevent *bev)
{
	return event_get_priority(&bev->ev_read);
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
	} else if (stream->lower->set_fd != NULL) {
		stream->lower->set_fd(stream, fd, close_old);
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
	evutil_socket_t fd = bottom->bev.ev_read.ev_fd;
	et_connect_note_socket_is_known(bottom);
	et_stream_leave(bottom);
	return fd;
}
