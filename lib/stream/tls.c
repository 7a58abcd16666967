/* The TLS transport, on a descriptor or on another stream: the steps that it takes.
 *
 * Each step updates the progress, settles what to wait for, and only then calls the program, which
 * may free the stream or give it another descriptor. */
#include <errno.h>

#include "stream/close.h"
#include "stream/descriptor.h"
#include "stream/layer.h"
#include "stream/tls_state.h"

enum {
	BATCH = 7 * ET_TLS_RECORD, /* Encrypted for one write. With overhead it is under 128 KiB. */
	MOST_BATCHES = 4,          /* On a descriptor in one turn. */
	MOST_REPLIES = 1 << 20,    /* For a peer that provokes them and does not read. */
};

/* The descriptor */

/* False if nothing came of it. */
static bool
fetch(struct et_stream *stream, size_t most)
{
	struct et_tls *tls = et_tls_of(stream);
	if (tls->progress.carrier_end != 0)
		return true;
	ssize_t count = et_descriptor_read(stream, tls->wire->in, most);
	if (count == 0)
		et_tls_note_carrier_end(tls, BEV_EVENT_EOF | BEV_EVENT_READING, 0);
	else if (count < 0 && count != -EAGAIN)
		et_tls_note_carrier_end(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, (int)-count);
	return count != -EAGAIN;
}

/* Reads ahead, unless input is left from before. False if the engine has nothing to look at. */
static bool
fill(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	if (stream->below != NULL || !tls->wire->plugged || tls->wire->fetch != NULL ||
	    tls->progress.unread)
		return true;
	size_t room = et_stream_input_room(stream);
	return fetch(stream, ET_MAX(room, ET_TLS_RECORD));
}

/* A failure is left in write_err, for whoever has a use for the bytes to report. */
static void
flush(struct et_tls *tls)
{
	if (et_tls_unsent(tls) == 0 || !et_tls_is_alive(tls))
		return;
	ssize_t count = tls->progress.write_err != 0
	                        ? -tls->progress.write_err
	                        : et_descriptor_write(&tls->stream, &tls->wire->own_out);
	if (count <= 0 && count != -EAGAIN)
		et_tls_stop_writing(tls, (int)-count);
}

/* Handshakes */

static void
shake_hands(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	progress->wants_room = false;
	et_tls_begin(tls);
	enum et_tls_result result = tls->engine->handshake(&tls->session);
	progress->wants_input = result == ET_TLS_WANT_READ;
	et_tls_conclude(tls, result, ET_READ);
	flush(tls);
	if (!et_tls_is_alive(tls))
		return;

	/* A peer that has left may miss the last flight: its data is still worth reading. */
	int err = progress->write_err;
	if (err != 0 && progress->ending == 0 && result != ET_TLS_DONE)
		et_tls_stop_reading(
			tls, et_tls_event_for_loss(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, err),
			err);
	if (progress->ending != 0) {
		et_tls_report_ending(tls);
		return;
	}
	bool connected = result == ET_TLS_DONE && et_tls_unsent(tls) == 0;
	progress->in_first_handshake = !connected;
	if (connected && progress->carrier_end != 0) {
		et_tls_note_carrier_end(tls, progress->carrier_end, progress->carrier_err);
		progress->unread = true;
	}
	et_tls_settle(tls);
	if (connected)
		et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, false);
}

/* Goes on with a later handshake. True if there is none, or no longer. */
static bool
catch_up(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	bool was_unread = progress->unread;
	et_tls_begin(tls);
	enum et_tls_result result = tls->engine->resume(&tls->session);
	progress->stalled = result != ET_TLS_DONE;
	progress->wants_input = result == ET_TLS_WANT_READ;
	et_tls_conclude(tls, result, ET_READ);
	progress->unread |= was_unread && result == ET_TLS_DONE;
	if (result == ET_TLS_DONE && progress->renegotiating) {
		progress->renegotiating = false;
		et_notify_event(&tls->stream, BEV_EVENT_CONNECTED, 0, true);
	}
	return result == ET_TLS_DONE && et_tls_is_alive(tls);
}

