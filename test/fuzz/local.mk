fuzz_targets = %D%/fuzz.c %D%/fuzz.h test/support/fake_time.c test/support/interpose.c
fuzz_targets += %D%/address.c
fuzz_targets += %D%/buffer.c test/api/buffer/model.c test/api/buffer/model_changes.c \
	test/api/buffer/model_looks.c
fuzz_targets += %D%/events.c
fuzz_targets += %D%/dns_query.c %D%/dns_records.c %D%/dns_reply.c %D%/hosts.c %D%/resolv_conf.c
fuzz_targets += %D%/streams.c
fuzz_targets += %D%/uri.c
fuzz_targets += %D%/http_peer.c %D%/http_peer.h %D%/http_request.c %D%/http_response.c
fuzz_targets += %D%/http_service.c
fuzz_targets += %D%/websocket.c %D%/websocket_client.c
if PYTHON
fuzz_targets += %D%/tag.c
fuzz_messages = test/api/rpc/point.gen.c test/api/rpc/sample.gen.c
$(%C%_replay_OBJECTS) $(%C%_fuzzer_OBJECTS): $(fuzz_messages)
endif

fuzz_libs = $(extra_parts) $(core_parts) $(plumbing)
EXTRA_DIST += %D%/run %D%/corpus

check_PROGRAMS += %D%/replay
%C%_replay_SOURCES = %D%/replay.c $(fuzz_targets)
nodist_%C%_replay_SOURCES = $(fuzz_messages)
%C%_replay_CPPFLAGS = $(UNIT_TEST_CPPFLAGS) -Itest/api/rpc
%C%_replay_CFLAGS = $(TEST_CFLAGS)
%C%_replay_LDFLAGS = $(TEST_LINKING)
%C%_replay_LDADD = $(fuzz_libs)

EXTRA_PROGRAMS += %D%/fuzzer
%C%_fuzzer_SOURCES = %D%/libfuzzer.c $(fuzz_targets)
nodist_%C%_fuzzer_SOURCES = $(fuzz_messages)
%C%_fuzzer_CPPFLAGS = $(UNIT_TEST_CPPFLAGS) -Itest/api/rpc
%C%_fuzzer_CFLAGS = $(TEST_CFLAGS)
%C%_fuzzer_LDFLAGS = $(TEST_LINKING) -fsanitize=fuzzer
%C%_fuzzer_LDADD = $(fuzz_libs)

# make fuzz FUZZ_SECONDS=60 FUZZ_TARGETS='address uri'
FUZZ_SECONDS = 600
fuzz:
	$(srcdir)/%D%/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)
