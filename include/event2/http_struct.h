/** @file
 * The visible part of a request, for old programs that reach into it. The fields are the live
 * state. The object is larger than this, so only the library can make one. */
#ifndef EVENT2_HTTP_STRUCT_H_INCLUDED_
#define EVENT2_HTTP_STRUCT_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/http.h>
#include <event2/util.h>

#ifdef __cplusplus
extern "C" {
#endif

/** @name Bits of a request's `flags` @{ */
#define EVHTTP_REQ_OWN_CONNECTION 0x0001 /**< It came in on a server's connection. */
#define EVHTTP_PROXY_REQUEST 0x0002      /**< It is addressed to a proxy. */
#define EVHTTP_USER_OWNED 0x0004         /**< Set by evhttp_request_own. */
#define EVHTTP_REQ_DEFER_FREE 0x0008     /**< Reserved; never set. */
#define EVHTTP_REQ_NEEDS_FREE 0x0010     /**< Reserved; never set. */
/** @} */

/** A request and its response. Its strings are blocks from the library's allocator, freed with
 * it. */
struct evhttp_request {
	struct {
		struct evhttp_request *tqe_next;  /**< The one after it, or NULL. */
		struct evhttp_request **tqe_prev; /**< The pointer that leads to it. */
	} next;                                   /**< Its place in the connection's queue. */

	struct evhttp_connection *evcon; /**< NULL once it has left its connection. */
	int flags;                       /**< The bits above. */

	struct evkeyvalq *input_headers;  /**< From the peer. */
	struct evkeyvalq *output_headers; /**< For the peer. */

	char *remote_host;       /**< On a server, the client's numeric address. */
	ev_uint16_t remote_port; /**< On a server, the client's port. */
	char *host_cache;        /**< Kept for evhttp_request_get_host. */

	enum evhttp_request_kind kind; /**< EVHTTP_RESPONSE once the response is under way. */
	enum evhttp_cmd_type type;     /**< The method. */

	size_t headers_size; /**< Bytes of head and trailers read, line ends aside. */
	size_t body_size;    /**< Bytes of body read. */

	char *uri;                    /**< The target as written. */
	struct evhttp_uri *uri_elems; /**< On a server, its parts. */

	char major; /**< The version's first digit, as a number. */
	char minor; /**< Its second. A client may set both to send HTTP/1.0. */

	int response_code;        /**< The status. */
	char *response_code_line; /**< Its phrase. */

	struct evbuffer *input_buffer; /**< The body from the peer. */
	ev_int64_t ntoread;            /**< Bytes still due in this body or chunk; -1 if unknown. */
	unsigned chunked : 1;          /**< The body at hand is in chunks. */
	unsigned userdone : 1;         /**< The program has nothing more to send. */

	struct evbuffer *output_buffer; /**< The body for the peer. */

	void (*cb)(struct evhttp_request *, void *);         /**< The completion callback. */
	void *cb_arg;                                        /**< For it and the next three. */
	void (*chunk_cb)(struct evhttp_request *, void *);   /**< Told of body data. */
	int (*header_cb)(struct evhttp_request *, void *);   /**< Told of the headers. */
	void (*error_cb)(enum evhttp_request_error, void *); /**< Told of a failure. */

	void (*on_complete_cb)(struct evhttp_request *, void *); /**< Told of a written reply. */
	void *on_complete_cb_arg;                                /**< For that one. */
};

#ifdef __cplusplus
}
#endif

#endif