/* Reading */

static void
limit_replies(struct et_tls *tls)
{
	struct et_tls_progress *progress = &tls->progress;
	size_t replies = (size_t)progress->replies + tls->wire->written;
	size_t waiting = evbuffer_get_length(tls->wire->out);
	progress->replies = ET_MIN(replies, waiting);
	if (progress->replies > MOST_REPLIES)
		et_tls_break_off(tls, BEV_EVENT_ERROR | BEV_EVENT_READING, ENOBUFS);
}

/* An ending that comes with data waits for the next step: the program may stop reading first. */
static void
receive(struct et_tls *tls, bool may_deliver)
{
	struct et_tls_progress *progress = &tls->progress;
	size_t records = 0;
	tls->wire->written = 0;
	if (may_deliver) {
		et_tls_begin(tls);
		et_tls_conclude(tls, et_tls_open_records(tls, &records), ET_READ);
	}
	if (progress->stalled && et_tls_is_alive(tls))
		catch_up(tls);
	if (!et_tls_is_alive(tls))
		return;
	if (et_unlikely(tls->wire->written > 0)) {
		flush(tls);
		limit_replies(tls);
	}
	progress->unread |= progress->carrier_end != 0 && !progress->wants_input;

	if (records == 0 && progress->ending != 0) {
		et_tls_report_ending(tls);
		return;
	}
	/* A program may count on a callback for each record, as libevent reads one at a time. */
	if (records > 0)
		et_stream_received(&tls->stream, records * ET_CLASSIC_READ);
	et_tls_settle(tls);
}

static void
pull(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(stream->bev.wm_read.high != 0) && stream->below == NULL)
		et_stream_check_mark(stream); /* The program may have filled the input itself. */
	bool may_deliver = et_stream_is_open(stream, ET_READ);

	if (et_unlikely(tls->busy))
		tls->progress.unread = true;
	else if (et_unlikely(tls->progress.ending != 0))
		et_tls_report_ending(tls);
	else if (!(may_deliver || tls->progress.wants_input) || !fill(tls))
		return;
	else if (et_unlikely(tls->progress.in_first_handshake))
		shake_hands(tls);
	else
		receive(tls, may_deliver);
	et_close_prompt(stream);
}

/* Writing */

/* Takes what has been sent off the output. The rest must stay as it is until it has been. */
static bool
confirm(struct et_tls *tls)
{
	struct evbuffer *output = &tls->stream.output;
	size_t sealed = tls->progress.sealed;
	if (sealed == 0 || !et_tls_is_alive(tls))
		return false;
	et_buffer_set(output, ET_BUFFER_FRONT_FROZEN, et_tls_unsent(tls) > 0);
	if (et_tls_unsent(tls) > 0)
		return false;
	tls->progress.sealed = 0;
	tls->busy = true;
	et_buffer_written(output, ET_MIN(sealed, et_buffer_length(output)));
	tls->busy = false;
	return true;
}

static size_t
batch_size(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	if (et_buffer_length(&stream->output) == 0 || !et_stream_is_open(stream, ET_WRITE) ||
	    et_tls_unsent(tls) > 0 || tls->progress.write_err != 0 ||
	    tls->progress.in_first_handshake)
		return 0;
	size_t room = BATCH;
	if (stream->below != NULL) {
		et_stream_enter(stream->below);
		room = et_layer_output_room(stream);
		et_stream_leave(stream->below);
	}
	return et_stream_allowance(stream, ET_WRITE, ET_MIN(room, BATCH));
}

