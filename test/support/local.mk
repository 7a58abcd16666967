check_LTLIBRARIES += %D%/libharness.la %D%/libsupport.la

# What any test may use.
%C%_libharness_la_SOURCES = %D%/test.c %D%/test.h %D%/random.c
%C%_libharness_la_SOURCES += %D%/fake_time.c %D%/fake_time.h
%C%_libharness_la_SOURCES += %D%/sockets.c %D%/sockets.h %D%/descriptors.c
%C%_libharness_la_SOURCES += %D%/story.c %D%/story.h
%C%_libharness_la_SOURCES += %D%/traces.c %D%/traces.h
%C%_libharness_la_SOURCES += %D%/process.c %D%/process.h
%C%_libharness_la_SOURCES += %D%/qemu.h %D%/macos.h
%C%_libharness_la_SOURCES += %D%/interpose.c %D%/interpose.h
%C%_libharness_la_SOURCES += %D%/faults.c %D%/faults.h %D%/faulty_io.c %D%/faulty_setup.c
%C%_libharness_la_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_libharness_la_CFLAGS = $(TEST_CFLAGS)

# What needs libevent's API.
%C%_libsupport_la_SOURCES = %D%/loop.c %D%/loop.h
%C%_libsupport_la_SOURCES += %D%/locks.c %D%/locks.h
%C%_libsupport_la_SOURCES += %D%/memory.c %D%/memory.h
%C%_libsupport_la_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_libsupport_la_CFLAGS = $(TEST_CFLAGS)

if OPENSSL
check_LTLIBRARIES += %D%/libtls.la
%C%_libtls_la_SOURCES = %D%/tls.c %D%/tls.h
%C%_libtls_la_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_libtls_la_CFLAGS = $(TEST_CFLAGS) $(OPENSSL_CFLAGS)
TLS_TEST_LIBS = %D%/libtls.la libevent_openssl.la $(OPENSSL_LIBS)
endif
