/** @file event2/buffer.h
 *
 * Byte queues for I/O. Bytes join an evbuffer at its end and leave from its front.
 *
 * The bytes lie in one or more contiguous runs, called extents. An address is good until its byte
 * is drained, or until evbuffer_pullup() joins it to others. A call that fails leaves the buffer as
 * it was and runs no callback.
 */
#ifndef EVENT2_BUFFER_H_INCLUDED_
#define EVENT2_BUFFER_H_INCLUDED_

#include <event2/event-config.h>
#include <event2/util.h>
#include <event2/visibility.h>

#include <stdarg.h>
#include <sys/types.h>
#ifndef _WIN32
#include <sys/uio.h>
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct event_base;

/** A queue of bytes. */
struct evbuffer;

/** A position in a buffer, good until the buffer changes. It may be copied by value. */
struct evbuffer_ptr {
	ev_ssize_t pos; /**< Bytes from the front, or -1 for no position. Read it, never set it. */
	struct {
		void *chain;         /**< @private */
		size_t pos_in_chain; /**< @private */
	} internal_;                 /**< Private. */
};

#ifndef _WIN32
/** An address (iov_base) and a length (iov_len): the system's struct iovec. */
#define evbuffer_iovec iovec
/** Says that an evbuffer_iovec can be given to readv() and writev(). */
#define EVBUFFER_IOVEC_IS_NATIVE_
#elif !defined(EVBUFFER_IOVEC_DEFINED_)
#define EVBUFFER_IOVEC_DEFINED_
struct evbuffer_iovec {
	void *iov_base;
	size_t iov_len;
};
#endif

/* Making and configuring */

/** Makes an empty buffer. @return NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL
struct evbuffer *evbuffer_new(void);

/** Frees a buffer and its contents; safe inside its callbacks. A deferred callback that is already
 * queued still runs, and the buffer lasts until then. */
EVENT2_EXPORT_SYMBOL
void evbuffer_free(struct evbuffer *buf);

/** Lets several threads use the buffer.
 * @param lock A recursive lock that stays the caller's, or NULL to have one made.
 * @return 0, or -1 if it has a lock already, or none can be made. */
EVENT2_EXPORT_SYMBOL
int evbuffer_enable_locking(struct evbuffer *buf, void *lock);

/** Takes the buffer's lock, if it has one, so that several calls act as one. Calls may nest. */
EVENT2_EXPORT_SYMBOL
void evbuffer_lock(struct evbuffer *buf);

/** Undoes one evbuffer_lock(). */
EVENT2_EXPORT_SYMBOL
void evbuffer_unlock(struct evbuffer *buf);

/** The contents are bound for a descriptor, so files added from now on may go by sendfile(). */
#define EVBUFFER_FLAG_DRAINS_TO_FD 1

/** Turns on EVBUFFER_FLAG_* bits. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_set_flags(struct evbuffer *buf, ev_uint64_t flags);

/** Turns off EVBUFFER_FLAG_* bits. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_clear_flags(struct evbuffer *buf, ev_uint64_t flags);

/** Makes calls that change one side fail. A frozen front refuses copying out as well. Freezes are
 * not counted.
 * @param at_front Non-zero for the front, 0 for the end.
 * @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_freeze(struct evbuffer *buf, int at_front);

/** Lifts evbuffer_freeze() from one side. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_unfreeze(struct evbuffer *buf, int at_front);

/** @return How many bytes the buffer holds. */
EVENT2_EXPORT_SYMBOL
size_t evbuffer_get_length(const struct evbuffer *buf);

/** @return The length of the first extent, or 0 for an empty buffer. */
EVENT2_EXPORT_SYMBOL
size_t evbuffer_get_contiguous_space(const struct evbuffer *buf);

/* Adding */

/** Appends a copy of `datlen` bytes. In an empty buffer they form one extent. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add(struct evbuffer *buf, const void *data, size_t datlen);

/** Appends a copy of each vector, as a change of its own. The room for all is made first.
 * @return The bytes added: 0 on failure, or some if a callback got in the way of the rest. */
EVENT2_EXPORT_SYMBOL
size_t evbuffer_add_iovec(struct evbuffer *buffer, struct evbuffer_iovec *vec, int n_vec);

