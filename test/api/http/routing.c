#include <stdio.h>

#include "scene.h"

TEST_FIXTURE(server_set_up, scene_tear_down)

static void
name_handler(struct evhttp_request *req, void *name)
{
	note("%s", (const char *)name);
	reply_ok(req);
}

/* What the handler noted, or else the status. */
static const char *
route(const char *method_and_target, const char *host)
{
	static char request[200];
	snprintf(request, sizeof request, "%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n",
	         method_and_target, host);
	int fd = ask(request);
	const char *status = refusal(fd), *noted = story();
	close(fd);
	return *noted ? noted : status;
}

static struct evhttp *
add_host(struct evhttp *parent, const char *pattern)
{
	struct evhttp *vhost = evhttp_new(base);
	evhttp_set_gencb(vhost, name_handler, (void *)pattern);
	ck_assert_int_eq(evhttp_add_virtual_host(parent, pattern, vhost), 0);
	return vhost;
}

TEST(a_path_matches_whole_after_decoding)
{
	ck_assert_int_eq(evhttp_set_cb(http, "/a b+", name_handler, "hit"), 0);
	ck_assert_int_eq(evhttp_set_cb(http, "/a b+", name_handler, "again"), -1);
	ck_assert_str_eq(route("GET /%61%20b+?q", "h"), "hit");
	ck_assert_str_eq(route("GET /a+b+", "h"), "/a+b+");
	ck_assert_str_eq(route("GET /A%20b+", "h"), "/A%20b+");
	ck_assert_str_eq(route("GET /a%20b+/", "h"), "/a%20b+/");
	ck_assert_int_eq(evhttp_del_cb(http, "/a b+"), 0);
	ck_assert_int_eq(evhttp_del_cb(http, "/a b+"), -1);
	ck_assert_str_eq(route("GET /a%20b+", "h"), "/a%20b+");
}
END_TEST

TEST_OURS(a_path_is_never_cut_short)
{
	evhttp_set_cb(http, "/a", name_handler, "short");
	evhttp_set_cb(http, "//x/a", name_handler, "long");
	add_host(http, "x");
	ck_assert_str_eq(route("GET /a%00b", "h"), "/a%00b");
	ck_assert_str_eq(route("GET //x/a", "h"), "long");
}
END_TEST

TEST(many_paths_come_and_go)
{
	static char paths[1000][16];
	int failures = 0;
	for (int i = 0; i < COUNT(paths); i++) {
		snprintf(paths[i], sizeof paths[i], "/%d", i);
		failures += evhttp_set_cb(http, paths[i], name_handler, paths[i] + 1) != 0;
	}
	for (int i = 0; i < COUNT(paths); i += 2)
		failures += evhttp_del_cb(http, paths[i]) != 0;
	ck_assert_int_eq(failures, 0);
	ck_assert_str_eq(route("GET /1", "h"), "1");
	ck_assert_str_eq(route("GET /999", "h"), "999");
	ck_assert_str_eq(route("GET /998", "h"), "/998");
}
END_TEST

TEST(options_and_connect_have_paths_too)
{
	evhttp_set_allowed_methods(http, EVHTTP_REQ_OPTIONS | EVHTTP_REQ_CONNECT);
	evhttp_set_cb(http, "*", name_handler, "star");
	evhttp_set_cb(http, "", name_handler, "empty");
	ask("OPTIONS * HTTP/1.1\r\n\r\nCONNECT [::1]:80 HTTP/1.1\r\n\r\n");
	EXPECT_STORY("star empty");
}
END_TEST

TEST(the_page_for_no_handler_quotes_the_target_as_text)
{
	evhttp_set_gencb(http, NULL, NULL);
	const char *reply = hear(ask("GET /<x> HTTP/1.1\r\n\r\n"), CLOSED);
	ck_assert(strstr(reply, "HTTP/1.1 404 Not Found\r\n") && strstr(reply, " /&lt;x&gt; "));
}
END_TEST

TEST(the_first_matching_pattern_wins_and_then_its_children)
{
	struct evhttp *wide = add_host(http, "*.example");
	add_host(http, "a.example");
	add_host(wide, "b*.example");
	ck_assert_str_eq(route("GET /", "a.EXAMPLE:80"), "*.example");
	ck_assert_str_eq(route("GET /", "b.c.example"), "b*.example");
	ck_assert_str_eq(route("GET http://b.example/", "a.example"), "b*.example");
	ck_assert_str_eq(route("GET /", "example"), "/");
	evhttp_set_gencb(wide, NULL, NULL);
	ck_assert_str_eq(route("GET /", "a.example"), "404");
}
END_TEST

