/* A server's default memory budget, with accounts that only claim to hold their memory. */
#include <eventail.h>

#include "http/server/server.h"
#include "support/test.h"

#define GIB (UINT64_C(1) << 30)

static struct evhttp http;
static struct et_http_account accounts[9], *evicted;

static void
note_eviction(struct et_http_account *account)
{
	evicted = account;
}

/* Adds accounts of 1 GiB, and gives how many fit. */
static int
gibibytes_that_fit(int64_t body_limit, uint64_t first_accounts_limit)
{
	http.limits.body.bytes = (uint64_t)body_limit;
	int count = 0;
	for (; count < COUNT(accounts); count++) {
		accounts[count].evict = note_eviction;
		accounts[count].body_limit =
			count == 0 ? first_accounts_limit : (uint64_t)body_limit;
		et_http_charge(&http, &accounts[count], GIB);
		if (evicted != NULL)
			break;
	}
	return count;
}

TEST_EACH(it_is_twice_the_body_limit_and_at_least_2_gib_or_none, 4)
{
	static const int64_t limits[] = { 0, GIB, 3 * GIB, -1 };
	static const int fit[] = { 2, 2, 6, COUNT(accounts) };
	ck_assert_int_eq(gibibytes_that_fit(limits[_i], 0), fit[_i]);
}
END_TEST

TEST(an_upload_with_a_higher_limit_of_its_own_raises_it)
{
	ck_assert_int_eq(gibibytes_that_fit(GIB, 2 * GIB), 4);
}
END_TEST

TEST(a_budget_that_the_program_set_wins_over_both)
{
	eventail_http_set_memory_limit(&http, 3 * GIB);
	ck_assert_int_eq(gibibytes_that_fit(-1, UINT64_MAX), 3);
}
END_TEST
