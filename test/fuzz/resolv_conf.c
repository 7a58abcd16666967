/* A resolv.conf says the same once it is saved again in another style, and no option leaves its
 * range. No resolver is made, so nothing is sent. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/dns.h>

#include "dns/resolver/options.h"
#include "dns/resolver/search.h"
#include "fuzz/fuzz.h"
#include "wire/resolv_conf.h"

static char *
saved_again(struct et_span file, const char *blank, const char *line_end)
{
	static const char *const keywords[] = { "NameServer", "domain", "SEARCH", "options" };
	struct et_config_text text = { .rest = file };
	struct et_resolv_statement statement;
	struct et_span word;
	char *saved;
	size_t len;
	FILE *out = open_memstream(&saved, &len);
	while (et_resolv_conf_next(&text, &statement)) {
		fputs(keywords[statement.keyword], out);
		while (et_config_take_word(&statement.words, &word))
			fprintf(out, "%s%.*s", blank, (int)word.len, word.data);
		fputs(line_end, out);
	}
	fclose(out);
	return saved;
}

static void
check_option(struct et_span word)
{
	struct et_dns_options options = et_dns_default_options;
	char *name = fuzz_string(word), *colon = strchr(name, ':');
	et_dns_set_option(&options, name, colon ? colon + 1 : NULL, DNS_OPTIONS_ALL);
	fuzz_check(options.attempts >= 1 && options.attempts <= 255 && options.ndots >= 0);
	fuzz_check(options.max_in_flight >= 1 && options.max_in_flight <= 65000);
	fuzz_check(options.edns_udp_size >= 512 && options.edns_udp_size <= 65535);
	fuzz_check(options.timeout_ns >= 1000000 && options.timeout_ns < INT64_MAX / 2);
	free(name);
}

/* The first name that a search tries is the stem, under the domain if that makes a name. */
static void
check_domain(struct et_span word)
{
	struct et_dns_domain *list = NULL;
	struct et_dns_search search = { 0 };
	struct et_dns_name name, parsed;
	char text[ET_DNS_MAX_NAME];
	fuzz_check(et_dns_domain_insert(&list, word));
	fuzz_check(et_dns_name_from_text(&name, et_span_of("stem")));
	et_dns_search_begin(&search, list, 1, et_span_of("stem"), &name);
	fuzz_check(et_dns_name_to_text(&name, text) && strncmp(text, "stem", 4) == 0);
	fuzz_check(et_dns_name_from_text(&parsed, et_span_of(text)));
	fuzz_check(et_dns_same_name(&parsed, &name));
	et_dns_search_end(&search);
	et_dns_domains_release(list);
}

FUZZ_TARGET(resolv_conf)
{
	char *plain = saved_again(input, " ", "\n");
	char *styled = saved_again(input, "\t ", " ; note\r\n\r\n");
	char *plain_again = saved_again(et_span_of(styled), " ", "\n");
	fuzz_check(strcmp(plain, plain_again) == 0);
	free(plain);
	free(styled);
	free(plain_again);

	struct et_config_text text = { .rest = input };
	struct et_resolv_statement statement;
	struct et_span word;
	while (et_resolv_conf_next(&text, &statement))
		while (et_config_take_word(&statement.words, &word))
			(statement.keyword == ET_RESOLV_OPTIONS ? check_option
			                                        : check_domain)(word);
}
