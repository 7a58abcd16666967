/* The transport between two streams in one process: each one's output is the other's input.
 *
 * Bytes move as soon as one end may write and the other may read, inside the call that makes it
 * so. Callbacks are always deferred, or the two ends would call each other without bound. */
#include "stream/close.h"
#include "sys/error.h"

struct end {
	struct et_stream stream;
	struct et_stream *partner; /* NULL once it has been released. Both share one lock. */
	bool sending;              /* send_what_fits is running for this end. */
};

static struct end *
end_of(struct et_stream *stream)
{
	return (struct end *)stream;
}

/* Moves up to `limit` bytes and tells both sides. */
static void
transfer(struct et_stream *from, struct et_stream *to, size_t limit)
{
	ssize_t result = et_buffer_move(&from->output, &to->input, limit);
	et_buffer_set(&from->output, ET_BUFFER_FRONT_FROZEN, true);
	et_buffer_set(&to->input, ET_BUFFER_END_FROZEN, true);

	if (result < 0) {
		et_stream_fail(from, ET_WRITE, BEV_EVENT_ERROR, (int)-result);
		return;
	}
	if (result > 0)
		et_stream_received(to);
	else if (et_buffer_length(&to->input) >= to->bev.wm_read.low)
		et_notify_read(to, false); /* An empty flush calls back, but restarts no timeout. */
	et_stream_sent(from);
}

static void
send_what_fits(struct et_stream *from, struct et_stream *to)
{
	if (from == NULL || to == NULL || end_of(from)->sending)
		return;
	et_stream_enter(from);
	et_stream_enter(to);
	end_of(from)->sending = true;
	/* The program's buffer callbacks may add output or make room meanwhile. */
	while (et_buffer_length(&from->output) > 0 && et_stream_is_open(from, ET_WRITE) &&
	       et_stream_is_open(to, ET_READ) && et_stream_input_room(to) > 0)
		transfer(from, to, et_stream_input_room(to));
	end_of(from)->sending = false;
	if (et_stream_input_room(to) == 0) /* The program may have filled the input itself. */
		et_stream_check_mark(to);
	et_stream_leave(to);
	et_stream_leave(from);
}

static void
pull(struct et_stream *stream)
{
	send_what_fits(end_of(stream)->partner, stream);
}

static void
push(struct et_stream *stream)
{
	send_what_fits(stream, end_of(stream)->partner);
}

static void
force(struct et_stream *from, struct et_stream *to, enum bufferevent_flush_mode mode)
{
	size_t room = et_stream_input_room(to);
	/* Bytes held back at the mark would otherwise arrive after the EOF. */
	transfer(from, to, room == 0 || mode == BEV_FINISHED ? SIZE_MAX : room);
}

static int
flush(struct et_stream *stream, short directions, enum bufferevent_flush_mode mode)
{
	struct et_stream *partner = end_of(stream)->partner;
	if (partner == NULL)
		return -1;
	if (mode == BEV_NORMAL)
		return 0;

	short what = BEV_EVENT_EOF;
	et_stream_enter(partner);
	if (directions & EV_READ) {
		force(partner, stream, mode);
		what |= BEV_EVENT_WRITING;
	}
	if (directions & EV_WRITE) {
		force(stream, partner, mode);
		what |= BEV_EVENT_READING;
	}
	if (mode == BEV_FINISHED)
		et_notify_event(partner, what, 0, true);
	et_stream_leave(partner);
	return 0;
}

static int
finish(struct et_stream *stream)
{
	struct et_stream *partner = end_of(stream)->partner;
	if (partner == NULL)
		return -EPIPE;
	if (et_buffer_length(&stream->output) > 0)
		return -EAGAIN;
	et_stream_enter(partner);
	et_notify_event(partner, BEV_EVENT_EOF | BEV_EVENT_READING, 0, true);
	et_stream_leave(partner);
	return ET_FINISHED;
}

static void
release(struct et_stream *stream)
{
	struct et_stream *partner = end_of(stream)->partner;
	if (partner == NULL)
		return;
	end_of(partner)->partner = end_of(stream)->partner = NULL;
	et_close_prompt(partner);
}

static const struct bufferevent_ops pair_transport = {
	.watch = et_stream_watch_timer,
	.move = { pull, push },
	.timed_out = et_stream_time_out,
	.finish = finish,
	.flush = flush,
	.release = release,
};

static struct et_stream *
new_end(struct event_base *base, int options, struct et_lock *lock)
{
	struct et_stream *stream = et_stream_new(sizeof(struct end), &pair_transport, base,
	                                         options | BEV_OPT_DEFER_CALLBACKS, lock);
	if (stream != NULL) {
		et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, true);
		et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, true);
	}
	return stream;
}

int
bufferevent_pair_new(struct event_base *base, int options, struct bufferevent *pair[2])
{
	struct et_stream *first = new_end(base, options, NULL);
	if (first == NULL)
		return -1;
	struct et_stream *second = new_end(base, options, first->lock);
	if (second == NULL) {
		et_stream_discard(first);
		return -1;
	}
	end_of(first)->partner = second;
	end_of(second)->partner = first;
	pair[0] = &first->bev;
	pair[1] = &second->bev;
	return 0;
}

struct bufferevent *
bufferevent_pair_get_partner(struct bufferevent *bev)
{
	if (bev->be_ops != &pair_transport)
		return NULL;
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	struct et_stream *partner = end_of(stream)->partner;
	et_stream_leave(stream);
	return partner ? &partner->bev : NULL;
}
