noinst_LTLIBRARIES += %D%/libpthreads.la
%C%_libpthreads_la_SOURCES = %D%/locks.c
