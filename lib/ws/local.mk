noinst_LTLIBRARIES += %D%/libws.la
%C%_libws_la_SOURCES = \
	%D%/broadcast.c \
	%D%/client.c \
	%D%/handshake.c \
	%D%/handshake.h \
	%D%/keepalive.c \
	%D%/reader.c \
	%D%/reader.h \
	%D%/receive.c \
	%D%/send.c \
	%D%/server.c \
	%D%/session.c \
	%D%/session.h
