# One level up, where bench/compare does not look: it reports latencies, not a cost.
BENCHMARKS += bench/overload
bench_overload_SOURCES = %D%/overload.c
bench_overload_CPPFLAGS = $(BENCH_CPPFLAGS)
bench_overload_CFLAGS = $(BENCH_CFLAGS)
bench_overload_LDFLAGS = $(PROGRAM_LINKING)
bench_overload_LDADD = $(BENCH_EVENT_LIBS)

EXTRA_DIST += bench/compare-policies bench/comparison/policies.py

.PHONY: bench-policies
bench-policies: benchmarks
	@$(srcdir)/bench/compare-policies --build $(builddir) --svg $(srcdir)/docs/priorities.svg
