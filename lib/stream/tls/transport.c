/* The TLS transport, on a descriptor or on another stream: making one, and tying it to a carrier.
 */
#include <errno.h>

#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"
#include "sys/alloc.h"

static void
start_watching(struct et_tls *tls)
{
	tls->session.wire->shows_eof = false;
	tls->stream.flow[ET_READ].paused &= ~ET_PAUSE_ENDED;
	tls->stream.flow[ET_WRITE].paused &= ~ET_PAUSE_ENDED;
	et_tls_settle(tls);
}

static void
start(struct et_tls *tls)
{
	tls->progress = (struct et_tls_progress){
		.in_first_handshake = tls->role != BUFFEREVENT_SSL_OPEN,
		.wants_input = tls->role == BUFFEREVENT_SSL_ACCEPTING,
		.wants_room = tls->role == BUFFEREVENT_SSL_CONNECTING,
		.unread = tls->is_bound && et_tls_has_input(tls),
		.half_sent = tls->progress.half_sent,
		.sealed = tls->progress.sealed,
		.retry_len = tls->progress.retry_len,
	};
	start_watching(tls);
}

/* Ciphertext is of no use on another connection. Output that it stood for is encrypted again. */
static void
forget_connection(struct et_tls *tls)
{
	if (tls->progress.has_spoken) {
		et_tls_begin(tls);
		et_tls_wire_discard(tls->session.wire->in);
		et_tls_wire_discard(tls->session.wire->out);
		et_tls_end(tls);
	}
	tls->progress = (struct et_tls_progress){ 0 };
	et_buffer_set(&tls->stream.output, ET_BUFFER_FRONT_FROZEN, false);
}

static bool
bind_engine(struct et_tls *tls, bool fd_is_new)
{
	void *handle = tls->session.handle;
	if (fd_is_new && tls->session.wire->plugs == 0 &&
	    !tls->engine->set_fd(handle, tls->session.wire->fd))
		return false;
	return tls->role == BUFFEREVENT_SSL_OPEN || tls->engine->restart(handle, tls->role);
}

/* With no descriptor the library's object is left alone, since its owner may have freed it. */
void
et_tls_rebound(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (stream->references > 0 && !tls->busy && tls->role != BUFFEREVENT_SSL_OPEN)
		forget_connection(tls);
	tls->interrupted = stream->references == 0 || tls->busy;
	if (tls->interrupted)
		return;
	evutil_socket_t fd = bufferevent_getfd(&stream->bev);
	bool fd_is_new = stream->below == NULL && fd != tls->session.wire->fd;
	if (fd_is_new)
		tls->session.wire->fd = fd;
	tls->is_bound = fd >= 0 && bind_engine(tls, fd_is_new);
	int err = errno;
	start(tls);
	if (fd >= 0 && !tls->is_bound)
		et_notify_event(stream, BEV_EVENT_ERROR, err, true);
}

/* A filter starts over when the peer next speaks. Until then neither the library's object nor the
 * stream below is touched, since the program may be about to dispose of them. */
static void
reset(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (tls->role == BUFFEREVENT_SSL_OPEN || stream->references == 0)
		return;
	if (tls->busy) {
		et_tls_rebound(stream);
		return;
	}
	tls->progress = (struct et_tls_progress){
		.in_first_handshake = true,
		.wants_input = true,
		.has_spoken = tls->progress.has_spoken,
		.must_restart = true,
	};
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, false);
	start_watching(tls);
}

static void
note_switch(struct et_stream *stream, short directions, bool on)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!et_tls_is_shaking_hands(tls) || !(directions & (EV_READ | EV_WRITE)))
		return;
	/* In libevent a filter's goes on if writing is disabled too, or a write is due beneath.
	 */
	if (stream->below != NULL)
		on |= directions & EV_WRITE || stream->below->flow[ET_WRITE].watching;
	tls->progress.disabled = (short)(on ? 0 : tls->progress.disabled | directions);
	if (!tls->busy)
		et_tls_settle(tls);
}

static void
on_descriptor_event(struct et_stream *stream, short what, int err)
{
	struct et_tls *tls = et_tls_of(stream);
	if (what & BEV_EVENT_CONNECTED)
		return;
	if (bufferevent_socket_get_dns_error(&stream->bev) == 0)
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
		et_tls_rebound(stream);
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

	et_tls_take_end_below(tls, what, err);
}

/* Unlike on any other stream, the direction stays enabled. */
static void
time_out_on_descriptor(struct et_stream *stream, enum et_direction direction)
{
	int event_bit =
		et_tls_is_shaking_hands(et_tls_of(stream)) ? 0 : et_direction_event_bit(direction);
	et_notify_after_data(stream, (short)(BEV_EVENT_TIMEOUT | event_bit), errno);
}

static void
retire(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	tls->interrupted = true;
	tls->session.wire->stream = NULL;
	tls->session.wire->in_engine = false;
}

static void
destroy(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (stream->options & BEV_OPT_CLOSE_ON_FREE)
		tls->engine->free(tls->session.handle);
	et_tls_wire_let_go(tls->session.wire);
	et_free(tls->staged);
	if (stream->below == NULL)
		et_descriptor_destroy(stream);
}

static const struct bufferevent_ops socket_form = {
	.watch = et_descriptor_watch,
	.move = { et_tls_pull, et_tls_push },
	.lower_event = on_descriptor_event,
	.timed_out = time_out_on_descriptor,
	.switching = note_switch,
	.rebound = et_tls_rebound,
	.finish = et_tls_finish,
	.retire = retire,
	.destroy = destroy,
};

static const struct bufferevent_ops filter_form = {
	.watch = et_layer_watch,
	.move = { et_tls_pull, et_tls_push },
	.lower_event = on_event_below,
	.timed_out = et_stream_time_out,
	.switching = note_switch,
	.reset = reset,
	.sent_below = et_layer_sent_below,
	.rebound = et_tls_rebound,
	.finish = et_tls_finish,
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

	wire->fetch = below == NULL ? et_tls_fetch : NULL;
	/* A program that keeps the descriptor has a use for what follows the last record. */
	wire->reads_ahead = below == NULL && plan->options & BEV_OPT_CLOSE_ON_FREE;
	wire->stream = et_stream_enter(&tls->stream);
	tls->engine = engine;
	tls->session.wire = wire;
	tls->session.handle = plan->handle;
	tls->session.sigpipe = is_classic ? ET_TLS_SIGPIPE_LEFT : ET_TLS_SIGPIPE_UNKNOWN;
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
	bool started = tls->is_bound && et_tls_may_go_on(tls) && !progress->in_first_handshake &&
	               progress->ending == 0 && progress->write_err == 0 &&
	               tls->engine->renegotiate(tls->session.handle);
	if (started) {
		progress->renegotiating = progress->stalled = progress->wants_room = true;
		et_tls_settle(tls);
	}
	et_stream_leave(&tls->stream);
	return started ? 0 : -1;
}
