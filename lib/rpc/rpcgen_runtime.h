/* What all messages share. Each struct is a table of fields, which these functions walk. It is
 * C99 and needs only libevent's public calls. */
#include <event2/buffer.h>
#include <event2/tag.h>

#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* How deep a received message may nest, so that a peer cannot exhaust the stack. */
#ifndef EVRPC_MAX_NESTING
#define EVRPC_MAX_NESTING 1000
#endif

/* A given .rpc file may need only some of the functions. */
#ifdef __GNUC__
#define RPCGEN_STATIC static __attribute__((unused))
#define RPCGEN_PER_THREAD __thread
#else
#define RPCGEN_STATIC static
#define RPCGEN_PER_THREAD _Thread_local
#endif

enum rpcgen_kind {
	RPCGEN_INT,
	RPCGEN_INT64,
	RPCGEN_STRING,
	RPCGEN_BYTES,
	RPCGEN_FIXED,
	RPCGEN_STRUCT
};
enum rpcgen_presence { RPCGEN_REQUIRED, RPCGEN_OPTIONAL, RPCGEN_ARRAY };

struct rpcgen_field {
	ev_uint32_t tag;
	enum rpcgen_kind kind;
	enum rpcgen_presence presence;
	size_t size;                    /* Of one value. */
	size_t data, set, length, room; /* Where the struct has its members. */
	const struct rpcgen_type *type; /* Of a struct field. */
};

/* The public functions of a struct from another .rpc file. */
struct rpcgen_foreign {
	void *(*make)(void);
	void (*release)(void *);
	int (*complete)(void *);
	void (*marshal)(struct evbuffer *, ev_uint32_t, const void *);
	int (*unmarshal)(struct evbuffer *, ev_uint32_t, void *);
};

struct rpcgen_type {
	size_t size;
	void *accessors;
	const struct rpcgen_field *fields;
	int count;
	const struct rpcgen_foreign *foreign;
};

/* Room for any value but fixed bytes. */
union rpcgen_value {
	ev_uint32_t number;
	ev_uint64_t number64;
	void *pointer;
};

#define RPCGEN_AT(message, offset) ((char *)(message) + (offset))
#define RPCGEN_IS_SET(message, field) (*(ev_uint8_t *)RPCGEN_AT(message, (field)->set))
#define RPCGEN_BYTE_COUNT(message, field) (*(ev_uint32_t *)RPCGEN_AT(message, (field)->length))
#define RPCGEN_LENGTH(message, field) (*(int *)RPCGEN_AT(message, (field)->length))
#define RPCGEN_ROOM(message, field) (*(int *)RPCGEN_AT(message, (field)->room))

/* A slot is where one value lies. Those that hold pointers hold them of many types. */
RPCGEN_STATIC void *
rpcgen_pointer_in(const void *slot)
{
	void *pointer;
	memcpy(&pointer, slot, sizeof pointer);
	return pointer;
}

RPCGEN_STATIC int
rpcgen_count(const struct rpcgen_field *field, const void *message)
{
	return field->presence == RPCGEN_ARRAY ? RPCGEN_LENGTH(message, field)
	                                       : RPCGEN_IS_SET(message, field) != 0;
}

RPCGEN_STATIC char *
rpcgen_slot(const struct rpcgen_field *field, const void *message, int index)
{
	char *data = RPCGEN_AT(message, field->data);
	if (field->presence != RPCGEN_ARRAY)
		return data;
	return (char *)rpcgen_pointer_in(data) + (size_t)index * field->size;
}

/* Making and freeing */

RPCGEN_STATIC void *
rpcgen_new(const struct rpcgen_type *type)
{
	if (type->foreign)
		return type->foreign->make();
	void *message = malloc(type->size);
	if (message != NULL) {
		memset(message, 0, type->size);
		memcpy(message, &type->accessors, sizeof type->accessors);
	}
	return message;
}

RPCGEN_STATIC void rpcgen_free(const struct rpcgen_type *type, void *message);

