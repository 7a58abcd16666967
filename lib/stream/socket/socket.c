/* The plain transport: bytes go between the buffers and a socket, pipe, terminal or file. */
#include <event2/bufferevent_compat.h>

#include "event/stream_state.h"
#include "stream/relay/relay.h"
#include "stream/socket/batch.h"
#include "stream/socket/io.h"

static inline struct et_stream_state *
base_state(const struct et_stream *stream)
{
	return et_base_stream_state(et_stream_base(stream));
}

static void
fail(struct et_stream *stream, enum et_direction direction, ssize_t result)
{
	if (result == 0)
		et_stream_fail(stream, direction, BEV_EVENT_EOF, 0);
	else if (result != -EAGAIN)
		et_stream_fail(stream, direction, BEV_EVENT_ERROR, (int)-result);
}

/* One read, and its callback. Gives the count, or what `fail` takes. */
static ssize_t
receive(struct et_stream *stream)
{
	size_t room = et_stream_input_room(stream);
	if (et_unlikely(room == 0)) { /* The program has filled the input itself. */
		et_stream_check_mark(stream);
		return -EAGAIN;
	}
	size_t size = et_pace_extra(stream);
	if (size == 0)
		size = et_buffer_max_read(&stream->input) > 0 ? et_buffer_max_read(&stream->input)
		                                              : ET_CLASSIC_READ;
	ssize_t count = et_descriptor_read(stream, &stream->input, ET_MIN(size, room));
	et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, true);
	if (count > 0)
		et_stream_received(stream);
	return count;
}

static void
read_input(struct et_stream *stream)
{
	if (stream->relay != NULL && et_relay_splice(stream))
		return;
	if (et_unlikely(atomic_load_explicit(&base_state(stream)->batch_receives,
	                                     memory_order_relaxed)))
		et_batch_receive(stream);
	ssize_t count = receive(stream);
	if (count <= 0)
		fail(stream, ET_READ, count);
}

/* A peer that has left may have said why, and most programs free the stream at the first error. So
 * there is one more read, which stands for this turn's. An EOF is left for the read event. */
static ET_COLD void
fail_writing(struct et_stream *stream, ssize_t result)
{
	evutil_socket_t fd = et_descriptor_fd(stream);
	ssize_t last_read = -EAGAIN;
	if (stream->flow[ET_READ].watching && stream->descriptor.kind != ET_KIND_PLAIN)
		last_read = receive(stream);
	if (fd != et_descriptor_fd(stream) || et_descriptor_awaits_connect(stream))
		return;
	if (last_read > 0) {
		et_stream_halt(stream);
		et_stream_update(stream, ET_READ);
	}
	fail(stream, ET_WRITE, result);
	if (last_read < 0 && fd == et_descriptor_fd(stream) && stream->flow[ET_READ].watching)
		fail(stream, ET_READ, last_read);
}

static void
write_output(struct et_stream *stream)
{
	if (et_descriptor_write_is_unpolled(stream) &&
	    et_unlikely(
		    atomic_load_explicit(&base_state(stream)->batch_sends, memory_order_relaxed)))
		et_batch_send(stream);
	int batch_result = stream->descriptor.batch_result;
	stream->descriptor.batch_result = 0;
	if (et_buffer_length(&stream->output) == 0 && batch_result == 0) {
		et_stream_sent(stream);
		return;
	}
	ssize_t count = batch_result != 0 ? et_descriptor_retry_or_fail(stream, batch_result)
	                                  : et_descriptor_write(stream, &stream->output);
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, true);
	if (count > 0)
		et_stream_sent(stream);
	else if (count != -EAGAIN)
		fail_writing(stream, count);
}

static const struct bufferevent_ops socket_transport = {
	.watch = et_descriptor_watch,
	.move = { read_input, write_output },
	.lower_event = et_notify_after_data,
	.timed_out = et_stream_time_out,
	.finish = et_descriptor_finish,
	.destroy = et_descriptor_destroy,
	.allows_direct_io = true,
};

struct bufferevent *
bufferevent_socket_new(struct event_base *base, evutil_socket_t fd, int options)
{
	if (ET_HAS_COMPLETION_PORTS && et_base_shares_sockets(et_base_or_current(base)))
		options |= BEV_OPT_THREADSAFE;
	struct et_stream *stream =
		et_stream_new(sizeof *stream, &socket_transport, base, options, NULL);
	if (stream == NULL)
		return NULL;
	et_descriptor_init(stream, fd);
	et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, true);
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN | ET_BUFFER_DRAINS_TO_FD, true);
	return &stream->bev;
}

struct bufferevent *
bufferevent_new(evutil_socket_t fd, evbuffercb readcb, evbuffercb writecb, everrorcb errorcb,
                void *cbarg)
{
	struct bufferevent *bev = bufferevent_socket_new(NULL, fd, 0);
	if (bev != NULL)
		bufferevent_setcb(bev, readcb, writecb, errorcb, cbarg);
	return bev;
}
