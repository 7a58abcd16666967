/* Gathers a peer's frames into messages and control frames. It holds only what has arrived. */
#ifndef ET_WS_READER_H
#define ET_WS_READER_H

#include <event2/buffer.h>

#include "wire/utf8.h"
#include "wire/ws_frame.h"

struct et_ws_payload {
	char *data; /* May be NULL while it is empty. */
	size_t len, room;
	size_t lent;    /* Unless 0, it lies in the input, of which this much is to be drained. */
	uint8_t opcode; /* ET_WS_CONTINUATION until one has begun. */
};

struct et_ws_reader {
	enum et_ws_side sender;
	size_t max_message;
	bool may_lend; /* The input's bytes need no unmasking, or are ours to change. */

	/* These start as zeros. */
	struct et_ws_head frame; /* Its length is what has yet to come. */
	struct et_ws_payload message, control;
	struct et_utf8 text;
	bool in_frame;
};

/* Drains `input` up to the end of the next message or control frame, and hands that over in *whole
 * for the caller to free; or else lends a message where it lies. If input runs out first, *whole is
 * left alone. Returns 0, or the code to close with. */
enum et_ws_code et_ws_read(struct et_ws_reader *reader, struct evbuffer *input,
                           struct et_ws_payload *whole);

/* Takes back the block of the message that was just handed over, for the next one to fill. */
void et_ws_reader_reuse(struct et_ws_reader *reader, const struct et_ws_payload *message);

/* Frees what the next message has not used of such a block. */
void et_ws_reader_trim(struct et_ws_reader *reader);

void et_ws_reader_clear(struct et_ws_reader *reader);

#endif
