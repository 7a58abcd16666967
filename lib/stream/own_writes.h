/* For a bufferevent whose write callback is the library's own. Both calls take the lock. */
#ifndef ET_STREAM_OWN_WRITES_H
#define ET_STREAM_OWN_WRITES_H

#include <event2/bufferevent.h>

#include "sys/compiler.h"

/* Makes now the write that would have come in the next turn. Its callbacks come from the loop. */
ET_PRIVATE_EXPORT void et_stream_write_now(struct bufferevent *bev);

/* Says whether the write callback will keep to itself, neither writing more nor calling the
 * program, so that the write may go before the poll. It holds until the callbacks are set again. */
ET_PRIVATE_EXPORT void et_stream_set_quiet_writes(struct bufferevent *bev, bool quiet);

#endif
