EXTRA_LTLIBRARIES = %D%/libbench.la
CLEANFILES += %D%/libbench.la
%C%_libbench_la_SOURCES = %D%/bench.h %D%/client.c %D%/client.h %D%/event_base.h \
	%D%/machine.c %D%/main.c %D%/measure.c %D%/peer.c %D%/responder.c %D%/run.h
%C%_libbench_la_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_libbench_la_CFLAGS = $(BENCH_CFLAGS)
