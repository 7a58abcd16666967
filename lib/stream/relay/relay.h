/* What the rest of a stream tells a relay. Each call needs stream->relay. */
#ifndef ET_STREAM_RELAY_RELAY_H
#define ET_STREAM_RELAY_RELAY_H

#include "stream/stream.h"

/* The output of a relay's stream, or of one beneath it, has shrunk. */
void et_relay_note_sent(struct et_stream *stream);

/* A plain socket is readable. True if no read is to follow, as when its input has been spliced. */
bool et_relay_splice(struct et_stream *stream);

/* The program is letting go of the stream. False if it is doing so for the second time, from the
 * callback that the first has caused. The lock is released meanwhile. */
bool et_relay_cancel(struct et_stream *stream);

#endif
