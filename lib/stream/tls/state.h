/* What the files of a TLS stream share. state.c explains the states, and alone changes them. */
#ifndef ET_STREAM_TLS_STATE_H
#define ET_STREAM_TLS_STATE_H

#include "stream/tls/io.h"

enum {
	ET_TLS_RECORD = 16384, /* The most plaintext in one. */
	ET_TLS_DIRECTION_BITS = BEV_EVENT_READING | BEV_EVENT_WRITING,
};

enum et_tls_phase {
	ET_TLS_UNBOUND,     /* There is no descriptor, so the engine is not called. */
	ET_TLS_FRESH,       /* The first handshake has taken no step. */
	ET_TLS_RESTART_DUE, /* The same, but the engine still has the connection before this one. */
	ET_TLS_HANDSHAKING,
	ET_TLS_OPEN,
	ET_TLS_RENEGOTIATING, /* At the program's request, so it is told when that is over. */
};

enum et_tls_read_state {
	ET_TLS_READ_WAITING,  /* The lower layer will say when there is input. */
	ET_TLS_READ_BUFFERED, /* There is input that it will not announce again. */
	ET_TLS_READ_ENDED,    /* Only `read_end` is left to deliver. */
};

enum et_tls_write_state {
	ET_TLS_WRITE_READY,
	ET_TLS_WRITE_PARTIAL, /* The library holds part of a record, and can start nothing else. */
	ET_TLS_WRITE_STALLED, /* Output waits for a later handshake. */
	ET_TLS_WRITE_FAILED,  /* With `write_error`. Nothing more can be sent. */
};

enum et_tls_call_state {
	ET_TLS_IDLE,
	ET_TLS_IN_CALL,     /* The engine or a buffer is running, and may call the program. */
	ET_TLS_INTERRUPTED, /* The program has freed the stream or set its descriptor from there. */
	ET_TLS_STALE,       /* It has been freed, or that descriptor has yet to take effect. */
};

/* An event that is kept for later. `what` is 0 for none. */
struct et_tls_event {
	short what;
	int err;
};

/* A new descriptor starts with a blank one. */
struct et_tls_connection {
	enum et_tls_phase phase;
	enum et_tls_read_state reading;
	enum et_tls_write_state writing;

	/* What TLS itself waits for, whatever the program has enabled: EV_READ for a handshake, and
	 * EV_WRITE for anything but the program's output. See also et_tls_note_switch. */
	short needs;

	struct et_tls_event lower_end; /* The lower layer's last event. It waits behind its data. */
	struct et_tls_event read_end;  /* What the program hears after the last data. */
	int write_error;

	/* The front of the output that is encrypted but unsent. It stays there, because programs
	 * take an empty output to mean that they may close. */
	uint32_t encrypted;
	uint32_t retry_len;   /* A write that was put off must be repeated with the same bytes. */
	uint32_t reply_bytes; /* Unsent bytes that the engine wrote while reading. */
	bool socket_may_have_input; /* This step was for input, and has not emptied the socket. */
};

struct et_tls {
	struct et_stream stream;
	const struct et_tls_engine *engine;
	struct et_tls_connection connection;
	enum et_tls_call_state call;
	enum bufferevent_ssl_state role;
	unsigned flags;  /* BUFFEREVENT_SSL_ */
	char *file_data; /* A copy that the library may come back for. NULL between writes. */
	struct et_tls_session session; /* Last, since the engine's own state follows it. */
};

static inline struct et_tls *
et_tls_of(struct et_stream *stream)
{
	return (struct et_tls *)stream;
}

static inline bool
et_tls_is_filter(const struct et_tls *tls)
{
	return tls->stream.below != NULL;
}

static inline bool
et_tls_has_own_io(const struct et_tls *tls)
{
	return tls->session.io->library_references == 0;
}

/* Ciphertext that the socket has not taken. Always 0 for a filter. */
static inline size_t
et_tls_unsent(const struct et_tls *tls)
{
	return et_buffer_length(&tls->session.io->unsent);
}

/* The first handshake is yet to succeed. It may have failed. */
static inline bool
et_tls_awaits_handshake(const struct et_tls *tls)
{
	return tls->connection.phase < ET_TLS_OPEN && tls->role != BUFFEREVENT_SSL_OPEN;
}

static inline bool
et_tls_is_shaking_hands(const struct et_tls *tls)
{
	return et_tls_awaits_handshake(tls) && tls->connection.reading != ET_TLS_READ_ENDED;
}

static inline bool
et_tls_is_in_call(const struct et_tls *tls)
{
	return tls->call == ET_TLS_IN_CALL || tls->call == ET_TLS_INTERRUPTED;
}

/* If not, the step must stop: the library's object and the descriptor may be gone. */
static inline bool
et_tls_may_go_on(const struct et_tls *tls)
{
	return tls->call <= ET_TLS_IN_CALL;
}

/* state.c: the transitions */

/* Begins a connection, or with `is_bound` false waits for one. A stream that was made OPEN keeps
 * the write that it has begun. */
