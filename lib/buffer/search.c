/* Finding bytes. A search hops from one occurrence of the pattern's first byte to the next, until
 * false starts cost more than the progress made. From then on it scans, in linear time. */
#include <event2/buffer_compat.h>

#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/segment.h"
#include "sys/scan.h"

enum outcome { FOUND, ABSENT, GAVE_UP };

struct search {
	struct et_cursor at; /* No match begins before this. */
	size_t end;          /* None ends after this. */
	struct et_pattern pattern;
};

static inline bool
matches_at(struct et_cursor at, const unsigned char *bytes, size_t len)
{
	for (;;) {
		size_t run;
		const unsigned char *text = et_cursor_view(&at, &run);
		if (text == NULL)
			return false;
		if (run >= len)
			return text[len - 1] == bytes[len - 1] && memcmp(text, bytes, len) == 0;
		if (memcmp(text, bytes, run) != 0)
			return false;
		bytes += run;
		len -= run;
		et_cursor_pass_view(&at, run);
	}
}

/* Gives up when it has advanced fewer than `miss_cost` bytes for each false start. */
static inline ET_ALWAYS_INLINE enum outcome
hop(struct search *search, size_t miss_cost)
{
	const struct et_pattern *pattern = &search->pattern;
	struct et_cursor at = search->at;
	size_t limit = search->end - pattern->len + 1;
	uint64_t due = at.pos;
	while (at.pos < limit) {
		size_t run;
		const unsigned char *text = et_cursor_view(&at, &run);
		if (text == NULL)
			break;
		const unsigned char *first =
			memchr(text, pattern->bytes[0], ET_MIN(run, limit - at.pos));
		if (first == NULL) {
			et_cursor_pass_view(&at, run);
			continue;
		}
		at.index += first - text;
		at.pos += first - text;
		bool found = matches_at(at, pattern->bytes, pattern->len);
		if (found || at.pos < due) {
			search->at = at;
			return found ? FOUND : GAVE_UP;
		}
		due += miss_cost;
		et_cursor_advance(&at, 1);
	}
	return ABSENT;
}

/* Long extents are scanned in place. Their seams, runs of short ones and files are copied to
 * `window` first, which holds over twice the pattern. It grows from there, so that a near match is
 * cheap. */
static enum outcome
scan(struct search *search, unsigned char *window, size_t window_size)
{
	struct et_cursor *at = &search->at;
	size_t overlap = search->pattern.len - 1, copied = 0;
	while (search->end - at->pos > overlap) {
		const unsigned char *text = window;
		size_t left = search->end - at->pos, len = ET_MIN(et_cursor_run(at), left);
		if (et_chain_is_unloaded(at->chain) ||
		    (len < left && len <= ET_MAX(2 * overlap, copied / 8))) {
			copied = ET_MIN(2 * ET_MAX(overlap + 16, copied), window_size);
			len = ET_MIN(copied, left);
			if (et_cursor_copy(*at, window, len) != 0)
				return ABSENT;
		} else {
			text = et_cursor_data(at);
			copied = 0;
		}
		const unsigned char *match = et_scan_for_pattern(text, len, &search->pattern);
		et_cursor_advance(at, match != NULL ? (size_t)(match - text) : len - overlap);
		if (match != NULL)
			return FOUND;
	}
	return ABSENT;
}

/* A search has no way to report a failure, so without memory for a window it hops on. */
static ET_NOINLINE enum outcome
scan_with_window(struct search *search)
{
	unsigned char stack[1024];
	if (search->pattern.len <= sizeof stack / 2)
		return scan(search, stack, sizeof stack);
	unsigned char *heap = et_malloc(2 * search->pattern.len);
	enum outcome outcome =
		heap != NULL ? scan(search, heap, 2 * search->pattern.len) : hop(search, 0);
	et_free(heap);
	return outcome;
}

static inline struct evbuffer_ptr
search_locked(struct evbuffer *buf, const char *what, size_t len, const struct evbuffer_ptr *start,
              const struct evbuffer_ptr *stop)
{
	enum { BYTES_PER_MISS = 256 };
	struct et_cursor at;
	if (!et_cursor_from_ptr(&at, buf, start))
		return ET_NO_POSITION;
	if (len == 0)
		return et_cursor_to_ptr(at);
	size_t end = stop != NULL ? ET_MIN((size_t)ET_MAX(stop->pos, 0), buf->length) : buf->length;
	if (end < at.pos || end - at.pos < len)
		return ET_NO_POSITION;

	struct search search = { at, end, { .bytes = (const unsigned char *)what, .len = len } };
	enum outcome outcome = hop(&search, BYTES_PER_MISS + len);
	if (outcome == GAVE_UP) {
		struct search rest = search; /* A copy, which lets `search` stay in registers. */
		outcome = scan_with_window(&rest);
		search.at = rest.at;
	}
	return outcome == FOUND ? et_cursor_to_ptr(search.at) : ET_NO_POSITION;
}

struct evbuffer_ptr
evbuffer_search_range(struct evbuffer *buffer, const char *what, size_t len,
                      const struct evbuffer_ptr *start, const struct evbuffer_ptr *end)
{
	et_lock(buffer->lock);
	buffer->flags |= ET_BUFFER_EXAMINED;
	struct evbuffer_ptr match = search_locked(buffer, what, len, start, end);
	et_unlock(buffer->lock);
	return match;
}

struct evbuffer_ptr
evbuffer_search(struct evbuffer *buffer, const char *what, size_t len,
                const struct evbuffer_ptr *start)
{
	return evbuffer_search_range(buffer, what, len, start, NULL);
}

unsigned char *
evbuffer_find(struct evbuffer *buffer, const unsigned char *what, size_t len)
{
	et_buffer_enter(buffer);
	ev_ssize_t pos = evbuffer_search(buffer, (const char *)what, len, NULL).pos;
	unsigned char *front = pos >= 0 ? evbuffer_pullup(buffer, pos + len) : NULL;
	et_buffer_leave(buffer);
	return front != NULL ? front + pos : NULL;
}
