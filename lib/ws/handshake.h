/* The opening handshake of RFC 6455 section 4.2. */
#ifndef ET_WS_HANDSHAKE_H
#define ET_WS_HANDSHAKE_H

#include <event2/http.h>

/* Checks the request and adds the output headers of a 101. Returns 0, or a status to refuse with.
 */
int et_ws_prepare_answer(struct evhttp_request *req);

void et_ws_refuse(struct evhttp_request *req, int status);

#endif