RPCGEN_STATIC void
rpcgen_free_value(const struct rpcgen_field *field, void *slot)
{
	if (field->kind == RPCGEN_STRING || field->kind == RPCGEN_BYTES)
		free(rpcgen_pointer_in(slot));
	else if (field->kind == RPCGEN_STRUCT)
		rpcgen_free(field->type, rpcgen_pointer_in(slot));
}

RPCGEN_STATIC void
rpcgen_clear(const struct rpcgen_type *type, void *message)
{
	for (int i = 0; i < type->count; i++) {
		const struct rpcgen_field *field = &type->fields[i];
		for (int left = rpcgen_count(field, message); left > 0; left--)
			rpcgen_free_value(field, rpcgen_slot(field, message, left - 1));
		if (field->presence == RPCGEN_ARRAY)
			free(rpcgen_pointer_in(RPCGEN_AT(message, field->data)));
	}
	memset(RPCGEN_AT(message, sizeof type->accessors), 0, type->size - sizeof type->accessors);
}

RPCGEN_STATIC void
rpcgen_free(const struct rpcgen_type *type, void *message)
{
	if (message == NULL)
		return;
	if (type->foreign) {
		type->foreign->release(message);
	} else {
		rpcgen_clear(type, message);
		free(message);
	}
}

/* Changing. A failure leaves the message as it was. */

enum { RPCGEN_APPEND = -1 };

RPCGEN_STATIC int
rpcgen_make_room(const struct rpcgen_field *field, void *message)
{
	int room = RPCGEN_ROOM(message, field);
	if (RPCGEN_LENGTH(message, field) < room)
		return 0;
	if (room > INT_MAX / 2 || (size_t)room > EV_SIZE_MAX / 2 / field->size)
		return -1;
	room = room > 0 ? room * 2 : 4;
	char *data = RPCGEN_AT(message, field->data);
	void *grown = realloc(rpcgen_pointer_in(data), (size_t)room * field->size);
	if (grown == NULL)
		return -1;
	memcpy(data, &grown, sizeof grown);
	RPCGEN_ROOM(message, field) = room;
	return 0;
}

/* Takes over `value`, and returns its slot or NULL. Only an array heeds `index`. */
RPCGEN_STATIC void *
rpcgen_store(const struct rpcgen_field *field, void *message, int index, union rpcgen_value *value)
{
	if (field->presence == RPCGEN_ARRAY && index == RPCGEN_APPEND) {
		if (rpcgen_make_room(field, message) != 0) {
			rpcgen_free_value(field, value);
			return NULL;
		}
		index = RPCGEN_LENGTH(message, field)++;
	} else if (RPCGEN_IS_SET(message, field)) {
		rpcgen_free_value(field, rpcgen_slot(field, message, index));
	}
	RPCGEN_IS_SET(message, field) = 1;
	char *slot = rpcgen_slot(field, message, index);
	return field->size == sizeof value->number ? memcpy(slot, value, sizeof value->number)
	                                           : memcpy(slot, value, sizeof value->number64);
}

RPCGEN_STATIC void *
rpcgen_store_new_struct(const struct rpcgen_field *field, void *message)
{
	union rpcgen_value value = { .pointer = rpcgen_new(field->type) };
	return value.pointer && rpcgen_store(field, message, RPCGEN_APPEND, &value) ? value.pointer
	                                                                            : NULL;
}

RPCGEN_STATIC void *rpcgen_copy(const struct rpcgen_type *type, const void *original);

