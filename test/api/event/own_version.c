#include <stdio.h>
#include <string.h>

#include <event2/event.h>
#include <eventail.h>

#include "support/test.h"

TEST_OURS(eventail_has_a_version_of_its_own_in_three_numbers)
{
	const char *version = eventail_version();
	int len = 0;
	ck_assert_int_eq(sscanf(version, "%*[0-9].%*[0-9].%*[0-9]%n", &len), 0);
	ck_assert(len > 0 && version[len] == '\0');
	ck_assert_ptr_null(strstr(event_get_version(), version));
}
