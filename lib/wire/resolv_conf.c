#include "wire/resolv_conf.h"

#include <string.h>

#include "wire/dns_name.h"

static bool
find_keyword(struct et_span word, enum et_resolv_keyword *found)
{
	static const char *const keywords[] = {
		[ET_RESOLV_NAMESERVER] = "nameserver",
		[ET_RESOLV_DOMAIN] = "domain",
		[ET_RESOLV_SEARCH] = "search",
		[ET_RESOLV_OPTIONS] = "options",
	};
	for (*found = 0; *found <= ET_RESOLV_OPTIONS; ++*found)
		if (word.len == strlen(keywords[*found]) &&
		    et_dns_same_bytes(word.data, keywords[*found], word.len))
			return true;
	return false;
}

bool
et_resolv_conf_next(struct et_config_text *text, struct et_resolv_statement *statement)
{
	struct et_span line, word;
	while (et_config_take_line(text, ';', &line)) {
		if (!et_config_take_word(&line, &word) || !find_keyword(word, &statement->keyword))
			continue;
		statement->words = line;
		if (!et_config_take_word(&line, &word))
			continue;
		if (statement->keyword == ET_RESOLV_NAMESERVER ||
		    statement->keyword == ET_RESOLV_DOMAIN)
			statement->words = word;
		return true;
	}
	return false;
}
