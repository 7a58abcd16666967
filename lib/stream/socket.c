/* The plain transport: bytes go between the buffers and a socket, pipe, terminal or file. */
#include <errno.h>

#include <event2/bufferevent_compat.h>

#include "stream/batch.h"
#include "stream/descriptor.h"

static void
fail(struct et_stream *stream, enum et_way way, ssize_t result)
{
	if (result == 0)
		et_stream_fail(stream, way, BEV_EVENT_EOF, 0);
	else if (result != -EAGAIN)
		et_stream_fail(stream, way, BEV_EVENT_ERROR, (int)-result);
}

static void
pull(struct et_stream *stream)
{
	size_t room = et_stream_input_room(stream);
	if (et_unlikely(room == 0)) { /* The program has filled the input itself. */
		et_stream_check_mark(stream);
		return;
	}
	ssize_t count = et_descriptor_read(stream, &stream->input, room);
	et_buffer_set(&stream->input, ET_BUFFER_END_FROZEN, true);
	if (count > 0)
		et_stream_received(stream, count);
	else
		fail(stream, ET_READ, count);
}

static void
push(struct et_stream *stream)
{
	if (et_batch_is_wanted(stream) && stream->descriptor.unpolled)
		et_batch_send(stream);
	bool sent_ahead = stream->descriptor.sent_ahead != 0;
	if (et_buffer_length(&stream->output) == 0 && !sent_ahead) {
		et_stream_sent(stream);
		return;
	}
	ssize_t count = sent_ahead ? et_descriptor_take_sent_ahead(stream)
	                           : et_descriptor_write(stream, &stream->output);
	et_buffer_set(&stream->output, ET_BUFFER_FRONT_FROZEN, true);
	if (count > 0)
		et_stream_sent(stream);
	else
		fail(stream, ET_WRITE, count);
}

static const struct bufferevent_ops socket_transport = {
	.on_descriptor = true,
	.watch = et_descriptor_watch,
	.move = { pull, push },
	.carrier_event = et_notify_after_data,
	.timed_out = et_stream_time_out,
	.finish = et_descriptor_finish,
	.destroy = et_descriptor_destroy,
};

struct bufferevent *
bufferevent_socket_new(struct event_base *base, evutil_socket_t fd, int options)
{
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
