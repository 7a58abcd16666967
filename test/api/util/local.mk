check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/address.c %D%/addrinfo.c %D%/log.c %D%/memory.c %D%/random.c %D%/socket.c
%C%_check_SOURCES += %D%/string.c %D%/time.c %D%/winsock.c
if THREADS
%C%_check_SOURCES += %D%/lock_balance.c %D%/lock_debugging.c %D%/pthreads.c %D%/thread_hooks.c
endif
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = $(API_TEST_LIBS)
