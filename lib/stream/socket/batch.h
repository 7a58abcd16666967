/* Makes the early writes of many plain sockets in one system call, where io_uring was asked for. */
#ifndef ET_STREAM_SOCKET_BATCH_H
#define ET_STREAM_SOCKET_BATCH_H

#include "stream/stream.h"

/* Sends the output of `first`, whose write event is running, and of those queued behind it. It runs
 * nothing of the program's: each that was tried has the outcome in descriptor.batch_result, for its
 * own event to report. */
void et_batch_send(struct et_stream *first);

#endif
