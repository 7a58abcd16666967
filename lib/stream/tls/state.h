/* What the parts of a TLS stream share. */
#ifndef ET_STREAM_TLS_STATE_H
#define ET_STREAM_TLS_STATE_H

#include "stream/tls/wire.h"

enum {
	ET_TLS_RECORD = 16384, /* The most plaintext in one. */
	ET_TLS_DIRECTIONS = BEV_EVENT_READING | BEV_EVENT_WRITING,
};

/* What is known of one connection. A new descriptor starts with a blank one. */
struct et_tls_progress {
	bool in_first_handshake;
	bool stalled;       /* Output waits for a later handshake. */
	bool renegotiating; /* The program asked for that one, and is told when it ends. */
	bool wants_input;   /* For a handshake. */
	bool wants_room;    /* For anything but the program's output. */
	bool unread;        /* There is input that the carrier will not announce again. */
	bool half_sent;     /* The library holds part of a record, and can start nothing else. */
	bool owes_close_notify;
	bool has_spoken;   /* The engine has been called. */
	bool must_restart; /* The engine still has the connection before this one. */
	bool may_fetch; /* This step was prompted by input, and has not yet emptied the socket. */
	short disabled; /* By the program, since the first handshake's last step. */

	short carrier_end; /* The carrier's last event, which waits behind its data. */
	short ending;      /* The event that follows the last data. */
	int carrier_err, ending_err;
	int write_err; /* Nothing more can be sent. */

	/* The front of the output that is encrypted but unsent. It stays there, because programs
	 * take an empty output to mean that they may close. */
	uint32_t sealed;
	uint32_t retry_len; /* A write that was put off must be repeated with the same bytes. */
	uint32_t replies;   /* Unsent bytes that the engine wrote while reading. */
};

struct et_tls {
	struct et_stream stream;
	const struct et_tls_engine *engine;
	struct et_tls_session session;
	struct et_tls_progress progress;
	char *staged; /* File data that the library may come back for. NULL between writes. */
	uint8_t role;
	uint8_t flags;
	bool is_bound; /* To a carrier. Until then the engine is not called. */
	bool busy; /* The engine, or a buffer's callback, is running and may call the program. */
	bool interrupted; /* The stream was freed, or got another descriptor while busy. */
};

static inline struct et_tls *
et_tls_of(struct et_stream *stream)
{
	return (struct et_tls *)stream;
}

/* What the stream below holds is its own business. */
static inline size_t
et_tls_unsent(const struct et_tls *tls)
{
	return et_buffer_length(&tls->session.wire->own_out);
}

static inline bool
et_tls_is_shaking_hands(const struct et_tls *tls)
{
	return tls->progress.in_first_handshake && tls->progress.ending == 0;
}

/* If not, the library's object and the descriptor may be gone. */
static inline bool
et_tls_may_go_on(const struct et_tls *tls)
{
	return !tls->interrupted;
}

/* Around engine calls. The stream below is entered too, since its buffers are the wire's. */
static inline void
et_tls_begin(struct et_tls *tls)
{
	if (tls->stream.below != NULL)
		et_stream_enter(tls->stream.below);
	tls->busy = tls->session.wire->in_engine = tls->progress.has_spoken = true;
}

static inline void
et_tls_end(struct et_tls *tls)
{
	tls->busy = tls->session.wire->in_engine = false;
	if (tls->stream.below != NULL)
		et_stream_leave(tls->stream.below);
}

static inline bool
et_tls_has_input(const struct et_tls *tls)
{
	return et_buffer_length(tls->session.wire->in) > 0 ||
	       tls->engine->holds_input(tls->session.handle);
}

/* tls.c */

/* The transport's `rebound`. While the stream is busy it only interrupts, and must be called again.
 */
void et_tls_rebound(struct et_stream *stream);

/* tls_state.c */

/* Starts or stops watching to match the progress. */
void et_tls_settle(struct et_tls *tls);

/* In place of et_tls_end: it also records what the engine's last result means for the stream. */
void et_tls_conclude(struct et_tls *tls, enum et_tls_result result, enum et_direction direction);

void et_tls_note_carrier_end(struct et_tls *tls, short what, int err);
void et_tls_stop_reading(struct et_tls *tls, short what, int err);
void et_tls_stop_writing(struct et_tls *tls, int err);

/* Stops both, for the engine must not be called again. Its alert gets one chance to leave. */
void et_tls_break_off(struct et_tls *tls, short what, int err);

/* What the program hears when the carrier has reported `what` with no close_notify before it. */
short et_tls_event_for_loss(struct et_tls *tls, short what, int err);

/* These two settle, and then call the program. */
void et_tls_report_ending(struct et_tls *tls);
void et_tls_report_write_failure(struct et_tls *tls, bool after_ending);

/* tls_steps.c */

/* For the transport's table. */
void et_tls_pull(struct et_stream *stream);
void et_tls_push(struct et_stream *stream);
int et_tls_finish(struct et_stream *stream);

/* The stream below has no more input to come. The program hears of that after the data. */
void et_tls_take_end_below(struct et_tls *tls, short what, int err);

/* The wire's `fetch`. */
void et_tls_fetch(struct et_stream *stream, size_t wanted);

/* tls_records.c. Two run between begin and end, and give the result that stopped them. */

/* Decrypts a turn's records into the input. Adds to *records. */
enum et_tls_result et_tls_open_records(struct et_tls *tls, size_t *records);

/* How much a turn may decrypt beyond its first record: all for a filter, and mostly 0 otherwise. */
size_t et_tls_read_budget(const struct et_tls *tls);

/* Encrypts up to `limit` more bytes of the output, which become `sealed`. */
enum et_tls_result et_tls_seal_records(struct et_tls *tls, size_t limit);

#endif
