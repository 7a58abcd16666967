/* Tagged items in evbuffers. An item is built or checked whole before the buffer changes. */
#include "rpc/tag.h"

#include <event2/buffer.h>
#include <event2/tag.h>

#include <limits.h>
#include <string.h>

#include "sys/alloc.h"
#include "sys/log.h"
#include "wire/tag.h"

/* libevent exports these without declaring them, and generated code calls them. */
EVENT2_EXPORT_SYMBOL int evtag_encode_tag(struct evbuffer *out, ev_uint32_t tag);
EVENT2_EXPORT_SYMBOL int evtag_decode_tag(ev_uint32_t *tag, struct evbuffer *in);
EVENT2_EXPORT_SYMBOL int evtag_decode_int(ev_uint32_t *number, struct evbuffer *in);
EVENT2_EXPORT_SYMBOL int evtag_decode_int64(ev_uint64_t *number, struct evbuffer *in);

enum {
	HEADER_MAX = ET_TAG_MAX + ET_NUMBER32_MAX,
	NUMERIC_ITEM_MAX = HEADER_MAX + 2 * ET_NUMBER32_MAX, /* A timeval's. */
	SMALL_PAYLOAD = 256, /* Cheaper to copy beside its header than to append apart. */
};

void
evtag_init(void)
{
}

/* Writing */

static _Thread_local unsigned items_left_out;

ET_COLD static void
leave_out(void)
{
	items_left_out++;
	et_warn("evtag: an item could not be appended, and is left out");
}

bool
et_tag_marshal_whole(void (*marshal)(struct evbuffer *, void *), struct evbuffer *out,
                     void *message)
{
	unsigned before = items_left_out;
	marshal(out, message);
	return items_left_out == before;
}

static bool
append(struct evbuffer *out, const char *start, const char *end)
{
	if (evbuffer_add(out, start, end - start) == 0)
		return true;
	leave_out();
	return false;
}

static inline char *
write_header(char *out, uint32_t tag, size_t len)
{
	return et_number_write(et_tag_write(out, tag), len);
}

int
evtag_encode_tag(struct evbuffer *out, ev_uint32_t tag)
{
	char bytes[ET_TAG_MAX], *end = et_tag_write(bytes, tag);
	return out == NULL || append(out, bytes, end) ? end - bytes : -1;
}

void
evtag_encode_int64(struct evbuffer *out, ev_uint64_t number)
{
	char bytes[ET_NUMBER64_MAX];
	append(out, bytes, et_number_write(bytes, number));
}

void
evtag_encode_int(struct evbuffer *out, ev_uint32_t number)
{
	evtag_encode_int64(out, number);
}

static void
marshal_bytes(struct evbuffer *out, uint32_t tag, const void *data, size_t len)
{
	char item[HEADER_MAX + SMALL_PAYLOAD], *payload = write_header(item, tag, (uint32_t)len);
	if (len <= SMALL_PAYLOAD) {
		if (len > 0)
			memcpy(payload, data, len);
		append(out, item, payload + len);
		return;
	}
	struct evbuffer_iovec parts[] = { { item, payload - item }, { (void *)data, len } };
	if (len > UINT32_MAX || evbuffer_add_iovec(out, parts, ET_COUNT(parts)) == 0)
		leave_out();
}

void
evtag_marshal(struct evbuffer *out, ev_uint32_t tag, const void *data, ev_uint32_t len)
{
	marshal_bytes(out, tag, data, len);
}

void
evtag_marshal_string(struct evbuffer *out, ev_uint32_t tag, const char *text)
{
	marshal_bytes(out, tag, text, strlen(text));
}

void
evtag_marshal_buffer(struct evbuffer *out, ev_uint32_t tag, struct evbuffer *payload)
{
	size_t len = payload ? evbuffer_get_length(payload) : 0;
	if (payload == NULL || len > UINT32_MAX) {
		leave_out();
		return;
	}
	char item[HEADER_MAX + SMALL_PAYLOAD], *end = write_header(item, tag, len);
	if (len <= SMALL_PAYLOAD && evbuffer_copyout(payload, end, len) == (ev_ssize_t)len) {
		if (append(out, item, end + len))
			evbuffer_drain(payload, len);
	} else if (append(out, item, end) && evbuffer_add_buffer(out, payload) != 0) {
		leave_out();
	}
}

