/* Formatting, lines and searches. */
#include "buffers.h"

enum { LINES = 32 };

enum { HEADER, NUMBERS, FLOATS, LONG_STRING };

static inline int
print_one(struct job *job, long n)
{
	switch (job->variant) {
	case HEADER:
		return evbuffer_add_printf(job->buffer, "%s: %ld\r\n", "Content-Length", n);
	case NUMBERS:
		return evbuffer_add_printf(
			job->buffer, "STAT item:%u size=%zu flags=%08x age=%5d\r\n", (unsigned)n,
			(size_t)n * 977, (unsigned)n, (int)(n % 999));
	case FLOATS:
		return evbuffer_add_printf(job->buffer, "%s{id=\"%ld\"} %.3f\n", "load", n,
		                           n / 7.0);
	default:
		return evbuffer_add_printf(job->buffer, "<p>%.*s</p>\n", (int)job->size, job->text);
	}
}

static long
print_step(struct job *job)
{
	for (int i = 0; i < LINES; i++)
		bench_check(print_one(job, job->count++ % 1000000) > 0);
	evbuffer_drain(job->buffer, SIZE_MAX);
	return LINES;
}
PLAIN_WORKLOAD(print)

/* The variant is the style, and the size the mean length of a line. */
static long
readln_step(struct job *job)
{
	size_t len;
	evbuffer_add(job->buffer, job->scratch, job->count);
	for (int i = 0; i < LINES; i++) {
		char *line = evbuffer_readln(job->buffer, &len, job->variant);
		bench_check(line != NULL);
		free(line);
	}
	return LINES;
}

static void
readln(const struct bench_workload *workload)
{
	struct job *job = job_new(workload);
	char *end = job->scratch;
	for (int i = 0; i < LINES; i++) {
		end = mempcpy(end, job->text + i, job->size / 2 + bench_random(job->size));
		if (job->variant != EVBUFFER_EOL_LF && job->variant != EVBUFFER_EOL_NUL)
			*end++ = '\r';
		*end++ = job->variant == EVBUFFER_EOL_NUL ? '\0' : '\n';
	}
	job->count = end - job->scratch;
	job_measure(job, readln_step);
}

/* One line of `size` bytes arrives in packets, and is asked for after each. */
static long
slow_line_step(struct job *job)
{
	enum { PACKET = 1400 };
	char *line = NULL;
	for (size_t arrived = 0; line == NULL; arrived += PACKET) {
		evbuffer_add(job->buffer, job->text, PACKET);
		if (arrived >= job->size)
			evbuffer_add(job->buffer, "\r\n", 2);
		line = evbuffer_readln(job->buffer, NULL, EVBUFFER_EOL_CRLF);
	}
	free(line);
	return 1;
}
PLAIN_WORKLOAD(slow_line)

static long
search_step(struct job *job)
{
	ev_ssize_t pos = evbuffer_search(job->buffer, job->scratch, job->count, NULL).pos;
	bench_check(pos == (ev_ssize_t)job->size - job->count);
	return 1;
}

/* Puts the pattern at the end of `size` bytes of the text. The variant is the extents' length. */
static void
search_for(struct job *job, const char *pattern)
{
	job->count = (long)strlen(pattern);
	memcpy(job->scratch, pattern, job->count);
	memcpy(job->text + job->size - job->count, pattern, job->count);
	add_in_extents(job, job->text, job->size, job->variant);
	job_measure(job, search_step);
}

static void
search_words(const struct bench_workload *workload)
{
	search_for(job_new(workload), "needle in it");
}

/* The first byte occurs nowhere else. */
static void
search_rare(const struct bench_workload *workload)
{
	search_for(job_new(workload), "--boundary");
}

static void
search_headers(const struct bench_workload *workload)
{
	struct job *job = job_new(workload);
	for (size_t at = 20; at + 10 < job->size; at += 20 + bench_random(40))
		memcpy(job->text + at, "\r\n", 2);
	search_for(job, "\r\n\r\n");
}

/* Every place matches but for one byte in the middle of the pattern. */
static void
search_near_misses(const struct bench_workload *workload)
{
	struct job *job = job_new(workload);
	memset(job->text, 'a', job->size);
	search_for(job, "aaaaaaaaaaaaaaaabaaaaaaaaaaaaaaa");
}

/* clang-format off */
BENCH_WORKLOADS(
	{ "buffer/printf", print, 0, HEADER },
	{ "buffer/readln", readln, 40, EVBUFFER_EOL_CRLF },
	{ "buffer/search", search_words, 64 * KIB, 4 * KIB },
	{ "buffer/printf-numbers", print, 0, NUMBERS },
	{ "buffer/printf-floats", print, 0, FLOATS },
	{ "buffer/printf-5k", print, 5000, LONG_STRING },
	{ "buffer/readln-any", readln, 40, EVBUFFER_EOL_ANY },
	{ "buffer/readln-strict", readln, 40, EVBUFFER_EOL_CRLF_STRICT },
	{ "buffer/readln-lf", readln, 40, EVBUFFER_EOL_LF },
	{ "buffer/readln-nul", readln, 40, EVBUFFER_EOL_NUL },
	{ "buffer/readln-4k", readln, 4000, EVBUFFER_EOL_CRLF },
	{ "buffer/readln-any-4k", readln, 4000, EVBUFFER_EOL_ANY },
	{ "buffer/readln-slow-100k", slow_line, 100000 },
	{ "buffer/search-100", search_words, 100, 100 },
	{ "buffer/search-1m", search_words, MIB, MIB },
	{ "buffer/search-fragments", search_words, 64 * KIB, 20 },
	{ "buffer/search-rare", search_rare, 64 * KIB, 4 * KIB },
	{ "buffer/search-rare-100", search_rare, 100, 100 },
	{ "buffer/search-rare-fragments", search_rare, 64 * KIB, 100 },
	{ "buffer/search-headers", search_headers, 600, 600 },
	{ "buffer/search-near-misses", search_near_misses, 64 * KIB, 4 * KIB },
	{ "buffer/search-near-misses-fragments", search_near_misses, 64 * KIB, 20 })
/* clang-format on */
