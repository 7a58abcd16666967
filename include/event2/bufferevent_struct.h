/** @file
 * The visible part of a bufferevent, for old programs that reach into it. The fields are the live
 * state. The object is larger than this, so only the library can make one. */
#ifndef EVENT2_BUFFEREVENT_STRUCT_H_INCLUDED_
#define EVENT2_BUFFEREVENT_STRUCT_H_INCLUDED_

#include <event2/event-config.h>

#include <sys/types.h>

#include <event2/bufferevent.h>
#include <event2/event_struct.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

/** The two marks of one direction; see bufferevent_setwatermark. */
struct event_watermark {
	size_t low;  /**< The number of bytes in the buffer at which the callback is due. */
	size_t high; /**< The number at which filling it pauses, or 0 for no limit. */
};

/** A buffered stream. */
struct bufferevent {
	struct event_base *ev_base;           /**< As given; NULL stands for the current base. */
	const struct bufferevent_ops *be_ops; /**< Opaque, and the same for all of one kind. */

	struct event ev_read;  /**< On a socket, pending while it waits to read. Else a timer. */
	struct event ev_write; /**< On a socket, pending while it waits to write. Else a timer. */

	struct evbuffer *input;  /**< What has arrived. */
	struct evbuffer *output; /**< What is still to leave. */

	struct event_watermark wm_read;  /**< The marks on `input`. */
	struct event_watermark wm_write; /**< The marks on `output`. */

	bufferevent_data_cb readcb;   /**< May be assigned directly. */
	bufferevent_data_cb writecb;  /**< May be assigned directly. */
	bufferevent_event_cb errorcb; /**< The event callback. May be assigned directly. */
	void *cbarg;                  /**< Passed to all three. */

	struct timeval timeout_read;  /**< Zero for none. */
	struct timeval timeout_write; /**< Zero for none. */

	short enabled; /**< EV_READ and EV_WRITE, as the program asked. */
};

#ifdef __cplusplus
}
#endif

#endif
