/* A stream's lock, for a layer above that guards its own state with it. */
#ifndef ET_STREAM_LOCK_H
#define ET_STREAM_LOCK_H

#include <event2/bufferevent.h>

#include "sys/lock.h"

/* The recursive lock that BEV_OPT_THREADSAFE gave it, or NULL. */
ET_PRIVATE_EXPORT struct et_lock *et_stream_requested_lock(struct bufferevent *bev);

#endif
