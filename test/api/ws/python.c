/* An independent client: Python's websockets package. */
#include "scene.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "support/process.h"

#ifdef EVENT__HAVE_OPENSSL
#include "support/tls.h"
#endif

TEST_FIXTURE(scene_set_up, scene_tear_down)

enum { NO_PACKAGE = 77 };

static void
run_client(const char *pem_path)
{
	static const char python[] = "/usr/bin/python3";
	static struct process peer;
	const char *root = getenv("top_srcdir");
	char port[8], script[PATH_MAX];
	snprintf(script, sizeof script, "%s/test/api/ws/client.py", root ? root : ".");
	snprintf(port, sizeof port, "%d", ntohs(address.sin_port));
	if (!have_program(python))
		return;
	process_start(&peer, (const char *[]){ python, script, port, pem_path, NULL });
	RUN_UNTIL(process_ended(&peer));
	if (WEXITSTATUS(peer.status) == NO_PACKAGE) {
		fputs("skipped: python3-websockets is not installed\n", stderr);
		return;
	}
	ck_assert_msg(peer.status == 0, "%.1500s", peer.output);
	RUN_UNTIL(session == NULL);
	ck_assert_ptr_nonnull(strstr(story(), "text:fragm\xc3\xa9nts binary:8388608 closed"));
}

TEST_OURS(python_exchanges_messages_of_every_kind)
{
	run_client(NULL);
}

#ifdef EVENT__HAVE_OPENSSL

TEST_OURS_EACH(python_exchanges_them_over_tls, 2)
{
	SSL_CTX *context = serve_tls(_i);
	run_client(tls_pem_path());
	SSL_CTX_free(context);
}

#endif
