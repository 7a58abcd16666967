#include "client.h"

static SSL_CTX *context;

static void
open_session(struct bench_connection *connection)
{
	SSL *ssl = SSL_new(context);
	bench_check(ssl != NULL && SSL_set_fd(ssl, connection->fd) && SSL_connect(ssl) == 1);
	connection->session = ssl;
}

static ssize_t
send_records(struct bench_connection *connection, const void *data, size_t len)
{
	return SSL_write_ex(connection->session, data, len, &len) ? (ssize_t)len : -1;
}

static ssize_t
receive_record(struct bench_connection *connection, void *data, size_t len)
{
	return SSL_read_ex(connection->session, data, len, &len) ? (ssize_t)len : -1;
}

static void
close_session(struct bench_connection *connection)
{
	bench_check(SSL_shutdown(connection->session) >= 0);
	SSL_free(connection->session);
}

struct bench_transport
bench_tls_transport(int version)
{
	context = tls_client_context(version);
	return (struct bench_transport){ open_session, send_records, receive_record,
		                         close_session };
}

static SSL_SESSION *last_session;

static void
resume_session(struct bench_connection *connection)
{
	SSL *ssl = SSL_new(context);
	bench_check(ssl != NULL && SSL_set_fd(ssl, connection->fd));
	bench_check(SSL_set_session(ssl, last_session) && SSL_connect(ssl) == 1);
	bench_check(last_session == NULL || SSL_session_reused(ssl));
	connection->session = ssl;
}

static void
save_and_close_session(struct bench_connection *connection)
{
	SSL_SESSION_free(last_session);
	last_session = SSL_get1_session(connection->session);
	close_session(connection);
}

struct bench_transport
bench_resuming_tls_transport(int version)
{
	struct bench_transport transport = bench_tls_transport(version);
	transport.open = resume_session;
	transport.close = save_and_close_session;
	return transport;
}
