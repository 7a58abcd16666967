/* Two calls that libevent exports but does not declare. Programs link to them to parse a message's
 * head with no connection, as the fuzzers of Bitcoin and its forks do. The request's `kind` says
 * which sort of message it is. Each line that is read leaves the buffer, even a malformed one. */
#include <event2/buffer.h>

#include "buffer/front.h"
#include "http/client/connection.h"
#include "http/server/server.h"

enum result { MALFORMED = -1, NEED_MORE = 0, DONE = 1 };

EVENT2_EXPORT_SYMBOL int evhttp_parse_firstline_(struct evhttp_request *req, struct evbuffer *in);
EVENT2_EXPORT_SYMBOL int evhttp_parse_headers_(struct evhttp_request *req, struct evbuffer *in);

/* Lends the first line. The caller drains `*size` bytes, whatever the result. */
static enum result
peek_line(struct evbuffer *in, struct et_span *line, size_t *size)
{
	ev_ssize_t lf = evbuffer_search_eol(in, NULL, NULL, EVBUFFER_EOL_LF).pos;
	*size = (size_t)(lf + 1);
	if (lf < 0)
		return NEED_MORE;
	struct evbuffer_iovec front;
	if (et_buffer_front(in, *size, &front) != 0)
		return MALFORMED;
	return et_http_take_line(&(struct et_span){ front.iov_base, *size }, line) == ET_DONE
	               ? DONE
	               : MALFORMED;
}

int
evhttp_parse_firstline_(struct evhttp_request *req, struct evbuffer *in)
{
	struct et_span line;
	size_t size;
	enum result result = peek_line(in, &line, &size);
	if (result == DONE) {
		req->headers_size = line.len;
		enum et_read_step step = req->kind == EVHTTP_REQUEST
		                                 ? et_http_take_request_line(NULL, req, line)
		                                 : et_http_take_status_line(NULL, req, line);
		result = step == ET_STEP_GO_ON ? DONE : MALFORMED;
	}
	evbuffer_drain(in, size);
	return result;
}

/* NEED_MORE until the blank line. */
static enum result
take_header_line(struct evhttp_request *req, struct et_span line, struct et_header_fold *fold)
{
	if (line.len == 0)
		return DONE;
	req->headers_size += line.len;
	struct et_http_field field;
	if (!et_http_parse_field(line, &field) ||
	    (field.doubtful_name && req->kind == EVHTTP_REQUEST))
		return MALFORMED;
	return et_header_add_field(req->input_headers, &field, fold) ? MALFORMED : NEED_MORE;
}

int
evhttp_parse_headers_(struct evhttp_request *req, struct evbuffer *in)
{
	struct et_header_fold fold = { 0 };
	enum result result;
	size_t size;
	do {
		struct et_span line;
		result = peek_line(in, &line, &size);
		if (result == DONE)
			result = take_header_line(req, line, &fold);
		evbuffer_drain(in, size);
	} while (result == NEED_MORE && size > 0);
	return result;
}
