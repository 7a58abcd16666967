noinst_LTLIBRARIES += %D%/libhttp.la
%C%_libhttp_la_SOURCES = \
	%D%/connection.c \
	%D%/connection.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/transport.c \
	%D%/transport.h
include %D%/client/local.mk
include %D%/message/local.mk
include %D%/server/local.mk
include %D%/uri/local.mk