/* True if some of the output was sent. */
static bool
send_output(struct et_tls *tls)
{
	flush(tls);
	bool any = confirm(tls);
	for (int batches = 0; batches < MOST_BATCHES; batches += tls->stream.below == NULL) {
		size_t size = batch_size(tls);
		if (size == 0)
			break;
		enum et_tls_result result = ET_TLS_WANT_READ;
		if (catch_up(tls)) {
			et_tls_begin(tls);
			result = et_tls_seal_records(tls, size);
			tls->progress.stalled = tls->progress.wants_input =
				result == ET_TLS_WANT_READ;
			et_tls_conclude(tls, result, ET_WRITE);
		}
		flush(tls);
		any |= confirm(tls);
		if (result != ET_TLS_DONE)
			break;
	}
	return any;
}

static void
transmit(struct et_tls *tls)
{
	struct et_stream *stream = &tls->stream;
	struct et_tls_progress *progress = &tls->progress;
	bool was_stalled = progress->stalled;
	if (et_unlikely(progress->wants_room)) {
		progress->wants_room = false;
		progress->unread = true;
		if (progress->stalled)
			catch_up(tls);
	}
	bool any = send_output(tls);
	if (!et_tls_is_alive(tls))
		return;

	/* A filter gets here inside the program's write, and the write callback always waits. */
	bool was_held = stream->notices.held;
	stream->notices.held = true;
	if (any)
		et_stream_sent(stream);
	if (progress->write_err != 0 && (was_stalled || et_buffer_length(&stream->output) > 0))
		et_tls_report_write_failure(tls);
	else
		et_tls_settle(tls);
	stream->notices.held = was_held;
}

static void
push(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (et_unlikely(tls->busy)) /* That step settles when it is done. */
		return;
	if (et_unlikely(et_tls_is_shaking_hands(tls)))
		shake_hands(tls);
	else
		transmit(tls);
	et_close_prompt(stream);
}

/* The rest of the transport */

static void
start(struct et_tls *tls)
{
	tls->progress = (struct et_tls_progress){
		.in_first_handshake = tls->role != BUFFEREVENT_SSL_OPEN,
		.wants_input = tls->role == BUFFEREVENT_SSL_ACCEPTING,
		.wants_room = tls->role == BUFFEREVENT_SSL_CONNECTING,
		.unread = tls->is_bound && et_tls_has_input(tls),
		.sealed = tls->progress.sealed,
	};
	tls->wire->shows_eof = false;
	tls->stream.flow[ET_READ].paused &= ~ET_PAUSE_ENDED;
	tls->stream.flow[ET_WRITE].paused &= ~ET_PAUSE_ENDED;
	et_tls_settle(tls);
}

/* Ciphertext is of no use on another connection. Output that it stood for is encrypted again. */
static void
forget_connection(struct et_tls *tls)
{
	if (tls->progress.has_spoken) {
		et_tls_begin(tls);
		et_tls_wire_discard(tls->wire->in);
		et_tls_wire_discard(tls->wire->out);
		et_tls_end(tls);
	}
	tls->progress.sealed = 0;
	et_buffer_set(&tls->stream.output, ET_BUFFER_FRONT_FROZEN, false);
}

static bool
bind_engine(struct et_tls *tls, bool fd_is_new)
{
	void *handle = tls->session.handle;
	if (fd_is_new && !tls->wire->plugged && !tls->engine->set_fd(handle, tls->wire->fd))
		return false;
	return tls->role == BUFFEREVENT_SSL_OPEN || tls->engine->restart(handle, tls->role);
}

/* With no descriptor the library's object is left alone, since its owner may have freed it. */
static void
rebound(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!et_tls_is_alive(tls))
		return;
	evutil_socket_t fd = bufferevent_getfd(&stream->bev);
	bool fd_is_new = stream->below == NULL && fd != tls->wire->fd;
	if (fd_is_new)
		tls->wire->fd = fd;
	if (tls->role != BUFFEREVENT_SSL_OPEN)
		forget_connection(tls);
	tls->is_bound = fd >= 0 && bind_engine(tls, fd_is_new);
	start(tls);
	if (fd >= 0 && !tls->is_bound)
		et_notify_event(stream, BEV_EVENT_ERROR, ENOMEM, true);
}

