/* Copying bytes into a buffer, at either end. */
#include "buffer/change.h"
#include "buffer/format.h"
#include "buffer/queue.h"

static inline ET_ALWAYS_INLINE int
add_locked(struct evbuffer *buf, const void *data, size_t len)
{
	int err = et_buffer_check_append(buf, len);
	if (err == 0 && (err = et_queue_append(buf, data, len)) == 0)
		et_buffer_report_added(buf, len);
	return err;
}

static ET_NOINLINE int
add_slowly(struct evbuffer *buf, const void *data, size_t len)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, add_locked(buf, data, len));
}

int
evbuffer_add(struct evbuffer *buf, const void *data, size_t datlen)
{
	if (!et_buffer_has_fast_path(buf, ET_BUFFER_END_FROZEN | ET_BUFFER_REPORTS_ADDS) ||
	    datlen > EV_SSIZE_MAX - buf->length)
		return add_slowly(buf, data, datlen);
	return et_queue_append(buf, data, datlen) == 0 ? 0 : -1;
}

/* The room is made first, so only what a callback does can stop it partway. */
static ssize_t
add_iovec_locked(struct evbuffer *buf, const struct iovec *vectors, int count)
{
	size_t total = 0, room = et_chain_room(buf->last);
	for (int i = 0; i < count; i++)
		if (__builtin_add_overflow(total, vectors[i].iov_len, &total))
			return -EOVERFLOW;
	int err = et_buffer_check_append(buf, total);
	if (err == 0 && total > room)
		err = et_queue_make_spare(buf, total - room);
	if (err != 0)
		return err;

	size_t added = 0;
	for (int i = 0; i < count && add_locked(buf, vectors[i].iov_base, vectors[i].iov_len) == 0;
	     i++)
		added += vectors[i].iov_len;
	return added;
}

size_t
evbuffer_add_iovec(struct evbuffer *buffer, struct evbuffer_iovec *vec, int n_vec)
{
	et_buffer_enter(buffer);
	ssize_t added = et_buffer_leave_with(buffer, add_iovec_locked(buffer, vec, n_vec));
	return ET_MAX(added, 0);
}

/* The NUL stays just past the text, where some programs read it. */
static int
add_formatted_locked(struct evbuffer *buf, const char *format, va_list values)
{
	int err = et_buffer_check_append(buf, 0);
	for (size_t size = 1; err == 0;) {
		struct et_chain *chain = et_queue_make_room(buf, size);
		if (chain == NULL)
			return -ENOMEM;
		size_t room = et_chain_room(chain);
		int len = et_format((char *)et_chain_tail(chain), room, format, values);
		err = len < 0 ? -errno : et_buffer_check_append(buf, len);
		if (err == 0 && (size_t)len < room) {
			et_queue_commit(buf, chain, len);
			et_buffer_report_added(buf, len);
			return len;
		}
		size = (size_t)len + 1;
	}
	return err;
}

static int
add_formatted(struct evbuffer *buf, const char *format, va_list values)
{
	et_buffer_enter(buf);
	int len = add_formatted_locked(buf, format, values);
	if (et_unlikely(len <= 0))
		et_queue_drop_spare(buf);
	return et_buffer_leave_with(buf, len);
}

int
evbuffer_add_vprintf(struct evbuffer *buf, const char *fmt, va_list ap)
{
	return add_formatted(buf, fmt, ap);
}

int
evbuffer_add_printf(struct evbuffer *buf, const char *fmt, ...)
{
	va_list values;
	va_start(values, fmt);
	int len = add_formatted(buf, fmt, values);
	va_end(values);
	return len;
}

static void
prepend_in_headroom(struct evbuffer *buf, const char *data, size_t len)
{
	buf->first->start -= len;
	buf->length += len;
	buf->scanned.pos = 0;
	et_copy(et_chain_data(buf->first), data, len);
}

static int
prepend_locked(struct evbuffer *buf, const char *data, size_t len)
{
	if (len == 0)
		return 0;
	if (et_buffer_is(buf, ET_BUFFER_FRONT_FROZEN))
		return -EPERM;
	if (len > EV_SSIZE_MAX - buf->length)
		return -EOVERFLOW;

	size_t headroom = et_chain_headroom(buf->first), rest = len;
	if (len > headroom) {
		rest -= headroom;
		struct et_chain *chain = et_chain_new_beside(buf->first, rest);
		if (chain == NULL)
			return -ENOMEM;
		if (headroom > 0)
			prepend_in_headroom(buf, data + rest, headroom);
		chain->start = chain->end = chain->capacity;
		et_queue_link_front(buf, chain, chain, 0);
	}
	prepend_in_headroom(buf, data, rest);
	et_buffer_report_added(buf, len);
	return 0;
}

int
evbuffer_prepend(struct evbuffer *buf, const void *data, size_t size)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, prepend_locked(buf, data, size));
}
