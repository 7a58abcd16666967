/* Input at its high watermark; see high_mark.c. */
#ifndef ET_STREAM_HIGH_MARK_H
#define ET_STREAM_HIGH_MARK_H

#include "stream/stream.h"

/* The program has changed the read marks, or drained `count` bytes. The second needs no enter. */
void et_high_mark_set(struct et_stream *stream, struct event_watermark marks);
void et_high_mark_note_drain(struct et_stream *stream, size_t count);

/* Whether another read callback would have input to see, and is wanted. */
bool et_high_mark_has_input_to_offer(const struct et_stream *stream);

/* A read callback has left the input at the mark. */
void et_high_mark_retry(struct et_stream *stream, bool drained);

/* Ends the back-off: the input has room, or nobody is reading. */
void et_high_mark_stop(struct et_stream *stream);

/* The stream has moved to another base. */
void et_high_mark_relocate(struct et_stream *stream);

void et_high_mark_free(struct et_high_mark *high_mark);

#endif
