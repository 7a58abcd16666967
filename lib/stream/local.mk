noinst_LTLIBRARIES += %D%/libstream.la
%C%_libstream_la_SOURCES = \
	%D%/background_close.h \
	%D%/buffer_hooks.c \
	%D%/bufferevent.c \
	%D%/callbacks.c \
	%D%/close.c \
	%D%/close.h \
	%D%/high_mark.c \
	%D%/high_mark.h \
	%D%/in_memory.c \
	%D%/lazy_disable.c \
	%D%/lazy_disable.h \
	%D%/lifetime.c \
	%D%/listener.c \
	%D%/listener.h \
	%D%/lock.c \
	%D%/lock.h \
	%D%/own_writes.c \
	%D%/own_writes.h \
	%D%/pace.c \
	%D%/pace.h \
	%D%/pace_target.h \
	%D%/stream.c \
	%D%/stream.h \
	%D%/unsent.c \
	%D%/unsent.h
include %D%/layer/local.mk
include %D%/ratelimit/local.mk
include %D%/relay/local.mk
include %D%/socket/local.mk
include %D%/tls/local.mk