static void
on_descriptor_event(struct et_stream *stream, short what, int err)
{
	struct et_tls *tls = et_tls_of(stream);
	if (what & BEV_EVENT_CONNECTED)
		return;
	if (stream->descriptor.dns_error == 0)
		what = et_tls_event_for_loss(tls, what | BEV_EVENT_READING, err);
	et_tls_stop_reading(tls, what, err);
	et_tls_stop_writing(tls, err);
	et_tls_report_ending(tls);
}

static void
on_event_below(struct et_stream *stream, short what, int err)
{
	struct et_tls *tls = et_tls_of(stream);
	struct et_tls_progress *progress = &tls->progress;
	if (what & BEV_EVENT_CONNECTED && !tls->is_bound)
		rebound(stream);
	what &= ~BEV_EVENT_CONNECTED;
	bool is_end = what & (BEV_EVENT_EOF | BEV_EVENT_ERROR);
	if (what == 0 || (is_end && progress->write_err != 0))
		return;
	if (!is_end || !tls->is_bound || (what & ET_TLS_DIRECTIONS) == BEV_EVENT_WRITING) {
		et_notify_after_data(stream, et_tls_event_for_loss(tls, what, err), err);
		return;
	}
	if (progress->ending != 0)
		return;

	et_tls_note_carrier_end(tls, what, err);
	et_stream_enter(stream->below);
	bool is_next = !progress->unread && et_buffer_length(tls->wire->in) == 0;
	et_stream_leave(stream->below);
	progress->unread = true;
	if (tls->busy)
		return;
	if (progress->in_first_handshake)
		shake_hands(tls);
	else if (is_next)
		receive(tls, true);
	else
		et_tls_settle(tls);
}

/* Unlike on any other stream, the direction stays enabled. */
static void
time_out_on_descriptor(struct et_stream *stream, enum et_way way)
{
	int direction = et_tls_is_shaking_hands(et_tls_of(stream)) ? 0 : et_way_event_bit(way);
	et_notify_after_data(stream, (short)(BEV_EVENT_TIMEOUT | direction), errno);
}

static void
send_close_notify(struct et_tls *tls)
{
	if (catch_up(tls)) {
		et_tls_begin(tls);
		enum et_tls_result result = tls->engine->shutdown(&tls->session);
		tls->progress.wants_room = result == ET_TLS_WANT_WRITE;
		et_tls_conclude(tls, result, ET_WRITE);
	}
	flush(tls);
	et_tls_settle(tls);
}

static bool
is_sending(const struct et_tls *tls)
{
	const struct et_tls_progress *progress = &tls->progress;
	return progress->in_first_handshake || progress->stalled || progress->wants_room ||
	       et_tls_unsent(tls) > 0 || et_buffer_length(&tls->stream.output) > 0;
}

static int
finish(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!tls->is_bound) {
		struct et_stream *bottom = et_stream_enter_bottom(&stream->bev);
		bool will_be = bottom->descriptor.connecting || bottom->descriptor.dial != NULL;
		et_stream_leave(bottom);
		return will_be ? -EAGAIN : -ENOTCONN;
	}
	if (tls->progress.write_err == 0 && !is_sending(tls))
		send_close_notify(tls);
	if (tls->progress.write_err != 0)
		return -tls->progress.write_err;
	if (is_sending(tls) || !et_tls_is_alive(tls))
		return -EAGAIN;
	return stream->below != NULL ? ET_FINISHED : et_descriptor_finish(stream);
}

static void
retire(struct et_stream *stream)
{
	struct et_tls_wire *wire = et_tls_of(stream)->wire;
	wire->stream = NULL;
	wire->in_engine = false;
}

static void
destroy(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (stream->options & BEV_OPT_CLOSE_ON_FREE)
		tls->engine->free(tls->session.handle);
	et_tls_wire_let_go(tls->wire);
	if (stream->below == NULL)
		et_descriptor_destroy(stream);
}

