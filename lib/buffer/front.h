/* Looking at the front of a buffer, for the library's own parsers. Unlike a peek or a pullup, this
 * never maps a file, whose shrinking would raise SIGBUS. */
#ifndef ET_BUFFER_FRONT_H
#define ET_BUFFER_FRONT_H

#include <event2/buffer.h>

#include "sys/compiler.h"

/* Lends the first extent, having made it `least` bytes or more. Those of a file are read. Returns
 * 0, -EAGAIN if the buffer is shorter than that, or another -errno. `least` is not 0. */
ET_PRIVATE_EXPORT int et_buffer_front(struct evbuffer *buf, size_t least,
                                      struct evbuffer_iovec *front);

#endif
