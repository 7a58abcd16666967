/** @file
 * Bufferevents as the 1.4 API spelled them. */
#ifndef EVENT2_BUFFEREVENT_COMPAT_H_INCLUDED_
#define EVENT2_BUFFEREVENT_COMPAT_H_INCLUDED_

#include <event2/bufferevent.h>
#include <event2/visibility.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @name Old names for the callback types
 * @{ */
#define evbuffercb bufferevent_data_cb /**< Now #bufferevent_data_cb. */
#define everrorcb bufferevent_event_cb /**< Now #bufferevent_event_cb. */
/** @} */

/** Wraps `fd` on the current base, with no options, and sets its callbacks. With no current base,
 * call bufferevent_base_set before using it. NULL on failure. */
EVENT2_EXPORT_SYMBOL
struct bufferevent *bufferevent_new(evutil_socket_t fd, evbuffercb readcb, evbuffercb writecb,
                                    everrorcb errorcb, void *cbarg);

/** bufferevent_set_timeouts in whole seconds, with 0 for none. */
EVENT2_EXPORT_SYMBOL
void bufferevent_settimeout(struct bufferevent *bev, int read_seconds, int write_seconds);

/** @name Old names for the event bits
 * @{ */
#define EVBUFFER_READ BEV_EVENT_READING    /**< Now #BEV_EVENT_READING. */
#define EVBUFFER_WRITE BEV_EVENT_WRITING   /**< Now #BEV_EVENT_WRITING. */
#define EVBUFFER_EOF BEV_EVENT_EOF         /**< Now #BEV_EVENT_EOF. */
#define EVBUFFER_ERROR BEV_EVENT_ERROR     /**< Now #BEV_EVENT_ERROR. */
#define EVBUFFER_TIMEOUT BEV_EVENT_TIMEOUT /**< Now #BEV_EVENT_TIMEOUT. */
/** @} */

/** @name Old names for the buffers
 * @{ */
#define EVBUFFER_INPUT(x) bufferevent_get_input(x)   /**< Now bufferevent_get_input(). */
#define EVBUFFER_OUTPUT(x) bufferevent_get_output(x) /**< Now bufferevent_get_output(). */
/** @} */

#ifdef __cplusplus
}
#endif

#endif
