/* A bufferevent under test, the descriptor at its far end, and callbacks that tell the story. */
#ifndef TEST_API_STREAM_RIG_H
#define TEST_API_STREAM_RIG_H

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/bufferevent_struct.h>
#include <eventail.h>

#include "support/loop.h"
#include "support/sockets.h"

#define assert_story(expected) ck_assert_str_eq(story(), expected)

/* Runs the loop until nothing is ready, and compares what happened meanwhile. */
#define assert_next(expected) ck_assert_str_eq((settle(), story()), expected)

/* Nothing happens for `ms` less one, and then this does. */
#define assert_after(ms, expected)                                                                 \
	do {                                                                                       \
		run_for_ms((ms)-1);                                                                \
		assert_story("");                                                                  \
		run_for_ms(2);                                                                     \
		assert_story(expected);                                                            \
	} while (0)

extern struct bufferevent *bev; /* Freed by the fixture, unless NULL by then. */
extern int peer;
extern int event_errno; /* As the latest event callback found it. */

/* Fixtures: fake time and a base; the second also gives `bev` and `peer` on a socket pair. */
void rig_set_up(void);
void rig_set_up_socket(void);
void rig_tear_down(void);

/* Replaces `bev` with one on `fd` that has the three callbacks below. */
void open_on(int fd, int options);

/* The same on a new socket pair, whose other end becomes `peer`. */
void open_socket(int options);
void free_bev(void);

/* These note "read:LENGTH", "wrote:LENGTH" and "READING|EOF" or the like, each after `label`. */
void note_read(struct bufferevent *stream, void *label);
void note_write(struct bufferevent *stream, void *label);
void note_event(struct bufferevent *stream, short what, void *label);
void note_all(struct bufferevent *stream, const char *label);

/* As note_read, and then empties the input. */
void note_and_drain(struct bufferevent *stream, void *label);

/* Notes "closed", or "closed:EPIPE" or the like. The second closes `bev` with that callback. */
void note_closed(struct bufferevent *stream, int error, void *unused);
void start_closing(enum eventail_close_mode mode, const struct timeval *timeout);

void settle(void);
bool loop_is_empty(void);

size_t input_length(struct bufferevent *stream);
size_t output_length(struct bufferevent *stream);
void write_text(struct bufferevent *stream, const char *text);
void write_filler(struct bufferevent *stream, size_t len);
void write_file(struct bufferevent *stream, const char *text); /* As a file that holds `text`. */
void send_filler(int fd, size_t len);

/* Both take all there is, up to 255 bytes. The result lasts until the next call. */
const char *read_text(struct bufferevent *stream);
const char *received_text(int fd);

/* Reads until the descriptor would block, and returns how much that was. */
size_t discard_received(int fd);

bool is_open(int fd);

/* Connects to this listening socket will be refused, or will hang on its full queue. */
void stop_listening(int fd);
void stop_answering(int fd, const struct sockaddr_in *address);

/* Such as "EPIPE". */
const char *error_name(int error);

#endif
