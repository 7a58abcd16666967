/* What a TLS library's adapter implements, and what it may call.
 *
 * A stream decides when to shake hands, read and write. It does so through an *engine*, a table of
 * calls into one TLS library. The engine moves ciphertext through the stream's et_tls_io, and so
 * never sees a socket.
 *
 * The exception is *own I/O*: a library may have to reach the descriptor itself, for kernel TLS or
 * because the program set it up so. An engine that always uses the et_tls_io can ignore that. */
#ifndef ET_STREAM_TLS_ENGINE_H
#define ET_STREAM_TLS_ENGINE_H

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>

#include "stream/tls/failure.h"

enum {
	ET_TLS_MAX_ERROR_CODES = 3,
	ET_TLS_MAX_EMPTY_RECORDS = 8, /* That one read passes over. */
};

enum et_tls_result {
	ET_TLS_DONE,
	ET_TLS_WANT_READ,
	ET_TLS_WANT_WRITE,
	ET_TLS_CALL_AGAIN,   /* A read has no data yet, but the library holds more input. */
	ET_TLS_DATA_FIRST,   /* A later handshake cannot go on until the program has read. */
	ET_TLS_CLOSE_NOTIFY, /* The peer has sent it. */
	ET_TLS_EOF,          /* The input ended without close_notify. Writes can go on. */
	ET_TLS_FATAL_EOF,    /* The same, but the library now refuses to write. */
	ET_TLS_IO_ERROR,     /* See the session's io_error. */
	ET_TLS_PROTOCOL_ERROR,
};

struct et_tls_io;

/* What a stream and its engine share. An engine that has state of its own makes this the first
 * member of a larger struct, which starts zeroed. */
struct et_tls_session {
	void *handle; /* The library's object. */
	struct et_tls_io *io;

	/* The library's codes for the last failure, oldest first, which the program may ask for. */
	unsigned long error_codes[ET_TLS_MAX_ERROR_CODES];
	uint8_t error_code_count;
	struct et_tls_failure failure; /* The engine sets this with ET_TLS_PROTOCOL_ERROR. */

	bool classic_io; /* The engine may make no system call that libevent would not. */
	int io_error;    /* The errno value for ET_TLS_IO_ERROR. */
	uint32_t own_read, own_written; /* Bytes of own I/O that rate limits have yet to count. */
};

/* The calls that return an int give 0 or -errno. Any call that takes a session may run the
 * program's callbacks. */
struct et_tls_engine {
	size_t session_size;

	/* Setting up */

	/* Has the library use `io`, or else do its own I/O on `fd`, which is -1 for a filter. It
	 * should choose its own I/O, if it can, when `prefer_own_io` is set. */
	int (*attach)(void *handle, struct et_tls_io *io, evutil_socket_t fd, bool prefer_own_io);

	/* Moves own I/O to another descriptor. */
	int (*set_fd)(void *handle, evutil_socket_t fd);

	/* Forgets the connection, and gets ready for a first handshake. */
	int (*restart)(void *handle, enum bufferevent_ssl_state role);

	void (*free)(void *handle);

	/* Handshakes */

	/* Takes the first handshake as far as it can go. */
	enum et_tls_result (*handshake)(struct et_tls_session *session);

	/* Asks for a later handshake, which continue_handshake carries out. */
	int (*renegotiate)(struct et_tls_session *session);

	/* A quick test. False means that no later handshake or key update is under way. */
	bool (*may_be_in_handshake)(void *handle);

	/* Goes on with a later handshake, if there is one, and takes none of the program's data. */
	enum et_tls_result (*continue_handshake)(struct et_tls_session *session);

	/* Data. With ET_TLS_DONE, *len becomes the count. */

	/* Gives at most one record. It passes over only a few records that hold no data, and then
	 * gives ET_TLS_WANT_READ even if input is left. */
	enum et_tls_result (*read)(struct et_tls_session *session, void *data, size_t *len);

	/* Makes one record. After ET_TLS_WANT_READ or _WRITE it is called with the same bytes. */
	enum et_tls_result (*write)(struct et_tls_session *session, const void *data, size_t *len);

	/* Whether extents must reach `write` as they are: each is a datagram, or a retry needs the
	 * same address. */
	bool (*writes_in_place)(const struct et_tls_session *session);

	/* The plaintext that is left of the record being read. */
	size_t (*pending)(void *handle);

	/* Whether the library holds any input, decrypted or not. */
	bool (*holds_input)(void *handle);

	/* Ending */

	/* Sends close_notify, or the rest of it. It does not wait for the peer's. */
	enum et_tls_result (*shutdown)(struct et_tls_session *session);

	/* Whether the program has told the library to take the end of input for close_notify. */
	bool (*ignores_eof)(void *handle);

	/* The stream has met ET_TLS_FATAL_EOF or ET_TLS_IO_ERROR before the library did. Sets the
	 * error codes that the library would have given. */
	void (*set_error_codes)(struct et_tls_session *session, enum et_tls_result result);
};

/* An engine that uses the et_tls_io says so in one of two ways. Otherwise it does its own I/O. */

/* The library uses `io` only while the stream lives. */
ET_PRIVATE_EXPORT void et_tls_io_borrow(struct et_tls_io *io);

/* The library keeps `io` until it releases it, which may be after the stream is freed. If `old` is
 * not NULL, its bytes move to `io` and it is released. */
ET_PRIVATE_EXPORT void et_tls_io_acquire(struct et_tls_io *io, struct et_tls_io *old);
ET_PRIVATE_EXPORT void et_tls_io_release(struct et_tls_io *io);

/* As read and write, but with -errno. Inside an engine call they use the stream's buffers. When the
 * program calls the library itself, before or after freeing the stream, they reach the descriptor.
 */
ET_PRIVATE_EXPORT ev_ssize_t et_tls_io_read(struct et_tls_io *io, void *data, size_t len);
ET_PRIVATE_EXPORT ev_ssize_t et_tls_io_write(struct et_tls_io *io, const void *data, size_t len);

ET_PRIVATE_EXPORT bool et_tls_io_is_filter(const struct et_tls_io *io);

/* -1 for a filter. */
ET_PRIVATE_EXPORT evutil_socket_t et_tls_io_fd(const struct et_tls_io *io);

/* How many bytes wait to be read (EV_READ) or sent (EV_WRITE). */
ET_PRIVATE_EXPORT size_t et_tls_io_buffered(struct et_tls_io *io, short direction);

#endif
