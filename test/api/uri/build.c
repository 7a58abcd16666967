#include "describe.h"

#include "support/test.h"

static struct evhttp_uri *uri;

static void
set_up(void)
{
	uri = evhttp_uri_parse("s://u@h:1/p?q#f");
}

static void
tear_down(void)
{
	evhttp_uri_free(uri);
}

TEST_FIXTURE(set_up, tear_down)

TEST(new_uri_has_no_parts)
{
	struct evhttp_uri *empty = evhttp_uri_new();
	ck_assert_str_eq(parts_of(empty), "");
	ck_assert_str_eq(joined(empty), "");
	evhttp_uri_free(empty);
}

static const struct setter {
	int (*set)(struct evhttp_uri *, const char *);
	const char *good, *bad, *when_set, *when_cleared;
} setters[] = {
	{ evhttp_uri_set_scheme, "ftp", "", "ftp://u@h:1/p?q#f", "//u@h:1/p?q#f" },
	{ evhttp_uri_set_userinfo, "a:b", "a@b", "s://a:b@h:1/p?q#f", "s://h:1/p?q#f" },
	{ evhttp_uri_set_host, "[::1]", "::1", "s://u@[::1]:1/p?q#f", "s:/p?q#f" },
	{ evhttp_uri_set_path, "/a%20", "/a?", "s://u@h:1/a%20?q#f", "s://u@h:1?q#f" },
	{ evhttp_uri_set_query, "", "a#", "s://u@h:1/p?#f", "s://u@h:1/p#f" },
	{ evhttp_uri_set_fragment, "?/", "a b", "s://u@h:1/p?q#?/", "s://u@h:1/p?q" },
};

TEST_EACH(setter_refuses_replaces_and_clears, COUNT(setters))
{
	const struct setter *setter = &setters[_i];
	ck_assert_int_eq(setter->set(uri, setter->bad), -1);
	ck_assert_str_eq(joined(uri), "s://u@h:1/p?q#f");
	ck_assert_int_eq(setter->set(uri, setter->good), 0);
	ck_assert_int_eq(setter->set(uri, setter->good), 0);
	ck_assert_str_eq(joined(uri), setter->when_set);
	ck_assert_int_eq(setter->set(uri, NULL), 0);
	ck_assert_str_eq(joined(uri), setter->when_cleared);
}

TEST(port_is_refused_only_below_minus_one)
{
	ck_assert_int_eq(evhttp_uri_set_port(uri, -2), -1);
	ck_assert_int_eq(evhttp_uri_set_port(uri, 2147483647), 0);
	ck_assert_str_eq(joined(uri), "s://u@h:2147483647/p?q#f");
	ck_assert_int_eq(evhttp_uri_set_port(uri, -1), 0);
	ck_assert_str_eq(joined(uri), "s://u@h/p?q#f");
}

TEST(setters_follow_the_flags)
{
	ck_assert_int_eq(evhttp_uri_set_path(uri, "/a b"), -1);
	evhttp_uri_set_flags(uri, EVHTTP_URI_NONCONFORMANT);
	ck_assert_int_eq(evhttp_uri_set_path(uri, "/a b"), 0);
	ck_assert_int_eq(evhttp_uri_set_path(uri, "/a?b"), -1);
}

TEST(relative_path_cannot_be_joined_to_a_host)
{
	ck_assert_int_eq(evhttp_uri_set_path(uri, "p"), 0);
	ck_assert_str_eq(joined(uri), "refused");
}

TEST(join_writes_nothing_unless_the_text_and_its_nul_fit)
{
	char text[sizeof "s://u@h:1/p?q#f"] = "untouched";
	ck_assert_ptr_null(evhttp_uri_join(uri, text, sizeof text - 1));
	ck_assert_str_eq(text, "untouched");
	ck_assert_ptr_eq(evhttp_uri_join(uri, text, sizeof text), text);
}

TEST_OURS(part_can_be_set_from_its_own_text)
{
	ck_assert_int_eq(evhttp_uri_set_path(uri, "/a/b"), 0);
	ck_assert_int_eq(evhttp_uri_set_path(uri, evhttp_uri_get_path(uri) + 2), 0);
	ck_assert_str_eq(evhttp_uri_get_path(uri), "/b");
}

TEST_OURS(unix_socket_hides_host_and_port_while_it_is_set)
{
	ck_assert_int_eq(evhttp_uri_set_unixsocket(uri, "/a:b"), -1);
	ck_assert_int_eq(evhttp_uri_set_unixsocket(uri, "/run/s"), 0);
	ck_assert_str_eq(joined(uri), "s://u@unix:/run/s:/p?q#f");
	ck_assert_int_eq(evhttp_uri_set_unixsocket(uri, NULL), 0);
	ck_assert_str_eq(joined(uri), "s://u@h:1/p?q#f");
}
