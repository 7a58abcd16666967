/* OpenSSL as a TLS stream's engine. The handle is an SSL. */
#ifndef ET_TLS_OPENSSL_ENGINE_H
#define ET_TLS_OPENSSL_ENGINE_H

#include <openssl/ssl.h>

#include "stream/tls/engine.h"

/* What is done about the signal while OpenSSL does its own I/O. */
enum et_sigpipe_policy { ET_SIGPIPE_UNDECIDED, ET_SIGPIPE_LEAVE, ET_SIGPIPE_HOLD };

struct et_openssl_session {
	struct et_tls_session session;
	enum et_sigpipe_policy sigpipe;
	bool owes_close_notify; /* SSL_shutdown has asked to be called again. */
};

static inline struct et_openssl_session *
et_openssl_session_of(struct et_tls_session *session)
{
	return (struct et_openssl_session *)session;
}

extern const struct et_tls_engine et_openssl_engine;

#endif
