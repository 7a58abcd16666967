/* The opening handshake of RFC 6455 section 4.2. */
#ifndef ET_WS_HANDSHAKE_H
#define ET_WS_HANDSHAKE_H

#include <event2/http.h>

/* Checks the request and adds the output headers of a 101. Returns 0, or a status to refuse with.
 */
int et_ws_prepare_answer(struct evhttp_request *req);

void et_ws_refuse(struct evhttp_request *req, int status);

/* Gives a client's request its headers, and then `more`. `subprotocols` and `more` may be NULL.
 * 0, -EINVAL or -ENOMEM. */
int et_ws_prepare_request(struct evhttp_request *req, const char *host, const char *subprotocols,
                          const struct evkeyvalq *more);

/* NULL if a 101 completes that request's handshake, and then the subprotocol, if any, is lent.
 * Otherwise it says what is wrong. */
const char *et_ws_check_answer(const struct evhttp_request *req, const char **subprotocol);

#endif
