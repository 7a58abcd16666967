/* The number writers, against printf. */
#include <inttypes.h>
#include <stdio.h>

#include "support/test.h"
#include "sys/text.h"

static void
check_number(uint64_t value)
{
	char ours[3 * (ET_MAX_DIGITS + 1)], expected[sizeof ours];
	char *end = et_write_text(et_write_decimal(ours, value), " ");
	end = et_write_text(et_write_hex(end, value, et_hex_digits(value), ET_LOWER_CASE), " ");
	*et_write_hex(end, value, 2, ET_UPPER_CASE) = '\0';
	snprintf(expected, sizeof expected, "%" PRIu64 " %" PRIx64 " %02X", value, value,
	         (unsigned)(value & 255));
	ck_assert_str_eq(ours, expected);
}

TEST(numbers_are_right_on_both_sides_of_each_new_digit)
{
	for (uint64_t power = 1, i = 0; i < ET_MAX_DIGITS; power *= 10, i++) {
		check_number(power - 1);
		check_number(power);
	}
	for (int bit = 0; bit < 64; bit++) {
		check_number((UINT64_C(1) << bit) - 1);
		check_number(UINT64_C(1) << bit);
	}
	check_number(UINT64_MAX);
}
