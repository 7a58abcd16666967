dnl Finds liburing. LIBURING_LIBS is for programs that link Eventail statically, and LIBURING_LINKING
dnl for Eventail's own libraries.

AC_ARG_WITH([liburing], [AS_HELP_STRING([--with-liburing=yes|no|shared],
	[insist on io_uring, leave it out, or insist and load liburing as a shared library])], [],
	[with_liburing=auto])
have_liburing=no
AS_IF([test "$with_liburing" != no],
	[PKG_CHECK_MODULES([LIBURING], [liburing], [have_liburing=yes
		AC_DEFINE([HAVE_LIBURING], [1], [Sends and receives can be batched through io_uring.])],
		[AS_IF([test "$with_liburing" != auto], [AC_MSG_ERROR([liburing was not found])])])])

dnl Few programs ask for io_uring, yet one more shared library would slow the start of each, and be
dnl missing from a chroot or initramfs that was filled for libevent.
AC_SUBST([LIBURING_LINKING], [$LIBURING_LIBS])
AS_IF([test "$have_liburing $enable_shared" = "yes yes" && test "$with_liburing" != shared], [
	AC_MSG_CHECKING([whether liburing.a can go into a shared library])
	saved_CFLAGS=$CFLAGS saved_LIBS=$LIBS
	archive=$(echo "$LIBURING_LIBS" | sed 's/-luring/-l:liburing.a/')
	hiding=-Wl,--exclude-libs,liburing.a
	CFLAGS="$CFLAGS $LIBURING_CFLAGS -fPIC -shared -Wl,-z,text $hiding" LIBS="$archive $LIBS"
	AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <liburing.h>], [
		struct io_uring ring;
		return io_uring_queue_init(1, &ring, 0) || io_uring_submit(&ring);])],
		[fits=yes LIBURING_LINKING=$archive LIBRARY_LDFLAGS="$LIBRARY_LDFLAGS $hiding"], [fits=no])
	CFLAGS=$saved_CFLAGS LIBS=$saved_LIBS
	AC_MSG_RESULT([$fits])])
