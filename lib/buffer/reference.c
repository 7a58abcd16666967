/* Appending memory that the program, or another buffer, holds. */
#include "buffer/change.h"
#include "buffer/queue.h"

static inline int
add_reference_locked(struct evbuffer *buf, const void *data, size_t offset, size_t len,
                     evbuffer_ref_cleanup_cb cleanup, void *arg)
{
	if (len > SIZE_MAX - offset || (data == NULL && len > 0))
		return -EINVAL;
	int err = et_buffer_check_append(buf, len);
	if (err != 0)
		return err;
	struct et_foreign_chain *reference =
		et_chain_new_foreign(ET_CHAIN_REFERENCE, data, offset, offset + len);
	if (reference == NULL)
		return -ENOMEM;
	reference->cleanup = cleanup;
	reference->arg = arg;

	if (len == 0) {
		/* The list takes no empty chain. The cleanup is left to a later call, as in
		 * libevent. */
		et_buffer_run_cleanups(buf);
		et_queue_retire(buf, &reference->chain);
		return 0;
	}
	et_queue_link(buf, &reference->chain, &reference->chain, len);
	et_buffer_report_added(buf, len);
	return 0;
}

int
evbuffer_add_reference_with_offset(struct evbuffer *outbuf, const void *data, size_t offset,
                                   size_t datlen, evbuffer_ref_cleanup_cb cleanupfn,
                                   void *cleanupfn_arg)
{
	et_buffer_enter(outbuf);
	int err = add_reference_locked(outbuf, data, offset, datlen, cleanupfn, cleanupfn_arg);
	return et_buffer_leave_with(outbuf, err);
}

int
evbuffer_add_reference(struct evbuffer *outbuf, const void *data, size_t datlen,
                       evbuffer_ref_cleanup_cb cleanupfn, void *cleanupfn_arg)
{
	return evbuffer_add_reference_with_offset(outbuf, data, 0, datlen, cleanupfn,
	                                          cleanupfn_arg);
}

static bool
can_be_shared(const struct evbuffer *buf)
{
	for (const struct et_chain *chain = buf->first; chain != NULL; chain = chain->next)
		if (chain->kind == ET_CHAIN_FILE || chain->kind == ET_CHAIN_VIEW)
			return false;
	return true;
}

static int
share_locked(struct evbuffer *from, struct evbuffer *to)
{
	size_t len = from->length;
	if (len == 0)
		return 0;
	int err = from != to && can_be_shared(from) ? et_buffer_check_append(to, len) : -EINVAL;
	if (err != 0)
		return err;

	struct et_chain *first = NULL, *last = NULL;
	for (struct et_chain *chain = from->first; chain != NULL; chain = chain->next) {
		struct et_chain *view = et_chain_new_view(chain);
		if (view == NULL) {
			et_chain_release_all(first);
			return -ENOMEM;
		}
		*(last != NULL ? &last->next : &first) = view;
		last = view;
	}
	et_queue_link(to, first, last, len);
	et_buffer_report_added(to, len);
	return 0;
}

int
evbuffer_add_buffer_reference(struct evbuffer *outbuf, struct evbuffer *inbuf)
{
	et_buffer_enter_both(inbuf, outbuf);
	inbuf->flags |= ET_BUFFER_EXAMINED;
	int err = share_locked(inbuf, outbuf);
	et_buffer_leave(inbuf);
	return et_buffer_leave_with(outbuf, err);
}
