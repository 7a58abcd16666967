/* eventail_openssl_client_new, against a server whose certificate is for localhost and 127.0.0.1.
 */
#include <eventail.h>

#include "openssl_engine.h"

TEST_FIXTURE(link_set_up, link_tear_down)

/* It trusts the server's certificate, and asks for no verification itself. */
static SSL_CTX *
new_lax_context(void)
{
	SSL_CTX *context = tls_client_context(0);
	SSL_CTX_set_verify(context, SSL_VERIFY_NONE, NULL);
	return context;
}

static void
meet_server(void)
{
	int fds[2];
	socket_pair(fds);
	bufferevent_replacefd(bev, fds[0]);
	open_far(fds[1], CLIENT);
	shake_hands();
}

static void
connect_as(const char *host, SSL_CTX *context)
{
	bev = eventail_openssl_client_new(base, host, context, 0);
	SSL_CTX_free(context);
	ck_assert_ptr_nonnull(bev);
	near = bufferevent_openssl_get_ssl(bev);
	bufferevent_setcb(bev, note_read, NULL, note_event, "");
	meet_server();
}

static const struct {
	const char *host, *announced;
	long verdict;
} hosts[] = {
	{ "localhost", "localhost", X509_V_OK },
	{ "LocalHost.", "LocalHost", X509_V_OK },
	{ "127.0.0.1", NULL, X509_V_OK },
	{ "other.test", "other.test", X509_V_ERR_HOSTNAME_MISMATCH },
	{ "a.localhost", "a.localhost", X509_V_ERR_HOSTNAME_MISMATCH },
	{ "127.0.0.2", NULL, X509_V_ERR_IP_ADDRESS_MISMATCH },
	{ "[::1]", NULL, X509_V_ERR_IP_ADDRESS_MISMATCH },
	{ "fe80::1%lo", NULL, X509_V_ERR_IP_ADDRESS_MISMATCH },
};

TEST_OURS_EACH(the_host_is_verified_and_a_name_is_announced, COUNT(hosts))
{
	connect_as(hosts[_i].host, new_lax_context());
	assert_story(hosts[_i].verdict == X509_V_OK ? "CONNECTED" : "READING|ERROR");
	ck_assert_int_eq(SSL_get_verify_result(near), hosts[_i].verdict);
	ck_assert_pstr_eq(SSL_get_servername(far, TLSEXT_NAMETYPE_host_name), hosts[_i].announced);
}
END_TEST

TEST_OURS(so_it_is_on_a_later_connection)
{
	connect_as("other.test", new_lax_context());
	assert_story("READING|ERROR");
	meet_server();
	assert_story("READING|ERROR");
	ck_assert_int_eq(SSL_get_verify_result(near), X509_V_ERR_HOSTNAME_MISMATCH);
	ck_assert_pstr_eq(SSL_get_servername(far, TLSEXT_NAMETYPE_host_name), "other.test");
}
END_TEST

TEST_OURS_EACH(with_no_context_the_systems_store_decides, 2)
{
	setenv("SSL_CERT_FILE", _i ? tls_pem_path() : "/dev/null", 1);
	connect_as("localhost", NULL);
	assert_story(_i ? "CONNECTED" : "READING|ERROR");
	ck_assert_int_eq(SSL_get_verify_result(near) == X509_V_OK, _i);
}
END_TEST

TEST_OURS(a_name_that_would_match_too_much_is_refused)
{
	char too_long[300] = "";
	memset(too_long, 'a', 254);
	const char *const unfit[] = { NULL, "", ".", ".localhost", "[]", too_long };
	for (int i = 0; i < (int)COUNT(unfit); i++) {
		errno = 0;
		ck_assert_ptr_null(eventail_openssl_client_new(base, unfit[i], NULL, 0));
		ck_assert_int_eq(errno, EINVAL);
	}
}
END_TEST
