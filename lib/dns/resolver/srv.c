/* The order in which to try SRV records (RFC 2782). */
#include <stdlib.h>

#include <eventail.h>

#include "sys/compiler.h"
#include "sys/entropy.h"

static int
rank_of(const struct eventail_dns_record *record)
{
	return record->type == EVENTAIL_DNS_SRV ? record->parsed.srv.priority : UINT16_MAX + 1;
}

static int
compare_ranks(const void *a, const void *b)
{
	return rank_of(a) - rank_of(b);
}

/* A weight of 0 has a very small chance beside others, and an equal one beside its like. */
static uint64_t
chances_of(const struct eventail_dns_record *record)
{
	return record->parsed.srv.weight * UINT64_C(1024) + 1;
}

static void
draw_lots(struct eventail_dns_record *records, int count, struct et_random_pool *random)
{
	uint64_t total = 0, lot;
	for (int i = 0; i < count; i++)
		total += chances_of(&records[i]);
	for (; count > 1 && total > 0; records++, count--) {
		et_random_draw(random, &lot, sizeof lot);
		struct eventail_dns_record *drawn = records;
		for (lot %= total; lot >= chances_of(drawn); drawn++)
			lot -= chances_of(drawn);
		struct eventail_dns_record winner = *drawn;
		*drawn = records[0];
		records[0] = winner;
		total -= chances_of(&winner);
	}
}

void
eventail_dns_sort_srv(struct eventail_dns_record *records, int count)
{
	struct et_random_pool random = { 0 };
	if (count < 2)
		return;
	qsort(records, (size_t)count, sizeof *records, compare_ranks);
	for (int start = 0, end = 0; start < count && records[start].type == EVENTAIL_DNS_SRV;
	     start = end) {
		while (end < count && rank_of(&records[end]) == rank_of(&records[start]))
			end++;
		draw_lots(records + start, end - start, &random);
	}
}
