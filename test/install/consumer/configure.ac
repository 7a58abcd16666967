AC_INIT([consumer], [1])
AC_PROG_CC
AC_CHECK_LIB([event], [event_base_new], [], [AC_MSG_ERROR([libevent was not found])])
AC_CONFIG_COMMANDS_PRE([echo "$CC $CPPFLAGS $CFLAGS $LDFLAGS -o extra extra.c $LIBS" >compile-extra])
AC_OUTPUT
