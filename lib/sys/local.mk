# Each library has a hidden copy of libsys. The state that they share is libhooks, of which there
# is one.
noinst_LTLIBRARIES += %D%/libhooks.la %D%/libsys.la
%C%_libhooks_la_SOURCES = %D%/hooks.c %D%/hooks.h
%C%_libhooks_la_SOURCES += %D%/cache.c %D%/cache.h
%C%_libsys_la_SOURCES = %D%/addrinfo.h %D%/compiler.h %D%/once.h %D%/queue.h
%C%_libsys_la_SOURCES += %D%/alloc.c %D%/alloc.h
%C%_libsys_la_SOURCES += %D%/clock.h
%C%_libsys_la_SOURCES += %D%/env.h
%C%_libsys_la_SOURCES += %D%/lock.c %D%/lock.h
%C%_libsys_la_SOURCES += %D%/log.c %D%/log.h
%C%_libsys_la_SOURCES += %D%/read_file.c %D%/read_file.h
%C%_libsys_la_SOURCES += %D%/entropy.c %D%/entropy.h
%C%_libsys_la_SOURCES += %D%/map.c %D%/map.h
%C%_libsys_la_SOURCES += %D%/sigpipe.h
