/* Many plain sockets' transfers in one system call, where io_uring was asked for; see batch.c.
 * Neither call runs anything of the program's. */
#ifndef ET_STREAM_SOCKET_BATCH_H
#define ET_STREAM_SOCKET_BATCH_H

#include "stream/stream.h"

/* Sends the output of `first`, whose early write is running, and of those queued behind it. Each
 * that was tried has the outcome in descriptor.batch_result, for its own event to report. */
void et_batch_send(struct et_stream *first);

/* Receives for `first`, whose read event is running, and for those queued behind it. Each that got
 * something has it in descriptor.received, for its own event to deliver. */
void et_batch_receive(struct et_stream *first);

/* In place of a read, for a stream that has descriptor.received. It gives what a read would. */
ssize_t et_batch_take_received(struct et_stream *stream, struct evbuffer *buf, size_t limit);

/* The descriptor is being replaced: its bytes go to the input, and its ending is forgotten. */
void et_batch_hand_over_received(struct et_stream *stream);

#endif
