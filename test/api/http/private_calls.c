/* The two parsers that libevent exports and no header declares. */
#include "scene.h"

int evhttp_parse_firstline_(struct evhttp_request *req, struct evbuffer *in);
int evhttp_parse_headers_(struct evhttp_request *req, struct evbuffer *in);

enum { MALFORMED = -1, NEED_MORE = 0, DONE = 1 };

static struct evhttp_request *req;
static struct evbuffer *in;

static void
set_up(void)
{
	req = evhttp_request_new(NULL, NULL);
	in = evbuffer_new();
}

static void
tear_down(void)
{
	evhttp_request_free(req);
	evbuffer_free(in);
}

TEST_FIXTURE(set_up, tear_down)

static struct evbuffer *
fed(const char *text)
{
	evbuffer_add(in, text, strlen(text));
	return in;
}

TEST(a_request_is_parsed_as_it_arrives)
{
	req->kind = EVHTTP_REQUEST;
	ck_assert_int_eq(evhttp_parse_firstline_(req, fed("POST /a?b HT")), NEED_MORE);
	ck_assert_int_eq(evhttp_parse_firstline_(req, fed("TP/1.0\r\nA: 1\n")), DONE);
	ck_assert(req->type == EVHTTP_REQ_POST && req->major == 1 && req->minor == 0);
	ck_assert_str_eq(req->uri, "/a?b");
	ck_assert_str_eq(evhttp_uri_get_query(req->uri_elems), "b");

	ck_assert_int_eq(evhttp_parse_headers_(req, fed(" mo")), NEED_MORE);
	ck_assert_int_eq(evhttp_parse_headers_(req, fed("re\r\nB/c: 2\r\n\r\nbody")), DONE);
	ck_assert_str_eq(list_of(req->input_headers), "A=1 more;B/c=2;");
	ck_assert_str_eq(text_of(in), "body");
	ck_assert_uint_eq(req->headers_size, 18 + 4 + 5 + 6);
}
END_TEST

TEST(an_unknown_method_has_the_last_bit)
{
	req->kind = EVHTTP_REQUEST;
	ck_assert_int_eq(evhttp_parse_firstline_(req, fed("BREW / HTTP/1.1\n")), DONE);
	ck_assert_int_eq(req->type, 0x8000);
}
END_TEST

TEST(a_new_request_expects_a_status_line)
{
	ck_assert_int_eq(evhttp_parse_firstline_(req, fed("HTTP/1.1 404 Not Found\r\n")), DONE);
	ck_assert_int_eq(req->response_code, 404);
	ck_assert_str_eq(req->response_code_line, "Not Found");
}
END_TEST

TEST(a_malformed_line_leaves_the_buffer)
{
	ck_assert_int_eq(evhttp_parse_firstline_(req, fed("\r\nGET /\n x\nbad\nrest")), MALFORMED);
	ck_assert_int_eq(evhttp_parse_firstline_(req, in), MALFORMED);
	ck_assert_int_eq(evhttp_parse_headers_(req, in), MALFORMED);
	ck_assert_int_eq(evhttp_parse_headers_(req, in), MALFORMED);
	ck_assert_str_eq(text_of(in), "rest");
}
END_TEST
