noinst_LTLIBRARIES += %D%/libdispatch.la
%C%_libdispatch_la_SOURCES =
