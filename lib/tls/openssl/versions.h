/* What OpenSSL 3 has and 1.1.1 lacks. */
#ifndef ET_TLS_OPENSSL_VERSIONS_H
#define ET_TLS_OPENSSL_VERSIONS_H

#include <openssl/err.h>
#include <openssl/ssl.h>

/* Whether an end of input with no close_notify is a fatal error with a code of its own. Otherwise
 * it is SSL_ERROR_SYSCALL with no errno, and writes can go on. */
#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF
#define ET_OPENSSL_EOF_IS_FATAL true
#define ET_OPENSSL_IGNORE_EOF SSL_OP_IGNORE_UNEXPECTED_EOF
#define ET_OPENSSL_EOF_REASON SSL_R_UNEXPECTED_EOF_WHILE_READING
#else
#define ET_OPENSSL_EOF_IS_FATAL false
#define ET_OPENSSL_IGNORE_EOF 0
#define ET_OPENSSL_EOF_REASON (-1)
#endif

#ifdef SSL_OP_ENABLE_KTLS
#define ET_OPENSSL_KTLS SSL_OP_ENABLE_KTLS
#define ET_OPENSSL_ASKS_ABOUT_KTLS(command)                                                        \
	((command) == BIO_CTRL_GET_KTLS_SEND || (command) == BIO_CTRL_GET_KTLS_RECV)
#else
#define ET_OPENSSL_KTLS 0
#define ET_OPENSSL_ASKS_ABOUT_KTLS(command) false
#endif

/* Early releases of 1.1.1 lack this too, but leave the bit unused. */
#ifndef BIO_FLAGS_IN_EOF
#define BIO_FLAGS_IN_EOF 0x800
#endif

#endif
