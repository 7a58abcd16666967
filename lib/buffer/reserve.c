/* Room that the program fills in place. */
#include "buffer/change.h"
#include "buffer/queue.h"

int
evbuffer_expand(struct evbuffer *buf, size_t datlen)
{
	et_buffer_enter(buf);
	bool made = datlen == 0 || et_queue_make_room(buf, datlen) != NULL;
	return et_buffer_leave_with(buf, made ? 0 : -ENOMEM);
}

static struct iovec
room_of(struct et_chain *chain)
{
	chain->shown = true;
	return (struct iovec){ et_chain_tail(chain), et_chain_room(chain) };
}

static int
reserve_locked(struct evbuffer *buf, size_t size, struct iovec *vectors, int count)
{
	int err = count < 1 ? -EINVAL : et_buffer_check_append(buf, size);
	if (err != 0 || (size == 0 && count > 1))
		return err;

	size_t room = et_chain_room(buf->last);
	if (count > 1 && room > 0 && room < size) {
		if (et_queue_make_spare(buf, size - room) != 0)
			return -ENOMEM;
		vectors[0] = room_of(buf->last);
		vectors[1] = room_of(buf->spare);
		return 2;
	}
	struct et_chain *chain = et_queue_make_room(buf, size);
	if (chain == NULL)
		return -ENOMEM;
	vectors[0] = room_of(chain);
	return 1;
}

int
evbuffer_reserve_space(struct evbuffer *buf, ev_ssize_t size, struct evbuffer_iovec *vec, int n_vec)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, reserve_locked(buf, size, vec, n_vec));
}

static bool
lies_in_room(const struct iovec *vector, const struct et_chain *chain)
{
	return et_chain_room(chain) > 0 && vector->iov_base == et_chain_tail(chain) &&
	       vector->iov_len <= et_chain_room(chain);
}

static int
commit_locked(struct evbuffer *buf, const struct iovec *vectors, int count)
{
	size_t in_last = 0, in_spare = 0;
	int matched = 0;
	if (matched < count && lies_in_room(&vectors[matched], buf->last))
		in_last = vectors[matched++].iov_len;
	if (matched < count && lies_in_room(&vectors[matched], buf->spare))
		in_spare = vectors[matched++].iov_len;
	int err = matched < count ? -EINVAL : et_buffer_check_append(buf, in_last + in_spare);
	if (err != 0)
		return err;

	if (in_last > 0)
		et_queue_commit(buf, buf->last, in_last);
	if (in_spare > 0)
		et_queue_commit(buf, buf->spare, in_spare);
	et_buffer_report_added(buf, in_last + in_spare);
	return 0;
}

int
evbuffer_commit_space(struct evbuffer *buf, struct evbuffer_iovec *vec, int n_vecs)
{
	et_buffer_enter(buf);
	return et_buffer_leave_with(buf, commit_locked(buf, vec, n_vecs));
}
