/* resolv.conf and hosts, as text. */
#include <stdio.h>
#include <string.h>

#include "support/test.h"
#include "wire/hosts.h"
#include "wire/resolv_conf.h"

static char seen[512];

static const char *
statements_of(const char *file)
{
	struct et_config_text text = { .rest = et_span_of(file) };
	struct et_resolv_statement statement;
	struct et_span word;
	char *end = seen;
	*end = '\0';
	while (et_resolv_conf_next(&text, &statement)) {
		end += sprintf(end, "%u%c", text.line_number, "NDSO"[statement.keyword]);
		while (et_config_take_word(&statement.words, &word))
			end += sprintf(end, "[%.*s]", (int)word.len, word.data);
	}
	return seen;
}

static const char *
names_of(const char *file)
{
	struct et_hosts_reader reader = { .text.rest = et_span_of(file) };
	struct et_span name;
	char *end = seen;
	*end = '\0';
	while (et_hosts_next(&reader, &name))
		end += sprintf(end, "%u[%.*s=%.*s]", reader.text.line_number, (int)name.len,
		               name.data, (int)reader.address.len, reader.address.data);
	return seen;
}

static const char *const resolv_confs[] = {
	"nameserver a\n\nsearch b c\noptions d:1 e\n",
	"nameserver a\r\n\r\nsearch b c\r\noptions d:1 e",
	"nameserver a\r\rsearch b c\roptions d:1 e\r",
	"\xef\xbb\xbfNAMESERVER\ta \n \t\n  Search b\xc2\xa0\tc\noptions d:1 e\f\n\n",
	"nameserver a z\nsearch # z\nsearch b c;z\noptions d:1 e # z ; z\n#search z\nsearches z",
};

TEST_EACH(resolv_conf_reads_the_same_however_it_is_saved, COUNT(resolv_confs))
{
	ck_assert_str_eq(statements_of(resolv_confs[_i]), "1N[a]3S[b][c]4O[d:1][e]");
}

static const char *const hosts_files[] = {
	"1 a b\n\n2 c\n",
	"1 a b\r\n\r\n2 c",
	"\xef\xbb\xbf 1\ta  b \r\r2 c\r",
	"1 a b#z\n3 # z\n2 c # z\n#4 z\n5",
};

TEST_EACH(hosts_reads_the_same_however_it_is_saved, COUNT(hosts_files))
{
	ck_assert_str_eq(names_of(hosts_files[_i]), "1[a=1]1[b=1]3[c=2]");
}

TEST(empty_files_say_nothing)
{
	ck_assert_str_eq(statements_of(""), "");
	ck_assert_str_eq(names_of("\xef\xbb\xbf"), "");
}
