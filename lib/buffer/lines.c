/* Line endings. A buffer remembers how far a search got in vain, and the next starts from there. */
#include <event2/buffer_compat.h>

#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/segment.h"
#include "sys/scan.h"

/* Moves `at` to the next byte that the style's endings are found by. If that is the first of a
 * later chain, *previous becomes the chain before. Without one, `at` stops at the end or at a part
 * of a file that cannot be read. */
static inline ET_ALWAYS_INLINE bool
seek_mark(struct et_cursor *at, enum evbuffer_eol_style style, struct et_chain **previous)
{
	int mark = style == EVBUFFER_EOL_NUL           ? '\0'
	           : style == EVBUFFER_EOL_CRLF_STRICT ? '\r'
	                                               : '\n';
	while (at->chain != NULL) {
		size_t run;
		const unsigned char *text = et_cursor_view(at, &run);
		if (text == NULL)
			return false;
		const unsigned char *found = style == EVBUFFER_EOL_ANY
		                                     ? et_scan_for_cr_or_lf(text, run)
		                                     : memchr(text, mark, run);
		if (found != NULL) {
			at->index += found - text;
			at->pos += found - text;
			return true;
		}
		*previous = at->chain;
		et_cursor_pass_view(at, run);
	}
	return false;
}

enum { AT_END = -1, UNREADABLE = -2 };

static inline int
byte_at(const struct et_cursor *at)
{
	size_t run;
	const unsigned char *text = et_cursor_view(at, &run);
	return text != NULL ? *text : UNREADABLE;
}

/* The byte after the one at `at`, to which it moves. */
static inline int
next_byte(struct et_cursor *at)
{
	et_cursor_advance(at, 1);
	return at->chain != NULL ? byte_at(at) : AT_END;
}

/* These two give the length of an ending, or 0 if a byte that decides it cannot be read. */

static inline size_t
count_cr_and_lf(struct et_cursor at)
{
	size_t count = 1;
	int byte;
	while ((byte = next_byte(&at)) == '\r' || byte == '\n')
		count++;
	return byte != UNREADABLE ? count : 0;
}

/* Moves `lf` back one byte if that is a CR. */
static inline size_t
step_back_to_cr(struct et_cursor *lf, struct et_chain *previous)
{
	struct et_cursor before = { lf->chain, lf->index - 1, lf->pos - 1 };
	if (lf->index == lf->chain->start)
		before = (struct et_cursor){ previous, previous->end - 1, lf->pos - 1 };
	int byte = byte_at(&before);
	if (byte != '\r')
		return byte != UNREADABLE;
	*lf = before;
	return 2;
}

/* Moves `at` to the first ending and returns its length, or 0 if there is none. */
static inline ET_ALWAYS_INLINE size_t
seek_ending(struct et_cursor *at, enum evbuffer_eol_style style)
{
	size_t start = at->pos;
	struct et_chain *previous = at->chain;
	while (seek_mark(at, style, &previous)) {
		if (style == EVBUFFER_EOL_CRLF)
			return at->pos > start ? step_back_to_cr(at, previous) : 1;
		if (style == EVBUFFER_EOL_ANY)
			return count_cr_and_lf(*at);
		if (style != EVBUFFER_EOL_CRLF_STRICT)
			return 1;
		struct et_cursor after = *at;
		int byte = next_byte(&after);
		if (byte == '\n' || byte == UNREADABLE)
			return byte == '\n' ? 2 : 0;
		*at = after;
	}
	return 0;
}

/* seek_ending, without the part that is known to hold none. */
static inline ET_ALWAYS_INLINE size_t
find_ending(struct evbuffer *buf, struct et_cursor *at, enum evbuffer_eol_style style)
{
	if ((unsigned)style > EVBUFFER_EOL_NUL || at->chain == NULL)
		return 0;
	size_t known = buf->scanned_style == style ? buf->scanned.pos : 0;
	bool covers_front = at->pos <= known;
	if (at->pos < known)
		*at = buf->scanned;

	size_t len = seek_ending(at, style);
	if (len == 0 && covers_front && at->chain == NULL) {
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

/* As in libevent, callbacks hear of the line and then of its ending. The first call may itself
 * drain the ending. */
static ET_NOINLINE void
drain_line_then_ending(struct evbuffer *buf, size_t len, size_t ending)
{
	et_queue_drain(buf, NULL, len);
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

	line[at.pos] = '\0';
	if (et_queue_first_exceeds(buf, at.pos + ending) &&
	    !et_buffer_is(buf, ET_BUFFER_HAS_CALLBACKS | ET_BUFFER_MAY_HAVE_UNLOADED)) {
		et_copy(line, et_chain_data(buf->first), at.pos);
		et_queue_drain_in_first(buf, at.pos + ending);
		et_buffer_report_drained(buf, at.pos + ending);
	} else if (et_cursor_copy(et_cursor_at_chain(buf->first, 0), line, at.pos) == 0) {
		drain_line_then_ending(buf, at.pos, ending);
	} else {
		et_free(line);
		return NULL;
	}
	*len = at.pos;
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
