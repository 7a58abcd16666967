/* Items are read whole or not at all, however the bytes are split. A message that decodes is
 * written in a form that decodes to the same. The first byte gives the size of the pieces. */
#include <event2/buffer.h>
#include <event2/tag.h>

#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "sample.gen.h"

static struct evbuffer *
in_pieces(struct et_span input, size_t size)
{
	struct evbuffer *buffer = evbuffer_new();
	while (input.len > 0) {
		struct et_span piece = fuzz_bytes(&input, size);
		evbuffer_add_reference(buffer, piece.data, piece.len, NULL, NULL);
	}
	return buffer;
}

/* The tag chooses the reader. */
static int
read_item(struct evbuffer *in, ev_uint32_t tag)
{
	char *text = NULL;
	int result;
	switch (tag % 5) {
	case 0:
		return evtag_unmarshal_int(in, tag, &(ev_uint32_t){ 0 });
	case 1:
		return evtag_unmarshal_int64(in, tag, &(ev_uint64_t){ 0 });
	case 2:
		return evtag_unmarshal_timeval(in, tag, &(struct timeval){ 0 });
	case 3:
		return evtag_unmarshal_fixed(in, tag, (char[4]){ 0 }, 4);
	default:
		result = evtag_unmarshal_string(in, tag, &text);
		free(text);
		return result;
	}
}

static void
check_items(struct evbuffer *in)
{
	ev_uint32_t tag, size;
	while (evtag_peek(in, &tag) > 0 && evtag_peek_length(in, &size) == 0) {
		size_t before = evbuffer_get_length(in);
		if (read_item(in, tag) < 0) {
			fuzz_check(evbuffer_get_length(in) == before);
			if (evtag_consume(in) != 0)
				break;
		}
		fuzz_check(evbuffer_get_length(in) == before - size);
	}
	evbuffer_free(in);
}

/* Frees `in`. Gives its message, encoded afresh, or NULL. */
static struct evbuffer *
rewritten(struct evbuffer *in)
{
	struct record *record = record_new();
	struct evbuffer *out = NULL;
	if (record_unmarshal(record, in) == 0) {
		fuzz_check(evbuffer_get_length(in) == 0);
		if (EVTAG_HAS(record, tree))
			fuzz_check(EVTAG_ASSIGN(record, tree, record->tree_data) == 0);
		out = evbuffer_new();
		record_marshal(out, record);
	}
	record_free(record);
	evbuffer_free(in);
	return out;
}

static struct et_span
contents(struct evbuffer *buffer)
{
	return (struct et_span){ (char *)evbuffer_pullup(buffer, -1), evbuffer_get_length(buffer) };
}

FUZZ_TARGET(tag)
{
	size_t piece_size = fuzz_byte(&input) + 1;
	check_items(in_pieces(input, piece_size));

	struct evbuffer *first = rewritten(in_pieces(input, piece_size));
	if (first == NULL)
		return;
	struct et_span once = contents(first);
	struct evbuffer *second = rewritten(in_pieces(once, once.len));
	fuzz_check(second != NULL && once.len <= input.len);
	struct et_span twice = contents(second);
	fuzz_check(once.len == twice.len && memcmp(once.data, twice.data, once.len) == 0);
	evbuffer_free(second);
	evbuffer_free(first);
}
