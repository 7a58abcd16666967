# Each test program is a group of files that register their own tests (support/test.h).
# Those in api/ use public headers only; test/run repeats them on each backend and on the system's
# libraries. Those in unit/ and backend/ link the library's parts directly.
EXTRA_DIST += %D%/run %D%/layers %D%/ports %D%/windows %D%/support/windows %D%/targets %D%/trace_memcached.py
TESTS += %D%/layers
LOG_COMPILER = $(srcdir)/%D%/run
AM_TESTS_ENVIRONMENT = export SYSTEM_LIBDIR='$(SYSTEM_LIBDIR)' top_srcdir='$(abs_top_srcdir)' \
	top_builddir='$(abs_top_builddir)' CC='$(CC)' CXX='$(CXX)' CFLAGS='$(CFLAGS)' \
	libdir='$(libdir)' pkgconfigdir='$(pkgconfigdir)' LIBRARIES='$(lib_LTLIBRARIES)' \
	TEST_PROGRAMS='$(check_PROGRAMS)' PARTS='$(noinst_LTLIBRARIES)' NM='$(NM)' MAKE='$(MAKE)';

API_TEST_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir)/%D%
UNIT_TEST_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/%D%
# A system call that a callback ended with a jump would seem to be the library's (support/faults.h).
TEST_CFLAGS = $(PROGRAM_CFLAGS) $(CHECK_CFLAGS) -fno-optimize-sibling-calls
TEST_LINKING = $(PROGRAM_LINKING) -export-dynamic
if MACH_O
TEST_CFLAGS += $(macos_calls)
macos_calls = -include $(srcdir)/%D%/support/macos.h -Wno-deprecated-declarations
# A dylib is bound to libc's own calls, so the tests could not stand in between.
TEST_LINKING += -static
endif
UNIT_TEST_LIBS = %D%/support/libharness.la $(CHECK_LIBS)
API_TEST_LIBS = %D%/support/libsupport.la $(UNIT_TEST_LIBS) $(threads_library) libevent_core.la

if THREADS
threads_library = libevent_pthreads.la
endif

include %D%/install/local.mk

.PHONY: check-programs check-valgrind coverage fuzz soak
if TESTING
TESTS += $(check_PROGRAMS) %D%/trace_memcached.py
include %D%/support/local.mk
include %D%/backend/local.mk
include %D%/abi/local.mk
include %D%/unit/local.mk
include %D%/fuzz/local.mk
include %D%/coverage/local.mk
include %D%/valgrind/local.mk
if SHARED
include %D%/api/harness/local.mk
endif
include %D%/api/util/local.mk
include %D%/api/event/local.mk
include %D%/api/tuning/local.mk
include %D%/api/trace/local.mk
include %D%/api/work/local.mk
include %D%/api/buffer/local.mk
include %D%/api/stream/local.mk
include %D%/api/dns/local.mk
include %D%/api/uri/local.mk
include %D%/api/http/local.mk
include %D%/api/ws/local.mk
include %D%/api/rpc/local.mk
include %D%/api/twin/local.mk
if OPENSSL
include %D%/api/tls/local.mk
include %D%/soak/local.mk
if MBEDTLS
include %D%/api/mbedtls/local.mk
endif
endif
if LIBEV
include %D%/api/libev/local.mk
endif

# The API tests, on the libraries that `make install` put in place
installcheck-local:
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS)
	@$(AM_TESTS_ENVIRONMENT) export TEST_INSTALLED='$(DESTDIR)$(libdir)' TEST_ON=installed; \
		status=0; for program in $(check_PROGRAMS); do \
			case $$program in */api/*) $(srcdir)/%D%/run ./$$program || status=1 ;; esac; \
		done; exit $$status

# Without the scripts
check-programs:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$$(check_PROGRAMS) $$(EXAMPLES)' check_SCRIPTS=
else
check-local:
	@echo 'No tests were built: they need Check, and no --disable-libevent-regress.'
endif
