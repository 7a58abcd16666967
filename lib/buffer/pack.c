/* A chain that is moved brings its unused bytes along, and strands the room in the chain before it.
 * So a chain is moved only if those come to an eighth of its contents at most. Other bytes are
 * copied, into chains that are filled before the next is begun. */
#include "buffer/pack.h"

#include "buffer/change.h"
#include "buffer/queue.h"

/* A message up to this size stays in one extent if it arrived in one. */
enum { SMALL = 4096 };

static bool
is_worth_moving(const struct et_chain *chain, const struct evbuffer *to)
{
	if (to->length == 0 && chain->capacity <= SMALL)
		return true;
	size_t len = et_chain_len(chain);
	return sizeof *chain + chain->capacity - len + et_chain_room(to->last) <= len / 8;
}

/* A size that `len` bytes fill, or whose room is small beside the `held` bytes before it. */
static size_t
next_chain_size(size_t held, size_t len)
{
	size_t wanted = ET_MAX(len, ET_MIN(held / 16, (size_t)ET_BUFFER_LARGEST_READ / 4));
	if (wanted <= SMALL)
		return wanted;
	size_t size = ET_BUFFER_LARGEST_READ;
	while (size > wanted)
		size /= 2;
	return size;
}

struct et_chain *
et_pack_make_room(struct evbuffer *buf, size_t len)
{
	if (et_chain_room(buf->last) > 0)
		return buf->last;
	et_queue_drop_spare(buf);
	return buf->spare = et_chain_new(next_chain_size(buf->length, len));
}

/* These two take some of the first `len` bytes, and give how many, or -errno. */

static ssize_t
copy_some(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	struct et_chain *chain = et_pack_make_room(to, len);
	if (chain == NULL)
		return -ENOMEM;
	len = ET_MIN(len, et_chain_room(chain));
	if (evbuffer_copyout(from, et_chain_tail(chain), len) != (ssize_t)len)
		return -EIO;
	et_queue_commit(to, chain, len);
	evbuffer_drain(from, len);
	et_buffer_report_added(to, len);
	return (ssize_t)len;
}

static ssize_t
take_some(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	if (len > from->length || et_buffer_is(from, ET_BUFFER_FRONT_FROZEN))
		return -EPERM;
	int err = et_buffer_check_append(to, len);
	if (err != 0)
		return err;
	size_t in_first = et_chain_len(from->first);
	if (in_first <= len && is_worth_moving(from->first, to))
		return et_buffer_move(from, to, in_first);
	return copy_some(from, to, ET_MIN(len, in_first));
}

ssize_t
et_buffer_pack(struct evbuffer *from, struct evbuffer *to, size_t len)
{
	et_buffer_enter_both(from, to);
	ssize_t taken = 0, gained = 0;
	for (const struct et_chain *last = to->last;
	     len > 0 && (taken = take_some(from, to, len)) > 0; last = to->last) {
		len -= (size_t)taken;
		if (to->last != last && to->last != NULL)
			gained += (ssize_t)(sizeof *last + to->last->capacity);
	}
	et_buffer_leave(from);
	return et_buffer_leave_with(to, taken) < 0 ? -1 : gained;
}

bool
et_buffer_is_own_memory(struct evbuffer *buf)
{
	et_buffer_enter(buf);
	const struct et_chain *chain = buf->first;
	while (chain != NULL && chain->kind == ET_CHAIN_OWN)
		chain = chain->next;
	et_buffer_leave(buf);
	return chain == NULL;
}
