#include "stream/unsent.h"

#include "stream/stream.h"
#include "sys/socket.h"

size_t
et_stream_unsent(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_of(bev);
	size_t len = et_buffer_length(&stream->output);
	while ((stream = stream->below) != NULL)
		len += evbuffer_get_length(&stream->output);
	return len;
}

bool
et_stream_has_unsent(struct bufferevent *bev)
{
	for (struct et_stream *layer = et_stream_of(bev); layer != NULL; layer = layer->below) {
		if (evbuffer_get_length(&layer->output) > 0)
			return true;
	}
	return false;
}

void
et_stream_drop_unsent(struct bufferevent *bev)
{
	for (struct et_stream *layer = et_stream_of(bev); layer != NULL; layer = layer->below) {
		evbuffer_unfreeze(&layer->output, 1);
		evbuffer_drain(&layer->output, SIZE_MAX);
	}
}

size_t
et_stream_unsent_in_kernel(struct bufferevent *bev)
{
	evutil_socket_t fd = bufferevent_getfd(bev);
	if (fd < 0 || et_base_classic_io(et_stream_base(et_stream_of(bev))))
		return 0;
	int count = et_socket_bytes_unsent(fd);
	return count > 0 ? (size_t)count : 0;
}
