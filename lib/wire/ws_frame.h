/* WebSocket frames and keys (RFC 6455). */
#ifndef ET_WIRE_WS_FRAME_H
#define ET_WIRE_WS_FRAME_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/span.h"

enum et_ws_opcode {
	ET_WS_CONTINUATION = 0,
	ET_WS_TEXT = 1,
	ET_WS_BINARY = 2,
	ET_WS_CLOSE = 8, /* Control frames start here. */
	ET_WS_PING = 9,
	ET_WS_PONG = 10,
};

enum et_ws_code {
	ET_WS_NO_CODE = 0,
	ET_WS_GOING_AWAY = 1001,
	ET_WS_PROTOCOL_ERROR = 1002,
	ET_WS_CODE_ABSENT = 1005, /* This and the next are reported, and never sent. */
	ET_WS_ABNORMAL = 1006,
	ET_WS_BAD_TEXT = 1007,
	ET_WS_TOO_BIG = 1009,
	ET_WS_INTERNAL_ERROR = 1011,
	ET_WS_TRY_LATER = 1013,
};

enum { ET_WS_LONGEST_HEAD = 14, ET_WS_LONGEST_CONTROL = 125 };
enum { ET_WS_NONCE_SIZE = 16, ET_WS_KEY_SIZE = 25, ET_WS_ACCEPT_SIZE = 29 };

/* A client masks each frame, and a server none. */
enum et_ws_side { ET_WS_CLIENT, ET_WS_SERVER };

struct et_ws_head {
	uint64_t length;
	uint8_t mask[4];
	uint8_t opcode;
	bool final;
};

/* Takes the head of a frame off the front of `in`, which moves only on ET_DONE. */
enum et_parse et_ws_take_head(struct et_span *in, enum et_ws_side sender, struct et_ws_head *head);

/* Writes the head of a final frame, and returns its size. `mask` is four bytes, or NULL. */
size_t et_ws_format_head(enum et_ws_opcode opcode, uint64_t length, const uint8_t *mask,
                         uint8_t out[static ET_WS_LONGEST_HEAD]);

/* Masks or unmasks the next piece of a payload into `out`, which may be where it lies, and turns
 * `mask` for the piece after it. */
void et_ws_unmask(uint8_t mask[static 4], struct et_span piece, char *out);

bool et_ws_may_send_code(unsigned code);

/* The code that answers a close frame with this payload: its own, or what is wrong with it. */
uint16_t et_ws_answer_close(struct et_span payload);

/* Writes a Sec-WebSocket-Key string. */
void et_ws_format_key(const uint8_t nonce[static ET_WS_NONCE_SIZE],
                      char key[static ET_WS_KEY_SIZE]);

/* Writes the Sec-WebSocket-Accept string. False unless `key` is 16 bytes in base64. */
bool et_ws_accept_key(const char *key, char accept[static ET_WS_ACCEPT_SIZE]);

#endif
