/* The two TLS transports, on a descriptor and on another stream: making one, binding it to a
 * connection, and taking the lower layer's events. Start with state.c to learn how they work. */
#include "stream/close.h"
#include "stream/layer/layer.h"
#include "stream/socket/descriptor.h"
#include "stream/tls/state.h"
#include "stream/tls/tls.h"
#include "sys/alloc.h"
#include "sys/error.h"

/* Binding */

/* Ciphertext is of no use on another connection. */
static void
drop_connection(struct et_tls *tls)
{
	if (tls->connection.phase > ET_TLS_FRESH) {
		et_tls_begin_engine_call(tls);
		et_tls_io_discard(tls->session.io->in);
		et_tls_io_discard(tls->session.io->out);
		et_tls_end_engine_call(tls);
	}
	et_tls_forget(tls);
}

static int
restart_engine(const struct et_tls_engine *engine, void *handle, enum bufferevent_ssl_state role)
{
	return role == BUFFEREVENT_SSL_OPEN ? 0 : engine->restart(handle, role);
}

/* With no descriptor the library's object is left alone, since its owner may have freed it. */
static int
bind_engine(struct et_tls *tls, evutil_socket_t fd)
{
	struct et_tls_io *io = tls->session.io;
	bool fd_is_new = !et_tls_is_filter(tls) && fd != io->fd;
	if (fd_is_new)
		io->fd = fd;
	if (fd < 0)
		return 0;
	int err = 0;
	if (fd_is_new && et_tls_has_own_io(tls))
		err = tls->engine->set_fd(tls->session.handle, fd);
	return err != 0 ? err : restart_engine(tls->engine, tls->session.handle, tls->role);
}

/* The descriptor at the bottom has been set. Inside a call this only interrupts the step. */
static void
rebind(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (stream->references > 0 && !et_tls_is_in_call(tls) && tls->role != BUFFEREVENT_SSL_OPEN)
		drop_connection(tls);
	if (stream->references == 0 || et_tls_is_in_call(tls)) {
		et_tls_interrupt(tls);
		return;
	}
	evutil_socket_t fd = bufferevent_getfd(&stream->bev);
	int err = bind_engine(tls, fd);
	et_tls_start(tls, fd >= 0 && err == 0);
	if (err != 0)
		et_notify_event(stream, BEV_EVENT_ERROR, -err, true);
}

void
et_tls_end_step(struct et_tls *tls)
{
	if (et_unlikely(!et_tls_may_go_on(tls)))
		rebind(&tls->stream);
	et_close_prompt(&tls->stream);
}

/* A filter that is given no descriptor starts over when the peer next speaks. Until then it touches
 * neither the library's object nor the stream below, as the program may be about to free them. */
static void
reset_filter(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (tls->role == BUFFEREVENT_SSL_OPEN || stream->references == 0)
		return;
	if (et_tls_is_in_call(tls))
		et_tls_interrupt(tls);
	else
		et_tls_await_restart(tls);
}

/* Events */

static void
on_switch(struct et_stream *stream, short directions, bool on)
{
	struct et_tls *tls = et_tls_of(stream);
	if (!et_tls_is_shaking_hands(tls) || !(directions & (EV_READ | EV_WRITE)))
		return;
	et_tls_note_switch(tls, directions, on);
	if (!et_tls_is_in_call(tls))
		et_tls_update(tls);
}

static void
on_connect_result(struct et_stream *stream, short what, int err)
{
	struct et_tls *tls = et_tls_of(stream);
	if (what & BEV_EVENT_CONNECTED)
		return;
	if (bufferevent_socket_get_dns_error(&stream->bev) == 0)
		what = et_tls_event_for_loss(tls, what | BEV_EVENT_READING, err);
	et_tls_end_reading(tls, what, err);
	et_tls_fail_writing(tls, err);
	et_tls_report_read_end(tls);
}

static void
on_event_below(struct et_stream *stream, short what, int err)
{
	struct et_tls *tls = et_tls_of(stream);
	const struct et_tls_connection *connection = &tls->connection;
	if (what & BEV_EVENT_CONNECTED && connection->phase == ET_TLS_UNBOUND)
		rebind(stream);
	what &= ~BEV_EVENT_CONNECTED;
	bool is_end = what & (BEV_EVENT_EOF | BEV_EVENT_ERROR);
	if (what == 0 || (is_end && connection->writing == ET_TLS_WRITE_FAILED))
		return;
	bool ends_input = is_end && connection->phase != ET_TLS_UNBOUND &&
	                  (what & ET_TLS_DIRECTION_BITS) != BEV_EVENT_WRITING;
	if (!ends_input)
		et_notify_after_data(stream, et_tls_event_for_loss(tls, what, err), err);
	else if (connection->reading != ET_TLS_READ_ENDED)
		et_tls_read_last(tls, what, err);
}

