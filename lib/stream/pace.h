/* How the library's own readers of a bufferevent set its pace. Both calls take the lock. */
#ifndef ET_STREAM_PACE_H
#define ET_STREAM_PACE_H

#include <event2/bufferevent.h>

#include "sys/compiler.h"

/* `count` more bytes of a body or a frame are wanted, so the next read may take that many. It is
 * forgotten when data arrives, and it never holds back the read callback. */
ET_PRIVATE_EXPORT void et_stream_expect(struct bufferevent *bev, size_t count);

/* The reader has left whole messages in the input, to give others their turn. The next turn in
 * which reading is enabled runs the read callback in place of a read. False for a filter or pair,
 * which deliver all that they are given. */
ET_PRIVATE_EXPORT bool et_stream_read_again(struct bufferevent *bev);

#endif