/* A payload of under 16 bytes has a length of one byte, which can be filled in last. */
static inline void
marshal_numbers(struct evbuffer *out, uint32_t tag, const uint64_t *numbers, int count)
{
	char item[NUMERIC_ITEM_MAX], *length = et_tag_write(item, tag), *end = length + 1;
	for (int i = 0; i < count; i++)
		end = et_number_write(end, numbers[i]);
	*length = (char)(end - length - 1);
	append(out, item, end);
}

void
evtag_marshal_int64(struct evbuffer *out, ev_uint32_t tag, ev_uint64_t number)
{
	marshal_numbers(out, tag, &number, 1);
}

void
evtag_marshal_int(struct evbuffer *out, ev_uint32_t tag, ev_uint32_t number)
{
	evtag_marshal_int64(out, tag, number);
}

void
evtag_marshal_timeval(struct evbuffer *out, ev_uint32_t tag, struct timeval *time)
{
	uint64_t numbers[] = { (uint32_t)time->tv_sec, (uint32_t)time->tv_usec };
	marshal_numbers(out, tag, numbers, ET_COUNT(numbers));
}

/* Reading */

/* The item at the front of a buffer. */
struct item {
	uint32_t tag;
	size_t header_len, payload_len;
	struct et_span front; /* The buffer's first bytes: all, or enough for any number. */
	char copy[NUMERIC_ITEM_MAX];
};

static inline struct et_span
after(struct et_span span, size_t len)
{
	return (struct et_span){ span.data + len, span.len - len };
}

static inline struct et_span
front_of(struct evbuffer *in, char copy[static NUMERIC_ITEM_MAX])
{
	ev_ssize_t len = evbuffer_copyout(in, copy, NUMERIC_ITEM_MAX);
	return (struct et_span){ copy, ET_MAX(len, 0) };
}

static inline bool
peek_header(struct evbuffer *in, struct item *item)
{
	item->front = front_of(in, item->copy);
	uint64_t len;
	size_t tag_size = et_tag_read(item->front, &item->tag);
	size_t len_size = tag_size ? et_number_read(after(item->front, tag_size), 32, &len) : 0;
	if (len_size == 0)
		return false;
	item->header_len = tag_size + len_size;
	item->payload_len = len;
	return true;
}

static inline bool
peek_item(struct evbuffer *in, struct item *item)
{
	if (!peek_header(in, item) || item->payload_len > INT_MAX)
		return false;
	size_t size = item->header_len + item->payload_len;
	return size <= item->front.len || size <= evbuffer_get_length(in);
}

static inline bool
peek_tagged(struct evbuffer *in, uint32_t tag, struct item *item)
{
	return peek_item(in, item) && item->tag == tag;
}

/* As much of the payload as is at hand. */
static inline struct et_span
payload_front(const struct item *item)
{
	struct et_span rest = after(item->front, item->header_len);
	return (struct et_span){ rest.data, ET_MIN(rest.len, item->payload_len) };
}

static inline int
drop(struct evbuffer *in, const struct item *item)
{
	return evbuffer_drain(in, item->header_len + item->payload_len);
}

/* Takes the item and copies out its payload. 0 or -1. */
static int
take_payload(struct evbuffer *in, const struct item *item, void *out)
{
	struct et_span at_hand = payload_front(item);
	if (at_hand.len == item->payload_len) {
		if (at_hand.len > 0)
			memcpy(out, at_hand.data, at_hand.len);
		return drop(in, item);
	}
	if (evbuffer_drain(in, item->header_len) != 0)
		return -1;
	return evbuffer_remove(in, out, item->payload_len) < 0 ? -1 : 0;
}

int
evtag_peek(struct evbuffer *in, ev_uint32_t *tag)
{
	char copy[NUMERIC_ITEM_MAX];
	uint32_t found;
	size_t size = et_tag_read(front_of(in, copy), &found);
	if (size == 0)
		return -1;
	if (tag != NULL)
		*tag = found;
	return size;
}

int
evtag_decode_tag(ev_uint32_t *tag, struct evbuffer *in)
{
	int size = evtag_peek(in, tag);
	return size > 0 && evbuffer_drain(in, size) == 0 ? size : -1;
}