/** Appends text formatted as by printf(), without its NUL. @return The bytes added, or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_printf(struct evbuffer *buf, const char *fmt, ...) EVENT2_PRINTF_(2, 3);

/** evbuffer_add_printf() for a va_list. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_vprintf(struct evbuffer *buf, const char *fmt, va_list ap) EVENT2_PRINTF_(2, 0);

/** Puts a copy of `size` bytes before the present contents. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_prepend(struct evbuffer *buf, const void *data, size_t size);

/** Allocates now, so that the next `datlen` bytes appended lie together. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_expand(struct evbuffer *buf, size_t datlen);

/** Lends out at least `size` bytes of room at the end, to fill and then pass to
 * evbuffer_commit_space(). Any other change to the buffer ends the loan, which may be abandoned.
 * @param vec Receives the room, which is often more than was asked for.
 * @param n_vec With 1 the room is contiguous; with 2 or more, less memory goes unused.
 * @return How many vectors were filled in, or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_reserve_space(struct evbuffer *buf, ev_ssize_t size, struct evbuffer_iovec *vec,
                           int n_vec);

/** Appends what was written into reserved room. Pass the same vectors, or the first few, with each
 * iov_len cut to the bytes used.
 * @return 0, or -1 if they do not describe the buffer's free room. */
EVENT2_EXPORT_SYMBOL
int evbuffer_commit_space(struct evbuffer *buf, struct evbuffer_iovec *vec, int n_vecs);

/* Taking */

/** Discards `len` bytes from the front, or all if there are fewer. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_drain(struct evbuffer *buf, size_t len);

/** Copies up to `datlen` bytes (INT_MAX at most) from the front and drains them.
 * @return How many, or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_remove(struct evbuffer *buf, void *data, size_t datlen);

/** Copies up to `datlen` bytes from the front and leaves them there. @return How many, or -1. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t evbuffer_copyout(struct evbuffer *buf, void *data_out, size_t datlen);

/** evbuffer_copyout() from `pos`, or from the front if that is NULL. */
EVENT2_EXPORT_SYMBOL
ev_ssize_t evbuffer_copyout_from(struct evbuffer *buf, const struct evbuffer_ptr *pos,
                                 void *data_out, size_t datlen);

/** Joins the first `size` bytes, or all if it is negative, into one extent.
 * @return Their address; NULL for no bytes, for more than there are, or if memory ran out. */
EVENT2_EXPORT_SYMBOL
unsigned char *evbuffer_pullup(struct evbuffer *buf, ev_ssize_t size);

/** Shows the extents in place. The last one shown may reach past `len`.
 * @param len How many bytes to cover; negative for as many as the vectors take.
 * @param start_at Where to begin, or NULL for the front.
 * @return How many extents cover `len`, which may exceed `n_vec`. With a negative `len`, how many
 * vectors were filled in, or the number of extents if `n_vec` is 0. -1 if file data could not be
 * read. */
EVENT2_EXPORT_SYMBOL
int evbuffer_peek(struct evbuffer *buffer, ev_ssize_t len, struct evbuffer_ptr *start_at,
                  struct evbuffer_iovec *vec_out, int n_vec);

/* Moving between buffers. Extents keep their bounds and addresses. */

/** Moves all of `inbuf` to the end of `outbuf`. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_buffer(struct evbuffer *outbuf, struct evbuffer *inbuf);

/** Moves all of `src` to the front of `dst`. @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_prepend_buffer(struct evbuffer *dst, struct evbuffer *src);

/** Moves up to `datlen` bytes (INT_MAX at most) from the front of `src` to the end of `dst`. Only
 * an extent that is taken in part is copied.
 * @return How many, or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_remove_buffer(struct evbuffer *src, struct evbuffer *dst, size_t datlen);

/* Adding without copying */

/** Told that no buffer needs referenced memory any longer. It gets the address and length that were
 * added, and runs inside the call that let go of the last byte. */
typedef void (*evbuffer_ref_cleanup_cb)(const void *data, size_t datalen, void *extra);

/** Appends the caller's memory itself, which must stay as it is until `cleanupfn` (may be NULL)
 * runs.
 * @return 0, or -1 without running `cleanupfn`. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_reference(struct evbuffer *outbuf, const void *data, size_t datlen,
                           evbuffer_ref_cleanup_cb cleanupfn, void *cleanupfn_arg);

/** Says that evbuffer_add_reference_with_offset() exists. */
#define EVENTAIL_HAVE_REFERENCE_WITH_OFFSET 1

/** evbuffer_add_reference() for the `datlen` bytes at `data + offset`. `cleanupfn` gets `data` and
 * `offset + datlen`. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_reference_with_offset(struct evbuffer *outbuf, const void *data, size_t offset,
                                       size_t datlen, evbuffer_ref_cleanup_cb cleanupfn,
                                       void *cleanupfn_arg);

/** Appends the bytes now in `inbuf`, which keeps them too. Afterwards either buffer may be changed
 * or freed.
 * @return 0, or -1, as when both are one buffer, or `inbuf` holds file data or bytes that it got
 * through this call. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_buffer_reference(struct evbuffer *outbuf, struct evbuffer *inbuf);

/* Files */

