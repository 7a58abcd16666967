noinst_LTLIBRARIES += %D%/libopenssl.la
%C%_libopenssl_la_SOURCES =
%C%_libopenssl_la_CFLAGS = $(AM_CFLAGS) $(OPENSSL_CFLAGS)
