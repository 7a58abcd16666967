check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/callbacks.c %D%/connect.c %D%/early_write.c %D%/filter.c %D%/hostname.c \
	%D%/lifetime.c %D%/listener.c %D%/memory.c %D%/pair.c %D%/rate_limits.c %D%/rig.c \
	%D%/rig.h %D%/sizes.c %D%/socket.c %D%/threads.c %D%/timeouts.c %D%/traffic.c \
	%D%/watermarks.c
%C%_check_SOURCES += %D%/order.c %D%/pace.c %D%/relay.c %D%/uring.c %D%/uring_receives.c
%C%_check_SOURCES += %D%/close.c
%C%_check_SOURCES += %D%/actions.c %D%/actions.h %D%/faults.c %D%/reentry.c %D%/sigpipe.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(API_TEST_LIBS)
