#include "allowed.h"

#include <stdlib.h>
#include <string.h>

/* How each one's row begins. test/twin_rows looks for them. */
static const char *const rows[DIFFERENCES] = {
	[UNCAPPED_WRITES] = "Size of a write to a TCP or Unix stream socket",
	[UNPOLLED_WRITES] = "When such a socket is written",
	[RELAY_READS] = "Size of a read",
	[LOW_MARK_READS] = "Size of a read",
	[HIGH_MARK_BACK_OFF] = "Input left at the high mark",
	[CLEARED_TIMEOUT] = "A timeout cleared while idle",
	[FREE_STOPS_AT_ONCE] = "`bufferevent_free` inside a callback",
	[NO_SIGPIPE] = "Writing to a closed socket",
	[READ_AFTER_FAILED_WRITE] = "A failed write with input waiting",
	[LAYER_WRITE_TIMEOUT] = "Write timeout of a pair or filter",
	[PAIR_FINISHES_DATA] = "`BEV_FINISHED` on a pair with a high mark",
	[FLUSH_STARTS_NO_TIMEOUT] = "A flush into a pair's end that is not reading",
	[ENABLED_FILTER_MOVES_DATA] = "Enabling a filter",
	[FILTER_REFILLS_AT_MARK] = "A filter's read callback drains at the high mark",
	[END_WAITS_FOR_READ] = "EOF from beneath a filter",
	[ONE_RECORD_A_READ] = "Records in one read",
	[TLS_HIGH_MARK] = "Decrypted data held at the high mark",
	[TLS_KEEPS_ORDER] = "The last data and EOF",
	[TLS_DISABLED_APPEND] = "Appending while writing is disabled",
	[TLS_OUTPUT_AFTER_END] = "Output after close_notify",
	[TLS_END_COMES_ONCE] = "Events after the end",
	[TLS_HANDSHAKE_TURNS] = "Turns of a handshake",
	[TLS_FILTER_STAYS_PAUSED] = "Disabling a filter's writing",
	[TLS_FILTER_READS_LATER] = "Enabling a filter's reading",
	[TLS_FILTER_ENDS_ONCE] = "The event after close_notify",
	[TLS_CAPS] = "Caps on a TLS socket",
	[TLS_KEEPS_PRIORITY] = "A priority set before the handshake ends",
	[PIPELINED_INPUT] = "Pipelined input",
	[SHARED_WRITES] = "Each pipelined reply",
	[HEADER_TIME_LIMIT] = "No size limit by default, and no timeout on a server",
	[HALF_CLOSE_KEEPS_REPLIES] = "The read timeout or a half-close",
	[BODY_READS] = "A body is read 4096 bytes at a time",
};

bool
allowed(enum difference difference)
{
	const char *forbidden = getenv("TWIN_FORBID");
	return forbidden == NULL || strncmp(rows[difference], forbidden, strlen(forbidden)) != 0;
}
