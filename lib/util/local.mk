noinst_LTLIBRARIES += %D%/libutil.la
%C%_libutil_la_SOURCES = %D%/address.c %D%/addrinfo.c %D%/log.c %D%/memory.c %D%/random.c
%C%_libutil_la_SOURCES += %D%/socket.c %D%/string.c %D%/thread.c %D%/time.c
if WINDOWS
%C%_libutil_la_SOURCES += %D%/windows.c
endif
