BENCHMARKS += %D%/event
%C%_event_SOURCES = %D%/buffers.c %D%/buffers.h %D%/event_descriptors.c %D%/event_queue.c \
	%D%/event_text.c
%C%_event_CPPFLAGS = $(BENCH_CPPFLAGS)
%C%_event_CFLAGS = $(BENCH_CFLAGS)
%C%_event_LDFLAGS = $(PROGRAM_LINKING)
%C%_event_LDADD = $(BENCH_EVENT_LIBS)
