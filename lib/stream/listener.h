/* What a server in another library asks of a listener beyond the public API. */
#ifndef ET_STREAM_LISTENER_H
#define ET_STREAM_LISTENER_H

#include <event2/listener.h>

#include "sys/compiler.h"

/* When accepting fails for lack of descriptors, `make_room` runs, unlocked, before the error
 * callback or the warning. It may free the listener, and then neither follows. */
ET_PRIVATE_EXPORT void et_listener_on_shortage(struct evconnlistener *listener,
                                               void (*make_room)(void *arg), void *arg);

#endif
