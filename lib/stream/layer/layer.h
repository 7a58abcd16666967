/* For streams that are layered on another, stream->below. */
#ifndef ET_STREAM_LAYER_LAYER_H
#define ET_STREAM_LAYER_LAYER_H

#include "stream/stream.h"

/* As et_stream_new, on top of `below`. That reads only while the new stream watches for input. */
struct et_stream *et_layer_new(size_t size, const struct bufferevent_ops *transport,
                               struct bufferevent *below, int options);

/* For the transport's table. */
int et_layer_watch(struct et_stream *stream, enum et_direction direction, enum et_watch change);
void et_layer_release(struct et_stream *stream);

/* Drops a layer's reference, at its teardown and no sooner: a write that is due in the turn in
 * which the layer is freed must still happen. Needs no enter. */
void et_layer_let_go(struct et_stream *below);

/* Tells the layers above `below` that it has sent some output. */
void et_layer_note_sent(struct et_stream *below);

/* How much more the stream below takes under its write high mark. Call with it entered. */
static inline size_t
et_layer_output_room(const struct et_stream *stream)
{
	return et_room_under(&stream->below->bev.wm_write, &stream->below->output);
}

/* Whether a layer sits on `stream` and has its callbacks. */
bool et_layer_rides_on(const struct et_stream *stream);

/* The write timeout covers bytes that were handed down too, since that is where they get stuck. The
 * first call is for after handing some down, and the second for the transport's table. */
void et_layer_note_backlog(struct et_stream *stream);
void et_layer_sent_below(struct et_stream *stream);

#endif
