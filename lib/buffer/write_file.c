/* Draining a buffer that holds unloaded file data.
 *
 * File data that was added for sendfile goes in writes of its own, as in libevent. Other file data
 * goes in one call with the memory around it, so it is read for each write and then dropped. Only a
 * bufferevent, which writes on in any case, chooses by size: it copies a small piece into the write
 * of what precedes it, and uses sendfile for the rest, in the same step if the size is middling. */
#include "buffer/change.h"
#include "buffer/queue.h"
#include "buffer/segment.h"
#include "buffer/window.h"
#include "buffer/write.h"
#include "sys/file.h"
#include "sys/sigpipe.h"

static bool
goes_by_sendfile(const struct et_chain *chain, size_t limit, enum et_buffer_io how)
{
	if (chain == NULL || !et_chain_is_unloaded(chain))
		return false;
	return chain->for_sendfile ||
	       (how == ET_IO_SOCKET && et_segment_chain_allows_sendfile(chain) &&
	        ET_MIN(limit, et_chain_len(chain)) >= ET_FILE_WORTH_SENDING);
}

/* Only a stream socket with no cap or rate limit is written with no limit. `limit` may be what a
 * write has left of that. */
static bool
is_unlimited(size_t limit, enum et_buffer_io how)
{
	return how == ET_IO_SOCKET && limit > EV_SSIZE_MAX / 2;
}

/* For a chain that has something before it. */
static bool
needs_own_write(const struct et_chain *chain, size_t limit, enum et_buffer_io how)
{
	return goes_by_sendfile(chain, limit, how) &&
	       !(is_unlimited(limit, how) && et_chain_len(chain) < ET_FILE_WORTH_SENDING);
}

bool
et_buffer_starts_with_file(const struct evbuffer *buf)
{
	return goes_by_sendfile(buf->first, SIZE_MAX, ET_IO_SOCKET);
}

/* One write's worth of a buffer that has unloaded chains. */
struct gathered {
	struct iovec vectors[ET_WRITE_MAX_VECTORS];
	int count;
	size_t len;
	struct et_chain *scratch; /* Holds what was read from files. */
};

/* Gathers from the front, up to a later chain that needs its own write. 0, or -errno for a chain
 * that cannot be read, with those before it gathered. */
static int
gather_with_files(struct gathered *out, const struct evbuffer *buf, size_t limit,
                  enum et_buffer_io how)
{
	struct et_chain *chain = buf->first, *scratch = out->scratch;
	do {
		size_t len = ET_MIN(et_chain_len(chain), limit - out->len);
		bool in_file = et_chain_is_unloaded(chain);
		unsigned char *data = in_file ? et_chain_tail(scratch) : et_chain_data(chain);
		if (in_file) {
			len = ET_MIN(len, et_chain_room(scratch));
			int err = et_window_copy(chain, chain->start, data, len);
			if (err != 0)
				return err;
			scratch->end += len;
		}
		out->vectors[out->count++] = (struct iovec){ data, len };
		out->len += len;
		chain = chain->next;
	} while (chain != NULL && out->len < limit && out->count < ET_WRITE_MAX_VECTORS &&
	         et_chain_room(scratch) > 0 && !needs_own_write(chain, limit - out->len, how));
	return 0;
}

/* *can_go_on says that only the size of the scratch memory ended this write. */
static ET_NOINLINE ssize_t
write_with_files(const struct evbuffer *buf, et_socket_t fd, size_t limit, enum et_buffer_io how,
                 bool *can_go_on)
{
	size_t most = ET_MIN(limit, buf->length);
	struct gathered gathered = { .scratch = et_chain_new(
					     ET_MIN(most, (size_t)ET_BUFFER_LARGEST_READ)) };
	if (gathered.scratch == NULL)
		return -ENOMEM;
	ssize_t sent = gather_with_files(&gathered, buf, limit, how);
	if (gathered.count > 0)
		sent = et_write_vectors(buf, fd, gathered.vectors, gathered.count, gathered.len,
		                        how);
	*can_go_on = et_chain_room(gathered.scratch) == 0 && (size_t)sent == gathered.len &&
	             gathered.len < most;
	et_chain_free_own(gathered.scratch);
	return sent;
}

