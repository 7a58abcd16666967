noinst_LTLIBRARIES += %D%/libutil.la
%C%_libutil_la_SOURCES =
