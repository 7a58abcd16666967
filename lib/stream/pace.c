/* The pace of reading. libevent reads 4096 bytes a turn, and programs rely on that to bound a turn,
 * their input and the output that one callback causes. So a stream reads more only where no program
 * can be surprised:
 *
 * - A relay. The last read callback moved the whole input, unseen, to the output of a stream socket
 *   that is empty again now.
 * - A low watermark is not reached yet, so the program would not have been called.
 * - The program asked for larger reads.
 * - The library is the reader, and knows how much is to come. */
#include "stream/pace.h"

#include "stream/pace_target.h"
#include "stream/socket/descriptor.h"
#include "sys/alloc.h"

enum { RELAY_READ = 64 * 1024 };

static bool
is_relaying(const struct et_stream *stream)
{
	const struct et_pace *pace = &stream->pace;
	return pace->relayed_by != NULL && pace->relayed_by == stream->bev.readcb &&
	       et_buffer_length(&stream->input) == 0 &&
	       atomic_load_explicit(&pace->target->is_empty, memory_order_relaxed);
}

/* What reads of 4096 bytes would have gathered by the first callback. Stopping anywhere else could
 * leave a tail under the mark that libevent would have delivered. */
static size_t
size_to_reach_mark(const struct et_stream *stream)
{
	size_t low = stream->bev.wm_read.low;
	size_t missing =
		ET_MIN(low - ET_MIN(low, et_buffer_length(&stream->input)), ET_BUFFER_LARGEST_READ);
	return (missing + ET_CLASSIC_READ - 1) / ET_CLASSIC_READ * ET_CLASSIC_READ;
}

size_t
et_pace_extra(const struct et_stream *stream)
{
	size_t size = (size_t)et_buffer_max_read(&stream->input);
	if (et_buffer_max_read(&stream->input) <= 0) {
		size_t to_mark = size_to_reach_mark(stream);
		bool relays = to_mark <= ET_CLASSIC_READ && is_relaying(stream);
		size = relays ? RELAY_READ : ET_MAX(to_mark, stream->pace.expected);
	}
	return size > ET_CLASSIC_READ ? ET_MIN(size, ET_BUFFER_LARGEST_READ) : 0;
}

/* Relays */

static void
unref(struct et_pace_target *target)
{
	if (target != NULL && atomic_fetch_sub(&target->references, 1) == 1)
		et_free(target);
}

/* NULL for what cannot be a target. Small traffic never needs one, and without memory for it reads
 * just stay small. */
static struct et_pace_target *
as_target(struct et_stream *stream, size_t moving)
{
	struct et_pace *pace = &stream->pace;
	if ((pace->as_target == NULL && moving < ET_CLASSIC_READ) ||
	    !et_descriptor_is_stream(stream))
		return NULL;
	if (pace->as_target == NULL &&
	    (pace->as_target = et_malloc(sizeof *pace->as_target)) != NULL) {
		atomic_init(&pace->as_target->references, 1);
		atomic_init(&pace->as_target->is_empty, false);
	}
	return pace->as_target;
}

void
et_pace_note_move(struct et_stream *from, struct et_stream *to)
{
	struct et_pace *pace = &from->pace;
	bool is_whole = pace->untouched && !et_buffer_is(&from->input, ET_BUFFER_EXAMINED);
	et_buffer_set(&from->input, ET_BUFFER_EXAMINED, false);
	if (!is_whole)
		return;
	struct et_pace_target *target = as_target(to, et_buffer_length(&from->input));
	if (target == NULL)
		return;
	if (pace->target != target) {
		unref(pace->target);
		atomic_fetch_add(&target->references, 1);
		pace->target = target;
	}
	pace->relayed_by = from->bev.readcb;
}

void
et_pace_reset(struct et_stream *stream)
{
	et_pace_note_output(stream, false);
	unref(stream->pace.as_target);
	unref(stream->pace.target);
	stream->pace.as_target = stream->pace.target = NULL;
	stream->pace.relayed_by = NULL;
}

/* The library's own readers */

void
et_stream_expect(struct bufferevent *bev, size_t count)
{
	struct et_stream *stream = et_stream_enter(et_stream_of(bev));
	stream->pace.expected = ET_MIN(count, ET_BUFFER_LARGEST_READ);
	et_stream_leave(stream);
}

bool
et_stream_read_again(struct bufferevent *bev)
{
	struct et_stream *stream = et_stream_of(bev);
	if (stream->lower->read_again == NULL)
		return false;
	et_stream_enter(stream);
	stream->lower->read_again(stream);
	et_stream_leave(stream);
	return true;
}
