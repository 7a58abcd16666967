noinst_LTLIBRARIES += %D%/libhttp.la
%C%_libhttp_la_SOURCES =
%C%_libhttp_la_SOURCES += %D%/uri.c %D%/escape.c