/* As in libevent, and unlike on any other stream, the direction stays enabled. */
static void
on_socket_timeout(struct et_stream *stream, enum et_direction direction)
{
	int bit =
		et_tls_is_shaking_hands(et_tls_of(stream)) ? 0 : et_direction_event_bit(direction);
	et_notify_after_data(stream, (short)(BEV_EVENT_TIMEOUT | bit), et_socket_error());
}

/* Lifetime */

static void
retire(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	et_tls_interrupt(tls);
	tls->session.io->stream = NULL;
	tls->session.io->in_engine_call = false;
}

static void
destroy(struct et_stream *stream)
{
	struct et_tls *tls = et_tls_of(stream);
	if (stream->options & BEV_OPT_CLOSE_ON_FREE)
		tls->engine->free(tls->session.handle);
	et_tls_io_unref(tls->session.io);
	et_free(tls->file_data);
	if (!et_tls_is_filter(tls))
		et_descriptor_destroy(stream);
}

static const struct bufferevent_ops socket_transport = {
	.watch = et_descriptor_watch,
	.move = { et_tls_read, et_tls_write },
	.lower_event = on_connect_result,
	.timed_out = on_socket_timeout,
	.switching = on_switch,
	.rebound = rebind,
	.finish = et_tls_finish,
	.retire = retire,
	.destroy = destroy,
};

static const struct bufferevent_ops filter_transport = {
	.watch = et_layer_watch,
	.move = { et_tls_read, et_tls_write },
	.lower_event = on_event_below,
	.timed_out = et_stream_time_out,
	.switching = on_switch,
	.reset = reset_filter,
	.sent_below = et_layer_sent_below,
	.rebound = rebind,
	.finish = et_tls_finish,
	.retire = retire,
	.release = et_layer_release,
	.destroy = destroy,
};

struct et_tls *
et_tls_from_bufferevent(struct bufferevent *bev)
{
	bool is_tls = bev->be_ops == &socket_transport || bev->be_ops == &filter_transport;
	return is_tls ? et_tls_of(et_stream_of(bev)) : NULL;
}

/* NULL with errno on failure. */
static struct et_stream *
new_stream(const struct et_tls_settings *settings, struct event_base *base, evutil_socket_t fd,
           struct bufferevent *below)
{
	size_t size = offsetof(struct et_tls, session) + settings->engine->session_size;
	if (below != NULL) {
		bufferevent_setwatermark(below, EV_READ, 0, 0);
		return et_layer_new(size, &filter_transport, below, settings->options);
	}
	struct et_stream *stream =
		et_stream_new(size, &socket_transport, base, settings->options, NULL);
	if (stream != NULL)
		et_descriptor_init(stream, fd);
	return stream;
}

int
et_tls_new(struct bufferevent **made, const struct et_tls_settings *settings,
           struct event_base *base, evutil_socket_t fd, struct bufferevent *below)
{
	const struct et_tls_engine *engine = settings->engine;
	struct et_tls_io *io = et_tls_io_new(fd, below);
	if (io == NULL)
		return -ENOMEM;
	const struct event_base *actual = et_base_or_current(base);
	bool classic_io = below == NULL && actual != NULL && et_base_classic_io(actual);
	int err = engine->attach(settings->handle, io, fd, classic_io);
	if (err == 0)
		err = restart_engine(engine, settings->handle, settings->role);
	struct et_stream *stream = err == 0 ? new_stream(settings, base, fd, below) : NULL;
	if (stream == NULL) {
		err = err != 0 ? err : errno == EINVAL ? -EINVAL : -ENOMEM;
		et_tls_io_unref(io);
		return err;
	}

	struct et_tls *tls = et_tls_of(et_stream_enter(stream));
	io->stream = stream;
	io->refill = below == NULL ? et_tls_refill : NULL;
	tls->engine = engine;
	tls->role = settings->role;
	tls->session.io = io;
	tls->session.handle = settings->handle;
	tls->session.classic_io = classic_io;
	et_tls_start(tls, below != NULL || fd >= 0);
	et_stream_leave(stream);
	*made = &stream->bev;
	return 0;
}
