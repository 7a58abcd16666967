AC_PREREQ([2.69])
AC_INIT([Eventail], [0.2.0], [], [eventail])
AC_CONFIG_SRCDIR([backends/poller.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([.aux])
AC_CONFIG_HEADERS([config.h],
	[$SHELL "$srcdir/include/event-config.sh" config.h include/event2/event-config.h || exit])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects no-define -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl With GNU tar, one commit always gives the same tarball.
AS_IF([${TAR-tar} --sort=name --version >/dev/null 2>&1],
	[am__tar='$${TAR-tar} $(reproducible_tar) -chf - "$$tardir"'])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_CXX
AM_PROG_AR
LT_INIT([pic-only win32-dll])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl Programs choose code paths by libevent's version, so that is the one they are shown.
AC_SUBST([LIBEVENT_VERSION], [2.1.12-stable])
AC_DEFINE_UNQUOTED([VERSION], ["$LIBEVENT_VERSION"], [The libevent release that Eventail stands in for.])
AC_DEFINE([NUMERIC_VERSION], [0x02010c00], [The same as a number.])

dnl ET_SWITCH(name, default, help) sets $enable_name.
AC_DEFUN([ET_SWITCH], [AC_ARG_ENABLE([$1],
	[AS_HELP_STRING([--]m4_if([$2], [no], [enable], [disable])[-$1], [$3])],
	[], [AS_TR_SH([enable_$1])=$2])])

ET_SWITCH([openssl], [auto], [leave out TLS bufferevents on OpenSSL])
ET_SWITCH([libev], [yes], [leave out the libev library])
ET_SWITCH([thread-support], [yes], [leave out locking and libevent_pthreads])
ET_SWITCH([malloc-replacement], [yes], [leave out event_set_mem_functions])
ET_SWITCH([debug-mode], [yes], [make event_enable_debug_mode do nothing])
ET_SWITCH([samples], [yes], [do not build the examples])
ET_SWITCH([libevent-regress], [yes], [do not build the tests])
ET_SWITCH([assertions], [no], [check the invariants of the library as it runs])
ET_SWITCH([werror], [no], [treat compiler warnings as errors])

windows=no
AS_CASE([$host_os], [mingw*], [windows=yes enable_libev=no enable_samples=no
	AC_SUBST([LIBEVENT_PARTS], ["-levent_extra -levent_core"])
	AC_CHECK_TOOL([OBJCOPY], [objcopy])
	LIBS="-lws2_32 -liphlpapi -lbcrypt -lntdll $LIBS"])

AS_IF([test "$enable_thread_support" = no],
	[AC_DEFINE([DISABLE_THREAD_SUPPORT], [1], [Locking is left out.])],
	[test $windows = no],
	[AC_DEFINE([HAVE_PTHREADS], [1], [libevent_pthreads is built.])])
AS_IF([test "$enable_malloc_replacement" = no],
	[AC_DEFINE([DISABLE_MM_REPLACEMENT], [1], [The allocator cannot be replaced.])])
AS_IF([test "$enable_assertions" = yes],
	[AC_DEFINE([ENABLE_ASSERTIONS], [1], [Invariants are checked.])])
AS_IF([test "$enable_debug_mode" = no],
	[AC_DEFINE([DISABLE_DEBUG_MODE], [1], [Debug mode is left out.])])

m4_include([lib/tls/libraries.m4])
m4_include([backends/liburing.m4])

have_check=no
AS_IF([test "$enable_libevent_regress" != no],
	[PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])])

dnl The tests and benchmarks also run on the system's own libraries, where there are any. A
dnl statically linked program cannot be moved onto them.
AS_IF([test "$enable_shared" = yes], [PKG_CHECK_VAR([SYSTEM_LIBDIR], [libevent_core], [libdir])])
PKG_CHECK_MODULES([LIBUV], [libuv], [have_libuv=yes], [have_libuv=no])
PKG_CHECK_MODULES([CARES], [libcares], [have_cares=yes], [have_cares=no])
AC_CHECK_LIB([ev], [ev_run], [have_system_libev=yes], [have_system_libev=no])

dnl Only to run event_rpcgen.py for its tests and benchmarks.
AC_CHECK_PROGS([PYTHON3], [python3])

AS_IF([test $windows = no], [AC_SEARCH_LIBS([pthread_key_create], [pthread])])
AC_SEARCH_LIBS([dladdr], [dl])
AC_CHECK_HEADERS([linux/magic.h linux/sock_diag.h sys/single_threaded.h sys/epoll.h sys/eventfd.h
	sys/inotify.h sys/sendfile.h sys/signalfd.h sys/timerfd.h])
AC_CHECK_FUNCS([accept4])
m4_include([lib/sys/posix/system.m4])
m4_include([include/event-config.m4])
AS_IF([test "$object_format $enable_static $have_check" = "mach-o no yes"],
	[have_check=no; AC_MSG_NOTICE([on macOS the tests need the static libraries, so they are left out])])
