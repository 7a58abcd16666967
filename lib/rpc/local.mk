noinst_LTLIBRARIES += %D%/librpc.la
%C%_librpc_la_SOURCES =
