noinst_LTLIBRARIES += %D%/libtls.la
%C%_libtls_la_SOURCES = \
	%D%/api.c \
	%D%/api.h
