/* What the files of this folder share about reading and writing. */
#ifndef ET_STREAM_SOCKET_IO_H
#define ET_STREAM_SOCKET_IO_H

#include "stream/socket/descriptor.h"

/* While the kind is in doubt, these are the calls that raise no SIGPIPE. */
static inline enum et_buffer_io
et_descriptor_calls(const struct et_stream *stream)
{
	return stream->descriptor.kind == ET_KIND_PLAIN ? ET_IO_PLAIN : ET_IO_SOCKET;
}

/* A transfer's result, with -EAGAIN in place of a failure that another try will get past. */
ssize_t et_descriptor_retry_or_fail(struct et_stream *stream, ssize_t result);

bool et_descriptor_is_datagram(const struct et_stream *stream);

/* read.c */

/* The read event runs. */
void et_read_run(struct et_stream *stream);

/* Books a read for the next turn if input waits that the kernel does not know of; else takes the
 * booking back. The stream is watching for input. */
void et_read_check_leftover(struct et_stream *stream);
void et_read_cancel_leftover(struct et_stream *stream);

void et_read_again(struct et_stream *stream);

/* Discards the rest of a message that exceeded a read. */
void et_read_drop_message(struct et_stream *stream);

/* Frees all that is left over. */
void et_read_discard(struct et_stream *stream);

/* write.c */

/* Adds the write event, to be tried or polled. 0 or -1. */
int et_write_start(struct et_stream *stream);

/* The write event is being deleted. */
void et_write_stop(struct et_stream *stream);

/* The write event runs. */
void et_write_run(struct et_stream *stream);

/* Reading was armed just now, so it goes ahead of a write that waits. */
void et_write_follow_read(struct et_stream *stream);

/* Keeps a queued write from going before the poll, if the program could tell. */
void et_write_check_settings(struct et_stream *stream);

#endif
