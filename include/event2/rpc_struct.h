/** @file
 * The structures of evrpc that programs read or fill in. */
#ifndef EVENT2_RPC_STRUCT_H_INCLUDED_
#define EVENT2_RPC_STRUCT_H_INCLUDED_

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;
struct evhttp_request;
struct evrpc_base;
struct evrpc_req_generic;

/** The reply message is filled in. After any other outcome but UNSTARTED, it has been cleared. */
#define EVRPC_STATUS_ERR_NONE 0
/** Time ran out, or the connection failed before the whole response came. */
#define EVRPC_STATUS_ERR_TIMEOUT 1
/** The connection was refused, the status was not 2xx, or the reply could not be decoded. */
#define EVRPC_STATUS_ERR_BADPAYLOAD 2
/** Nothing was sent: an output hook terminated the call, or memory ran out. */
#define EVRPC_STATUS_ERR_UNSTARTED 3
/** An input hook terminated the call. */
#define EVRPC_STATUS_ERR_HOOKABORTED 4

/** How a client's call ended. It lasts until the callback returns. */
struct evrpc_status {
	int error;                       /**< An EVRPC_STATUS_ERR_ value. */
	struct evhttp_request *http_req; /**< The response; NULL for TIMEOUT and UNSTARTED. */
};

/** A procedure. A call gets 503 if one of its functions gives NULL or -1. */
struct evrpc {
	struct {
		struct evrpc *tqe_next;  /**< @private */
		struct evrpc **tqe_prev; /**< @private */
	} next;                          /**< Reserved. */

	const char *uri; /**< Its name, which follows "/.rpc." in the path. */

	void *(*request_new)(void *);                        /**< Makes an empty request. */
	void *request_new_arg;                               /**< For request_new. */
	void (*request_free)(void *);                        /**< Frees a request. */
	int (*request_unmarshal)(void *, struct evbuffer *); /**< Fills one from a body. */

	void *(*reply_new)(void *);                       /**< Makes an empty reply. */
	void *reply_new_arg;                              /**< For reply_new. */
	void (*reply_free)(void *);                       /**< Frees a reply. */
	int (*reply_complete)(void *);                    /**< Checks that one may be sent. */
	void (*reply_marshal)(struct evbuffer *, void *); /**< Writes one as a body. */

	void (*cb)(struct evrpc_req_generic *, void *); /**< The handler; set by registering. */
	void *cb_arg;                                   /**< For the handler. */
	struct evrpc_base *base;                        /**< Where it is registered. */
};

#ifdef __cplusplus
}
#endif

#endif
