/* How much a stream on a descriptor reads in one turn. */
#ifndef ET_STREAM_PACE_H
#define ET_STREAM_PACE_H

#include "stream/stream.h"

/* For the library's own readers of a bufferevent. These two take the lock themselves. */

/* `count` more bytes of a body or a frame are wanted, so the next read may take that many. It is
 * forgotten when data arrives, and it never holds back the read callback. */
ET_PRIVATE_EXPORT void et_stream_expect(struct bufferevent *bev, size_t count);

/* The reader has left whole messages in the input, to give others their turn. The next turn in
 * which reading is enabled runs the read callback in place of a read. False for a filter or pair,
 * which deliver all that they are given. */
ET_PRIVATE_EXPORT bool et_stream_read_again(struct bufferevent *bev);

/* For transports. */

/* How many bytes this turn may add to the input, if that is more than libevent's 4096 bytes or one
 * record; otherwise 0. The high mark and the allowance are left to the caller. */
size_t et_pace_extra(const struct et_stream *stream);

/* The input's `moving` hook. */
void et_pace_note_move(struct et_stream *from, struct et_stream *to);

/* The stream leaves its descriptor, so those that feed it are relays no more. */
void et_pace_forget_outlet(struct et_pace *pace);

void et_pace_free(struct et_pace *pace);

/* What a relay knows of the stream that it feeds. Either of the two may be freed first, or belong
 * to another thread, so they share this and never look at each other. */
struct et_outlet {
	atomic_uint holders;
	atomic_bool is_empty;
};

static inline void
et_pace_note_output(struct et_stream *stream, bool is_empty)
{
	if (stream->pace.outlet != NULL)
		atomic_store_explicit(&stream->pace.outlet->is_empty, is_empty,
		                      memory_order_relaxed);
}

#endif
