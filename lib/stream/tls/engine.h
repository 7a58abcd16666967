/* The seam between TLS streams and a TLS library. The library's adapter supplies an engine, and
 * does its I/O through a wire. */
#ifndef ET_STREAM_TLS_ENGINE_H
#define ET_STREAM_TLS_ENGINE_H

#include <sys/types.h>

#include <event2/bufferevent_ssl.h>
#include <event2/event.h>

#include "sys/compiler.h"

enum { ET_TLS_MOST_REASONS = 3 };

enum et_tls_result {
	ET_TLS_DONE,
	ET_TLS_WANT_READ,
	ET_TLS_WANT_WRITE,
	ET_TLS_DATA_FIRST,     /* A handshake cannot go on until the program has read. */
	ET_TLS_CLOSED,         /* By close_notify. */
	ET_TLS_INPUT_ENDED,    /* The carrier ended without one, and writes can go on. */
	ET_TLS_CUT,            /* The same, but they cannot. */
	ET_TLS_CARRIER_FAILED, /* With errno. */
	ET_TLS_FAILED,
};

/* Ciphertext on its way. It lasts as long as the stream or the library uses it. */
struct et_tls_wire;

/* What becomes of the signal when the library does its own I/O. */
enum et_tls_sigpipe { ET_TLS_SIGPIPE_UNKNOWN, ET_TLS_SIGPIPE_LEFT, ET_TLS_SIGPIPE_HELD };

struct et_tls_session {
	void *handle; /* The library's object. */
	struct et_tls_wire *wire;
	uint32_t reasons[ET_TLS_MOST_REASONS]; /* Its codes for the last failure, oldest first. */
	uint8_t reason_count;
	uint8_t sigpipe;
	uint32_t own_read, own_written; /* By the library's own I/O, and not yet charged. */
};

/* The first four set errno when they fail. */
struct et_tls_engine {
	/* Has the library use `wire`, or else do its own I/O on `fd`, as it must if `wire` is NULL.
	 */
	bool (*attach)(void *handle, struct et_tls_wire *wire, evutil_socket_t fd);

	/* For a library that does its own I/O. */
	bool (*set_fd)(void *handle, evutil_socket_t fd);

	/* Forgets the connection, and gets ready for a first handshake. */
	bool (*restart)(void *handle, enum bufferevent_ssl_state role);

	/* Asks for a later handshake, which `resume` carries out. */
	bool (*renegotiate)(void *handle);

	enum et_tls_result (*handshake)(struct et_tls_session *session);

	/* If not, there is no later handshake. */
	bool (*may_need_resuming)(void *handle);

	/* Goes on with a later handshake, if there is one, and takes none of the program's data. */
	enum et_tls_result (*resume)(struct et_tls_session *session);

	/* These two move one record of data at most. A read passes over only a few that hold none,
	 * and then gives ET_TLS_WANT_READ though input is left. With ET_TLS_DONE, *len becomes the
	 * count. */
	enum et_tls_result (*read)(struct et_tls_session *session, void *data, size_t *len);
	enum et_tls_result (*write)(struct et_tls_session *session, const void *data, size_t *len);

	/* Whether each write is a message, or the library may keep its address for a retry. */
	bool (*writes_in_place)(const struct et_tls_session *session);

	/* Sends close_notify, unless that has been done. */
	enum et_tls_result (*shutdown)(struct et_tls_session *session, bool was_put_off);

	/* What is left of the record that is being read. */
	size_t (*pending)(void *handle);

	/* Whether the library holds any input, decrypted or not. */
	bool (*holds_input)(void *handle);

	/* Whether the library is set to take the carrier's end for close_notify. */
	bool (*ignores_cut)(void *handle);

	void (*free)(void *handle);

	uint32_t carrier_reason; /* Its code for a failed system call. */
	uint32_t cut_reasons[2]; /* Those that it would give with ET_TLS_CUT. */
};

struct et_tls_plan {
	const struct et_tls_engine *engine;
	void *handle;
	enum bufferevent_ssl_state role;
	int options;
};

/* A stream on `below`, or if that is NULL on `fd`. On failure the handle is still the caller's. */
ET_PRIVATE_EXPORT struct bufferevent *et_tls_new(const struct et_tls_plan *plan,
                                                 struct event_base *base, evutil_socket_t fd,
                                                 struct bufferevent *below);

/* NULL for a stream of another kind. Hold the stream's lock to use the reasons. */
ET_PRIVATE_EXPORT struct et_tls_session *et_tls_session_of(struct bufferevent *bev);

/* Returns the BUFFEREVENT_SSL_ flags as they were; EV_UINT64_MAX for a stream of another kind. */
ET_PRIVATE_EXPORT uint64_t et_tls_change_flags(struct bufferevent *bev, unsigned set,
                                               unsigned clear);

/* 0 or -1. */
ET_PRIVATE_EXPORT int et_tls_renegotiate(struct bufferevent *bev);

/* The library starts to use `wire`, which takes over what `old` holds unless that is NULL. */
ET_PRIVATE_EXPORT void et_tls_wire_plug(struct et_tls_wire *wire, struct et_tls_wire *old);
ET_PRIVATE_EXPORT void et_tls_wire_unplug(struct et_tls_wire *wire);

/* As read and write, but with -errno. Inside an engine call they only use buffers. When the program
 * calls the library itself, before or after freeing the stream, they reach the descriptor. */
ET_PRIVATE_EXPORT ssize_t et_tls_wire_read(struct et_tls_wire *wire, void *data, size_t len);
ET_PRIVATE_EXPORT ssize_t et_tls_wire_write(struct et_tls_wire *wire, const void *data, size_t len);

ET_PRIVATE_EXPORT bool et_tls_wire_is_filter(const struct et_tls_wire *wire);

/* -1 for a filter. */
ET_PRIVATE_EXPORT evutil_socket_t et_tls_wire_fd(const struct et_tls_wire *wire);

/* How many bytes wait to be read (EV_READ) or sent (EV_WRITE). */
ET_PRIVATE_EXPORT size_t et_tls_wire_waiting(struct et_tls_wire *wire, short direction);

#endif
