noinst_LTLIBRARIES += %D%/libwire.la
%C%_libwire_la_SOURCES = %D%/span.h
%C%_libwire_la_SOURCES += %D%/address.c %D%/address.h
%C%_libwire_la_SOURCES += %D%/uri.c %D%/uri.h