/** A range of a file that any number of buffers can hold. If the file shrinks, calls that need
 * the lost bytes fail with EIO; but an address from evbuffer_peek() or evbuffer_pullup() may be a
 * mapping, which raises SIGBUS. */
struct evbuffer_file_segment;

/** Close the descriptor when the segment goes. */
#define EVBUF_FS_CLOSE_ON_FREE 0x01
/** Where the bytes are needed in memory, read them rather than map them. */
#define EVBUF_FS_DISABLE_MMAP 0x02
/** Bring the bytes into memory even for a buffer with EVBUFFER_FLAG_DRAINS_TO_FD. */
#define EVBUF_FS_DISABLE_SENDFILE 0x04
/** Only one thread uses the segment, so it needs no lock. */
#define EVBUF_FS_DISABLE_LOCKING 0x08

/** Told that a segment is going, after any closing of its descriptor. `flags` are its own. */
typedef void (*evbuffer_file_segment_cleanup_cb)(struct evbuffer_file_segment const *seg, int flags,
                                                 void *arg);

/** Makes a segment. The descriptor's own file offset is never used or moved.
 * @param length -1 for everything from `offset` to the end of the file.
 * @param flags EVBUF_FS_* bits.
 * @return NULL on failure, with `fd` left open. */
EVENT2_EXPORT_SYMBOL
struct evbuffer_file_segment *evbuffer_file_segment_new(int fd, ev_off_t offset, ev_off_t length,
                                                        unsigned flags);

/** Gives up the caller's handle. The segment goes once no buffer holds any of it. */
EVENT2_EXPORT_SYMBOL
void evbuffer_file_segment_free(struct evbuffer_file_segment *seg);

/** Sets, or replaces, the function to call when the segment goes. */
EVENT2_EXPORT_SYMBOL
void evbuffer_file_segment_add_cleanup_cb(struct evbuffer_file_segment *seg,
                                          evbuffer_file_segment_cleanup_cb cb, void *arg);

/** Appends part of a segment. The caller keeps its handle, whatever the result.
 * @param offset Counted from the start of the segment.
 * @param length Negative for the rest of the segment.
 * @return 0, or -1, as for a range that the segment does not cover. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_file_segment(struct evbuffer *buf, struct evbuffer_file_segment *seg,
                              ev_off_t offset, ev_off_t length);

/** Appends `length` bytes of a file from `offset`, or with -1 the rest of it.
 * @return 0, and the library closes `fd` when it has done with it; or -1, and `fd` is still the
 * caller's. */
EVENT2_EXPORT_SYMBOL
int evbuffer_add_file(struct evbuffer *outbuf, int fd, ev_off_t offset, ev_off_t length);

/* Descriptors */

/** Appends what one read of `fd` gives.
 * @param howmuch The most to read; negative for evbuffer_get_max_read().
 * @return The bytes read, 0 at end of file, or -1 with errno set. */
EVENT2_EXPORT_SYMBOL
int evbuffer_read(struct evbuffer *buffer, evutil_socket_t fd, int howmuch);

/** Says that evbuffer_set_max_read() and evbuffer_get_max_read() exist. */
#define EVENTAIL_HAVE_MAX_READ 1

/** Caps every later evbuffer_read(), whatever it asks for. @return 0, or -1 above INT_MAX. */
EVENT2_EXPORT_SYMBOL
int evbuffer_set_max_read(struct evbuffer *buf, size_t max);

/** @return The cap from evbuffer_set_max_read(), or 4096 if none was set. */
EVENT2_EXPORT_SYMBOL
size_t evbuffer_get_max_read(struct evbuffer *buf);

/** Makes one write to `fd` and drains what it took. Like write(), it can raise SIGPIPE.
 * @return The bytes written, or -1 with errno set. With nothing to write, -1 and errno is kept. */
EVENT2_EXPORT_SYMBOL
int evbuffer_write(struct evbuffer *buffer, evutil_socket_t fd);

/** evbuffer_write() of no more than `howmuch` bytes, unless that is negative. */
EVENT2_EXPORT_SYMBOL
int evbuffer_write_atmost(struct evbuffer *buffer, evutil_socket_t fd, ev_ssize_t howmuch);

/* Positions, searches and lines */

/** What evbuffer_ptr_set() counts from. */
enum evbuffer_ptr_how {
	EVBUFFER_PTR_SET, /**< The front of the buffer. */
	EVBUFFER_PTR_ADD  /**< Where the position is now. */
};

