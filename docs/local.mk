EXTRA_DIST += %D%/threads.md
EXTRA_DIST += %D%/architecture.md %D%/loop.md
EXTRA_DIST += %D%/buffers.md
EXTRA_DIST += %D%/http.md
EXTRA_DIST += %D%/benchmarks.md %D%/demo

if SAMPLES
include %D%/examples/local.mk
noinst_PROGRAMS = $(EXAMPLES)
TESTS += $(EXAMPLES)
endif

demo_root = $(abs_builddir)/demo
.PHONY: demo
demo: all
	@$(MAKE) $(AM_MAKEFLAGS) bench/core/event bench/io/event
	@$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(demo_root)' >demo.log 2>&1 || { cat demo.log; false; }
	@CC='$(CC) $(CFLAGS)' $(srcdir)/%D%/demo '$(demo_root)' '$(libdir)' '$(pkgconfigdir)'

clean-local:
	rm -rf '$(demo_root)' demo.log
EXTRA_DIST += %D%/streams.md
EXTRA_DIST += %D%/dns.md
EXTRA_DIST += %D%/rpc.md
EXTRA_DIST += %D%/libev.md
EXTRA_DIST += %D%/uri.md
EXTRA_DIST += %D%/priorities.md %D%/priorities.svg
EXTRA_DIST += %D%/websockets.md %D%/additions.md
EXTRA_DIST += %D%/tls.md
