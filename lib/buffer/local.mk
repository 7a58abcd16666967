noinst_LTLIBRARIES += %D%/libbuffer.la
%C%_libbuffer_la_SOURCES =
