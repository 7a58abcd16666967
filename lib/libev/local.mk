noinst_LTLIBRARIES += %D%/libwatchers.la
%C%_libwatchers_la_SOURCES =
