/* The differences from libevent that the twin tests let pass. Each has a row in
 * docs/differences.md. A program steers around one only behind a call to allowed(), and
 * TWIN_FORBID=words takes the allowance from the rows that begin with those words, to show what it
 * hides. */
#ifndef TEST_API_TWIN_ALLOWED_H
#define TEST_API_TWIN_ALLOWED_H

#include <stdbool.h>

enum difference {
	UNCAPPED_WRITES,
	UNPOLLED_WRITES,
	RELAY_READS,
	LOW_MARK_READS,
	HIGH_MARK_BACK_OFF,
	CLEARED_TIMEOUT,
	FREE_STOPS_AT_ONCE,
	NO_SIGPIPE,
	READ_AFTER_FAILED_WRITE,
	LAYER_WRITE_TIMEOUT,
	PAIR_FINISHES_DATA,
	FLUSH_STARTS_NO_TIMEOUT,
	ENABLED_FILTER_MOVES_DATA,
	FILTER_REFILLS_AT_MARK,
	END_WAITS_FOR_READ,
	ONE_RECORD_A_READ,
	TLS_HIGH_MARK,
	TLS_KEEPS_ORDER,
	TLS_DISABLED_APPEND,
	TLS_OUTPUT_AFTER_END,
	TLS_END_COMES_ONCE,
	TLS_FILTER_ENDS_ONCE,
	TLS_CAPS,
	TLS_HANDSHAKE_TURNS,
	TLS_FILTER_STAYS_PAUSED,
	TLS_FILTER_READS_LATER,
	TLS_KEEPS_PRIORITY,
	PIPELINED_INPUT,
	SHARED_WRITES,
	HEADER_TIME_LIMIT,
	HALF_CLOSE_KEEPS_REPLIES,
	BODY_READS,
	DIFFERENCES
};

bool allowed(enum difference difference);

#endif
