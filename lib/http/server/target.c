/* What a request line means to a server: its method and its target. */
#include "http/server/server.h"

#include <errno.h>

#include "http/message/names.h"
#include "sys/alloc.h"
#include "wire/http_head.h"

/* A program written for libevent 2.1 sets all of these to be given every method, and expects the
 * last of them for any that is unknown. */
enum { BITS_BEYOND_PATCH = 0xfe00 };

static enum et_read_step
ask_about_method(evhttp_ext_method_cb ask, struct evhttp_request *req, struct et_span name)
{
	char *copy = et_strmemdup(name.data, name.len);
	if (copy == NULL)
		return ET_STEP_NO_MEMORY;
	struct evhttp_ext_method method = { .method = copy };
	bool known = ask(&method) == 0;
	bool meddled = known && (method.flags != 0 || method.method == NULL ||
	                         strcmp(method.method, copy) != 0);
	et_free(copy);
	req->type = known ? method.type : 0;
	return meddled ? ET_STEP_MALFORMED : ET_STEP_GO_ON;
}

/* A method that nobody knows leaves the type 0, which no mask allows. */
static enum et_read_step
take_method(struct evhttp_connection *conn, struct evhttp_request *req, struct et_span name)
{
	req->type = et_http_method_named(name);
	if (req->type != 0)
		return ET_STEP_GO_ON;
	if (conn != NULL && conn->ext_method_cb != NULL)
		return ask_about_method(conn->ext_method_cb, req, name);
	if (conn == NULL || (et_server_side(conn)->server->allowed_methods & BITS_BEYOND_PATCH) ==
	                            BITS_BEYOND_PATCH)
		req->type = EVHTTP_REQ_MAX;
	return ET_STEP_GO_ON;
}

/* Parses "//" and `text`, so that the text starts with an authority, which may be empty. */
static struct evhttp_uri *
parse_from_authority(const char *text)
{
	size_t size = strlen(text) + 1;
	char *reference = et_malloc(2 + size);
	if (reference == NULL)
		return NULL;
	reference[0] = reference[1] = '/';
	memcpy(reference + 2, text, size);
	struct evhttp_uri *uri = evhttp_uri_parse_with_flags(reference, EVHTTP_URI_NONCONFORMANT);
	et_free(reference);
	return uri;
}

static struct evhttp_uri *
parse_target(const struct evhttp_request *req)
{
	if (req->type == EVHTTP_REQ_CONNECT) {
		struct evhttp_uri *uri = parse_from_authority(req->uri);
		if (uri == NULL || evhttp_uri_get_path(uri)[0] == '\0' ||
		    evhttp_uri_set_path(uri, "") == 0)
			return uri;
		evhttp_uri_free(uri);
		return NULL;
	}
	if (req->uri[0] == '/' && req->uri[1] == '/') { /* In a request, that is a path. */
		struct evhttp_uri *uri = parse_from_authority(req->uri);
		if (uri != NULL)
			evhttp_uri_set_host(uri, NULL);
		return uri;
	}
	return evhttp_uri_parse_with_flags(req->uri, EVHTTP_URI_NONCONFORMANT);
}

static bool
names_another_server(struct evhttp *http, const struct evhttp_uri *uri)
{
	const char *scheme = evhttp_uri_get_scheme(uri);
	if (scheme == NULL)
		return false;
	const char *host = evhttp_uri_get_host(uri);
	return host != NULL &&
	       (et_http_is_word(et_span_of(scheme), "http") ||
	        et_http_is_word(et_span_of(scheme), "https")) &&
	       et_http_find_host(http, host) == NULL;
}

enum et_read_step
et_http_take_request_line(struct evhttp_connection *conn, struct evhttp_request *req,
                          struct et_span line)
{
	struct et_http_request_line parsed;
	if (!et_http_parse_request_line(line, &parsed))
		return ET_STEP_MALFORMED;
	req->major = parsed.version.major;
	req->minor = parsed.version.minor;
	enum et_read_step step = take_method(conn, req, parsed.method);
	if (step != ET_STEP_GO_ON)
		return step;

	if ((req->uri = et_strmemdup(parsed.target.data, parsed.target.len)) == NULL)
		return ET_STEP_NO_MEMORY;
	errno = 0;
	if ((req->uri_elems = parse_target(req)) == NULL)
		return errno == ENOMEM ? ET_STEP_NO_MEMORY : ET_STEP_MALFORMED;
	if (conn != NULL && names_another_server(et_server_side(conn)->server, req->uri_elems))
		req->flags |= EVHTTP_PROXY_REQUEST;
	return ET_STEP_GO_ON;
}
