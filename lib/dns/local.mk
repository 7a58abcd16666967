noinst_LTLIBRARIES += %D%/libdns.la
%C%_libdns_la_SOURCES =
