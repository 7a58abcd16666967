#include "http/message/names.h"

#include <string.h>

#include "sys/compiler.h"

/* In the order of their bits. */
static const char methods[][sizeof "PROPPATCH"] = {
	"GET",   "POST",     "HEAD",      "PUT",   "DELETE", "OPTIONS", "TRACE", "CONNECT",
	"PATCH", "PROPFIND", "PROPPATCH", "MKCOL", "LOCK",   "UNLOCK",  "COPY",  "MOVE",
};

ev_uint32_t
et_http_method_named(struct et_span name)
{
	if (name.len == 0 || name.len >= sizeof methods[0])
		return 0;
	for (size_t i = 0; i < ET_COUNT(methods); i++) {
		if (methods[i][0] == name.data[0] && methods[i][name.len] == '\0' &&
		    memcmp(methods[i], name.data, name.len) == 0)
			return 1U << i;
	}
	return 0;
}

struct evhttp_ext_method
et_http_method_of_type(ev_uint32_t type)
{
	struct evhttp_ext_method method = { .type = type };
	for (size_t i = 0; i < ET_COUNT(methods) && method.method == NULL; i++) {
		if (type == 1U << i)
			method.method = methods[i];
	}
	if (type == EVHTTP_REQ_POST || type == EVHTTP_REQ_PUT)
		method.flags = EVHTTP_METHOD_HAS_BODY;
	return method;
}

/* The spellings that libevent's clients see today, which are older than RFC 9110's. */
static const struct {
	int code;
	const char *text;
} reasons[] = {
	{ 200, "OK" },
	{ 100, "Continue" },
	{ 101, "Switching Protocols" },
	{ 201, "Created" },
	{ 202, "Accepted" },
	{ 203, "Non-Authoritative Information" },
	{ 204, "No Content" },
	{ 205, "Reset Content" },
	{ 206, "Partial Content" },
	{ 300, "Multiple Choices" },
	{ 301, "Moved Permanently" },
	{ 302, "Found" },
	{ 303, "See Other" },
	{ 304, "Not Modified" },
	{ 305, "Use Proxy" },
	{ 307, "Temporary Redirect" },
	{ 400, "Bad Request" },
	{ 401, "Unauthorized" },
	{ 402, "Payment Required" },
	{ 403, "Forbidden" },
	{ 404, "Not Found" },
	{ 405, "Method Not Allowed" },
	{ 406, "Not Acceptable" },
	{ 407, "Proxy Authentication Required" },
	{ 408, "Request Time-out" },
	{ 409, "Conflict" },
	{ 410, "Gone" },
	{ 411, "Length Required" },
	{ 412, "Precondition Failed" },
	{ 413, "Request Entity Too Large" },
	{ 414, "Request-URI Too Large" },
	{ 415, "Unsupported Media Type" },
	{ 416, "Requested range not satisfiable" },
	{ 417, "Expectation Failed" },
	{ 500, "Internal Server Error" },
	{ 501, "Not Implemented" },
	{ 502, "Bad Gateway" },
	{ 503, "Service Unavailable" },
	{ 504, "Gateway Time-out" },
	{ 505, "HTTP Version not supported" },
};

const char *
et_http_usual_reason(int code)
{
	static const char *const classes[] = { "Informational", "Success", "Redirection",
		                               "Client Error", "Server Error" };
	for (size_t i = 0; i < ET_COUNT(reasons); i++) {
		if (reasons[i].code == code)
			return reasons[i].text;
	}
	return code >= 100 && code <= 599 ? classes[code / 100 - 1] : "Unknown Status Class";
}
