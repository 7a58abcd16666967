# For test/windows, which sets `top` and `deps`: builds PART.exe in the folder `tests` of a build.
HOST = x86_64-w64-mingw32
CC = $(HOST)-gcc
here = $(top)/test/support/windows
FLAGS = -std=gnu11 -D_GNU_SOURCE -DWIN32_LEAN_AND_MEAN -DNOGDI -DNOUSER -pipe -MMD -MP \
	-Werror=implicit-function-declaration \
	-I. -Iinclude -I../include -I$(top)/include -I$(top)/test -iquote $(top)/lib -iquote $(top) \
	-I$(deps)/include
LIBS = -L../.libs -L$(deps)/lib -levent_openssl -levent -lssl -lcrypto -lcheck -lws2_32 \
	-liphlpapi -lntdll -lpthread
# Callbacks have names, and stacks have the size, that they have elsewhere.
LDFLAGS = -Wl,--export-all-symbols,--exclude-libs=ALL,--stack=0x800000

# posix.h stands in for these.
empty_headers = $(patsubst %,include/%.h,arpa/inet glob net/if netdb netinet/in netinet/tcp poll \
	sys/file sys/ioctl sys/mman sys/queue sys/resource sys/socket sys/uio sys/un sys/wait)

objects_in = $(patsubst $(top)/test/%.c,objects/%.o,$(shell grep -L ^SKIP_FILE_ON_WINDOWS $(top)/test/$1/*.c))
support = $(patsubst %,objects/support/%.o,faults loop locks memory random sockets story) \
	$(call objects_in,support/windows)
generated = $(patsubst $(top)/test/api/rpc/%.rpc,%.gen.c,$(wildcard $(top)/test/api/rpc/*.rpc))

.SECONDARY:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules

%.exe: $$(call objects_in,$$(if $$(filter backend,$$*),,api/)$$*) $(support) ../libevent.la
	$(CC) $(LDFLAGS) $(filter %.o,$^) $(filter %.a,$^) $(LIBS) -o $@

backend.exe: ../backends/.libs/libbackends.a ../lib/sys/.libs/libsys.a ../lib/sys/.libs/libhooks.a
http.exe tls.exe ws.exe: objects/support/tls.o
tls.exe: objects/api/stream/rig.o
# Few of their tests use OpenSSL, and loading it would double the time that each takes to start.
http.exe ws.exe: delayed-event_openssl.a delayed-ssl.a delayed-crypto.a
rpc.exe: $(generated:.c=.o)
$(call objects_in,api/rpc): $(generated)

objects/%.o: $(top)/test/%.c include/posix.h.gch
	mkdir -p $(@D)
	$(CC) $(FLAGS) -include posix.h -c $< -o $@

vpath %.dll.a ../.libs $(deps)/lib
delayed-%.a: lib%.dll.a
	{ echo EXPORTS && $(HOST)-nm $< | sed -n 's/.* I __imp_//p'; } >$*.def
	$(HOST)-dlltool -d $*.def -D "$$($(HOST)-dlltool -I $<)" -y $@

%.gen.o: %.gen.c
	$(CC) $(FLAGS) -c $< -o $@

%.gen.c: $(top)/test/api/rpc/%.rpc $(top)/lib/rpc/event_rpcgen.py
	python3 $(top)/lib/rpc/event_rpcgen.py --quiet $< $*.gen.h $@

include/posix.h.gch: $(here)/posix.h $(top)/test/support/test.h | $(empty_headers)
	$(CC) $(FLAGS) -x c-header $< -o $@

$(empty_headers):
	mkdir -p $(@D) && touch $@

-include $(wildcard include/*.d objects/*/*.d objects/*/*/*.d)
