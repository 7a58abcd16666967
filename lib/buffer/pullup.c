/* Joining extents. Pulling up after each small change costs only that change, taken over time:
 * the largest piece stays where it is if the others fit around it, and gains room when it moves. */
#include "buffer/change.h"
#include "buffer/cursor.h"
#include "buffer/front.h"

/* A chain's share of the bytes to be joined. */
struct piece {
	struct et_chain *chain;
	size_t before, len;
};

static struct piece
largest_piece(const struct evbuffer *buf, size_t size)
{
	struct piece largest = { buf->first, 0, et_chain_len(buf->first) };
	struct et_chain *chain = buf->first->next;
	for (size_t before = largest.len; before + largest.len < size; chain = chain->next) {
		size_t len = ET_MIN(et_chain_len(chain), size - before);
		if (len > largest.len)
			largest = (struct piece){ chain, before, len };
		before += len;
	}
	return largest;
}

/* A chain that goes on past the joined bytes would have data where programs put a NUL. */
static bool
can_host(struct piece piece, size_t size)
{
	return piece.len == et_chain_len(piece.chain) &&
	       piece.before <= et_chain_headroom(piece.chain) &&
	       size - piece.before - piece.len <= et_chain_room(piece.chain);
}

/* Takes `len` bytes off the chains at *link and copies them to `out`. In a buffer that may hold
 * unloaded file data, copy_if_fallible has copied them already. */
static inline void
cut_out(struct evbuffer *buf, struct et_chain **link, unsigned char *out, size_t len)
{
	et_queue_cut(buf, link, et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED) ? NULL : out, len);
}

/* Reading a file can fail, so it comes before any change. False, with errno set, if it does. */
static inline bool
copy_if_fallible(const struct evbuffer *buf, struct et_chain *from, unsigned char *out, size_t len)
{
	if (et_likely(!et_buffer_is(buf, ET_BUFFER_MAY_HAVE_UNLOADED)))
		return true;
	int err = et_cursor_copy(et_cursor_at_chain(from, 0), out, len);
	if (err != 0)
		errno = -err;
	return err == 0;
}

/* Links a chain with the first `size` bytes in front, in place of them. False if memory ran out or
 * a file cannot be read. */
static bool
join_in_new_chain(struct evbuffer *buf, struct piece largest, size_t size)
{
	size_t slack =
		largest.len > size / 2 && !et_chain_is_unloaded(largest.chain) ? size / 2 : 0;
	struct et_chain *chain = et_chain_new(size + slack);
	if (chain == NULL) {
		errno = ENOMEM;
		return false;
	}
	chain->start = largest.before > 0 ? slack / 2 : 0;
	chain->end = chain->start + size;
	if (!copy_if_fallible(buf, buf->first, et_chain_data(chain), size)) {
		int err = errno;
		et_chain_free_own(chain);
		errno = err;
		return false;
	}
	cut_out(buf, &buf->first, et_chain_data(chain), size);
	if (buf->first == NULL)
		buf->last = NULL;
	et_queue_link_front(buf, chain, chain, 0);
	return true;
}

/* False, with nothing changed, if a file cannot be read. */
static bool
join_around(struct evbuffer *buf, struct piece piece, size_t size)
{
	struct et_chain *host = piece.chain;
	size_t after = size - piece.before - piece.len;
	unsigned char *front = et_chain_data(host) - piece.before;
	if (!copy_if_fallible(buf, buf->first, front, piece.before) ||
	    !copy_if_fallible(buf, host->next, et_chain_tail(host), after))
		return false;
	cut_out(buf, &buf->first, front, piece.before);
	host->start -= piece.before;
	cut_out(buf, &host->next, et_chain_tail(host), after);
	host->end += after;
	if (host->next == NULL)
		buf->last = host;
	return true;
}

/* Joins the first `size` bytes, which the first chain lacks some of. False on failure. */
static bool
join(struct evbuffer *buf, size_t size)
{
	struct piece host = { buf->first, 0, et_chain_len(buf->first) };
	if (!can_host(host, size))
		host = largest_piece(buf, size);
	if (!(can_host(host, size) ? join_around : join_in_new_chain)(buf, host, size))
		return false;
	buf->scanned.pos = 0;
	if (buf->retired != NULL)
		et_buffer_run_cleanups(buf);
	return true;
}

static bool
is_contiguous(const struct evbuffer *buf, size_t size)
{
	return size > 0 && buf->first != NULL && size <= et_chain_len(buf->first);
}

static unsigned char *
lend_front(struct evbuffer *buf)
{
	buf->flags |= ET_BUFFER_EXAMINED;
	buf->scanned.pos = 0; /* The program may write through the pointer. */
	buf->first->shown = true;
	return et_chain_is_unloaded(buf->first) ? et_segment_chain_expose(buf->first)
	                                        : et_chain_data(buf->first);
}

static unsigned char *
pullup_locked(struct evbuffer *buf, size_t size)
{
	/* A cleanup that joining runs may change the buffer. */
	while (size > 0 && size <= buf->length) {
		if (is_contiguous(buf, size))
			return lend_front(buf);
		if (!join(buf, size))
			break;
	}
	return NULL;
}

static size_t
resolve_size(const struct evbuffer *buf, ev_ssize_t size)
{
	return size < 0 ? buf->length : (size_t)size;
}

static ET_NOINLINE unsigned char *
pullup_slowly(struct evbuffer *buf, ev_ssize_t size)
{
	et_buffer_enter(buf);
	unsigned char *data = pullup_locked(buf, resolve_size(buf, size));
	et_buffer_leave(buf);
	return data;
}

unsigned char *
evbuffer_pullup(struct evbuffer *buf, ev_ssize_t size)
{
	if (et_buffer_has_fast_path(buf, ET_BUFFER_MAY_HAVE_UNLOADED) &&
	    is_contiguous(buf, resolve_size(buf, size)))
		return lend_front(buf);
	return pullup_slowly(buf, size);
}

static int
front_locked(struct evbuffer *buf, size_t least, struct evbuffer_iovec *front)
{
	enum { FILE_READ = 16 * 1024 };
	while (least <= buf->length) {
		struct et_chain *first = buf->first;
		if (!is_contiguous(buf, least)) {
			if (!join(buf, least))
				return -errno;
		} else if (et_chain_is_unloaded(first)) {
			size_t size = ET_MIN(et_chain_len(first), ET_MAX(least, (size_t)FILE_READ));
			if (!join_in_new_chain(buf, (struct piece){ first, 0, size }, size))
				return -errno;
			if (buf->retired != NULL)
				et_buffer_run_cleanups(buf);
		} else {
			*front = (struct evbuffer_iovec){ lend_front(buf), et_chain_len(first) };
			return 0;
		}
	}
	return -EAGAIN;
}

int
et_buffer_front(struct evbuffer *buf, size_t least, struct evbuffer_iovec *front)
{
	if (et_buffer_has_fast_path(buf, ET_BUFFER_MAY_HAVE_UNLOADED) &&
	    is_contiguous(buf, least)) {
		*front = (struct evbuffer_iovec){ lend_front(buf), et_chain_len(buf->first) };
		return 0;
	}
	et_buffer_enter(buf);
	int err = front_locked(buf, least, front);
	et_buffer_leave(buf);
	return err;
}
