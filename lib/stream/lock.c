#include "stream/lock.h"

#include "stream/stream.h"

struct et_lock *
et_stream_requested_lock(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_of(bev);
	return stream->options & BEV_OPT_THREADSAFE ? stream->lock : NULL;
}