/* For a buffer that does not begin with sendfile data. It drains what it writes, with no report. */
static ssize_t
write_through_scratch(struct evbuffer *buf, et_socket_t fd, size_t limit, enum et_buffer_io how)
{
	size_t total = 0;
	ssize_t sent;
	bool can_go_on;
	while ((sent = write_with_files(buf, fd, limit - total, how, &can_go_on)) > 0) {
		et_queue_drain(buf, NULL, sent);
		total += sent;
		if (!can_go_on || goes_by_sendfile(buf->first, limit - total, how))
			break;
	}
	return total > 0 ? (ssize_t)total : sent;
}

static ssize_t
send_from_file(struct et_chain *chain, et_socket_t fd, size_t limit)
{
	int64_t offset;
	int file = et_segment_chain_locate(chain, chain->start, &offset);
	return et_file_send(file, offset, ET_MIN(limit, et_chain_len(chain)), fd);
}

/* Writes the file extents at the front until one is cut short. A sendfile that breaks off midway
 * raises SIGPIPE and still returns a count. */
static ssize_t
write_files(struct evbuffer *buf, et_socket_t fd, size_t limit, bool *may_have_raised)
{
	size_t total = 0, wanted = ET_MIN(limit, et_chain_len(buf->first));
	ssize_t sent = send_from_file(buf->first, fd, wanted);
	for (struct et_chain *chain = buf->first; sent > 0;) {
		total += sent;
		if ((size_t)sent < wanted || total == limit ||
		    !goes_by_sendfile(chain->next, limit - total, ET_IO_SOCKET))
			break;
		chain = chain->next;
		wanted = ET_MIN(limit - total, et_chain_len(chain));
		sent = send_from_file(chain, fd, wanted);
	}
	*may_have_raised = sent == -EPIPE || (sent > 0 && (size_t)sent < wanted);
	return total > 0 ? (ssize_t)total : sent;
}

static ssize_t
write_file_without_signal(struct evbuffer *buf, et_socket_t fd, size_t limit)
{
	struct et_sigpipe_hold hold;
	bool may_have_raised;
	if (et_sigpipe_is_ignored()) /* As in most servers. Asking is one call, and a hold two. */
		return write_files(buf, fd, limit, &may_have_raised);
	et_sigpipe_hold(&hold);
	ssize_t sent = write_files(buf, fd, limit, &may_have_raised);
	et_sigpipe_release(&hold, may_have_raised);
	return sent;
}

ssize_t
et_write_unloaded(struct evbuffer *buf, et_socket_t fd, size_t limit, enum et_buffer_io how)
{
	if (goes_by_sendfile(buf->first, limit, how)) {
		ssize_t sent = how == ET_IO_SOCKET ? write_file_without_signal(buf, fd, limit)
		                                   : send_from_file(buf->first, fd, limit);
		if (sent > 0)
			et_buffer_written(buf, sent);
		if (sent != -ENOTSUP)
			return sent;
	}
	ssize_t sent = write_through_scratch(buf, fd, limit, how);
	if (sent > 0)
		et_buffer_report_drained(buf, sent);
	return sent;
}

bool
et_write_goes_on_into_file(const struct evbuffer *buf, const struct iovec *vectors, int count,
                           size_t limit, enum et_buffer_io how)
{
	const struct et_chain *chain = buf->first;
	for (int i = 0; i < count; i++, chain = chain->next)
		limit -= vectors[i].iov_len;
	return limit > 0 && chain != NULL && et_chain_is_unloaded(chain) &&
	       !needs_own_write(chain, limit, how);
}

/* A large file measured slower this way. */
bool
et_write_is_header(const struct evbuffer *buf, et_socket_t fd, int count, size_t limit,
                   enum et_buffer_io how)
{
	const struct et_chain *chain = buf->first;
	while (count-- > 0)
		chain = chain->next;
	return is_unlimited(limit, how) && needs_own_write(chain, limit, how) &&
	       et_chain_len(chain) < ET_FILE_LARGE && !et_socket_is_blocking(fd);
}

/* A failure of the file's is left for the next write to meet. */
ssize_t
et_write_header_and_file(struct evbuffer *buf, et_socket_t fd, const struct iovec *vectors,
                         int count)
{
	ssize_t sent = et_file_send_header(fd, vectors, count);
	if (sent <= 0)
		return sent;
	et_queue_drain(buf, NULL, sent);
	ssize_t of_file = et_buffer_starts_with_file(buf)
	                          ? write_file_without_signal(buf, fd, buf->length)
	                          : 0;
	if (of_file > 0) {
		et_queue_drain(buf, NULL, of_file);
		sent += of_file;
	}
	et_buffer_report_drained(buf, sent);
	return sent;
}
