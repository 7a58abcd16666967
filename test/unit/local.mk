
check_PROGRAMS += %D%/wire/address
%C%_wire_address_SOURCES = %D%/wire/address.c
%C%_wire_address_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_wire_address_CFLAGS = $(TEST_CFLAGS)
%C%_wire_address_LDFLAGS = $(TEST_LINKING)
%C%_wire_address_LDADD = lib/wire/libwire.la lib/sys/libsys.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/sys/check
%C%_sys_check_SOURCES = %D%/sys/entropy.c %D%/sys/hash.c %D%/sys/text.c %D%/sys/read_file.c
%C%_sys_check_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_sys_check_CFLAGS = $(TEST_CFLAGS)
%C%_sys_check_LDFLAGS = $(TEST_LINKING)
%C%_sys_check_LDADD = lib/sys/libsys.la lib/sys/libhooks.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/wire/dns
%C%_wire_dns_SOURCES = %D%/wire/dns_files.c %D%/wire/dns_message.c
%C%_wire_dns_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_wire_dns_CFLAGS = $(TEST_CFLAGS)
%C%_wire_dns_LDFLAGS = $(TEST_LINKING)
%C%_wire_dns_LDADD = lib/wire/libwire.la lib/sys/libsys.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/wire/http
%C%_wire_http_SOURCES = %D%/wire/http.c
%C%_wire_http_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_wire_http_CFLAGS = $(TEST_CFLAGS)
%C%_wire_http_LDFLAGS = $(TEST_LINKING)
%C%_wire_http_LDADD = lib/wire/libwire.la lib/sys/libsys.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/wire/ws
%C%_wire_ws_SOURCES = %D%/wire/ws.c
%C%_wire_ws_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_wire_ws_CFLAGS = $(TEST_CFLAGS)
%C%_wire_ws_LDFLAGS = $(TEST_LINKING)
%C%_wire_ws_LDADD = lib/wire/libwire.la lib/sys/libsys.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/loop/check
%C%_loop_check_SOURCES = %D%/loop/fdtable.c %D%/loop/timers.c
%C%_loop_check_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_loop_check_CFLAGS = $(TEST_CFLAGS)
%C%_loop_check_LDFLAGS = $(TEST_LINKING)
%C%_loop_check_LDADD = $(engine_parts) lib/sys/libsys.la $(UNIT_TEST_LIBS)

check_PROGRAMS += %D%/http/budget
%C%_http_budget_SOURCES = %D%/http/budget.c
%C%_http_budget_CPPFLAGS = $(UNIT_TEST_CPPFLAGS)
%C%_http_budget_CFLAGS = $(TEST_CFLAGS)
%C%_http_budget_LDFLAGS = $(TEST_LINKING)
%C%_http_budget_LDADD = lib/http/libhttp.la lib/sys/libsys.la lib/sys/libhooks.la $(UNIT_TEST_LIBS)
