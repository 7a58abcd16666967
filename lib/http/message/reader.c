#include "http/message/reader.h"

#include <errno.h>
#include <event2/buffer.h>
#include <limits.h>

#include "buffer/front.h"
#include "buffer/pack.h"
#include "http/input.h"
#include "sys/alloc.h"
#include "wire/http_chunk.h"
#include "wire/http_head.h"

enum {
	HEADER_OVERHEAD = 96, /* About what a header's three blocks take beyond its text. */
	HEADER_MEMORY = 112,  /* The same, with the least that an allocator gives. */
	LONGEST_CHUNK_LINE = 8192,
	CHUNKS_AHEAD = 16,
	MOST_BYTES_AHEAD = 64 * 1024,
};

static bool
reads_lines(enum et_read_phase phase)
{
	return phase >= ET_READ_FIRST_LINE && phase <= ET_READ_TRAILERS;
}

static bool
line_fits(const struct evhttp_connection *conn, size_t len)
{
	switch (conn->reader.phase) {
	case ET_READ_CHUNK_SIZE:
		return len <= LONGEST_CHUNK_LINE;
	case ET_READ_CHUNK_END:
		return len == 0;
	default:
		return conn->reader.head_cost + len <= conn->limits.head.bytes;
	}
}

static bool
body_fits(const struct evhttp_connection *conn, const struct evhttp_request *req, uint64_t more)
{
	if (!conn->limits.body.is_default || req->chunk_cb == NULL)
		return conn->reader.body_length + more <= conn->limits.body.bytes;
	return !conn->reader.whole_chunks || more <= conn->limits.body.bytes;
}

static void
count_head_line(struct evhttp_connection *conn, struct evhttp_request *req, size_t len)
{
	req->headers_size += len;
	conn->reader.head_cost += len + (conn->limits.head.is_default ? HEADER_OVERHEAD : 0);
}

static bool
reads_responses(const struct evhttp_connection *conn)
{
	return conn->role->side == ET_HTTP_CLIENT;
}

static enum et_read_step
take_field(struct evhttp_connection *conn, struct evhttp_request *req, struct et_span line)
{
	struct et_http_field field;
	if (!et_http_parse_field(line, &field) || (field.doubtful_name && !reads_responses(conn)))
		return ET_STEP_MALFORMED;
	count_head_line(conn, req, line.len);

	if (conn->reader.phase == ET_READ_TRAILERS)
		return ET_STEP_GO_ON;
	/* A folded value's room doubles. */
	conn->reader.memory += field.name.len > 0 ? line.len + HEADER_MEMORY : 2 * line.len;
	int err = et_header_add_field(req->input_headers, &field, &conn->reader.fold);
	if (err)
		return err == -ENOMEM ? ET_STEP_NO_MEMORY : ET_STEP_MALFORMED;
	return ET_STEP_GO_ON;
}

static enum et_read_step
take_first_line(struct evhttp_connection *conn, struct evhttp_request *req, struct et_span line)
{
	if (line.len == 0) { /* Skipped, but not without end. */
		conn->reader.head_cost++;
		return ET_STEP_GO_ON;
	}
	count_head_line(conn, req, line.len);
	conn->reader.phase = ET_READ_FIELDS;
	conn->reader.memory += 2 * line.len; /* The target is kept whole, and in its parts. */
	return conn->role->first_line(conn, req, line);
}

static enum et_read_step
take_chunk_size(struct evhttp_connection *conn, struct evhttp_request *req, struct et_span line)
{
	if (reads_responses(conn)) { /* Servers leave blank lines, and pad sizes with spaces. */
		if (line.len == 0)
			return ET_STEP_GO_ON;
		line = et_http_skip_blanks(line);
	}
	int64_t size;
	if (!et_http_parse_chunk_size(line, &size))
		return ET_STEP_MALFORMED;
	conn->reader.chunk_has_cr = et_http_line_has_cr(line);
	req->ntoread = size;
	conn->reader.chunk_size = size;
	conn->reader.phase = size > 0 ? ET_READ_CHUNK : ET_READ_TRAILERS;
	return body_fits(conn, req, size) ? ET_STEP_GO_ON : ET_STEP_TOO_LARGE;
}