void et_tls_start(struct et_tls *tls, bool is_bound);

/* Drops the connection. What was encrypted for it and not sent will be encrypted again. */
void et_tls_forget(struct et_tls *tls);

/* Has a filter begin a new connection when the peer next speaks. */
void et_tls_await_restart(struct et_tls *tls);

void et_tls_note_handshake_step(struct et_tls *tls);
void et_tls_note_renegotiation(struct et_tls *tls);
void et_tls_note_open(struct et_tls *tls);

/* The program is about to enable or disable directions in the first handshake. */
void et_tls_note_switch(struct et_tls *tls, short directions, bool on);

void et_tls_set_need(struct et_tls *tls, short need, bool on);

/* These two leave a direction that has ended or failed as it is. */
void et_tls_set_buffered(struct et_tls *tls, bool is_buffered);
void et_tls_set_writing(struct et_tls *tls, enum et_tls_write_state state);

void et_tls_end_reading(struct et_tls *tls, short what, int err);
void et_tls_fail_writing(struct et_tls *tls, int err);

/* Around a change to a buffer, whose callbacks are the program's. */
void et_tls_begin_call(struct et_tls *tls);
void et_tls_end_call(struct et_tls *tls);

/* The same around engine calls. These enter the stream below too, since its buffers are used. */
void et_tls_begin_engine_call(struct et_tls *tls);
void et_tls_end_engine_call(struct et_tls *tls);

/* Stops the step that is under way, and any other until et_tls_start. */
void et_tls_interrupt(struct et_tls *tls);

/* Starts or stops watching each direction to match the states. */
void et_tls_update(struct et_tls *tls);

/* transport.c */

/* Comes last in each step. A descriptor that was set in the step takes effect here. */
void et_tls_end_step(struct et_tls *tls);

/* NULL for a stream of another kind. */
struct et_tls *et_tls_from_bufferevent(struct bufferevent *bev);

/* handshake.c */

/* A step of the first handshake, for input and for room. */
void et_tls_shake_hands(struct et_tls *tls);
void et_tls_shake_hands_on_room(struct et_tls *tls);

/* Goes on with a later handshake. True if there is none, or none that can start yet. */
bool et_tls_continue_handshake(struct et_tls *tls);

/* read.c */

/* The step for a lower layer that may have input. */
void et_tls_read(struct et_stream *stream);

/* The step for a stream below that has no more input to come. */
void et_tls_read_last(struct et_tls *tls, short what, int err);

/* Reads and delivers once more, before a failed write is reported. An end is left for later. */
void et_tls_read_before_error(struct et_tls *tls);

/* decrypt.c */

/* Decrypts one turn's records into the input. True if there were any. */
bool et_tls_decrypt(struct et_tls *tls);

/* A turn decrypts one record, and more while it has fewer bytes than this. Mostly 0 on a socket. */
size_t et_tls_read_budget(const struct et_tls *tls);

/* Whether there is input in the et_tls_io or in the library. */
bool et_tls_has_input(const struct et_tls *tls);

/* write.c */

/* The step for new output, or a lower layer that may have room. */
void et_tls_write(struct et_stream *stream);

/* The step for a graceful close: the transport's `finish`. */
int et_tls_finish(struct et_stream *stream);

/* encrypt.c */

/* Encrypts the output up to its first `limit` bytes, which then count as `encrypted`. False if the
 * engine stopped short. */
bool et_tls_encrypt(struct et_tls *tls, size_t limit);

/* socket.c. None of these does anything for a filter. */

bool et_tls_reads_ahead(const struct et_tls *tls);

/* Reads ahead about what this turn will decrypt. False if the engine has nothing to look at. */
bool et_tls_read_ahead(struct et_tls *tls);

/* The et_tls_io's `refill`. */
void et_tls_refill(struct et_stream *stream, size_t wanted);

/* Sends what it can of the unsent ciphertext. A failure is recorded, and not reported. */
void et_tls_flush(struct et_tls *tls);

/* Moves the unsent ciphertext to memory of its own size. */
void et_tls_compact_unsent(struct et_tls *tls);

/* How much plaintext the socket is likely to take now, in whole records; at least one. */
size_t et_tls_socket_room(const struct et_tls *tls);

/* endings.c */

/* In place of et_tls_end_engine_call. It also applies the engine's result to the states. */
void et_tls_take_result(struct et_tls *tls, enum et_tls_result result, enum et_direction direction);

void et_tls_note_lower_end(struct et_tls *tls, short what, int err);

/* Ends both directions, for the engine must not be called again. */
void et_tls_abort(struct et_tls *tls, short what, int err);

/* The event for the program when the lower layer has reported `what` and no close_notify came
 * before it. This also sets the error codes to match. */
short et_tls_event_for_loss(struct et_tls *tls, short what, int err);

/* These two update the stream, and then call the program. */
void et_tls_report_read_end(struct et_tls *tls);
void et_tls_report_write_error(struct et_tls *tls, bool reading_had_ended);

#endif
