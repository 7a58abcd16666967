# It is linked with none of the libraries, and loads them itself.
check_PROGRAMS += %D%/check
%C%_check_SOURCES = %D%/pins.h %D%/config.c %D%/layout.c
%C%_check_CPPFLAGS = $(API_TEST_CPPFLAGS)
%C%_check_CFLAGS = $(TEST_CFLAGS)
%C%_check_LDFLAGS = $(TEST_LINKING)
%C%_check_LDADD = $(UNIT_TEST_LIBS)
EXTRA_%C%_check_DEPENDENCIES = libevent.la libevent_core.la
if SHARED
%C%_check_SOURCES += %D%/one_state.c
endif
if LIBEV
%C%_check_SOURCES += %D%/layout_libev.c
endif

TESTS += %D%/headers
EXTRA_DIST += %D%/headers %D%/hardening %D%/exports.py %D%/tested.py lib/abi/exports.ini
if SHARED
TESTS += %D%/hardening
if PYTHON
TESTS += %D%/exports.py %D%/tested.py
endif
endif
