/* The freed storage that a thread keeps for reuse, as glibc's own accounts show it. */
#include <malloc.h>

#include "buffers.h"

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)

TEST_FIXTURE(buffers_set_up, buffers_tear_down)

static size_t
bytes_allocated(void)
{
	struct mallinfo2 accounts = mallinfo2();
	return accounts.uordblks + accounts.hblkhd;
}

TEST(storage_kept_for_reuse_is_bounded_in_bytes)
{
	enum { MIB = 1 << 20 };
	size_t before = bytes_allocated();
	for (size_t size = 1024; size <= MIB; size *= 2) {
		for (size_t added = 0; added < 4 * MIB; added += size) {
			evbuffer_add(other, sample(size), size);
			evbuffer_add_buffer(buf, other);
		}
		evbuffer_drain(buf, SIZE_MAX);
	}
	ck_assert_uint_le(bytes_allocated(), before + 15 * MIB);
}
END_TEST

#endif
