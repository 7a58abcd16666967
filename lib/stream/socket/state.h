/* What a stream keeps about its descriptor. Other folders only embed it. */
#ifndef ET_STREAM_SOCKET_STATE_H
#define ET_STREAM_SOCKET_STATE_H

#include "event/early_write.h"
#include "sys/socket.h"

/* See write.c, which alone changes it. */
enum et_write_state { ET_WRITE_IDLE, ET_WRITE_QUEUED, ET_WRITE_TRYING, ET_WRITE_POLLING };

/* See connect.c, which alone changes it. */
enum et_connect_state { ET_CONNECT_IDLE, ET_CONNECT_LOOKING_UP, ET_CONNECT_ATTEMPTING };

struct et_connect {
	enum et_connect_state state;
	int dns_error;
	bool socket_is_known; /* The program has asked for its number. */

	/* By name */
	struct et_connector *connector; /* NULL otherwise. */
	int last_family;                /* Of the latest attempt, or AF_UNSPEC. */
	bool socket_is_ours;            /* The program gave none. */
};

struct et_descriptor {
	enum et_socket_kind kind; /* Asked on first need. ET_KIND_PLAIN under classic I/O. */

	/* write.c */
	enum et_write_state write_state;
	int batch_result; /* Of a write that a batch has made: bytes, -errno, or 0 for none. */

	/* read.c */
	bool read_again;   /* The next turn runs the read callback in place of a read. */
	bool has_leftover; /* `leftover` may be listed. */
	struct et_leftover leftover;
	struct evbuffer *message;     /* The rest of one that exceeded a read. Usually NULL. */
	struct et_received *received; /* What a batch has received for the next read, or NULL. */

	struct et_connect connect;
};

#endif
