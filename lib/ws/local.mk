noinst_LTLIBRARIES += %D%/libws.la
%C%_libws_la_SOURCES = \
	%D%/handshake.c \
	%D%/handshake.h \
	%D%/reader.c \
	%D%/reader.h \
	%D%/receive.c \
	%D%/send.c \
	%D%/session.c \
	%D%/session.h