static enum et_read_step
take_line(struct evhttp_connection *conn, struct evhttp_request *req, struct et_span line)
{
	struct et_http_reader *reader = &conn->reader;
	if (line.len > 0 && (reader->phase == ET_READ_FIELDS || reader->phase == ET_READ_TRAILERS))
		return take_field(conn, req, line);

	switch (reader->phase) {
	case ET_READ_FIRST_LINE:
		return take_first_line(conn, req, line);
	case ET_READ_FIELDS:
		reader->summary = et_header_scan(req->input_headers);
		reader->phase = ET_READ_FINISHED;
		return ET_STEP_HEAD;
	case ET_READ_CHUNK_SIZE:
		return take_chunk_size(conn, req, line);
	case ET_READ_CHUNK_END:
		reader->phase = ET_READ_CHUNK_SIZE;
		/* A sender that writes CRLF has miscounted if its CR went into the data. */
		return reader->chunk_has_cr && !et_http_line_has_cr(line) ? ET_STEP_MALFORMED
		                                                          : ET_STEP_GO_ON;
	default:
		reader->phase = ET_READ_FINISHED;
		return ET_STEP_GO_ON;
	}
}

/* Makes the first line contiguous once it is all there. The buffer remembers how far it has
 * searched, so a line that arrives slowly is still scanned only once. */
static enum et_read_step
gather_line(struct evhttp_connection *conn, struct evbuffer *input)
{
	ev_ssize_t lf = evbuffer_search_eol(input, NULL, NULL, EVBUFFER_EOL_LF).pos;
	if (lf < 0) {
		size_t len = evbuffer_get_length(input); /* The last byte may be the CR. */
		return len == 0 || line_fits(conn, len - 1) ? ET_STEP_NEED_MORE : ET_STEP_MALFORMED;
	}
	conn->reader.mid_line = false;
	struct evbuffer_iovec line;
	return et_buffer_front(input, (size_t)lf + 1, &line) == 0 ? ET_STEP_GO_ON
	                                                          : ET_STEP_NO_MEMORY;
}

/* Takes what lines it can from the input's first extent, where they lie. */
static enum et_read_step
read_lines(struct evhttp_connection *conn, struct evhttp_request *req, struct evbuffer *input)
{
	struct evbuffer_iovec extent;
	int err = et_buffer_front(input, 1, &extent);
	if (err != 0)
		return err == -EAGAIN ? ET_STEP_NEED_MORE : ET_STEP_NO_MEMORY;

	struct et_span rest = { extent.iov_base, extent.iov_len }, line;
	enum et_read_step step = ET_STEP_GO_ON;
	while (step == ET_STEP_GO_ON && rest.len > 0 && reads_lines(conn->reader.phase)) {
		enum et_parse parse = et_http_take_line(&rest, &line);
		if (parse == ET_NEED_MORE) {
			conn->reader.mid_line = true;
			break;
		}
		step = parse == ET_DONE && line_fits(conn, line.len) ? take_line(conn, req, line)
		                                                     : ET_STEP_MALFORMED;
	}
	evbuffer_drain(input, extent.iov_len - rest.len);
	return step;
}

/* Whether the body stays in the request for now, rather than go straight to a chunk callback. */
static bool
collects_body(const struct et_http_reader *reader, const struct evhttp_request *req)
{
	return req->chunk_cb == NULL || reader->whole_chunks;
}

static bool
take_piece(struct et_http_reader *reader, struct evhttp_request *req, struct evbuffer *input,
           size_t len)
{
	if (!collects_body(reader, req))
		return evbuffer_remove_buffer(input, req->input_buffer, len) == (int)len;
	ssize_t gained = et_buffer_pack(input, req->input_buffer, len);
	reader->memory += (size_t)ET_MAX(gained, 0);
	return gained >= 0;
}

static size_t
available(const struct evhttp_request *req, const struct evbuffer *input)
{
	size_t len = evbuffer_get_length(input);
	uint64_t due = ET_MIN((uint64_t)req->ntoread, INT_MAX);
	return len < due ? len : (size_t)due;
}

