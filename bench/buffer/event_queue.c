/* Bytes into, out of and between buffers. */
#include "buffers.h"
#include "harness/event_base.h"

enum { DEEP = 64, PIECES = 16 };

/* The variant is how many adds come before their drains. One add and its drain are an operation. */
static long
add_drain_step(struct job *job)
{
	struct evbuffer *buffer = job->buffer;
	size_t size = job->size;
	int depth = job->variant, failed = 0;
	for (int i = 0; i < depth; i++)
		failed |= evbuffer_add(buffer, job->text, size);
	for (int i = 0; i < depth; i++)
		failed |= evbuffer_drain(buffer, size);
	bench_check(!failed);
	return depth;
}
PLAIN_WORKLOAD(add_drain)

static void
add_drain_locked(const struct bench_workload *workload)
{
	bench_use_locks();
	struct job *job = job_new(workload);
	bench_check(evbuffer_enable_locking(job->buffer, NULL) == 0);
	job_measure(job, add_drain_step);
}

static void
count_change(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *count)
{
	++*(long *)count;
}

static void
add_drain_watched(const struct bench_workload *workload)
{
	struct job *job = job_new(workload);
	evbuffer_add_cb(job->buffer, count_change, &job->count);
	job_measure(job, add_drain_step);
	bench_check(job->count > 0);
}

static long
new_free_step(struct job *job)
{
	struct evbuffer *buffer = evbuffer_new();
	bench_check(evbuffer_add(buffer, job->text, job->size) == 0);
	evbuffer_free(buffer);
	return 1;
}
PLAIN_WORKLOAD(new_free)

static long
add_remove_step(struct job *job)
{
	for (int i = 0; i < job->variant; i++)
		evbuffer_add(job->buffer, job->text, job->size);
	for (int i = 0; i < job->variant; i++)
		bench_check(evbuffer_remove(job->buffer, job->scratch, job->size) ==
		            (int)job->size);
	return job->variant;
}
PLAIN_WORKLOAD(add_remove)

static void
drain_exactly(struct evbuffer *buffer, size_t len)
{
	bench_check(evbuffer_get_length(buffer) == len && evbuffer_drain(buffer, len) == 0);
}

static long
add_iovec_step(struct job *job)
{
	struct iovec parts[] = { { job->text, 8 }, { job->text, job->size }, { job->text, 2 } };
	evbuffer_add_iovec(job->buffer, parts, BENCH_COUNT(parts));
	drain_exactly(job->buffer, job->size + 10);
	return 1;
}
PLAIN_WORKLOAD(add_iovec)

static long
prepend_step(struct job *job)
{
	for (int i = 0; i < job->variant; i++)
		evbuffer_prepend(job->buffer, job->text, job->size);
	drain_exactly(job->buffer, job->variant * job->size);
	return job->variant;
}
PLAIN_WORKLOAD(prepend)

/* The variant is the number of vectors. */
static long
reserve_step(struct job *job)
{
	for (int i = 0; i < PIECES; i++) {
		struct iovec room[2];
		size_t left = job->size;
		int count =
			evbuffer_reserve_space(job->buffer, (ev_ssize_t)left, room, job->variant);
		for (int v = 0; v < count; left -= room[v++].iov_len) {
			room[v].iov_len = room[v].iov_len < left ? room[v].iov_len : left;
			memcpy(room[v].iov_base, job->text, room[v].iov_len);
		}
		evbuffer_commit_space(job->buffer, room, count);
	}
	drain_exactly(job->buffer, PIECES * job->size);
	return PIECES;
}
PLAIN_WORKLOAD(reserve)

static void
count_cleanup(const void *data, size_t len, void *count)
{
	++*(long *)count;
}

static long
reference_step(struct job *job)
{
	job->count = 0;
	for (int i = 0; i < job->variant; i++)
		evbuffer_add_reference(job->buffer, job->text, job->size, count_cleanup,
		                       &job->count);
	evbuffer_drain(job->buffer, SIZE_MAX);
	bench_check(job->count == job->variant);
	return job->variant;
}
PLAIN_WORKLOAD(reference)

/* A message is built in one buffer, moved to another, and drained from there. */
static long
move_step(struct job *job)
{
	evbuffer_add(job->other, job->text, job->size);
	bench_check(evbuffer_add_buffer(job->buffer, job->other) == 0);
	evbuffer_drain(job->buffer, job->size);
	return 1;
}
PLAIN_WORKLOAD(move)

/* One large add is taken apart into messages of `size` bytes. */
static long
remove_buffer_step(struct job *job)
{
	evbuffer_add(job->other, job->text, PIECES * job->size);
	for (int i = 0; i < PIECES; i++) {
		evbuffer_remove_buffer(job->other, job->buffer, job->size);
		drain_exactly(job->buffer, job->size);
	}
	return PIECES;
}
PLAIN_WORKLOAD(remove_buffer)

