/* Line endings. A buffer remembers how far a search got in vain, and the next starts from there. */
#include <event2/buffer_compat.h>

#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/scan.h"
#include "buffer/segment.h"

/* Moves `at` to the next byte that the style's endings are found by. If that is the first of a
 * later chain, *previous becomes the chain before. */
static inline ET_ALWAYS_INLINE bool
seek_mark(struct et_cursor *at, enum evbuffer_eol_style style, struct et_chain **previous)
{
	int mark = style == EVBUFFER_EOL_NUL           ? '\0'
	           : style == EVBUFFER_EOL_CRLF_STRICT ? '\r'
	                                               : '\n';
	while (at->chain != NULL) {
		const unsigned char *text = et_cursor_data(at);
		size_t run = et_cursor_run(at);
		const unsigned char *found = style == EVBUFFER_EOL_ANY
		                                     ? et_scan_for_cr_or_lf(text, run)
		                                     : memchr(text, mark, run);
		if (found != NULL) {
			at->index += found - text;
			at->pos += found - text;
			return true;
		}
		*previous = at->chain;
		*at = et_cursor_at_chain(at->chain->next, at->pos + run);
	}
	return false;
}

/* The byte after the one at `at`, to which it moves; -1 at the end. */
static inline int
next_byte(struct et_cursor *at)
{
	et_cursor_advance(at, 1);
	return at->chain != NULL ? *et_cursor_data(at) : -1;
}

static inline size_t
count_cr_and_lf(struct et_cursor at)
{
	size_t count = 1;
	for (int byte; (byte = next_byte(&at)) == '\r' || byte == '\n';)
		count++;
	return count;
}

/* Moves `lf` back one byte if that is a CR. */
static inline bool
step_back_to_cr(struct et_cursor *lf, struct et_chain *previous)
{
	struct et_cursor before = { lf->chain, lf->index - 1, lf->pos - 1 };
	if (lf->index == lf->chain->start)
		before = (struct et_cursor){ previous, previous->end - 1, lf->pos - 1 };
	if (*et_cursor_data(&before) != '\r')
		return false;
	*lf = before;
	return true;
}

/* Moves `at` to the first ending and returns its length, or 0 if there is none. */
static inline ET_ALWAYS_INLINE size_t
seek_ending(struct et_cursor *at, enum evbuffer_eol_style style)
{
	size_t start = at->pos;
	struct et_chain *previous = at->chain;
	while (seek_mark(at, style, &previous)) {
		if (style == EVBUFFER_EOL_CRLF)
			return at->pos > start && step_back_to_cr(at, previous) ? 2 : 1;
		if (style == EVBUFFER_EOL_ANY)
			return count_cr_and_lf(*at);
		if (style != EVBUFFER_EOL_CRLF_STRICT)
			return 1;
		struct et_cursor after = *at;
		if (next_byte(&after) == '\n')
			return 2;
		*at = after;
	}
	return 0;
}

/* seek_ending, without the part that is known to hold none. */
static inline ET_ALWAYS_INLINE size_t
find_ending(struct evbuffer *buf, struct et_cursor *at, enum evbuffer_eol_style style)
{
	if ((unsigned)style > EVBUFFER_EOL_NUL || at->chain == NULL ||
	    et_buffer_load(buf, SIZE_MAX) != 0)
		return 0;
	size_t known = buf->scanned_style == style ? buf->scanned.pos : 0;
	bool covers_front = at->pos <= known;
	if (at->pos < known)
		*at = buf->scanned;

	size_t len = seek_ending(at, style);
	if (len == 0 && covers_front) {
		/* The last byte may yet prove to be the first of an ending. */
		buf->scanned = (struct et_cursor){ buf->last, buf->last->end - 1, buf->length - 1 };
		buf->scanned_style = style;
	}
	return len;
}

struct evbuffer_ptr
evbuffer_search_eol(struct evbuffer *buffer, struct evbuffer_ptr *start, size_t *eol_len_out,
                    enum evbuffer_eol_style eol_style)
{
	struct et_cursor at;
	et_lock(buffer->lock);
	buffer->flags |= ET_BUFFER_EXAMINED;
	size_t len =
		et_cursor_from_ptr(&at, buffer, start) ? find_ending(buffer, &at, eol_style) : 0;
	struct evbuffer_ptr ending = len > 0 ? et_cursor_to_ptr(at) : ET_NO_POSITION;
	et_unlock(buffer->lock);
	if (eol_len_out != NULL)
		*eol_len_out = len;
	return ending;
}

/* The program's callbacks see two changes. Those of the first may take the ending themselves. */
static ET_NOINLINE void
take_line_then_ending(struct evbuffer *buf, char *line, size_t len, size_t ending)
{
	et_queue_drain(buf, line, len);
	size_t unreported = len;
	if (et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS)) {
		et_buffer_report_drained(buf, len);
		unreported = 0;
		ending = ET_MIN(ending, buf->length);
	}
	et_queue_drain(buf, NULL, ending);
	et_buffer_report_drained(buf, unreported + ending);
}

static inline char *
read_line_locked(struct evbuffer *buf, size_t *len, enum evbuffer_eol_style style)
{
	struct et_cursor at = et_cursor_at_chain(buf->first, 0);
	size_t ending =
		et_buffer_is(buf, ET_BUFFER_FRONT_FROZEN) ? 0 : find_ending(buf, &at, style);
	char *line = ending > 0 ? et_malloc(at.pos + 1) : NULL;
	if (line == NULL)
		return NULL;

	*len = at.pos;
	line[at.pos] = '\0';
	if (et_queue_first_exceeds(buf, at.pos + ending) &&
	    !et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS)) {
		et_copy(line, et_chain_data(buf->first), at.pos);
		et_queue_drain_in_first(buf, at.pos + ending);
		et_buffer_report_drained(buf, at.pos + ending);
	} else {
		take_line_then_ending(buf, line, at.pos, ending);
	}
	return line;
}

char *
evbuffer_readln(struct evbuffer *buffer, size_t *n_read_out, enum evbuffer_eol_style eol_style)
{
	size_t len = 0;
	et_buffer_enter(buffer);
	buffer->flags |= ET_BUFFER_EXAMINED;
	char *line = read_line_locked(buffer, &len, eol_style);
	et_buffer_leave(buffer);
	if (n_read_out != NULL)
		*n_read_out = len;
	return line;
}

char *
evbuffer_readline(struct evbuffer *buffer)
{
	return evbuffer_readln(buffer, NULL, EVBUFFER_EOL_ANY);
}
