/* Finding bytes. Long extents are searched in place; the seams between extents, and runs of short
 * ones, are copied to a window first, which keeps the time linear. */
#include <event2/buffer_compat.h>

#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/scan.h"
#include "buffer/segment.h"

/* A window holds this much more than twice the pattern. */
enum { WINDOW_EXTRA = 32, STACK_WINDOW = 1024 };

static bool
matches_at(struct et_cursor at, const unsigned char *bytes, size_t len)
{
	for (size_t done = 0, part; done < len; done += part) {
		part = ET_MIN(len - done, et_cursor_run(&at));
		if (memcmp(et_cursor_data(&at), bytes + done, part) != 0)
			return false;
		et_cursor_advance(&at, part);
	}
	return true;
}

/* A search has no way to report a failure, so it goes on slowly if it cannot have a window. */
static ET_COLD bool
find_without_window(struct et_cursor *at, size_t end, const struct et_pattern *pattern)
{
	for (; end - at->pos >= pattern->len; et_cursor_advance(at, 1))
		if (matches_at(*at, pattern->bytes, pattern->len))
			return true;
	return false;
}

/* Moves `at` to the first match that ends by `end`. A window that it allocates goes in *heap. */
static bool
find(struct et_cursor *at, size_t end, struct et_pattern *pattern, unsigned char **heap)
{
	unsigned char stack[STACK_WINDOW];
	size_t overlap = pattern->len - 1;
	size_t window_size = 2 * ET_MIN(overlap, EV_SSIZE_MAX - WINDOW_EXTRA) + WINDOW_EXTRA;
	while (end - at->pos > overlap) {
		const unsigned char *text = et_cursor_data(at);
		size_t left = end - at->pos, len = ET_MIN(et_cursor_run(at), left);
		if (len < left && len <= 2 * overlap) {
			if (window_size > sizeof stack && *heap == NULL &&
			    (*heap = et_malloc(window_size)) == NULL)
				return find_without_window(at, end, pattern);
			unsigned char *window = *heap != NULL ? *heap : stack;
			len = ET_MIN(window_size, left);
			et_cursor_copy(*at, window, len);
			text = window;
		}
		const unsigned char *match = et_scan_for_pattern(text, len, pattern);
		et_cursor_advance(at, match != NULL ? (size_t)(match - text) : len - overlap);
		if (match != NULL)
			return true;
	}
	return false;
}

static struct evbuffer_ptr
search_locked(struct evbuffer *buf, const char *what, size_t len, const struct evbuffer_ptr *start,
              const struct evbuffer_ptr *stop)
{
	struct et_cursor at;
	if (!et_cursor_from_ptr(&at, buf, start))
		return ET_NO_POSITION;
	if (len == 0)
		return et_cursor_to_ptr(at);
	size_t end = stop != NULL ? ET_MIN((size_t)stop->pos, buf->length) : buf->length;
	if (end < at.pos || et_buffer_load(buf, end) != 0)
		return ET_NO_POSITION;

	struct et_pattern pattern = { .bytes = (const unsigned char *)what, .len = len };
	unsigned char *heap = NULL;
	bool found = find(&at, end, &pattern, &heap);
	if (heap != NULL)
		et_free(heap);
	return found ? et_cursor_to_ptr(at) : ET_NO_POSITION;
}

struct evbuffer_ptr
evbuffer_search_range(struct evbuffer *buffer, const char *what, size_t len,
                      const struct evbuffer_ptr *start, const struct evbuffer_ptr *end)
{
	et_lock(buffer->lock);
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
