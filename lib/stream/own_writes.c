#include "stream/own_writes.h"

#include "stream/socket/io.h"

void
et_stream_write_now(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	if (stream->flow[ET_WRITE].watching && !et_descriptor_is_connecting(stream)) {
		bool was_held = et_notify_hold(stream);
		bev->be_ops->move[ET_WRITE](stream);
		et_notify_unhold(stream, was_held);
	}
	et_stream_leave(stream);
}

void
et_stream_set_quiet_writes(struct bufferevent *bev, bool quiet)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	stream->has_quiet_writes = quiet;
	et_write_check_settings(stream);
	et_stream_leave(stream);
}
