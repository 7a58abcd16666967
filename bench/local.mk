# A group's folder adds its programs to BENCHMARKS. A program is named for the API it is written
# for (event, ev, uv or floor) or the peer it starts, which
# tells bench/compare what to run it on.
BENCHMARKS =
EXTRA_PROGRAMS += $(BENCHMARKS)
CLEANFILES += $(BENCHMARKS)

BENCH_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/%D%
BENCH_CFLAGS = $(PROGRAM_CFLAGS) -Wno-missing-field-initializers
BENCH_LIBS = %D%/harness/libbench.la
BENCH_EVENT_LIBS = $(BENCH_LIBS) $(threads_library) libevent_core.la
# Given -lev, libtool would take the libev.la of this tree, if it happened to be built.
BENCH_EV_LIBS = $(BENCH_LIBS) -l:libev.so.4

EXTRA_DIST += %D%/compare %D%/targets.ini %D%/comparison/__init__.py %D%/comparison/chart.py \
	%D%/comparison/command.py %D%/comparison/figures.py %D%/comparison/measure.py \
	%D%/comparison/programs.py %D%/comparison/report.py %D%/comparison/targets.py
COMPARE = $(srcdir)/%D%/compare --build $(builddir)
COMPARE_FLAGS = --control --markdown benchmark-results.md \
	--svg $(srcdir)/docs/benchmarks.svg

.PHONY: bench benchmarks
bench: benchmarks
	@$(COMPARE) $(COMPARE_FLAGS)
benchmarks: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(lib_LTLIBRARIES) $(BENCHMARKS)

include %D%/harness/local.mk
include %D%/core/local.mk
include %D%/io/local.mk
include %D%/policies/local.mk
include %D%/dns/local.mk
include %D%/buffer/local.mk
include %D%/stream/local.mk
include %D%/rpc/local.mk
include %D%/watchers/local.mk
include %D%/http/local.mk
include %D%/work/local.mk
include %D%/ws/local.mk
include %D%/tls/local.mk
include %D%/relay/local.mk
include %D%/joined/local.mk
include %D%/web/local.mk
include %D%/peers/local.mk
include %D%/embed/local.mk
include %D%/growth/local.mk

EXTRA_DIST += %D%/compare-programs %D%/comparison/loads.py %D%/comparison/real.py \
	%D%/comparison/sandbox.py
.PHONY: bench-programs
bench-programs: $(BUILT_SOURCES)
	@$(MAKE) $(AM_MAKEFLAGS) $(lib_LTLIBRARIES)
	@$(srcdir)/%D%/compare-programs --build $(builddir)
