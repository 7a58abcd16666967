/* The names of methods and status codes. */
#ifndef ET_HTTP_MESSAGE_NAMES_H
#define ET_HTTP_MESSAGE_NAMES_H

#include <event2/http.h>

#include "wire/span.h"

/* The bit of a built-in method, or 0. */
ev_uint32_t et_http_method_named(struct et_span name);

/* A built-in method. For any other type its `method` is NULL. */
struct evhttp_ext_method et_http_method_of_type(ev_uint32_t type);

/* Never NULL. */
const char *et_http_usual_reason(int code);

#endif
