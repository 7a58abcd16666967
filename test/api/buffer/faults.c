/* Memory and file data on their way through a socket, while each call fails in turn. */
#include "support/faults.h"

#include "buffers.h"

enum { HEAD = 3000, SMALL = 5000, LARGE = 140000, TOTAL = HEAD + SMALL + LARGE };

static bool to_descriptor;

static bool
add_range(struct evbuffer *out, size_t offset, size_t len)
{
	int fd = file_of(sample(TOTAL), TOTAL);
	if (evbuffer_add_file(out, fd, (ev_off_t)offset, offset + len == TOTAL ? -1 : (int)len) ==
	    0)
		return true;
	ck_assert_uint_eq(evbuffer_get_length(out), offset);
	ck_assert_int_eq(close(fd), 0);
	return false;
}

static bool
went_on(int result)
{
	return result > 0 || (result < 0 && (errno == EINTR || errno == EAGAIN));
}

static bool
carry(struct evbuffer *out, struct evbuffer *in)
{
	int fds[2];
	socket_pair(fds);
	bool fine = true;
	while (fine && evbuffer_get_length(in) < TOTAL)
		fine = (evbuffer_get_length(out) == 0 || went_on(evbuffer_write(out, fds[0]))) &&
		       went_on(evbuffer_read(in, fds[1], 1 << 20));
	ck_assert(holds(in, sample(TOTAL), evbuffer_get_length(in)));
	close(fds[0]);
	close(fds[1]);
	return fine;
}

static bool
send_memory_and_files(void)
{
	struct evbuffer *out = evbuffer_new(), *in = evbuffer_new();
	if (out != NULL && to_descriptor)
		evbuffer_set_flags(out, EVBUFFER_FLAG_DRAINS_TO_FD);
	bool finished = out != NULL && in != NULL && evbuffer_add(out, sample(TOTAL), HEAD) == 0 &&
	                add_range(out, HEAD, SMALL) && add_range(out, HEAD + SMALL, LARGE) &&
	                carry(out, in);
	evbuffer_free(out);
	evbuffer_free(in);
	return finished;
}

TEST_OURS_EACH(bytes_arrive_unaltered_or_a_failed_system_call_is_reported, 2)
{
	to_descriptor = _i;
	fail_each_system_call(send_memory_and_files);
}
END_TEST

#ifndef EVENT__DISABLE_MM_REPLACEMENT
TEST_OURS_EACH(bytes_arrive_unaltered_or_a_refused_allocation_is_reported, 2)
{
	to_descriptor = _i;
	refuse_each_allocation(send_memory_and_files);
}
END_TEST
#endif
