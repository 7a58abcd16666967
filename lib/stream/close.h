/* What the rest of a stream tells a graceful close. Each call needs stream->closing. */
#ifndef ET_STREAM_CLOSE_H
#define ET_STREAM_CLOSE_H

#include "stream/stream.h"

void et_close_step_soon(struct et_closing *closing);

/* Something has happened that may let the close go on. This one needs no close. */
static inline void
et_close_prompt(struct et_stream *stream)
{
	if (et_unlikely(stream->closing != NULL))
		et_close_step_soon(stream->closing);
}

/* True if the event concerns the close, and so is not for the event callback. */
bool et_close_takes_event(struct et_stream *stream, short what, int err);

/* The program is letting go of the stream. False if it is doing so for the second time, from the
 * callback that the first has caused. */
bool et_close_cancel(struct et_stream *stream);

#endif
