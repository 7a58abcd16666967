ACLOCAL_AMFLAGS = -I .aux
AUTOMAKE_OPTIONS = nostdinc

# Programs (tests, benchmarks, examples) are compiled as a user's would be.
PUBLIC_CPPFLAGS = -D_GNU_SOURCE -I$(top_builddir)/include -I$(top_srcdir)/include
PROGRAM_CFLAGS = -std=c11 $(WARNING_CFLAGS) -pthread
# They run from the build tree and bind lazily, so that LD_LIBRARY_PATH can put the system's
# libraries, which lack our additions, under the same binary.
if MACH_O
PROGRAM_LINKING =
else
PROGRAM_LINKING = -no-install -Wl,--enable-new-dtags -Wl,-z,lazy
endif

AM_CPPFLAGS = -include $(top_builddir)/config.h -I$(top_builddir)/include -I$(top_srcdir)/include \
	-iquote $(top_srcdir)/lib -iquote $(top_srcdir)
AM_CFLAGS = -std=c11 $(WARNING_CFLAGS) $(LIBRARY_CFLAGS)
if WINDOWS
AM_CPPFLAGS += -DEVENTAIL_BUILDING_ -DWIN32_LEAN_AND_MEAN -DNOGDI -DNOMINMAX
# socklen_t is signed there.
AM_CFLAGS += -Wno-sign-compare
endif

event2dir = $(includedir)/event2
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = bootstrap LICENSE
EXTRA_PROGRAMS =
TESTS =
check_LTLIBRARIES =
check_PROGRAMS =
event2_HEADERS =
include_HEADERS =
noinst_LTLIBRARIES =

include include/local.mk
include backends/local.mk
include lib/sys/local.mk
include lib/wire/local.mk
include lib/loop/local.mk
include lib/util/local.mk
include lib/event/local.mk
include lib/buffer/local.mk
include lib/stream/local.mk
include lib/dns/local.mk
include lib/http/local.mk
include lib/ws/local.mk
include lib/rpc/local.mk

# The installed libraries

engine_parts = lib/loop/libloop.la backends/libbackends.la lib/sys/libhooks.la
core_parts = lib/stream/libstream.la lib/buffer/libbuffer.la lib/event/libdispatch.la \
	lib/util/libutil.la backends/liburingsend.la $(engine_parts)
extra_parts = lib/rpc/librpc.la lib/ws/libws.la lib/http/libhttp.la lib/dns/libdns.la
# These hold no shared state, so each library takes a hidden copy.
plumbing = lib/wire/libwire.la lib/sys/libsys.la

libevent_ldflags = $(LIBRARY_LDFLAGS) -no-undefined -release 2.1 -version-info 7:1:0
if WINDOWS
libevent_ldflags += -XCClinker -static-libgcc
endif
if ELF
private_exports = -Wl,--version-script=$(srcdir)/lib/abi/private.map
endif
EXTRA_DIST += lib/abi/private.map lib/abi/libev.map

lib_LTLIBRARIES = libevent_core.la libevent_extra.la libevent.la
pkgconfig_DATA = libevent_core.pc libevent_extra.pc libevent.pc
cmakedir = $(libdir)/cmake/libevent
cmake_DATA = LibeventConfig.cmake LibeventConfigVersion.cmake

libevent_core_la_SOURCES =
libevent_core_la_LIBADD = $(core_parts) $(plumbing)
libevent_core_la_LDFLAGS = $(libevent_ldflags) $(private_exports)

libevent_extra_la_SOURCES =
libevent_extra_la_LIBADD = $(extra_parts) $(plumbing) libevent_core.la
libevent_extra_la_LDFLAGS = $(libevent_ldflags)

libevent_la_SOURCES =
if WINDOWS
# Two DLLs never share their variables, so this one only forwards each name to the other two.
libevent_la_LIBADD = libevent_extra.la libevent_core.la
libevent_la_LDFLAGS = $(libevent_ldflags) -export-symbols libevent.def
EXTRA_libevent_la_DEPENDENCIES = libevent.def
CLEANFILES += libevent.def
libevent.def: libevent_core.la libevent_extra.la
	$(AM_V_GEN)OBJDUMP='$(OBJDUMP)' $(SHELL) $(srcdir)/lib/abi/forward.sh \
		libevent_core.la libevent_extra.la >$@.tmp && mv $@.tmp $@

