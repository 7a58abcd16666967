#include "http/message/writer.h"

#include <errno.h>
#include <event2/buffer.h>

#include "http/connection.h"
#include "sys/text.h"
#include "wire/http_chunk.h"
#include "wire/http_head.h"

/* For a first line's version, code, spaces and ending, and the blank line. */
enum { FIRST_LINE_ROOM = 48 };

static inline char *
put_on_one_line(char *at, const char *text)
{
	for (;;) {
		size_t len = strcspn(text, "\r\n");
		at = et_write_bytes(at, text, len);
		if (text[len] == '\0')
			return at;
		*at++ = ' ';
		text += len + 1;
	}
}

static inline char *
put_number(char *at, int number)
{
	if (number >= 0 && number <= 9) {
		*at = (char)('0' + number);
		return at + 1;
	}
	if (number < 0)
		*at++ = '-';
	return et_write_decimal(at, number < 0 ? -(int64_t)number : number);
}

static char *
put_version(char *at, const struct evhttp_request *req)
{
	at = put_number(et_write_text(at, "HTTP/"), req->major);
	return put_number(et_write_text(at, "."), req->minor);
}

/* Room for the headers and for a first line with `text_len` bytes of strings. */
static char *
reserve_head(struct evhttp_connection *conn, const struct evhttp_request *req, size_t text_len,
             struct evbuffer_iovec *room)
{
	size_t size = FIRST_LINE_ROOM + text_len;
	const struct evkeyval *header;
	TAILQ_FOREACH(header, req->output_headers, next)
		size += strlen(header->key) + strlen(header->value) + strlen(": \r\n");
	return evbuffer_reserve_space(conn->bev->output, (ev_ssize_t)size, room, 1) == 1
	               ? room->iov_base
	               : NULL;
}

static int
finish_head(struct evhttp_connection *conn, const struct evhttp_request *req, char *at,
            struct evbuffer_iovec *room)
{
	const struct evkeyval *header;
	TAILQ_FOREACH(header, req->output_headers, next) {
		at = put_on_one_line(et_write_text(at, "\r\n"), header->key);
		at = put_on_one_line(et_write_text(at, ": "), header->value);
	}
	room->iov_len = (size_t)(et_write_text(at, "\r\n\r\n") - (char *)room->iov_base);
	return evbuffer_commit_space(conn->bev->output, room, 1) ? -ENOMEM : 0;
}

int
et_http_write_request_head(struct evhttp_connection *conn, const struct evhttp_request *req,
                           const char *method)
{
	struct evbuffer_iovec room;
	char *at = reserve_head(conn, req, strlen(method) + strlen(req->uri), &room);
	if (at == NULL)
		return -ENOMEM;
	at = et_write_text(put_on_one_line(at, method), " ");
	at = et_write_text(put_on_one_line(at, req->uri), " ");
	return finish_head(conn, req, put_version(at, req), &room);
}

int
et_http_write_response_head(struct evhttp_connection *conn, const struct evhttp_request *req)
{
	struct evbuffer_iovec room;
	char *at = reserve_head(conn, req, strlen(req->response_code_line), &room);
	if (at == NULL)
		return -ENOMEM;
	at = et_write_text(put_version(at, req), " ");
	at = et_write_text(put_number(at, req->response_code), " ");
	return finish_head(conn, req, put_on_one_line(at, req->response_code_line), &room);
}

int
et_http_write_text(struct evhttp_connection *conn, const char *text)
{
	return evbuffer_add(conn->bev->output, text, strlen(text)) ? -ENOMEM : 0;
}

int
et_http_write_body(struct evhttp_connection *conn, struct evbuffer *body)
{
	return evbuffer_add_buffer(conn->bev->output, body) ? -ENOMEM : 0;
}

int
et_http_write_chunk(struct evhttp_connection *conn, struct evbuffer *body)
{
	size_t size = evbuffer_get_length(body);
	if (size == 0)
		return 0;
	char line[ET_HTTP_CHUNK_LINE_ROOM];
	if (evbuffer_add(conn->bev->output, line, et_http_format_chunk_size(size, line)) ||
	    et_http_write_body(conn, body))
		return -ENOMEM;
	return et_http_write_text(conn, "\r\n");
}

int
et_http_add_content_length(struct evhttp_request *req, size_t length)
{
	char digits[ET_MAX_DIGITS];
	struct et_span value = { digits, (size_t)(et_write_decimal(digits, length) - digits) };
	return et_header_append(req->output_headers, et_span_of("Content-Length"), value);
}
