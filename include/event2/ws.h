/**
 * @file event2/ws.h
 * The server's side of WebSockets (RFC 6455), as in libevent 2.2. Link with libevent_extra.
 * eventail.h adds a client, pings and broadcasts.
 *
 * Callbacks run on the loop's thread, and may send on, close or free any session.
 */
#ifndef EVENT2_WS_H_INCLUDED_
#define EVENT2_WS_H_INCLUDED_

#include <event2/visibility.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** This header's calls exist. */
#define EVENTAIL_HAVE_WEBSOCKETS 1

struct bufferevent;
struct evhttp_request;

/** A session with one peer. */
struct evws_connection;

/** A message of valid UTF-8. */
#define WS_TEXT_FRAME 0x1
/** A message of any bytes. */
#define WS_BINARY_FRAME 0x2

/** Closes without giving a code. */
#define WS_CR_NONE 0
/** The session has done its job. */
#define WS_CR_NORMAL 1000
/** The peer broke the protocol. */
#define WS_CR_PROTO_ERR 1002
/** A message was too long. */
#define WS_CR_DATA_TOO_BIG 1009

/** Receives one whole message of up to 10 MiB, by default. `type` is WS_TEXT_FRAME or
 * WS_BINARY_FRAME. `data` is never NULL, has no NUL after it, and lasts until the callback returns.
 */
typedef void (*ws_on_msg_cb)(struct evws_connection *ws, int type, const unsigned char *data,
                             size_t len, void *arg);

/** Runs once, just before the session is freed for any reason. Sending does nothing by then. */
typedef void (*ws_on_close_cb)(struct evws_connection *ws, void *arg);

/** Turns a request that a handler holds into a session. It answers 101 with the request's output
 * headers, and frees the request and its connection without their callbacks. Unless those headers
 * name a Sec-WebSocket-Protocol, the client's first is chosen. No callback runs inside this call.
 *
 * `options` is 0 or BEV_OPT_THREADSAFE. With that, other threads may send and close until the close
 * callback returns, and callbacks run with no lock held.
 *
 * On failure it returns NULL and the request has had its reply: 400 for a bad handshake, 426 for a
 * version other than 13, or 500 if memory or locks are lacking. */
EVENT2_EXPORT_SYMBOL struct evws_connection *
evws_new_session(struct evhttp_request *req, ws_on_msg_cb on_message, void *arg, int options);

/** Queues a copy of `text`, which must be UTF-8, as one message. A closing session ignores it. If
 * memory runs out the session closes, so that the peer never sees a gap. */
EVENT2_EXPORT_SYMBOL void evws_send_text(struct evws_connection *ws, const char *text);

/** The same for a binary message. */
EVENT2_EXPORT_SYMBOL void evws_send_binary(struct evws_connection *ws, const char *data,
                                           size_t len);

/** Queues a close frame and stops delivering messages. The loop frees the session once the output
 * is sent and the peer has closed, or after 10 s without progress. A `reason` that RFC 6455 keeps
 * off the wire counts as WS_CR_NONE. Further calls do nothing. */
EVENT2_EXPORT_SYMBOL void evws_close(struct evws_connection *ws, uint16_t reason);

/** Sets the close callback, or withdraws it with NULL. */
EVENT2_EXPORT_SYMBOL void evws_connection_set_closecb(struct evws_connection *ws,
                                                      ws_on_close_cb on_close, void *arg);

/** Runs the close callback and drops the connection now, with its unsent output and no close frame.
 * Call it on the loop's thread. evhttp_free does this to each of the server's sessions. */
EVENT2_EXPORT_SYMBOL void evws_connection_free(struct evws_connection *ws);

/** The session's transport, for setting timeouts and rate limits or measuring unsent output. Its
 * callbacks and the contents of its buffers are the session's. */
EVENT2_EXPORT_SYMBOL struct bufferevent *
evws_connection_get_bufferevent(struct evws_connection *ws);

#ifdef __cplusplus
}
#endif

#endif
