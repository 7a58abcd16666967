# A group's folder adds its programs to BENCHMARKS. A program is named for the API it is written
# for (event, ev, uv or floor), which tells bench/compare what to run it on.
BENCHMARKS =
EXTRA_PROGRAMS += $(BENCHMARKS)
CLEANFILES += $(BENCHMARKS)

BENCH_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/%D%
BENCH_CFLAGS = $(PROGRAM_CFLAGS) -Wno-missing-field-initializers
BENCH_LIBS = %D%/harness/libbench.la
BENCH_EVENT_LIBS = $(BENCH_LIBS) $(threads_library) libevent_core.la

.PHONY: benchmarks
benchmarks: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(lib_LTLIBRARIES) $(BENCHMARKS)

include %D%/harness/local.mk
include %D%/core/local.mk
include %D%/io/local.mk
