noinst_LTLIBRARIES += %D%/libstream.la
%C%_libstream_la_SOURCES = \
	%D%/bufferevent.c \
	%D%/callbacks.c \
	%D%/close.c \
	%D%/close.h \
	%D%/lifetime.c \
	%D%/listener.c \
	%D%/listener.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/pace.c \
	%D%/pace.h \
	%D%/stream.c \
	%D%/stream.h
include %D%/layer/local.mk
include %D%/ratelimit/local.mk
include %D%/socket/local.mk
include %D%/tls/local.mk
