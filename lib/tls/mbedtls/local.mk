noinst_LTLIBRARIES += %D%/libengine.la
%C%_libengine_la_CFLAGS = $(AM_CFLAGS) $(MBEDTLS_CFLAGS)
%C%_libengine_la_SOURCES = \
	%D%/api.c \
	%D%/bio.c \
	%D%/bio.h \
	%D%/engine.c \
	%D%/engine.h
