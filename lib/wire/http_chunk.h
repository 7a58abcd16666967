/* The line that leads each chunk of a chunked body (RFC 9112 §7.1). */
#ifndef ET_WIRE_HTTP_CHUNK_H
#define ET_WIRE_HTTP_CHUNK_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/span.h"

enum { ET_HTTP_CHUNK_LINE_ROOM = 16 + 2 };

/* Reads a line from et_http_take_line, skipping extensions. False if it is malformed, or the size
 * is over INT64_MAX. */
bool et_http_parse_chunk_size(struct et_span line, int64_t *size);

/* Whether `rest`, which starts between chunks or among the trailers, is sound but ends before the
 * body does. */
bool et_http_chunks_stop_short(struct et_span rest, bool in_trailers);

/* Writes the line with its CRLF and no NUL, and returns its length. */
size_t et_http_format_chunk_size(uint64_t size, char line[static ET_HTTP_CHUNK_LINE_ROOM]);

#endif