static long
pullup_step(struct job *job)
{
	add_in_extents(job, job->text, job->size, job->size / job->variant);
	bench_check(evbuffer_pullup(job->buffer, -1) != NULL);
	drain_exactly(job->buffer, job->size);
	return 1;
}
PLAIN_WORKLOAD(pullup)

/* As programs do that call EVBUFFER_DATA after each read. */
static long
pullup_growing_step(struct job *job)
{
	for (int i = 0; i < job->variant; i++) {
		evbuffer_add(job->buffer, job->text, job->size);
		bench_check(evbuffer_pullup(job->buffer, -1) != NULL);
	}
	drain_exactly(job->buffer, job->variant * job->size);
	return job->variant;
}
PLAIN_WORKLOAD(pullup_growing)

static long
share_step(struct job *job)
{
	evbuffer_add_buffer_reference(job->other, job->buffer);
	drain_exactly(job->other, job->size);
	return 1;
}

static long
copyout_step(struct job *job)
{
	bench_check(evbuffer_copyout(job->buffer, job->scratch, job->size) == (long)job->size);
	return 1;
}

static long
peek_step(struct job *job)
{
	struct iovec extents[DEEP];
	bench_check(evbuffer_peek(job->buffer, -1, NULL, extents, DEEP) == job->variant);
	return 1;
}

static long
seek_step(struct job *job)
{
	struct evbuffer_ptr ptr;
	evbuffer_ptr_set(job->buffer, &ptr, job->size - 8, EVBUFFER_PTR_SET);
	bench_check(evbuffer_copyout_from(job->buffer, &ptr, job->scratch, 8) == 8);
	return 1;
}

/* A workload on a buffer that holds `size` bytes, in as many extents as the variant says. */
#define FILLED_WORKLOAD(name)                                                                      \
	static void name(const struct bench_workload *workload)                                    \
	{                                                                                          \
		struct job *job = job_new(workload);                                               \
		add_in_extents(job, job->text, job->size, job->size / job->variant);               \
		job_measure(job, name##_step);                                                     \
	}
FILLED_WORKLOAD(share)
FILLED_WORKLOAD(copyout)
FILLED_WORKLOAD(peek)
FILLED_WORKLOAD(seek)

/* clang-format off */
BENCH_WORKLOADS(
	{ "buffer/add-drain-1", add_drain, 64, 1 },
	{ "buffer/add-drain-64", add_drain, 64, DEEP },
	{ "buffer/move", move, 300 },
	{ "buffer/add-drain-64k", add_drain, 64 * KIB, PIECES },
	{ "buffer/add-drain-1m", add_drain, MIB, 2 },
	{ "buffer/locked-1", add_drain_locked, 64, 1 },
	{ "buffer/locked-64", add_drain_locked, 64, DEEP },
	{ "buffer/callback-1", add_drain_watched, 64, 1 },
	{ "buffer/callback-64", add_drain_watched, 64, DEEP },
	{ "buffer/new-free", new_free, 100 },
	{ "buffer/remove-4", add_remove, 4, DEEP },
	{ "buffer/remove-10k", add_remove, 10000, PIECES },
	{ "buffer/add-iovec", add_iovec, 100 },
	{ "buffer/prepend-20", prepend, 20, DEEP },
	{ "buffer/prepend-10k", prepend, 10000, PIECES },
	{ "buffer/reserve-100", reserve, 100, 1 },
	{ "buffer/reserve-10k", reserve, 10000, 2 },
	{ "buffer/reference-1", reference, 100, 1 },
	{ "buffer/reference-1k", reference, 100, 1000 },
	{ "buffer/move-100k", move, 100000 },
	{ "buffer/remove-buffer-100", remove_buffer, 100 },
	{ "buffer/remove-buffer-10k", remove_buffer, 10000 },
	{ "buffer/pullup-400", pullup, 400, 4 },
	{ "buffer/pullup-1m", pullup, MIB, DEEP },
	{ "buffer/pullup-growing", pullup_growing, 1400, 100 },
	{ "buffer/share-1", share, 100, 1 },
	{ "buffer/share-64", share, 64 * KIB, DEEP },
	{ "buffer/copyout-16", copyout, 16, 1 },
	{ "buffer/copyout-64k", copyout, 64 * KIB, DEEP },
	{ "buffer/peek-1", peek, 100, 1 },
	{ "buffer/peek-64", peek, 64 * KIB, DEEP },
	{ "buffer/seek-1", seek, 100, 1 },
	{ "buffer/seek-64", seek, 64 * KIB, DEEP })
/* clang-format on */
