/* A graceful close that the library makes for itself, out of the program's sight. */
#ifndef ET_STREAM_BACKGROUND_CLOSE_H
#define ET_STREAM_BACKGROUND_CLOSE_H

#include <eventail.h>

#include "sys/compiler.h"

/* eventail_bufferevent_close with EVENTAIL_CLOSE_BOTH, for a new socket bufferevent that has no
 * output. It neither keeps the loop running nor ends an EVLOOP_ONCE. 0 or -errno. */
ET_PRIVATE_EXPORT int et_stream_close_in_background(struct bufferevent *bev,
                                                    const struct timeval *timeout,
                                                    eventail_close_cb callback, void *arg);

#endif