# The archives hold the DLLs' objects, whose export directives would keep a program's own DLL from
# exporting its names. And libevent.a, which has nothing to forward to, must be whole.
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && if test -f libevent_core.a; then \
		for library in $(lib_LTLIBRARIES:.la=.a); do \
			test $$library = libevent.a || $(OBJCOPY) -R .drectve $$library || exit; \
		done; \
		printf '%s\n' 'create libevent.a' 'addlib libevent_extra.a' 'addlib libevent_core.a' \
			save end | $(AR) -M; \
	fi
endif
if MACH_O
# Two dylibs never share their variables, so this one only passes on the names of the other two.
libevent_la_SOURCES += lib/abi/shell.c
EXTRA_libevent_la_DEPENDENCIES = libevent_extra.la libevent_core.la
libevent_la_LDFLAGS = $(libevent_ldflags) -Wl,-reexport_library,.libs/libevent_extra.dylib \
	-Wl,-reexport_library,.libs/libevent_core.dylib
endif
if ELF
libevent_la_LIBADD = $(extra_parts) $(core_parts) $(plumbing)
libevent_la_LDFLAGS = $(libevent_ldflags) $(private_exports)
endif
EXTRA_DIST += lib/abi/forward.sh

if THREADS
include lib/pthreads/local.mk
if WINDOWS
core_parts += lib/pthreads/libpthreads.la
else
lib_LTLIBRARIES += libevent_pthreads.la
pkgconfig_DATA += libevent_pthreads.pc
libevent_pthreads_la_SOURCES =
libevent_pthreads_la_LIBADD = lib/pthreads/libpthreads.la lib/sys/libsys.la libevent_core.la
libevent_pthreads_la_LDFLAGS = $(libevent_ldflags)
endif
endif

if TLS
include lib/tls/local.mk
endif

if OPENSSL
include lib/tls/openssl/local.mk
lib_LTLIBRARIES += libevent_openssl.la
pkgconfig_DATA += libevent_openssl.pc
libevent_openssl_la_SOURCES =
libevent_openssl_la_LIBADD = lib/tls/openssl/libopenssl.la lib/tls/libtls.la lib/sys/libsys.la \
	libevent_core.la $(OPENSSL_LIBS)
libevent_openssl_la_LDFLAGS = $(libevent_ldflags)
endif

if MBEDTLS
include lib/tls/mbedtls/local.mk
lib_LTLIBRARIES += libevent_mbedtls.la
pkgconfig_DATA += libevent_mbedtls.pc
libevent_mbedtls_la_SOURCES =
libevent_mbedtls_la_LIBADD = lib/tls/mbedtls/libengine.la lib/tls/libtls.la lib/sys/libsys.la \
	libevent_core.la $(MBEDTLS_LIBS)
libevent_mbedtls_la_LDFLAGS = $(libevent_ldflags)
endif

if LIBEV
include lib/libev/local.mk
lib_LTLIBRARIES += libev.la
pkgconfig_DATA += libev.pc
libev_la_SOURCES =
libev_la_LIBADD = lib/libev/libwatchers.la $(engine_parts) lib/sys/libsys.la -lm
libev_la_LDFLAGS = $(LIBRARY_LDFLAGS) -no-undefined -version-info 4:0:0
if ELF
libev_la_LDFLAGS += -Wl,--version-script=$(srcdir)/lib/abi/libev.map
else
libev_la_LDFLAGS += '-Wl,-unexported_symbol,_et_*'
endif
endif

include test/local.mk
include bench/local.mk
include docs/local.mk

# Each file in the tarball has the date of the commit, or else that of the tarball that this came from.
reproducible_tar = --format=ustar --sort=name --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX \
	--mtime="$$(git --git-dir='$(abs_srcdir)/.git' log -1 --format=@%ct 2>/dev/null || \
		echo '$(abs_srcdir)/configure.ac')"

# Unlike EXTRA_DIST, this ships even what was added under a condition that is false in this build.
dist_check_DATA = $(EXTRA_DIST)
