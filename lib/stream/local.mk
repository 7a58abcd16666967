noinst_LTLIBRARIES += %D%/libstream.la
%C%_libstream_la_SOURCES =
