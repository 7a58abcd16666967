/* Around a call in which OpenSSL does its own I/O and not the stream's. The program may
 * choose that at any time, as with SSL_set_fd. The bytes are counted for rate limits, SIGPIPE is
 * held back, and ciphertext that the stream still has goes first. */
#ifndef ET_TLS_OPENSSL_OWN_IO_H
#define ET_TLS_OPENSSL_OWN_IO_H

#include "sys/sigpipe.h"
#include "tls/openssl/engine.h"

/* The reading or the writing end of the SSL. */
struct et_own_end {
	BIO *bio;          /* A reference to it, or NULL if it leads to the stream's I/O. */
	bool is_set_aside; /* The stream's I/O stands in for it during the call. */
	uint64_t moved_before;
};

struct et_own_io {
	struct et_own_end reader, writer;
	struct et_sigpipe_hold sigpipe;
};

/* False if memory ran out, and the call must not be made. */
bool et_own_io_begin(struct et_own_io *own, struct et_tls_session *session);

/* Adds what was moved to the session's counts. */
void et_own_io_end(const struct et_own_io *own, struct et_tls_session *session);

#endif
