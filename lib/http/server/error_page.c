/* Error replies and their pages. */
#include "http/server/server.h"

#include <event2/buffer.h>

#include "sys/alloc.h"

/* Writes a page around text that has been escaped, and gives a negative result on failure. */
typedef int page_writer(struct evbuffer *page, int code, const char *escaped);

static int
write_status_page(struct evbuffer *page, int code, const char *reason)
{
	return evbuffer_add_printf(page,
	                           "<HTML><HEAD>\n<TITLE>%d %s</TITLE>\n</HEAD><BODY>\n"
	                           "<H1>%s</H1>\n</BODY></HTML>\n",
	                           code, reason, reason);
}

static int
write_not_found_page(struct evbuffer *page, int code, const char *target)
{
	return evbuffer_add_printf(page,
	                           "<html><head><title>404 Not Found</title></head>"
	                           "<body><h1>Not Found</h1><p>The requested URL %s was "
	                           "not found on this server.</p></body></html>\n",
	                           target);
}

static bool
program_writes_page(struct evhttp *http, struct evhttp_request *req, struct evbuffer *page)
{
	return http->error_page_cb != NULL &&
	       http->error_page_cb(req, page, req->response_code, req->response_code_line,
	                           http->error_page_arg) >= 0 &&
	       evbuffer_get_length(page) > 0;
}

static bool
write_stock_page(struct evbuffer *page, page_writer *write, int code, const char *text)
{
	evbuffer_drain(page, SIZE_MAX);
	char *escaped = evhttp_htmlescape(text);
	bool written = escaped != NULL && write(page, code, escaped) >= 0;
	et_free(escaped);
	return written;
}

/* The stock page quotes `subject`, or else the reason. */
static bool
append_page(struct evhttp *http, struct evhttp_request *req, page_writer *write,
            const char *subject)
{
	struct evbuffer *page = evbuffer_new();
	if (page == NULL)
		return false;
	bool written = program_writes_page(http, req, page) ||
	               write_stock_page(page, write, req->response_code,
	                                subject ? subject : req->response_code_line);
	written = written && evbuffer_add_buffer(req->output_buffer, page) == 0;
	evbuffer_free(page);
	return written;
}

static bool
add_page_headers(struct evkeyvalq *headers)
{
	et_header_remove_all(headers, "Connection");
	return (evhttp_find_header(headers, "Content-Type") != NULL ||
	        et_header_append_text(headers, "Content-Type", "text/html") == 0) &&
	       et_header_append_text(headers, "Connection", "close") == 0;
}

static void
send_page(struct evhttp_request *req, int code, const char *reason, page_writer *write,
          const char *subject)
{
	struct evhttp_connection *conn = et_http_ready_for_whole(req);
	if (conn == NULL)
		return;
	et_http_set_status(conn, req, code, reason);
	req->major = req->minor = 1;
	evhttp_clear_headers(req->output_headers);

	et_request_pin(req);
	bool written = !et_server_side(conn)->broken &&
	               append_page(et_server_side(conn)->server, req, write, subject);
	if (et_http_connection_of(req) != NULL && et_exchange_state(conn) < ET_EXCHANGE_STREAMING) {
		if (!written || !add_page_headers(req->output_headers))
			et_exchange_mark_broken(conn);
		et_reply_of(req)->is_last = true;
		et_http_send_whole(conn, req);
	}
	et_request_unpin(req);
}

void
evhttp_send_error(struct evhttp_request *req, int code, const char *reason)
{
	struct et_http_lock *lock = et_request_lock(req);
	send_page(req, code, reason, write_status_page, NULL);
	et_http_unlock(lock);
}

void
et_http_send_not_found(struct evhttp_request *req)
{
	send_page(req, HTTP_NOTFOUND, NULL, write_not_found_page, req->uri);
}