/** Places `ptr`, at most just past the last byte.
 * @return 0; or -1 for a place beyond that, and `ptr->pos` becomes -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_ptr_set(struct evbuffer *buffer, struct evbuffer_ptr *ptr, size_t position,
                     enum evbuffer_ptr_how how);

/** Finds the first occurrence of `len` bytes, from `start` or (NULL) from the front.
 * @return Where it begins; `pos` is -1 if there is none. */
EVENT2_EXPORT_SYMBOL
struct evbuffer_ptr evbuffer_search(struct evbuffer *buffer, const char *what, size_t len,
                                    const struct evbuffer_ptr *start);

/** evbuffer_search() for a match that lies wholly before `end`, unless that is NULL. */
EVENT2_EXPORT_SYMBOL
struct evbuffer_ptr evbuffer_search_range(struct evbuffer *buffer, const char *what, size_t len,
                                          const struct evbuffer_ptr *start,
                                          const struct evbuffer_ptr *end);

/** What ends a line. */
enum evbuffer_eol_style {
	/** A whole run of CR and LF bytes. Blank lines vanish, and a CRLF that arrives in two parts
	 * counts twice, so protocols should use another style. */
	EVBUFFER_EOL_ANY,
	EVBUFFER_EOL_CRLF,        /**< LF, with the CR before it if there is one. */
	EVBUFFER_EOL_CRLF_STRICT, /**< CR and then LF. */
	EVBUFFER_EOL_LF,          /**< LF. */
	EVBUFFER_EOL_NUL          /**< A zero byte. */
};

/** Finds the first line ending, from `start` or (NULL) from the front.
 * @param eol_len_out If not NULL, receives the ending's length, or 0.
 * @return Where the ending begins; `pos` is -1 if there is none. */
EVENT2_EXPORT_SYMBOL
struct evbuffer_ptr evbuffer_search_eol(struct evbuffer *buffer, struct evbuffer_ptr *start,
                                        size_t *eol_len_out, enum evbuffer_eol_style eol_style);

/** Drains one line and its ending. Trying again as a line arrives searches only the new bytes.
 * @param n_read_out If not NULL, receives the line's length, or 0.
 * @return The line, with a NUL in place of its ending, for the caller to free; NULL if no line is
 * complete, or on failure. */
EVENT2_EXPORT_SYMBOL
char *evbuffer_readln(struct evbuffer *buffer, size_t *n_read_out,
                      enum evbuffer_eol_style eol_style);

/* Callbacks */

/** One change to a buffer, or the sum of several if callbacks are deferred. */
struct evbuffer_cb_info {
	size_t orig_size; /**< The length beforehand. */
	size_t n_added;   /**< Bytes that came. */
	size_t n_deleted; /**< Bytes that went. */
};

/** Runs after the length changed, with the buffer locked. It may change or free the buffer, and add
 * or remove any callback. */
typedef void (*evbuffer_cb_func)(struct evbuffer *buffer, const struct evbuffer_cb_info *info,
                                 void *arg);

/** A callback that a buffer has. */
struct evbuffer_cb_entry;

/** Adds an enabled callback. The newest runs first.
 * @return A handle, good until it is removed or the buffer is freed; NULL if memory ran out. */
EVENT2_EXPORT_SYMBOL
struct evbuffer_cb_entry *evbuffer_add_cb(struct evbuffer *buffer, evbuffer_cb_func cb,
                                          void *cbarg);

/** Removes a callback by its handle. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_remove_cb_entry(struct evbuffer *buffer, struct evbuffer_cb_entry *ent);

/** Removes the newest callback with this function and argument. @return 0, or -1 if none has. */
EVENT2_EXPORT_SYMBOL
int evbuffer_remove_cb(struct evbuffer *buffer, evbuffer_cb_func cb, void *cbarg);

/** The callback runs. It is never told of changes made while this was off. */
#define EVBUFFER_CB_ENABLED 1

/** Turns on EVBUFFER_CB_* bits of a callback. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_cb_set_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb, ev_uint32_t flags);

/** Turns off EVBUFFER_CB_* bits of a callback. @return 0. */
EVENT2_EXPORT_SYMBOL
int evbuffer_cb_clear_flags(struct evbuffer *buffer, struct evbuffer_cb_entry *cb,
                            ev_uint32_t flags);

/** From now on runs the buffer's callbacks from the loop of `base`, at what is now its default
 * priority, once for all the changes since the last time.
 * @return 0 or -1. */
EVENT2_EXPORT_SYMBOL
int evbuffer_defer_callbacks(struct evbuffer *buffer, struct event_base *base);

#ifdef __cplusplus
}
#endif

#endif
