/* What the evbuffer tests share. */
#ifndef TEST_BUFFERS_H
#define TEST_BUFFERS_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/buffer_compat.h>

#include "support/loop.h"
#include "support/memory.h"
#include "support/sockets.h"

/* Fixtures that make and free two empty buffers. */
extern struct evbuffer *buf, *other;
void buffers_set_up(void);
void buffers_tear_down(void);

void add_text(struct evbuffer *to, const char *text);

/* Adds each part of "ab|cd" as an extent of its own. */
void add_extents(struct evbuffer *to, const char *parts);

/* The contents, plain or with | between extents. Good until the next call of either. */
const char *text_of(struct evbuffer *from);
const char *extents_of(struct evbuffer *from);

struct evbuffer_ptr position(struct evbuffer *in, size_t pos);

/* `len` bytes that depend on their offset, the same on every call. At most 4 MiB. */
const char *sample(size_t len);
bool holds(struct evbuffer *buffer, const char *bytes, size_t len);

/* A nameless file with these contents, at offset 0. */
int file_of(const char *bytes, size_t len);
bool is_open(int fd);

/* These note "NAME:before+added-deleted" and "clean:TEXT". */
void note_change(struct evbuffer *buffer, const struct evbuffer_cb_info *info, void *name);
void note_cleanup(const void *data, size_t len, void *unused);

#endif
