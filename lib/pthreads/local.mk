noinst_LTLIBRARIES += %D%/libpthreads.la
%C%_libpthreads_la_SOURCES = %D%/locks.c %D%/locks.h
if WINDOWS
%C%_libpthreads_la_SOURCES += %D%/windows.c
else
%C%_libpthreads_la_SOURCES += %D%/posix.c
endif
