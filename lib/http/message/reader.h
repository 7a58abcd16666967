/* From a connection's input to a request's input headers and buffer, for servers and clients. It
 * takes no more than the message, and calls none of the request's callbacks.
 *
 *   NOTHING -> FIRST_LINE -> FIELDS -> BODY, or TO_EOF, or no body ---------------> FINISHED
 *                            FIELDS -> CHUNK_SIZE -> CHUNK -> CHUNK_END -> CHUNK_SIZE ...
 *                                      CHUNK_SIZE -> TRAILERS --------------------> FINISHED
 *
 * Lines are parsed where they lie in the input; only one that spans two extents is copied. */
#ifndef ET_HTTP_MESSAGE_READER_H
#define ET_HTTP_MESSAGE_READER_H

#include "http/message/limits.h"
#include "http/message/request.h"

enum et_read_phase {
	ET_READ_NOTHING,
	ET_READ_FIRST_LINE,
	ET_READ_FIELDS,
	ET_READ_CHUNK_SIZE,
	ET_READ_CHUNK_END,
	ET_READ_TRAILERS,
	ET_READ_BODY,
	ET_READ_CHUNK,
	ET_READ_TO_EOF,
	ET_READ_EXCESS, /* Drops req->ntoread bytes, then reports ET_STEP_TOO_LARGE again. */
	ET_READ_FINISHED,
};

enum et_read_step {
	ET_STEP_GO_ON, /* Never comes out of et_http_read. */
	ET_STEP_NEED_MORE,
	ET_STEP_HEAD,  /* The caller goes on with et_http_begin_body. */
	ET_STEP_PIECE, /* There is something for the request's chunk callback. */
	ET_STEP_COMPLETE,
	ET_STEP_MALFORMED,
	ET_STEP_TOO_LARGE, /* The body. */
	ET_STEP_NO_MEMORY, /* Or input from a file cannot be read. */
};

struct et_http_reader {
	enum et_read_phase phase;
	bool needs_more;   /* That was its latest step. */
	bool mid_line;     /* The input starts with a line whose end has not been seen. */
	bool whole_chunks; /* A chunk callback gets no part of a chunk. */
	bool chunk_has_cr; /* The latest size line ended in CRLF. */
	struct et_header_summary summary; /* From ET_STEP_HEAD on. */
	uint64_t head_cost, body_length, chunk_size;
	size_t memory; /* About what the request has taken so far. */
	struct et_header_fold fold;
};

static inline void
et_http_begin_message(struct et_http_reader *reader)
{
	*reader = (struct et_http_reader){ .phase = ET_READ_FIRST_LINE };
}

static inline bool
et_http_is_reading(const struct et_http_reader *reader)
{
	return reader->phase != ET_READ_NOTHING;
}

static inline bool
et_http_is_reading_head(const struct et_http_reader *reader)
{
	return reader->phase == ET_READ_FIRST_LINE || reader->phase == ET_READ_FIELDS;
}

static inline void
et_http_stop_reader(struct et_http_reader *reader)
{
	reader->phase = ET_READ_NOTHING;
}

/* After ET_STEP_TOO_LARGE, which comes again once the body or its chunk has been dropped. */
static inline void
et_http_skip_body(struct et_http_reader *reader)
{
	reader->phase = ET_READ_EXCESS;
}

/* Goes on with the message until there is something to tell. */
enum et_read_step et_http_read(struct evhttp_connection *conn, struct evhttp_request *req);

/* How many bytes a reader that needs more could take from one read with no program the wiser. 0 if
 * only the usual few. */
size_t et_http_bytes_expected(const struct et_http_reader *reader,
                              const struct evhttp_request *req);

/* Expects the body that the headers announce. If they announce none, the reader is in `otherwise`.
 * Gives ET_STEP_GO_ON, or the fault. */
enum et_read_step et_http_begin_body(struct evhttp_connection *conn, struct evhttp_request *req,
                                     enum et_read_phase otherwise);

#endif