/* Stores a copy of what `from` points to: the number, the text, `len` bytes or the struct. */
RPCGEN_STATIC void *
rpcgen_store_copy(const struct rpcgen_field *field, void *message, int index, const void *from,
                  size_t len)
{
	union rpcgen_value value = { .pointer = NULL };
	switch (field->kind) {
	case RPCGEN_INT:
		value.number = *(const ev_uint32_t *)from;
		return rpcgen_store(field, message, index, &value);
	case RPCGEN_INT64:
		value.number64 = *(const ev_uint64_t *)from;
		return rpcgen_store(field, message, index, &value);
	case RPCGEN_FIXED:
		RPCGEN_IS_SET(message, field) = 1;
		return memmove(rpcgen_slot(field, message, 0), from, field->size);
	case RPCGEN_STRUCT:
		value.pointer = rpcgen_copy(field->type, from);
		return value.pointer ? rpcgen_store(field, message, index, &value) : NULL;
	case RPCGEN_STRING:
		if (from == NULL) /* A slot of an array, for the caller to fill. */
			return rpcgen_store(field, message, index, &value);
		len = strlen((const char *)from) + 1;
		break;
	case RPCGEN_BYTES:
		break;
	}
	value.pointer = malloc(len > 0 ? len : 1);
	if (value.pointer == NULL)
		return NULL;
	if (len > 0)
		memcpy(value.pointer, from, len);
	if (field->kind == RPCGEN_BYTES)
		RPCGEN_BYTE_COUNT(message, field) = (ev_uint32_t)len;
	return rpcgen_store(field, message, index, &value);
}

RPCGEN_STATIC int
rpcgen_copy_field(const struct rpcgen_field *field, void *message, const void *original)
{
	int is_pointer = field->kind == RPCGEN_STRING || field->kind == RPCGEN_BYTES ||
	                 field->kind == RPCGEN_STRUCT;
	size_t len = field->kind == RPCGEN_BYTES ? RPCGEN_BYTE_COUNT(original, field) : 0;
	for (int i = 0; i < rpcgen_count(field, original); i++) {
		const void *slot = rpcgen_slot(field, original, i);
		const void *from = is_pointer ? rpcgen_pointer_in(slot) : slot;
		if (rpcgen_store_copy(field, message, RPCGEN_APPEND, from, len) == NULL)
			return -1;
	}
	return 0;
}

/* Its fields are out of reach, so it goes by way of its encoding. */
RPCGEN_STATIC int
rpcgen_copy_foreign(const struct rpcgen_foreign *foreign, void *message, const void *original)
{
	struct evbuffer *encoded = evbuffer_new();
	if (encoded == NULL)
		return -1;
	foreign->marshal(encoded, 0, original);
	int result = foreign->unmarshal(encoded, 0, message);
	evbuffer_free(encoded);
	return result;
}

RPCGEN_STATIC void *
rpcgen_copy(const struct rpcgen_type *type, const void *original)
{
	void *message = rpcgen_new(type);
	int result = message ? 0 : -1;
	if (result == 0 && type->foreign)
		result = rpcgen_copy_foreign(type->foreign, message, original);
	for (int i = 0; i < type->count && result == 0; i++)
		result = rpcgen_copy_field(&type->fields[i], message, original);
	if (result == 0)
		return message;
	rpcgen_free(type, message);
	return NULL;
}

/* Encoding */

RPCGEN_STATIC int
rpcgen_complete(const struct rpcgen_type *type, void *message)
{
	if (type->foreign)
		return type->foreign->complete(message);
	for (int i = 0; i < type->count; i++) {
		const struct rpcgen_field *field = &type->fields[i];
		int left = rpcgen_count(field, message);
		if (left == 0 && field->presence == RPCGEN_REQUIRED)
			return -1;
		while (field->kind == RPCGEN_STRUCT && left-- > 0) {
			void *inner = rpcgen_pointer_in(rpcgen_slot(field, message, left));
			if (rpcgen_complete(field->type, inner) != 0)
				return -1;
		}
	}
	return 0;
}

RPCGEN_STATIC void rpcgen_marshal_tagged(const struct rpcgen_type *type, struct evbuffer *out,
                                         ev_uint32_t tag, const void *message);

