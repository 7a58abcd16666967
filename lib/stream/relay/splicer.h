/* A relay's fast path between two plain sockets; see splicer.c. */
#ifndef ET_STREAM_RELAY_SPLICER_H
#define ET_STREAM_RELAY_SPLICER_H

#include "stream/stream.h"

/* Whether bytes may go past the buffers of both just now, with nothing reordered or unaccounted. */
bool et_splicer_may_move(struct et_stream *from, struct et_stream *to);

/* Takes what is waiting on `from`, and sends it on `to` or else appends it to that output. Returns
 * how much; 0 if an ordinary read has to do it this time, or -ENOSYS if always; or the -errno that
 * ends reading. */
ssize_t et_splicer_move(struct et_stream *from, struct et_stream *to);

#endif
