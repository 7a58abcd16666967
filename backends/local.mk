noinst_LTLIBRARIES += %D%/libbackends.la
%C%_libbackends_la_SOURCES =
