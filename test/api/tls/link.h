/* A TLS bufferevent under test, `bev`, and a plain SSL, `far`, that the test drives on `peer`. */
#ifndef TEST_API_TLS_LINK_H
#define TEST_API_TLS_LINK_H

#include <signal.h>
#include <stdio.h>

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>

#include "api/stream/rig.h"
#include "api/tls/engine.h"
#include "support/tls.h"

/* Traits of a link. The first few are the bits of a test's _i. */
enum trait {
	FILTER = 1 << 0,
	FORMS = 1 << 1,
	OLD = 1 << 1, /* TLS 1.2, not the newest. */
	FORMS_AND_VERSIONS = 1 << 2,
	CLIENT = 1 << 2, /* That is what `bev` is. */
	ALL_KINDS = 1 << 3,
	BORROWED = 1 << 3, /* Without BEV_OPT_CLOSE_ON_FREE. */
	DEFERRED = 1 << 4,
};

extern SSL *far;
extern struct bufferevent *below; /* Of a filter. */

/* Ends a test that the library is too old for. */
#define NEEDS_TLS_1_3()                                                                            \
	do {                                                                                       \
		if (newest_version < TLS1_3_VERSION) {                                             \
			puts("skipped: the library has no TLS 1.3");                               \
			return;                                                                    \
		}                                                                                  \
	} while (0)

void link_set_up(void);
void link_tear_down(void);

SSL *new_ssl(int traits);
enum bufferevent_ssl_state role_of(int traits);

/* Makes `below` and `bev`, which notes its reads and events but not its writes. */
void open_near(int fd, int traits);

/* Makes `far` on `fd`, which becomes `peer`, to suit a `bev` with these traits. */
void open_far(int fd, int traits);

/* Both, on a socket pair. */
void open_link(int traits);

/* Runs both ends until `far` has finished its handshake or failed. True for the first. */
bool shake_hands(void);

/* All of the above, with reading enabled and the story so far checked. */
void establish(int traits);

/* Each sends one record, or for filler as many as it takes. */
void far_send(const char *text);
void far_send_filler(size_t len);

/* What has arrived, up to 255 bytes, and then "<close_notify>" or "<cut>" if that followed. */
const char *far_text(void);

/* Runs the loop and reads until nothing more comes. Returns the count. */
size_t far_read_all(void);

/* Runs a few flights, and gives what `far` read meanwhile. */
const char *run_both_ends(void);

#endif
