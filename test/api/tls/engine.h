/* What differs between the TLS libraries under test. openssl_engine.c and ../mbedtls/engine.c each
 * have all of it, and the tests that use nothing else are linked with both. */
#ifndef TEST_API_TLS_ENGINE_H
#define TEST_API_TLS_ENGINE_H

#include <stdbool.h>

#include <event2/bufferevent.h>

/* TLS1_2_VERSION or TLS1_3_VERSION. */
extern const int newest_version;

/* A TLS bufferevent on `carrier`, or if that is NULL on `fd`. NULL on failure. The library's object
 * becomes the near one. A client verifies the chain. */
struct bufferevent *new_tls(int fd, struct bufferevent *carrier, int traits, int options);

void free_near(void);
void near_expect_name(const char *name);

/* The program's own call to the library. */
void near_send_close_notify(void);

void near_call_while_verifying(void (*callback)(void));

void allow_dirty_shutdown(struct bufferevent *stream, bool allow);
int renegotiate(struct bufferevent *stream);
unsigned long take_error(struct bufferevent *stream);

enum cause { CUT, RESET, DAMAGED_RECORD, WRONG_NAME, NOT_TLS };

/* Takes the codes that `bev` has kept, which must be the library's for that. */
void assert_error_codes(enum cause cause);

#endif