RPCGEN_STATIC void
rpcgen_marshal_value(const struct rpcgen_field *field, struct evbuffer *out, const void *message,
                     int index)
{
	const void *slot = rpcgen_slot(field, message, index);
	switch (field->kind) {
	case RPCGEN_INT:
		evtag_marshal_int(out, field->tag, *(const ev_uint32_t *)slot);
		break;
	case RPCGEN_INT64:
		evtag_marshal_int64(out, field->tag, *(const ev_uint64_t *)slot);
		break;
	case RPCGEN_FIXED:
		evtag_marshal(out, field->tag, slot, (ev_uint32_t)field->size);
		break;
	case RPCGEN_BYTES:
		evtag_marshal(out, field->tag, rpcgen_pointer_in(slot),
		              RPCGEN_BYTE_COUNT(message, field));
		break;
	case RPCGEN_STRING:
		slot = rpcgen_pointer_in(slot);
		evtag_marshal_string(out, field->tag, slot ? (const char *)slot : "");
		break;
	case RPCGEN_STRUCT:
		rpcgen_marshal_tagged(field->type, out, field->tag, rpcgen_pointer_in(slot));
		break;
	}
}

/* The marshalling calls return nothing, but only one that fails leaves `out` no longer. */
RPCGEN_STATIC int
rpcgen_marshal_fields(const struct rpcgen_type *type, struct evbuffer *out, const void *message)
{
	size_t len = 0;
	for (int i = 0; i < type->count; i++) {
		const struct rpcgen_field *field = &type->fields[i];
		int count = rpcgen_count(field, message);
		/* Programs rely on required numbers and bytes going out as zeros when unset. */
		if (field->presence == RPCGEN_REQUIRED && field->kind != RPCGEN_STRING &&
		    field->kind != RPCGEN_STRUCT)
			count = 1;
		for (int index = 0; index < count; index++) {
			size_t before = len;
			rpcgen_marshal_value(field, out, message, index);
			len = evbuffer_get_length(out);
			if (len == before)
				return -1;
		}
	}
	return 0;
}

/* A new buffer with the whole message, or NULL. What has reached `out` cannot be taken back. */
RPCGEN_STATIC struct evbuffer *
rpcgen_encode(const struct rpcgen_type *type, struct evbuffer *out, const void *message)
{
	struct evbuffer *encoded = evbuffer_new();
	if (encoded == NULL)
		evtag_marshal_buffer(out, 0, NULL); /* Tells the library of the failure. */
	else if (rpcgen_marshal_fields(type, encoded, message) == 0)
		return encoded;
	else
		evbuffer_free(encoded);
	return NULL;
}

RPCGEN_STATIC void
rpcgen_marshal(const struct rpcgen_type *type, struct evbuffer *out, const void *message)
{
	struct evbuffer *encoded = rpcgen_encode(type, out, message);
	if (encoded == NULL)
		return;
	/* Small messages that follow others are copied, or each would keep a block to itself. */
	size_t len = evbuffer_get_length(encoded);
	const void *small =
		len <= 512 && evbuffer_get_length(out) > 0 ? evbuffer_pullup(encoded, -1) : NULL;
	if (small == NULL || evbuffer_add(out, small, len) != 0)
		evbuffer_add_buffer(out, encoded);
	evbuffer_free(encoded);
}

RPCGEN_STATIC void
rpcgen_marshal_tagged(const struct rpcgen_type *type, struct evbuffer *out, ev_uint32_t tag,
                      const void *message)
{
	if (type->foreign) {
		type->foreign->marshal(out, tag, message);
		return;
	}
	struct evbuffer *encoded = rpcgen_encode(type, out, message);
	if (encoded == NULL)
		return;
	evtag_marshal_buffer(out, tag, encoded);
	evbuffer_free(encoded);
}

/* Decoding. Nested structs are read in place, with no buffer of their own. */

RPCGEN_STATIC int rpcgen_read_tagged(const struct rpcgen_type *type, struct evbuffer *in,
                                     ev_uint32_t tag, void *message);

