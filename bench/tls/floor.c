/* The least that a TLS server can do: OpenSSL on epoll, with one read and one write a message. */
#include <signal.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include "client.h"

enum { SMALL = 64, BULK = 64 * 1024, MOST_READY = 256 };
enum traffic { SMALL_ECHO, BULK_ECHO, BULK_SEND };

/* The socket blocks, which costs nothing here: the client sends whole messages. */
static SSL *
accept_session(int listening, SSL_CTX *context, size_t message_len)
{
	int fd = accept(listening, NULL, NULL);
	SSL *ssl = SSL_new(context);
	bench_check(fd >= 0 && ssl != NULL && SSL_set_fd(ssl, fd));
	SSL_set_default_read_buffer_len(ssl, 2 * message_len);
	bench_check(SSL_accept(ssl) == 1);
	SSL_set_read_ahead(ssl,
	                   1); /* Any sooner, and it would hide the first request from epoll. */
	if (message_len == BULK) {
		BIO *gatherer = BIO_new(BIO_f_buffer());
		bench_check(gatherer != NULL && BIO_set_write_buffer_size(gatherer, 2L * BULK));
		SSL_set0_wbio(ssl, BIO_push(gatherer, BIO_new_socket(fd, BIO_NOCLOSE)));
	}
	return ssl;
}

static bool
send_message(SSL *ssl, const char *data, size_t len)
{
	return SSL_write(ssl, data, (int)len) > 0 && BIO_flush(SSL_get_wbio(ssl)) > 0;
}

static bool
echo(SSL *ssl, size_t len)
{
	static char message[BULK];
	for (size_t have = 0, got; have < len; have += got)
		if (!SSL_read_ex(ssl, message + have, len - have, &got))
			return false;
	return send_message(ssl, message, len);
}

static void
watch(int poller, int fd, uint32_t events, SSL *ssl)
{
	struct epoll_event interest = { .events = events, .data.ptr = ssl };
	bench_check(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &interest) == 0);
}

static void
serve(const struct bench_workload *workload)
{
	bool sends = workload->variant == BULK_SEND;
	SSL_CTX *context = tls_server_context(TLS1_3_VERSION);
	struct bench_bytes message = bench_payload(workload->variant == SMALL_ECHO ? SMALL : BULK);
	int listening = bench_start_client(&(struct bench_client){
		.connections = workload->size,
		.request = sends ? (struct bench_bytes){ 0 } : message,
		.reply = message,
		.transport = bench_tls_transport(TLS1_3_VERSION),
	});
	signal(SIGPIPE, SIG_IGN);
	int poller = epoll_create1(0);
	watch(poller, listening, EPOLLIN, NULL);

	for (;;) {
		struct epoll_event ready[MOST_READY];
		int count = epoll_wait(poller, ready, MOST_READY, -1);
		for (int i = 0; i < count; i++) {
			SSL *ssl = ready[i].data.ptr;
			if (ssl == NULL) {
				ssl = accept_session(listening, context, message.len);
				watch(poller, SSL_get_fd(ssl), sends ? EPOLLOUT : EPOLLIN, ssl);
			} else if (!(sends ? send_message(ssl, message.data, message.len)
			                   : echo(ssl, message.len))) {
				epoll_ctl(poller, EPOLL_CTL_DEL, SSL_get_fd(ssl), NULL);
			}
		}
	}
}

BENCH_WORKLOADS({ "tls/echo-1", serve, 1, SMALL_ECHO }, { "tls/echo-200", serve, 200, SMALL_ECHO },
                { "tls/bulk-echo", serve, 1, BULK_ECHO }, { "tls/bulk-send", serve, 1, BULK_SEND })
