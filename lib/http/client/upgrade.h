/* Handing a client's connection over to another protocol. */
#ifndef ET_HTTP_CLIENT_UPGRADE_H
#define ET_HTTP_CLIENT_UPGRADE_H

#include <event2/http.h>

/* Frees the connection and its requests with no callback, and leaves its bufferevent to the caller:
 * with no callbacks or timeouts, and with any input that came after the response. */
void et_http_free_but_bufferevent(struct evhttp_connection *conn);

#endif
