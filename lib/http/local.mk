noinst_LTLIBRARIES += %D%/libhttp.la
%C%_libhttp_la_SOURCES = \
	%D%/bufferevent.c \
	%D%/bufferevent.h \
	%D%/connection.c \
	%D%/connection.h \
	%D%/input.c \
	%D%/input.h \
	%D%/layers.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/output.c \
	%D%/output.h \
	%D%/timer.c \
	%D%/timer.h
include %D%/client/local.mk
include %D%/message/local.mk
include %D%/server/local.mk
include %D%/uri/local.mk
