noinst_LTLIBRARIES += %D%/libdns.la
%C%_libdns_la_SOURCES = \
	%D%/deadline.c \
	%D%/deadline.h \
	%D%/log.c \
	%D%/log.h
include %D%/net/local.mk
include %D%/resolver/local.mk
include %D%/server/local.mk