AS_IF([test "$ac_cv_header_sys_queue_h" != yes && test $windows = no],
	[AC_MSG_ERROR([sys/queue.h was not found. musl has none: install bsd-compat-headers or its like.])])

dnl ET_TRY_FLAGS(variable, flags) appends each flag that the toolchain takes.
AC_DEFUN([ET_TRY_FLAGS], [for flag in $2; do
	AC_MSG_CHECKING([whether $CC takes $flag])
	saved_CFLAGS=$CFLAGS
	CFLAGS="$CFLAGS $$1 -Werror $flag"
	AC_LINK_IFELSE([AC_LANG_PROGRAM()], [$1="$$1 $flag" taken=yes], [taken=no])
	CFLAGS=$saved_CFLAGS
	AC_MSG_RESULT([$taken])
done
AC_SUBST([$1])])

ET_TRY_FLAGS([WARNING_CFLAGS], [-Wall -Wextra -Wno-unused-parameter -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wpointer-arith -Wvla -Wformat-security])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
dnl MinGW takes the hardening flags, but they would make each program need its libssp DLL.
AS_IF([test $windows = no], [ET_TRY_FLAGS([LIBRARY_CFLAGS], [-fvisibility=hidden -fno-plt -fno-semantic-interposition \
	-ffunction-sections -fstack-protector-strong -fstack-clash-protection])])
dnl nodelete: signal handlers and thread-exit hooks point into the library.
AS_CASE([$object_format], [mach-o], [ET_TRY_FLAGS([LIBRARY_LDFLAGS], [-Wl,-dead_strip])],
	[ET_TRY_FLAGS([LIBRARY_LDFLAGS], [-Wl,--gc-sections -Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack \
		-Wl,-z,nodelete])])

dnl If it is config.h that turns on large files, programs cannot be expected to have them too.
AS_IF([grep '^@%:@define _FILE_OFFSET_BITS' confdefs.h >/dev/null],
	[LIBRARY_CFLAGS="$LIBRARY_CFLAGS -DET_LARGE_FILES_ARE_OURS"])

dnl _FORTIFY_SOURCE needs the optimiser, and would hide calls from a sanitizer.
AS_CASE(["$windows $CC $CFLAGS"], [yes* | *-fsanitize*], [], [AC_COMPILE_IFELSE([AC_LANG_SOURCE([
#if !defined(__OPTIMIZE__) || defined(_FORTIFY_SOURCE)
#error
#endif
])], [ET_TRY_FLAGS([LIBRARY_CFLAGS], [-D_FORTIFY_SOURCE=2])])])

dnl Some distributions pass these by default. Either would give a program that loads libevent beside
dnl libevent_core two copies of the library's state.
AS_CASE([$CFLAGS], [*-flto*], [CFLAGS="$CFLAGS -fno-lto"])
AS_CASE([$LDFLAGS], [*-Bsymbolic*], [ET_TRY_FLAGS([LDFLAGS], [-Wl,-Bno-symbolic])])

AM_CONDITIONAL([OPENSSL], [test "$enable_openssl" = yes])
AM_CONDITIONAL([LIBEV], [test "$enable_libev" != no])
AM_CONDITIONAL([THREADS], [test "$enable_thread_support" != no])
AM_CONDITIONAL([WINDOWS], [test $windows = yes])
AM_CONDITIONAL([SAMPLES], [test "$enable_samples" != no])
AM_CONDITIONAL([TESTING], [test "$have_check" = yes])
AM_CONDITIONAL([LIBUV], [test "$have_libuv" = yes])
AM_CONDITIONAL([CARES], [test "$have_cares" = yes])
AM_CONDITIONAL([PYTHON], [test -n "$PYTHON3"])
AM_CONDITIONAL([SHARED], [test "$enable_shared" = yes])
AM_CONDITIONAL([SYSTEM_LIBEV], [test "$have_system_libev" = yes])
AM_CONDITIONAL([EPOLL], [test "$ac_cv_header_sys_epoll_h" = yes])

AC_CONFIG_FILES([
	Makefile
	libevent.pc:lib/abi/libevent.pc.in
	libevent_core.pc:lib/abi/libevent_core.pc.in
	libevent_extra.pc:lib/abi/libevent_extra.pc.in
	libevent_openssl.pc:lib/abi/libevent_openssl.pc.in
	libevent_pthreads.pc:lib/abi/libevent_pthreads.pc.in
	libev.pc:lib/abi/libev.pc.in
	LibeventConfig.cmake:lib/abi/LibeventConfig.cmake.in
	LibeventConfigVersion.cmake:lib/abi/LibeventConfigVersion.cmake.in
])
AC_OUTPUT
