/* Collecting a message in memory that follows its length. */
#ifndef ET_BUFFER_PACK_H
#define ET_BUFFER_PACK_H

#include <event2/buffer.h>

#include "sys/compiler.h"

/* Moves `len` bytes, which `from` must hold. However the calls cut the bytes up, `to` takes at most
 * 1.25 times its length, plus 4 KiB. Returns the memory that `to` has gained, or -1 with only some
 * of them moved. */
ET_PRIVATE_EXPORT ssize_t et_buffer_pack(struct evbuffer *from, struct evbuffer *to, size_t len);

/* Whether it holds no reference or file, and so has nothing of the program's to give back. */
ET_PRIVATE_EXPORT bool et_buffer_is_own_memory(struct evbuffer *buf);

/* The last chain or else the spare, with room for some of `len` more bytes and little beyond them.
 * NULL if memory ran out. */
struct et_chain *et_pack_make_room(struct evbuffer *buf, size_t len);

#endif