static const struct bufferevent_ops socket_form = {
	.on_descriptor = true,
	.watch = et_descriptor_watch,
	.move = { pull, push },
	.carrier_event = on_descriptor_event,
	.timed_out = time_out_on_descriptor,
	.rebound = rebound,
	.finish = finish,
	.retire = retire,
	.destroy = destroy,
};

static const struct bufferevent_ops filter_form = {
	.watch = et_layer_watch,
	.move = { pull, push },
	.carrier_event = on_event_below,
	.timed_out = et_stream_time_out,
	.rebound = rebound,
	.finish = finish,
	.retire = retire,
	.release = et_layer_release,
	.destroy = destroy,
};

/* What the library's adapter calls */

static struct et_stream *
new_stream(struct event_base *base, evutil_socket_t fd, struct bufferevent *below, int options)
{
	if (below != NULL) {
		bufferevent_setwatermark(below, EV_READ, 0, 0);
		return et_layer_new(sizeof(struct et_tls), &filter_form, below, options);
	}
	struct et_stream *stream =
		et_stream_new(sizeof(struct et_tls), &socket_form, base, options, NULL);
	if (stream != NULL)
		et_descriptor_init(stream, fd);
	return stream;
}

struct bufferevent *
et_tls_new(const struct et_tls_plan *plan, struct event_base *base, evutil_socket_t fd,
           struct bufferevent *below)
{
	const struct et_tls_engine *engine = plan->engine;
	struct et_tls_wire *wire = et_tls_wire_new(fd, below);
	if (wire == NULL)
		return NULL;
	const struct event_base *actual = et_base_or_current(base);
	bool is_classic = below == NULL && actual != NULL && et_base_classic_io(actual);
	struct et_tls *tls = NULL;
	if (engine->attach(plan->handle, is_classic ? NULL : wire, fd) &&
	    (plan->role == BUFFEREVENT_SSL_OPEN || engine->restart(plan->handle, plan->role)))
		tls = et_tls_of(new_stream(base, fd, below, plan->options));
	if (tls == NULL) {
		et_tls_wire_let_go(wire);
		return NULL;
	}

	/* A program that keeps the descriptor has a use for what follows the last record. */
	if (below == NULL && !(plan->options & BEV_OPT_CLOSE_ON_FREE))
		wire->fetch = fetch;
	wire->stream = et_stream_enter(&tls->stream);
	tls->engine = engine;
	tls->wire = wire;
	tls->session.handle = plan->handle;
	tls->role = plan->role;
	tls->is_bound = below != NULL || fd >= 0;
	start(tls);
	et_stream_leave(&tls->stream);
	return &tls->stream.bev;
}

struct et_tls_session *
et_tls_session_of(struct bufferevent *bev)
{
	bool is_tls = bev->be_ops == &socket_form || bev->be_ops == &filter_form;
	return is_tls ? &et_tls_of(et_stream_of(bev))->session : NULL;
}

uint64_t
et_tls_change_flags(struct bufferevent *bev, unsigned set, unsigned clear)
{
	if (et_tls_session_of(bev) == NULL)
		return EV_UINT64_MAX;
	struct et_tls *tls = et_tls_of(et_stream_enter(et_stream_of(bev)));
	unsigned old = tls->flags;
	tls->flags = (old | set) & ~clear;
	et_stream_leave(&tls->stream);
	return old;
}

int
et_tls_renegotiate(struct bufferevent *bev)
{
	if (et_tls_session_of(bev) == NULL)
		return -1;
	struct et_tls *tls = et_tls_of(et_stream_enter(et_stream_of(bev)));
	struct et_tls_progress *progress = &tls->progress;
	bool started = tls->is_bound && !progress->in_first_handshake && progress->ending == 0 &&
	               progress->write_err == 0 && tls->engine->renegotiate(tls->session.handle);
	if (started) {
		progress->renegotiating = progress->stalled = progress->wants_room = true;
		et_tls_settle(tls);
	}
	et_stream_leave(&tls->stream);
	return started ? 0 : -1;
}
