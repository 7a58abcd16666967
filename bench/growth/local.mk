# One level up, where bench/compare does not look: its figures are per job, not per operation.
BENCHMARKS += bench/jobs
bench_jobs_SOURCES = %D%/job.c %D%/job.h %D%/buffers.c %D%/dns.c %D%/events.c %D%/http.c
bench_jobs_CPPFLAGS = $(BENCH_CPPFLAGS)
bench_jobs_CFLAGS = $(BENCH_CFLAGS)
bench_jobs_LDFLAGS = $(PROGRAM_LINKING)
bench_jobs_LDADD = libevent_extra.la $(BENCH_EVENT_LIBS)

EXTRA_DIST += bench/compare-growth bench/comparison/growth.py

.PHONY: bench-growth
bench-growth: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) bench/jobs
	@$(srcdir)/bench/compare-growth --build $(builddir)
