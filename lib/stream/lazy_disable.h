/* Disabling reading for a moment, without the two system calls of stopping and starting again. */
#ifndef ET_STREAM_LAZY_DISABLE_H
#define ET_STREAM_LAZY_DISABLE_H

#include <event2/bufferevent.h>

#include "sys/compiler.h"

/* Reading shows as disabled, but the poller is not told. Before the loop goes on, the caller must
 * see that it is enabled again or disabled in earnest. The caller has any lock. */
ET_PRIVATE_EXPORT void et_stream_disable_reading_lazily(struct bufferevent *bev);

#endif
