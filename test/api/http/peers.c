/* curl against our server and our client against nginx, plain and over TLS. */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "scene.h"
#include "secure.h"
#include "support/process.h"

enum { FILE_SIZE = 3000000, WITH_AND_WITHOUT_TLS = TRANSPORTS > 1 ? 2 : 1 };

static char folder[] = "/tmp/eventail-http-XXXXXX", file[sizeof folder + 16];
static struct process peer;
static int responses;

static char
letter_at(size_t i)
{
	return (char)('a' + i % 251 % 26);
}

static bool
is_the_file(struct evbuffer *body)
{
	const char *bytes = (const char *)evbuffer_pullup(body, -1);
	size_t same = 0, len = evbuffer_get_length(body);
	while (same < len && bytes[same] == letter_at(same))
		same++;
	return len == FILE_SIZE && same == len;
}

static FILE *
create(const char *name)
{
	snprintf(file, sizeof file, "%s/%s", folder, name);
	FILE *created = fopen(file, "w");
	ck_assert_ptr_nonnull(created);
	return created;
}

static void
write_the_file(void)
{
	FILE *out = create("file");
	for (size_t i = 0; i < FILE_SIZE; i++)
		putc_unlocked(letter_at(i), out);
	ck_assert_int_eq(fclose(out), 0);
}

static void
set_up(void)
{
	server_set_up();
	ck_assert_ptr_nonnull(mkdtemp(folder));
}

static int
remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return kind == FTW_DP ? rmdir(path) : remove(path);
}

static void
tear_down(void)
{
	scene_tear_down();
	nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TEST_FIXTURE(set_up, tear_down)

static void
describe(struct evhttp_request *req, void *unused)
{
	const char *body = evbuffer_get_length(req->input_buffer) == 0 ? "empty"
	                   : is_the_file(req->input_buffer)            ? "intact"
	                                                               : "damaged";
	evhttp_send_reply_start(req, HTTP_OK, NULL);
	send_piece(req, req->uri);
	send_piece(req,
	           evhttp_find_header(req->input_headers, "Transfer-Encoding") ? " chunked " : " ");
	send_piece(req, body);
	evhttp_send_reply_end(req);
}

/* Fetches two paths, with `options` as far as the first NULL. Each body is followed by its status
 * and how many connections it took. */
static const char *
curl(bool secure, const char *const options[4])
{
	char url[64];
	snprintf(url, sizeof url, "%s://127.0.0.1:%d/{a,b}", secure ? "https" : "http",
	         ntohs(address.sin_port));
	process_start(&peer, (const char *[]){ "curl", "-q", "-sS", "--noproxy", "*", "--cacert",
	                                       secure ? certificate_path() : file, "-w",
	                                       " %{http_code} %{num_connects};", url, options[0],
	                                       options[1], options[2], options[3], NULL });
	RUN_UNTIL(process_ended(&peer));
	return peer.output;
}

TEST_EACH(curl_gets_and_posts, WITH_AND_WITHOUT_TLS)
{
	if (!have_program("curl"))
		return;
	write_the_file();
	char upload[sizeof file + 1];
	snprintf(upload, sizeof upload, "@%s", file);
	serve_over(_i);
	evhttp_set_gencb(http, describe, NULL);

	ck_assert_str_eq(curl(_i, (const char *[4]){ NULL }), "/a empty 200 1;/b empty 200 0;");
	ck_assert_str_eq(curl(_i, (const char *[4]){ "--data-binary", upload, "-H",
	                                             "Expect: 100-continue" }),
	                 "/a intact 200 1;/b intact 200 0;");
	ck_assert_str_eq(curl(_i, (const char *[4]){ "--data-binary", upload, "-H",
	                                             "Transfer-Encoding: chunked" }),
	                 "/a chunked intact 200 1;/b chunked intact 200 0;");
	evhttp_set_gencb(http, echo, NULL);
	ck_assert_str_eq(curl(_i, (const char *[4]){ "-H", "Connection: close" }),
	                 "ok 200 1;ok 200 1;");
}
END_TEST

static void
start_nginx(bool secure)
{
	reserve_port();
	FILE *config = create("nginx.conf");
	fprintf(config,
	        "daemon off; master_process off; pid pid; events {}\n"
	        "http { access_log off; client_body_temp_path t; proxy_temp_path t;\n"
	        "fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;\n"
	        "server { listen 127.0.0.1:%d %s; root .; keepalive_requests 3;\n"
	        "location /chunked { ssi on; ssi_types *; alias file; }\n"
	        "location /post { return 200 $content_length; }\n",
	        ntohs(address.sin_port), secure ? "ssl" : "");
	if (secure)
		fprintf(config, "ssl_certificate %s; ssl_certificate_key %s;\n", certificate_path(),
		        certificate_path());
	fputs("}}\n", config);
	ck_assert_int_eq(fclose(config), 0);
	process_start(&peer,
	              (const char *[]){ "nginx", "-e", "stderr", "-p", folder, "-c", file, NULL });
	snprintf(file, sizeof file, "%s/pid", folder); /* Written once it listens. */
	RUN_UNTIL(access(file, F_OK) == 0 || process_ended(&peer));
}

static void
note_response(struct evhttp_request *req, void *unused)
{
	responses++;
	if (req == NULL || !is_the_file(req->input_buffer))
		note_done(req, NULL);
	else
		note("%s", evhttp_find_header(req->input_headers, "Transfer-Encoding") ? "chunked"
		                                                                       : "file");
}

static struct evhttp_request *
ask_nginx(enum evhttp_cmd_type type, const char *target)
{
	struct evhttp_request *req = evhttp_request_new(note_response, NULL);
	evhttp_add_header(req->output_headers, "Host", "localhost");
	return make(req, type, target);
}

TEST_EACH(nginx_serves_our_client_across_a_reconnect, WITH_AND_WITHOUT_TLS)
{
	if (!have_program("nginx"))
		return;
	write_the_file();
	start_nginx(_i);
	connect_over(_i);
	ask_nginx(EVHTTP_REQ_GET, "/file");
	ask_nginx(EVHTTP_REQ_HEAD, "/file");
	ask_nginx(EVHTTP_REQ_GET, "/chunked");
	add_filler(ask_nginx(EVHTTP_REQ_POST, "/post")->output_buffer, 1000);
	RUN_UNTIL(responses == 4 || process_ended(&peer));
	ck_assert_msg(responses == 4, "nginx ended: %s", peer.output);
	EXPECT_STORY("file done:200: close chunked done:200:1000");
	process_stop(&peer);
}
END_TEST
