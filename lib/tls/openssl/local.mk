noinst_LTLIBRARIES += %D%/libopenssl.la
%C%_libopenssl_la_CFLAGS = $(AM_CFLAGS) $(OPENSSL_CFLAGS)
%C%_libopenssl_la_SOURCES = \
	%D%/api.c \
	%D%/bio.c \
	%D%/bio.h \
	%D%/client.c \
	%D%/engine.c \
	%D%/engine.h \
	%D%/own_io.c \
	%D%/own_io.h \
	%D%/versions.h
