/** @file
 * Tagged values in an evbuffer: the encoding that evrpc's messages use.
 *
 * An item is a tag, a length and that many bytes of payload. A call that writes appends one whole
 * item, or logs a warning and appends nothing if memory runs out. A call that reads takes from the
 * front and returns -1 if the item is cut short, malformed or not the one asked for; the buffer is
 * then as it was. */
#ifndef EVENT2_TAG_H_INCLUDED_
#define EVENT2_TAG_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;

/** Does nothing: there is no state to set up. */
EVENT2_EXPORT_SYMBOL
void evtag_init(void);

/** @name Writing @{ */

/** Appends an item that holds `len` bytes. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal(struct evbuffer *out, ev_uint32_t tag, const void *data, ev_uint32_t len);

/** Appends an item that holds all of `payload`, which is left empty. A NULL `payload`, as from a
 * failed evbuffer_new, counts as memory running out. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal_buffer(struct evbuffer *out, ev_uint32_t tag, struct evbuffer *payload);

/** Appends an item that holds a number. Smaller numbers take fewer bytes. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal_int(struct evbuffer *out, ev_uint32_t tag, ev_uint32_t number);

/** evtag_marshal_int for 64 bits. A number that fits in 32 is written the same by both. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal_int64(struct evbuffer *out, ev_uint32_t tag, ev_uint64_t number);

/** Appends an item that holds `text` without its NUL. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal_string(struct evbuffer *out, ev_uint32_t tag, const char *text);

/** Appends an item that holds the low 32 bits of the seconds and of the microseconds. */
EVENT2_EXPORT_SYMBOL
void evtag_marshal_timeval(struct evbuffer *out, ev_uint32_t tag, struct timeval *time);

/** Appends a bare number, with no tag or length, in 1 to 5 bytes. */
EVENT2_EXPORT_SYMBOL
void evtag_encode_int(struct evbuffer *out, ev_uint32_t number);

/** Appends a bare number in 1 to 9 bytes. */
EVENT2_EXPORT_SYMBOL
void evtag_encode_int64(struct evbuffer *out, ev_uint64_t number);
/** @} */

/** @name Looking ahead
 * These take nothing, and work before the payload has arrived. @{ */

/** Gives the next item's tag, and returns how many bytes the tag takes. */
EVENT2_EXPORT_SYMBOL
int evtag_peek(struct evbuffer *in, ev_uint32_t *tag);

/** Gives the size of the next item, tag and length included. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_peek_length(struct evbuffer *in, ev_uint32_t *size);

/** Gives the size of the next item's payload. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_payload_length(struct evbuffer *in, ev_uint32_t *size);
/** @} */

/** @name Reading
 * These need the whole item, with a payload of at most INT_MAX bytes. @{ */

/** Takes the tag and length, leaves the payload, and returns its size. `tag` may be NULL. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_header(struct evbuffer *in, ev_uint32_t *tag);

/** Takes any item, appends its payload to `payload`, and returns its size. `tag` may be NULL. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal(struct evbuffer *in, ev_uint32_t *tag, struct evbuffer *payload);

/** Drops the next item. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_consume(struct evbuffer *in);

/** Takes a number tagged `tag`. Success returns how many bytes encoded the number, never 0. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_int(struct evbuffer *in, ev_uint32_t tag, ev_uint32_t *number);

/** evtag_unmarshal_int for 64 bits. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_int64(struct evbuffer *in, ev_uint32_t tag, ev_uint64_t *number);

/** Takes a payload of exactly `len` bytes tagged `tag`. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_fixed(struct evbuffer *in, ev_uint32_t tag, void *data, size_t len);

/** Takes a payload tagged `tag` as a new string, which the caller frees. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_string(struct evbuffer *in, ev_uint32_t tag, char **text);

/** Takes a time tagged `tag`. 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evtag_unmarshal_timeval(struct evbuffer *in, ev_uint32_t tag, struct timeval *time);
/** @} */

#ifdef __cplusplus
}
#endif

#endif
