/* Fuzz targets. Each file defines one, named like itself, whose kept inputs are in corpus/NAME/:
 *
 *	FUZZ_TARGET(name) { ... uses `input` ... }
 *
 * `make check` replays the kept inputs, and `make fuzz` looks for new ones with libFuzzer. A target
 * frees all that it makes, and never sleeps or leaves the machine. */
#ifndef TEST_FUZZ_FUZZ_H
#define TEST_FUZZ_FUZZ_H

#include <stdbool.h>
#include <stdint.h>

#include "wire/span.h"

struct fuzz_target {
	const char *name;
	void (*run)(struct et_span input);
	const struct fuzz_target *next;
};

extern const struct fuzz_target *fuzz_targets;

#define FUZZ_TARGET(target)                                                                        \
	static void fuzz_##target(struct et_span input);                                           \
	__attribute__((constructor)) static void register_target(void)                             \
	{                                                                                          \
		static struct fuzz_target self = { .name = #target, .run = fuzz_##target };        \
		self.next = fuzz_targets;                                                          \
		fuzz_targets = &self;                                                              \
	}                                                                                          \
	static void fuzz_##target(struct et_span input)

#define fuzz_check(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
_Noreturn void fuzz_fail(const char *file, int line, const char *condition);

/* These take from the front of the input. When it has run out they give 0, or fewer bytes. */
uint8_t fuzz_byte(struct et_span *input);
struct et_span fuzz_bytes(struct et_span *input, size_t len);

/* A copy that ends in a NUL, for the caller to free. */
char *fuzz_string(struct et_span bytes);

#endif
