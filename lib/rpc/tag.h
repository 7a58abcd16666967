/* Marshalling functions return nothing, so this is how evrpc learns that one left something out. */
#ifndef ET_RPC_TAG_H
#define ET_RPC_TAG_H

#include <stdbool.h>

struct evbuffer;

/* Runs `marshal`, and returns whether every evtag call in it appended its item. */
bool et_tag_marshal_whole(void (*marshal)(struct evbuffer *, void *), struct evbuffer *out,
                          void *message);

#endif
