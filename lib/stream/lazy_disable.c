#include "stream/lazy_disable.h"

#include <event2/bufferevent_struct.h>
#include <event2/event.h>

void
et_stream_disable_reading_lazily(struct bufferevent *bev)
{
	bev->enabled &= ~EV_READ;
}