TEST_OURS(a_pattern_may_end_in_a_star)
{
	add_host(http, "www.*");
	add_host(http, "a*b*");
	ck_assert_str_eq(route("GET /", "www.example"), "www.*");
	ck_assert_str_eq(route("GET /", "ab"), "a*b*");
	ck_assert_str_eq(route("GET /", "aa"), "/");
}
END_TEST

TEST(an_alias_comes_before_any_pattern)
{
	add_host(http, "*.example");
	struct evhttp *deep = add_host(add_host(http, "other"), "deep");
	ck_assert_int_eq(evhttp_add_server_alias(deep, "A.example"), 0);
	evhttp_add_server_alias(deep, "[::1]");
	ck_assert_str_eq(route("GET /", "a.example"), "deep");
	ck_assert_str_eq(route("GET /", "[::1]:80"), "deep");
	ck_assert_int_eq(evhttp_remove_server_alias(deep, "a.example"), 0);
	ck_assert_int_eq(evhttp_remove_server_alias(deep, "a.example"), -1);
	ck_assert_str_eq(route("GET /", "a.example"), "*.example");
}
END_TEST

TEST(a_host_has_one_parent_and_no_sockets)
{
	struct evhttp *vhost = add_host(http, "a");
	ck_assert_int_eq(evhttp_add_virtual_host(http, "b", vhost), -1);
	ck_assert_int_eq(evhttp_remove_virtual_host(http, vhost), 0);
	ck_assert_int_eq(evhttp_remove_virtual_host(http, vhost), -1);
	ck_assert_int_eq(evhttp_add_virtual_host(vhost, "b", http), -1);
	ck_assert_str_eq(route("GET /", "a"), "/");
	evhttp_free(vhost);
}
END_TEST

static void
note_type(struct evhttp_request *req, void *unused)
{
	note("%#x", evhttp_request_get_command(req));
	reply_ok(req);
}

TEST(other_methods_get_501_unless_all_bits_are_set)
{
	evhttp_set_gencb(http, note_type, NULL);
	ck_assert_str_eq(route("DELETE /", "h"), "0x10");
	ck_assert_str_eq(route("PATCH /", "h"), "501");
	ck_assert_str_eq(route("get /", "h"), "501");
	evhttp_set_allowed_methods(http, 0xffff);
	ck_assert_str_eq(route("PATCH /", "h"), "0x100");
	ck_assert_str_eq(route("BREW /", "h"), "0x8000");
}
END_TEST

TEST_OURS(webdav_methods_have_bits_of_their_own)
{
	evhttp_set_gencb(http, note_type, NULL);
	ck_assert_str_eq(route("PROPFIND /", "h"), "501");
	evhttp_set_allowed_methods(http,
	                           EVHTTP_REQ_PROPPATCH | EVHTTP_REQ_UNLOCK | EVHTTP_REQ_MOVE);
	ck_assert_str_eq(route("PROPPATCH /", "h"), "0x400");
	ck_assert_str_eq(route("UNLOCK /", "h"), "0x2000");
	ck_assert_str_eq(route("MOVE /", "h"), "0x8000");
	ck_assert_str_eq(route("BREW /", "h"), "501");
	evhttp_set_allowed_methods(http, EVHTTP_REQ_PROPFIND | EVHTTP_REQ_MKCOL | EVHTTP_REQ_LOCK |
	                                         EVHTTP_REQ_COPY);
	ck_assert_str_eq(route("PROPFIND /", "h"), "0x200");
	ck_assert_str_eq(route("MKCOL /", "h"), "0x800");
	ck_assert_str_eq(route("LOCK /", "h"), "0x1000");
	ck_assert_str_eq(route("COPY /", "h"), "0x4000");
}
END_TEST

static int
know_brew(struct evhttp_ext_method *method)
{
	if (strcmp(method->method, "MEDDLE") == 0)
		method->flags = EVHTTP_METHOD_HAS_BODY;
	else if (strcmp(method->method, "BREW") != 0)
		return -1;
	method->type = EVHTTP_REQ_MAX << 5;
	return 0;
}

TEST_OURS(an_extension_method_must_be_known_and_allowed)
{
	evhttp_set_gencb(http, note_type, NULL);
	evhttp_set_ext_method_cmp(http, know_brew);
	evhttp_set_allowed_methods(http, 0xffff);
	ck_assert_str_eq(route("BREW /", "h"), "501");
	evhttp_set_allowed_methods(http, 0xffff | 1 << 20);
	ck_assert_str_eq(route("BREW /", "h"), "0x100000");
	ck_assert_str_eq(route("POUR /", "h"), "501");
	ck_assert_str_eq(route("MEDDLE /", "h"), "400");
}
END_TEST