static int
decode_number(struct evbuffer *in, unsigned bits, uint64_t *number)
{
	char copy[NUMERIC_ITEM_MAX];
	size_t size = et_number_read(front_of(in, copy), bits, number);
	return size > 0 ? evbuffer_drain(in, size) : -1;
}

int
evtag_decode_int64(ev_uint64_t *number, struct evbuffer *in)
{
	return decode_number(in, 64, number);
}

int
evtag_decode_int(ev_uint32_t *number, struct evbuffer *in)
{
	uint64_t wide;
	if (decode_number(in, 32, &wide) != 0)
		return -1;
	*number = wide;
	return 0;
}

int
evtag_peek_length(struct evbuffer *in, ev_uint32_t *size)
{
	struct item item;
	if (!peek_header(in, &item) || item.payload_len > UINT32_MAX - item.header_len)
		return -1;
	*size = item.header_len + item.payload_len;
	return 0;
}

int
evtag_payload_length(struct evbuffer *in, ev_uint32_t *size)
{
	struct item item;
	if (!peek_header(in, &item))
		return -1;
	*size = item.payload_len;
	return 0;
}

int
evtag_consume(struct evbuffer *in)
{
	struct item item;
	return peek_item(in, &item) ? drop(in, &item) : -1;
}

int
evtag_unmarshal_header(struct evbuffer *in, ev_uint32_t *tag)
{
	struct item item;
	if (!peek_item(in, &item) || evbuffer_drain(in, item.header_len) != 0)
		return -1;
	if (tag != NULL)
		*tag = item.tag;
	return item.payload_len;
}

int
evtag_unmarshal(struct evbuffer *in, ev_uint32_t *tag, struct evbuffer *payload)
{
	struct item item;
	if (!peek_item(in, &item))
		return -1;
	/* Callers take the payload to be one extent, as libevent's copy is. */
	if (item.payload_len > 0) {
		struct evbuffer_iovec room;
		if (evbuffer_reserve_space(payload, item.payload_len, &room, 1) != 1 ||
		    take_payload(in, &item, room.iov_base) != 0)
			return -1;
		room.iov_len = item.payload_len;
		if (evbuffer_commit_space(payload, &room, 1) != 0)
			return -1;
	} else if (drop(in, &item) != 0) {
		return -1;
	}
	if (tag != NULL)
		*tag = item.tag;
	return item.payload_len;
}

static inline int
unmarshal_number(struct evbuffer *in, uint32_t tag, unsigned bits, uint64_t *number)
{
	struct item item;
	if (!peek_tagged(in, tag, &item))
		return -1;
	size_t size = et_number_read(payload_front(&item), bits, number);
	return size > 0 && drop(in, &item) == 0 ? (int)size : -1;
}

int
evtag_unmarshal_int64(struct evbuffer *in, ev_uint32_t tag, ev_uint64_t *number)
{
	return unmarshal_number(in, tag, 64, number);
}

int
evtag_unmarshal_int(struct evbuffer *in, ev_uint32_t tag, ev_uint32_t *number)
{
	uint64_t wide;
	int size = unmarshal_number(in, tag, 32, &wide);
	if (size > 0)
		*number = wide;
	return size;
}

int
evtag_unmarshal_fixed(struct evbuffer *in, ev_uint32_t tag, void *data, size_t len)
{
	struct item item;
	if (!peek_tagged(in, tag, &item) || item.payload_len != len)
		return -1;
	return take_payload(in, &item, data);
}

int
evtag_unmarshal_string(struct evbuffer *in, ev_uint32_t tag, char **text)
{
	struct item item;
	char *copy = peek_tagged(in, tag, &item) ? et_malloc(item.payload_len + 1) : NULL;
	if (copy == NULL || take_payload(in, &item, copy) != 0) {
		et_free(copy);
		return -1;
	}
	copy[item.payload_len] = '\0';
	*text = copy;
	return 0;
}

int
evtag_unmarshal_timeval(struct evbuffer *in, ev_uint32_t tag, struct timeval *time)
{
	struct item item;
	if (!peek_tagged(in, tag, &item))
		return -1;
	struct et_span payload = payload_front(&item);
	uint64_t seconds, microseconds;
	size_t size = et_number_read(payload, 32, &seconds);
	if (size == 0 || et_number_read(after(payload, size), 32, &microseconds) == 0 ||
	    drop(in, &item) != 0)
		return -1;
	*time = (struct timeval){ seconds, microseconds };
	return 0;
}