/* Reads a string or variable bytes, and puts a NUL after them. */
RPCGEN_STATIC int
rpcgen_read_block(const struct rpcgen_field *field, struct evbuffer *in, void *message)
{
	ev_uint32_t tag;
	int len = evtag_unmarshal_header(in, &tag);
	char *block = len >= 0 ? (char *)malloc((size_t)len + 1) : NULL;
	if (block == NULL || evbuffer_remove(in, block, (size_t)len) != len) {
		free(block);
		return -1;
	}
	block[len] = '\0';
	if (field->kind == RPCGEN_BYTES)
		RPCGEN_BYTE_COUNT(message, field) = (ev_uint32_t)len;
	union rpcgen_value value = { .pointer = block };
	return rpcgen_store(field, message, RPCGEN_APPEND, &value) ? 0 : -1;
}

RPCGEN_STATIC int
rpcgen_read_field(const struct rpcgen_field *field, struct evbuffer *in, void *message)
{
	union rpcgen_value value;
	if (field->presence != RPCGEN_ARRAY && RPCGEN_IS_SET(message, field))
		return -1;
	switch (field->kind) {
	case RPCGEN_INT:
		if (evtag_unmarshal_int(in, field->tag, &value.number) < 0)
			return -1;
		break;
	case RPCGEN_INT64:
		if (evtag_unmarshal_int64(in, field->tag, &value.number64) < 0)
			return -1;
		break;
	case RPCGEN_FIXED:
		if (evtag_unmarshal_fixed(in, field->tag, rpcgen_slot(field, message, 0),
		                          field->size) < 0)
			return -1;
		RPCGEN_IS_SET(message, field) = 1;
		return 0;
	case RPCGEN_STRUCT:
		value.pointer = rpcgen_store_new_struct(field, message);
		if (value.pointer == NULL)
			return -1;
		return rpcgen_read_tagged(field->type, in, field->tag, value.pointer);
	default:
		return rpcgen_read_block(field, in, message);
	}
	return rpcgen_store(field, message, RPCGEN_APPEND, &value) ? 0 : -1;
}

/* Fields mostly come in order, so the search goes round from the last one found. */
RPCGEN_STATIC const struct rpcgen_field *
rpcgen_find_field(const struct rpcgen_type *type, ev_uint32_t tag, int *last)
{
	for (int left = type->count; left > 0; left--) {
		if (type->fields[*last].tag == tag)
			return &type->fields[*last];
		*last = *last + 1 < type->count ? *last + 1 : 0;
	}
	return NULL;
}

/* Reads fields until just `leave` bytes remain. */
RPCGEN_STATIC int
rpcgen_read(const struct rpcgen_type *type, struct evbuffer *in, size_t leave, void *message)
{
	/* Not an argument, which would be lost on a way through another file's structs. */
	static RPCGEN_PER_THREAD int depth;
	if (depth >= EVRPC_MAX_NESTING)
		return -1;
	depth++;
	int last = 0;
	size_t remaining; /* Above `leave` still, if a field fails. */
	while ((remaining = evbuffer_get_length(in)) > leave) {
		ev_uint32_t tag;
		const struct rpcgen_field *field =
			evtag_peek(in, &tag) < 0 ? NULL : rpcgen_find_field(type, tag, &last);
		if (field == NULL || rpcgen_read_field(field, in, message) != 0)
			break;
	}
	depth--;
	return remaining == leave ? 0 : -1;
}

RPCGEN_STATIC int
rpcgen_read_tagged(const struct rpcgen_type *type, struct evbuffer *in, ev_uint32_t tag,
                   void *message)
{
	if (type->foreign)
		return type->foreign->unmarshal(in, tag, message);
	ev_uint32_t found;
	int len = evtag_unmarshal_header(in, &found);
	if (len < 0)
		return -1;
	size_t leave = evbuffer_get_length(in) - (size_t)len;
	if (found == tag && rpcgen_read(type, in, leave, message) == 0)
		return 0;
	/* A caller may go on to the next item. */
	if (evbuffer_get_length(in) > leave)
		evbuffer_drain(in, evbuffer_get_length(in) - leave);
	return -1;
}