static enum et_read_step
read_body(struct evhttp_connection *conn, struct evhttp_request *req, struct evbuffer *input)
{
	struct et_http_reader *reader = &conn->reader;
	bool to_eof = reader->phase == ET_READ_TO_EOF;
	size_t len = available(req, input);
	if (len == 0)
		return to_eof && et_http_input_has_ended(conn) ? ET_STEP_COMPLETE
		                                               : ET_STEP_NEED_MORE;
	if (!body_fits(conn, req, len))
		return ET_STEP_TOO_LARGE;
	if (!take_piece(reader, req, input, len))
		return ET_STEP_NO_MEMORY;

	reader->body_length += len;
	req->body_size += len;
	if (!to_eof && (req->ntoread -= (ev_int64_t)len) == 0)
		reader->phase =
			reader->phase == ET_READ_CHUNK ? ET_READ_CHUNK_END : ET_READ_FINISHED;
	bool deliverable = reader->phase != ET_READ_CHUNK || !reader->whole_chunks;
	return req->chunk_cb != NULL && deliverable ? ET_STEP_PIECE : ET_STEP_GO_ON;
}

static enum et_read_step
drop_excess(struct evhttp_request *req, struct evbuffer *input)
{
	size_t len = available(req, input);
	evbuffer_drain(input, len);
	req->ntoread -= (ev_int64_t)len;
	if (req->ntoread == 0)
		return ET_STEP_TOO_LARGE;
	return len > 0 ? ET_STEP_GO_ON : ET_STEP_NEED_MORE;
}

enum et_read_step
et_http_read(struct evhttp_connection *conn, struct evhttp_request *req)
{
	struct evbuffer *input = conn->bev->input;
	enum et_read_step step = ET_STEP_GO_ON;
	while (step == ET_STEP_GO_ON) {
		if (conn->reader.phase == ET_READ_FINISHED)
			step = ET_STEP_COMPLETE;
		else if (conn->reader.mid_line)
			step = gather_line(conn, input);
		else if (reads_lines(conn->reader.phase))
			step = read_lines(conn, req, input);
		else if (conn->reader.phase == ET_READ_EXCESS)
			step = drop_excess(req, input);
		else
			step = read_body(conn, req, input);
	}
	conn->reader.needs_more = step == ET_STEP_NEED_MORE;
	return step;
}

/* Where a chunked body ends is unknown, so a read may go on for some more chunks like the last. But
 * a chunk callback runs for each, and gets no more of them in a turn than in libevent. */
static uint64_t
bytes_after_chunk(const struct et_http_reader *reader, const struct evhttp_request *req)
{
	if (req->chunk_cb != NULL)
		return 0;
	return ET_MIN(reader->chunk_size, MOST_BYTES_AHEAD / CHUNKS_AHEAD) * CHUNKS_AHEAD;
}

size_t
et_http_bytes_expected(const struct et_http_reader *reader, const struct evhttp_request *req)
{
	if (!collects_body(reader, req) && reader->phase != ET_READ_EXCESS)
		return 0;
	size_t due = (size_t)ET_MIN((uint64_t)req->ntoread, INT_MAX);
	switch (reader->phase) {
	case ET_READ_BODY:
	case ET_READ_TO_EOF:
	case ET_READ_EXCESS:
		return due;
	case ET_READ_CHUNK:
		return due + bytes_after_chunk(reader, req);
	case ET_READ_CHUNK_SIZE:
	case ET_READ_CHUNK_END:
		return bytes_after_chunk(reader, req);
	default:
		return 0;
	}
}

enum et_read_step
et_http_begin_body(struct evhttp_connection *conn, struct evhttp_request *req,
                   enum et_read_phase otherwise)
{
	struct et_http_reader *reader = &conn->reader;
	const struct et_header_summary *summary = &reader->summary;
	/* HTTP/1.0 has no codings. A client undoes them all the same, and then closes. */
	if (summary->doubtful_framing ||
	    (summary->has_coding && !et_request_is_1_1(req) && !reads_responses(conn)))
		return ET_STEP_MALFORMED;

	req->chunked = summary->chunked;
	req->ntoread = -1;
	if (summary->chunked) {
		reader->phase = ET_READ_CHUNK_SIZE;
		/* Clients' programs take each chunk for a message. Uploads flow in bounded
		 * memory. */
		reader->whole_chunks = req->kind == EVHTTP_RESPONSE;
	} else if (summary->has_length || otherwise == ET_READ_FINISHED) {
		req->ntoread = summary->length;
		reader->phase = summary->length > 0 ? ET_READ_BODY : ET_READ_FINISHED;
		if (!body_fits(conn, req, summary->length))
			return ET_STEP_TOO_LARGE;
	} else {
		reader->phase = otherwise;
	}
	return ET_STEP_GO_ON;
}
