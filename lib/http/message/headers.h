/* Header lists, and what they say about a message. Calls give 0 or -ENOMEM. */
#ifndef ET_HTTP_MESSAGE_HEADERS_H
#define ET_HTTP_MESSAGE_HEADERS_H

#include "sys/queue.h"

#include <event2/keyvalq_struct.h>

#include "sys/compiler.h"
#include "wire/http_head.h"

/* Copies both, unchecked. */
int et_header_append(struct evkeyvalq *headers, struct et_span key, struct et_span value);

/* The same, for a list that is no request's, and so would not give cached strings back. */
int et_header_append_new(struct evkeyvalq *headers, struct et_span key, struct et_span value);

/* evhttp_clear_headers for a request that is done with. A string that has been shortened is cached
 * as if it were small, so this is not for a list that may have had long ones from a peer. */
void et_header_recycle_all(struct evkeyvalq *headers);

static inline int
et_header_append_text(struct evkeyvalq *headers, const char *key, const char *value)
{
	return et_header_append(headers, et_span_of(key), et_span_of(value));
}

/* The last header's value, once a line has been joined to it. It starts as zeros. */
struct et_header_fold {
	const char *value;
	size_t len, room;
};

/* Appends a received field, or joins a folded line to the last one: -EINVAL if there is none. */
int et_header_add_field(struct evkeyvalq *headers, const struct et_http_field *field,
                        struct et_header_fold *fold);

void et_header_free(struct evkeyvalq *headers, struct evkeyval *header);
void et_header_remove_all(struct evkeyvalq *headers, const char *key);

struct et_header_summary {
	int64_t length;
	bool has_length : 1;
	bool has_coding : 1;
	bool chunked : 1; /* That is the last coding. */
	bool doubtful_framing : 1;
	bool doubtful_host : 1;
	bool has_date : 1;
	bool has_type : 1;
	bool close : 1;
	bool keep_alive : 1;
	bool has_proxy_connection : 1;
	bool proxy_keep_alive : 1;
	bool expects_continue : 1;
	bool expects_other : 1;
};

struct et_header_summary et_header_scan(const struct evkeyvalq *headers);

/* Programs edit the Connection header of a message that they received. */
void et_header_rescan_connection(struct et_header_summary *summary,
                                 const struct evkeyvalq *headers);

#endif
