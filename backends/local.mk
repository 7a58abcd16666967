noinst_LTLIBRARIES += %D%/libbackends.la
%C%_libbackends_la_SOURCES = %D%/poller.h %D%/batch.h %D%/registry.c
if WINDOWS
%C%_libbackends_la_SOURCES += %D%/afd.c %D%/win32.c
else
%C%_libbackends_la_SOURCES += %D%/poll.c %D%/select.c
endif
if KQUEUE
%C%_libbackends_la_SOURCES += %D%/kqueue.c
endif
if EPOLL
%C%_libbackends_la_SOURCES += %D%/epoll.c
endif

noinst_LTLIBRARIES += %D%/liburingsend.la
%C%_liburingsend_la_SOURCES = %D%/uring.c %D%/uring.h
%C%_liburingsend_la_CFLAGS = $(AM_CFLAGS) $(LIBURING_CFLAGS)
%C%_liburingsend_la_LIBADD = $(LIBURING_LINKING)
