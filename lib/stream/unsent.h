/* Output that the peer has not taken yet. */
#ifndef ET_STREAM_UNSENT_H
#define ET_STREAM_UNSENT_H

#include <stdbool.h>

#include <event2/bufferevent.h>

#include "sys/compiler.h"

/* What waits in its output, and in those of the layers beneath. It needs the stream's lock. */
ET_PRIVATE_EXPORT size_t et_stream_unsent(struct bufferevent *bev);

/* Whether any of those outputs has bytes. It takes each one's lock. `bev` may be NULL. */
ET_PRIVATE_EXPORT bool et_stream_has_unsent(struct bufferevent *bev);

/* Empties them, likewise, and leaves their fronts unfrozen. */
ET_PRIVATE_EXPORT void et_stream_drop_unsent(struct bufferevent *bev);

/* What its socket holds besides, or 0 if that cannot be known. A socket may hold megabytes, so for
 * long spells only this shows that a slow reader is reading. It costs a system call. */
ET_PRIVATE_EXPORT size_t et_stream_unsent_in_kernel(struct bufferevent *bev);

#endif
