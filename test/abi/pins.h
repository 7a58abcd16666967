/* Sizes and offsets that compiled programs have built in, as they are on x86-64. */
#ifndef TEST_ABI_PINS_H
#define TEST_ABI_PINS_H

#include <stddef.h>

#include "support/test.h"

struct pin {
	const char *name;
	size_t actual, pinned;
};

/* clang-format off */
#define SIZE(type, size) { "the size of " #type, sizeof(struct type), size }
#define AT(type, member, offset) { #type "." #member, offsetof(struct type, member), offset }
/* clang-format on */

static inline void
check_pins(const struct pin *pins, int count)
{
	for (const struct pin *pin = pins; pin < pins + count; pin++)
		ck_assert_msg(pin->actual == pin->pinned, "%s is %zu, not %zu", pin->name,
		              pin->actual, pin->pinned);
}

#endif
