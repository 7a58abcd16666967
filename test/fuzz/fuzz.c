#include "fuzz/fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/event.h>

const struct fuzz_target *fuzz_targets;

static void
drop_message(int severity, const char *text)
{
}

__attribute__((constructor)) static void
silence_log(void)
{
	event_set_log_callback(drop_message);
}

void
fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

struct et_span
fuzz_bytes(struct et_span *input, size_t len)
{
	struct et_span taken = { input->data, len < input->len ? len : input->len };
	*input = (struct et_span){ input->data + taken.len, input->len - taken.len };
	return taken;
}

uint8_t
fuzz_byte(struct et_span *input)
{
	return input->len > 0 ? (uint8_t)fuzz_bytes(input, 1).data[0] : 0;
}

char *
fuzz_string(struct et_span bytes)
{
	char *text = calloc(1, bytes.len + 1);
	fuzz_check(text != NULL);
	return memcpy(text, bytes.data, bytes.len);
}
