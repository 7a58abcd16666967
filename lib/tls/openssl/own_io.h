/* Around a call in which OpenSSL would not use the stream's wire, but I/O of its own. The program
 * may have chosen that at any time, as with SSL_set_fd. */
#ifndef ET_TLS_OPENSSL_OWN_IO_H
#define ET_TLS_OPENSSL_OWN_IO_H

#include <openssl/ssl.h>

#include "stream/tls/engine.h"
#include "sys/sigpipe.h"

/* The reading or the writing end of the SSL. */
struct et_own_end {
	BIO *bio; /* A reference to it, or NULL if it leads to the wire. */
	bool is_set_aside;
	uint64_t moved_before;
};

struct et_own_io {
	struct et_own_end reader, writer;
	struct et_sigpipe_hold sigpipe;
};

/* False with errno if the call must not be made. */
bool et_own_io_begin(struct et_own_io *io, struct et_tls_session *session);

/* Adds what was moved to the session's counts. Keeps errno. */
void et_own_io_end(const struct et_own_io *io, struct et_tls_session *session);

#endif
