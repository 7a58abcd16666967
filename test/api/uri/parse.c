#include "describe.h"

#include <stdlib.h>

#include "support/test.h"

static const struct example {
	const char *text, *parts;
} valid[] = {
	{ "", "path=" },
	{ "/", "path=/" },
	{ "*", "path=*" },
	{ "a/b:c", "path=a/b:c" },
	{ "?", "path= query=" },
	{ "#", "path= fragment=" },
	{ "/?a?/#b?/", "path=/ query=a?/ fragment=b?/" },
	{ "a:80", "scheme=a path=80" },
	{ "mailto:a@b", "scheme=mailto path=a@b" },
	{ "file:///x", "scheme=file host= path=/x" },
	{ "//h", "host=h path=" },
	{ "//@h", "userinfo= host=h path=" },
	{ "//h:0", "host=h port=0 path=" },
	{ "//h:65535?q", "host=h port=65535 path= query=q" },
	{ "//[::1]:80/", "host=[::1] port=80 path=/" },
	{ "//[::ffff:1.2.3.4]", "host=[::ffff:1.2.3.4] path=" },
	{ "//[v1F.a:b]", "host=[v1F.a:b] path=" },
	{ "HTTP+x://u:p%20@H%41:8/%7e/../b?k=v#f",
	  "scheme=HTTP+x userinfo=u:p%20 host=H%41 port=8 path=/%7e/../b query=k=v fragment=f" },
};

TEST_EACH(parts_are_kept_as_written_and_join_to_the_same_text, COUNT(valid))
{
	struct evhttp_uri *uri = evhttp_uri_parse(valid[_i].text);
	ck_assert_str_eq(parts_of(uri), valid[_i].parts);
	ck_assert_str_eq(joined(uri), valid[_i].text);
	evhttp_uri_free(uri);
}

static const char *
parsed(const char *text, unsigned flags)
{
	struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, flags);
	const char *parts = parts_of(uri);
	if (uri != NULL)
		evhttp_uri_free(uri);
	return parts;
}

TEST(empty_port_is_absent)
{
	ck_assert_str_eq(parsed("//h:/", 0), "host=h path=/");
}

TEST(bad_scheme_or_authority_is_refused_however_lenient)
{
	static const char *const texts[] = {
		":",
		"1a:b",
		"a_b:c",
		"//h:65536",
		"//h:99999999999999999999",
		"//h:8a",
		"//h:1:2",
		"//a@b@c",
		"//a b/",
		"//%4/",
		"//[::1%25eth0]",
		"//[::1",
		"//[]",
		"//[1:2]",
		"//[v.a]",
		"//[::1]x",
		"//\xc3\xa9",
	};
	for (int i = 0; i < COUNT(texts); i++) {
		ck_assert_str_eq(parsed(texts[i], 0), "refused");
		ck_assert_str_eq(parsed(texts[i], EVHTTP_URI_NONCONFORMANT), "refused");
	}
}

TEST(stray_bytes_after_the_authority_need_leniency)
{
	static const struct example lenient[] = {
		{ "/a b", "path=/a b" },           { "/%zz%4", "path=/%zz%4" },
		{ "/\xc3\xa9", "path=/\xc3\xa9" }, { "?a[0]=1", "path= query=a[0]=1" },
		{ "#a#b", "path= fragment=a#b" },
	};
	for (int i = 0; i < COUNT(lenient); i++) {
		ck_assert_str_eq(parsed(lenient[i].text, 0), "refused");
		ck_assert_str_eq(parsed(lenient[i].text, EVHTTP_URI_NONCONFORMANT),
		                 lenient[i].parts);
	}
}

TEST_OURS(address_literal_cannot_hide_a_line_break)
{
	ck_assert_str_eq(parsed("//[::1.2.3.\r\n4]/", 0), "refused");
}

TEST_OURS(brackets_can_be_stripped_and_come_back_on_joining)
{
	struct evhttp_uri *uri =
		evhttp_uri_parse_with_flags("http://[::1]:8/", EVHTTP_URI_HOST_STRIP_BRACKETS);
	ck_assert_str_eq(evhttp_uri_get_host(uri), "::1");
	ck_assert_str_eq(joined(uri), "http://[::1]:8/");
	ck_assert_int_eq(evhttp_uri_set_host(uri, "name"), 0);
	ck_assert_str_eq(joined(uri), "http://name:8/");
	ck_assert_int_eq(evhttp_uri_set_host(uri, "[::2]"), 0);
	ck_assert_str_eq(evhttp_uri_get_host(uri), "::2");
	ck_assert_str_eq(joined(uri), "http://[::2]:8/");
	evhttp_uri_free(uri);
}

TEST_OURS(unix_socket_takes_the_place_of_the_host)
{
	const char *text = "http://me@unix:/run/a@b.sock:/p:q?k=v";
	struct evhttp_uri *uri = evhttp_uri_parse_with_flags(text, EVHTTP_URI_UNIX_SOCKET);
	ck_assert_str_eq(parts_of(uri), "scheme=http userinfo=me path=/p:q query=k=v");
	ck_assert_str_eq(evhttp_uri_get_unixsocket(uri), "/run/a@b.sock");
	ck_assert_str_eq(joined(uri), text);
	evhttp_uri_free(uri);

	ck_assert_str_eq(parsed("http://unix:/run/s", EVHTTP_URI_UNIX_SOCKET), "refused");
	ck_assert_str_eq(parsed("http://unix:s:p", EVHTTP_URI_UNIX_SOCKET), "refused");
	ck_assert_str_eq(parsed("//unixx:1", EVHTTP_URI_UNIX_SOCKET), "host=unixx port=1 path=");
	ck_assert_str_eq(parsed("//unix:/s:/", 0), "host=unix path=/s:/");
}

TEST(a_future_address_has_a_small_v_and_may_be_empty)
{
	ck_assert_str_eq(parsed("//[V1.a]", 0), "refused");
	ck_assert_str_eq(parsed("//[v1.]", 0), "host=[v1.] path=");
}

TEST_OURS(null_is_refused_or_ignored)
{
	ck_assert_ptr_null(evhttp_uri_parse(NULL));
	ck_assert_ptr_null(evhttp_uri_join(NULL, (char[8]){ 0 }, 8));
	evhttp_uri_free(NULL);
}
