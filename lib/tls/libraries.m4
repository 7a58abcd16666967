dnl Looks for the TLS libraries. Each is tested for the calls that we use, not for a version.

ET_SWITCH([mbedtls], [auto], [leave out TLS bufferevents on mbedTLS])

dnl ET_CHECK_TLS(switch, PREFIX, name, includes, statements) sets enable_switch to yes or no.
AC_DEFUN([ET_CHECK_TLS], [
	AC_MSG_CHECKING([whether $3 has the calls that TLS bufferevents need])
	saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
	CFLAGS="$CFLAGS $$2_CFLAGS" LIBS="$$2_LIBS $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([$4], [$5])], [usable=yes], [usable=no])
	CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
	AC_MSG_RESULT([$usable])
	AS_IF([test $usable = yes], [AC_DEFINE([HAVE_$2], [1], [libevent_$1 is built.])],
		[test "$enable_$1" = yes], [AC_MSG_ERROR([no usable $3 was found])],
		[AC_MSG_NOTICE([no usable $3 was found, so libevent_$1 is left out])])
	enable_$1=$usable])

AS_IF([test "$enable_openssl" != no], [
	PKG_CHECK_MODULES([OPENSSL], [libssl libcrypto], [], [OPENSSL_LIBS='-lssl -lcrypto'])
	ET_CHECK_TLS([openssl], [OPENSSL], [OpenSSL], [#include <openssl/ssl.h>], [
		SSL *ssl = SSL_new(0);
		BIO *bio = BIO_new(BIO_meth_new(BIO_get_new_index(), ""));
		size_t len;
		SSL_set0_rbio(ssl, bio);
		SSL_set0_wbio(ssl, bio);
		return SSL_read_ex(ssl, 0, 0, &len) + SSL_write_ex(ssl, 0, 0, &len) +
		       SSL_has_pending(ssl) + SSL_is_dtls(ssl) + !BIO_get_callback_ex(bio) +
		       SSL_CTX_get_min_proto_version(SSL_get_SSL_CTX(ssl)) + TLS1_3_VERSION])])

dnl mbedTLS 2 has no pkg-config file.
AS_IF([test "$enable_mbedtls" != no], [
	PKG_CHECK_MODULES([MBEDTLS], [mbedtls mbedx509 mbedcrypto], [],
		[MBEDTLS_LIBS='-lmbedtls -lmbedx509 -lmbedcrypto'])
	ET_CHECK_TLS([mbedtls], [MBEDTLS], [mbedTLS], [
#define MBEDTLS_ALLOW_PRIVATE_ACCESS
#include <mbedtls/error.h>
#include <mbedtls/net_sockets.h>
#include <mbedtls/ssl.h>], [
		static mbedtls_ssl_context ssl;
		mbedtls_ssl_set_bio(&ssl, ssl.p_bio, mbedtls_net_send, ssl.f_recv, 0);
		return mbedtls_ssl_check_pending(&ssl) + ssl.state + ssl.conf->transport +
		       !mbedtls_high_level_strerr(MBEDTLS_ERR_X509_CERT_VERIFY_FAILED)])])

AM_CONDITIONAL([MBEDTLS], [test "$enable_mbedtls" = yes])
AM_CONDITIONAL([TLS], [test "$enable_openssl" = yes || test "$enable_mbedtls" = yes])
AC_CONFIG_FILES([libevent_mbedtls.pc:lib/abi/libevent_mbedtls.pc.in])
