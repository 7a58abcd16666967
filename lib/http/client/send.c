/* Writing a request. Nothing is added to its headers but a Content-Length. */
#include "http/client/connection.h"

#include <errno.h>
#include <event2/buffer.h>

#include "http/message/names.h"
#include "http/message/writer.h"
#include "http/output.h"

struct evhttp_ext_method
et_client_method(const struct evhttp_connection *conn, ev_uint32_t type)
{
	struct evhttp_ext_method method = et_http_method_of_type(type);
	if (method.method != NULL || conn->ext_method_cb == NULL)
		return method;
	if (conn->ext_method_cb(&method) != 0 || method.type != type ||
	    (method.method != NULL && !et_http_is_token(et_span_of(method.method))))
		method.method = NULL;
	return method;
}

static int
write_request(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct et_http_client *client = et_client_side(conn);
	struct evhttp_ext_method method = et_client_method(conn, req->type);
	struct et_header_summary given = et_header_scan(req->output_headers);
	size_t length = evbuffer_get_length(req->output_buffer);
	bool needs_length = (length > 0 || (method.flags & EVHTTP_METHOD_HAS_BODY)) &&
	                    !given.has_length && !given.has_coding;
	bool holds_body = given.expects_continue && length > 0 && et_request_is_1_1(req);
	client->request_closes = given.close || (!et_request_is_1_1(req) && !given.keep_alive);
	client->upload = holds_body ? ET_UPLOAD_AWAITS_CONTINUE : ET_UPLOAD_QUEUED;

	if (given.has_proxy_connection)
		evhttp_remove_header(req->output_headers, "Proxy-Connection");
	if (method.method == NULL || (needs_length && et_http_add_content_length(req, length)) ||
	    et_http_write_request_head(conn, req, method.method))
		return -ENOMEM;
	return holds_body ? 0 : et_http_write_body(conn, req->output_buffer);
}

int
et_client_send_request(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_http_begin_output(conn);
	int err = write_request(conn, req);
	et_http_end_output(conn);
	return err;
}

int
et_client_send_held_body(struct evhttp_connection *conn, struct evhttp_request *req)
{
	et_assert(et_client_side(conn)->upload == ET_UPLOAD_AWAITS_CONTINUE);
	et_client_side(conn)->upload = ET_UPLOAD_QUEUED;
	et_http_begin_output(conn);
	int err = et_http_write_body(conn, req->output_buffer);
	et_http_end_output(conn);
	return err;
}
