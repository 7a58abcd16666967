/** @file event2/buffer_compat.h
 *
 * The evbuffer calls of libevent 1.4. Each names what new code should use.
 */
#ifndef EVENT2_BUFFER_COMPAT_H_INCLUDED_
#define EVENT2_BUFFER_COMPAT_H_INCLUDED_

#include <event2/visibility.h>

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct evbuffer;

/** evbuffer_readln() in the style EVBUFFER_EOL_ANY. */
EVENT2_EXPORT_SYMBOL
char *evbuffer_readline(struct evbuffer *buffer);

/** Told a buffer's length before and after a change. */
typedef void (*evbuffer_cb)(struct evbuffer *buffer, size_t old_len, size_t new_len, void *arg);

/** Replaces every callback that the program gave the buffer with `cb`, or with none if that is
 * NULL. Prefer evbuffer_add_cb().
 * @return 0, or -1 if memory ran out. */
EVENT2_EXPORT_SYMBOL
int evbuffer_setcb(struct evbuffer *buffer, evbuffer_cb cb, void *cbarg);

/** Finds `len` bytes and pulls the buffer up to their end. Prefer evbuffer_search().
 * @return The address of the first match, or NULL. */
EVENT2_EXPORT_SYMBOL
unsigned char *evbuffer_find(struct evbuffer *buffer, const unsigned char *what, size_t len);

/** The same as evbuffer_get_length(). */
#define EVBUFFER_LENGTH(x) evbuffer_get_length(x)
/** The same as evbuffer_pullup() of everything. */
#define EVBUFFER_DATA(x) evbuffer_pullup((x), -1)

#ifdef __cplusplus
}
#endif

#endif
