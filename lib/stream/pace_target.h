/* Noticing that a stream relays its input to another; see pace.c. */
#ifndef ET_STREAM_PACE_TARGET_H
#define ET_STREAM_PACE_TARGET_H

#include <stdatomic.h>

#include "stream/stream.h"

/* What a relay knows of the stream that it feeds. Either of the two may be freed first, or belong
 * to another thread, so they share this and never look at each other. */
struct et_pace_target {
	atomic_uint references;
	atomic_bool is_empty;
};

static inline void
et_pace_note_output(struct et_stream *stream, bool is_empty)
{
	if (stream->pace.as_target != NULL)
		atomic_store_explicit(&stream->pace.as_target->is_empty, is_empty,
		                      memory_order_relaxed);
}

/* evbuffer_add_buffer is about to move the whole input of `from` to the output of `to`. */
void et_pace_note_move(struct et_stream *from, struct et_stream *to);

/* The stream leaves its descriptor: it is no relay any more, nor a relay's target. */
void et_pace_reset(struct et_stream *stream);

#endif
