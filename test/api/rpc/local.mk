if PYTHON
check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/bytes.c %D%/bytes.h %D%/example.c %D%/example.h %D%/service.c \
	%D%/service.h %D%/faults.c %D%/hooks.c %D%/messages.c %D%/peer.c %D%/pool.c %D%/server.c \
	%D%/reentry.c %D%/tag.c
nodist_%C%_check_SOURCES = %D%/point.gen.c %D%/sample.gen.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS) -I%D%
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = libevent_extra.la $(API_TEST_LIBS)
$(%C%_check_OBJECTS): $(nodist_%C%_check_SOURCES)
$(nodist_%C%_check_SOURCES): event_rpcgen.py
CLEANFILES += $(nodist_%C%_check_SOURCES) %D%/point.gen.h %D%/sample.gen.h
TESTS += test/rpcgen.py
endif
EXTRA_DIST += %D%/point.rpc %D%/sample.rpc test/rpcgen.py
