noinst_LTLIBRARIES += %D%/libbackends.la
%C%_libbackends_la_SOURCES = %D%/poller.h %D%/batch.h %D%/registry.c %D%/poll.c %D%/select.c
if EPOLL
%C%_libbackends_la_SOURCES += %D%/epoll.c
endif
