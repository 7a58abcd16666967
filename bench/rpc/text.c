/* URIs, queries and escaping. `size` is how many times the middle of the text repeats. */
#include "harness/bench.h"

#include <event2/http.h>
#include <event2/keyvalq_struct.h>

#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 200 };

enum job { TARGET, URI, JOIN, QUERY, ENCODE, DECODE, HTML };

static const struct {
	const char *start, *middle, *end;
} samples[] = {
	[TARGET] = { "/api/v2", "/items/1234", "?page=2&sort=name" },
	[URI] = { "https://me@www.example.org:8443", "/docs/caf%C3%A9", "/a.html?q=1&r=2#top" },
	[JOIN] = { "https://me@www.example.org:8443", "/docs/caf%C3%A9", "/a.html?q=1&r=2#top" },
	[QUERY] = { "", "q=event+loop&lang=en&from=2024-01-01&next=%2Fhome%2Fme&", "" },
	[ENCODE] = { "", "Reports/2024 summary (final) caf\xc3\xa9.pdf", "" },
	[DECODE] = { "", "Reports%2F2024+summary_of_the_year%20caf%C3%A9.pdf", "" },
	[HTML] = { "", "She wrote \"a < b\" in the margin of Tom & Ann's second draft. ", "" },
};

static char *text, *joined;
static size_t joined_size;
static struct evhttp_uri *parsed;

static void
parse_uri(unsigned flags)
{
	struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, flags);
	bench_check(uri != NULL && evhttp_uri_get_query(uri) != NULL);
	evhttp_uri_free(uri);
}

static void
check_and_free(char *result)
{
	bench_check(result != NULL && strcmp(result, text) != 0);
	free(result);
}

static void
do_job(enum job job)
{
	struct evkeyvalq pairs;
	switch (job) {
	case TARGET:
		parse_uri(EVHTTP_URI_NONCONFORMANT);
		break;
	case URI:
		parse_uri(0);
		break;
	case JOIN:
		bench_check(evhttp_uri_join(parsed, joined, joined_size) != NULL);
		break;
	case QUERY:
		bench_check(evhttp_parse_query_str(text, &pairs) == 0 && pairs.tqh_first != NULL);
		evhttp_clear_headers(&pairs);
		break;
	case ENCODE:
		check_and_free(evhttp_encode_uri(text));
		break;
	case DECODE:
		check_and_free(evhttp_uridecode(text, 1, NULL));
		break;
	case HTML:
		check_and_free(evhttp_htmlescape(text));
		break;
	}
}

static long
batch(void *job)
{
	for (int i = 0; i < ROUNDS; i++)
		do_job(*(enum job *)job);
	return ROUNDS;
}

static void
run(const struct bench_workload *workload)
{
	enum job job = workload->variant;
	joined_size = strlen(samples[job].start) + workload->size * strlen(samples[job].middle) +
	              strlen(samples[job].end) + 1;
	text = bench_alloc(joined_size, 1);
	joined = bench_alloc(joined_size, 1);
	char *end = stpcpy(text, samples[job].start);
	for (long i = 0; i < workload->size; i++)
		end = stpcpy(end, samples[job].middle);
	stpcpy(end, samples[job].end);
	if (job == JOIN)
		parsed = evhttp_uri_parse(text);
	bench_measure(batch, &job);
}

BENCH_WORKLOADS({ "http/uri-target", run, 1, TARGET }, { "http/uri-parse", run, 1, URI },
                { "http/uri-parse-long", run, 100, URI }, { "http/uri-join", run, 1, JOIN },
                { "http/query", run, 1, QUERY }, { "http/query-long", run, 50, QUERY },
                { "http/escape-encode", run, 1, ENCODE },
                { "http/escape-encode-long", run, 100, ENCODE },
                { "http/escape-decode", run, 1, DECODE },
                { "http/escape-decode-long", run, 100, DECODE },
                { "http/escape-html", run, 1, HTML }, { "http/escape-html-long", run, 100, HTML })
