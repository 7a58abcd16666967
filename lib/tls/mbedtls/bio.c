#include "tls/mbedtls/bio.h"

#include <mbedtls/net_sockets.h>

#include "sys/socket.h"

static int
to_mbedtls_result(ev_ssize_t result, int want, int failure)
{
	if (result >= 0)
		return (int)result;
	if (result == -EAGAIN || result == -EINTR)
		return want;
	et_set_socket_error((int)-result);
	return failure;
}

static int
received(ev_ssize_t result)
{
	return to_mbedtls_result(result, MBEDTLS_ERR_SSL_WANT_READ, MBEDTLS_ERR_NET_RECV_FAILED);
}

static int
sent(ev_ssize_t result)
{
	return to_mbedtls_result(result, MBEDTLS_ERR_SSL_WANT_WRITE, MBEDTLS_ERR_NET_SEND_FAILED);
}

static int
read_io(void *io, unsigned char *data, size_t len)
{
	return received(et_tls_io_read(io, data, len));
}

static int
write_io(void *io, const unsigned char *data, size_t len)
{
	return sent(et_tls_io_write(io, data, len));
}

void
et_mbedtls_bio_use_io(mbedtls_ssl_context *ssl, struct et_tls_io *io)
{
	mbedtls_ssl_set_bio(ssl, io, write_io, read_io, NULL);
}

static int
read_fd(void *fd, unsigned char *data, size_t len)
{
	return received(et_socket_receive((et_socket_t)(intptr_t)fd, data, len));
}

static int
write_fd(void *fd, const unsigned char *data, size_t len)
{
	return sent(et_socket_send((et_socket_t)(intptr_t)fd, data, len));
}

void
et_mbedtls_bio_use_fd(mbedtls_ssl_context *ssl, evutil_socket_t fd)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the context has no other room for it. */
	mbedtls_ssl_set_bio(ssl, (void *)(intptr_t)fd, write_fd, read_fd, NULL);
}

evutil_socket_t
et_mbedtls_bio_fd(const mbedtls_ssl_context *ssl)
{
	const mbedtls_net_context *net = ssl->p_bio;
	return net != NULL && ssl->f_send == mbedtls_net_send ? net->fd : -1;
}

/* Stands in for a context's callbacks during one read. */
struct bound {
	void *arg;
	mbedtls_ssl_send_t *send;
	mbedtls_ssl_recv_t *receive;
	int fetches;
};

static int
read_bounded(void *arg, unsigned char *data, size_t len)
{
	struct bound *bound = arg;
	if (bound->fetches == 0)
		return MBEDTLS_ERR_SSL_WANT_READ;
	int result = bound->receive(bound->arg, data, len);
	bound->fetches = result == MBEDTLS_ERR_SSL_WANT_READ ? 0 : bound->fetches - 1;
	return result;
}

static int
write_unbounded(void *arg, const unsigned char *data, size_t len)
{
	const struct bound *bound = arg;
	return bound->send(bound->arg, data, len);
}

int
et_mbedtls_bio_read_bounded(mbedtls_ssl_context *ssl, void *data, size_t len, int *fetches)
{
	struct bound bound = { ssl->p_bio, ssl->f_send, ssl->f_recv, *fetches };
	mbedtls_ssl_set_bio(ssl, &bound, write_unbounded, read_bounded, NULL);
	int result = mbedtls_ssl_read(ssl, data, len);
	/* A callback of the program's may have put the context on another stream. */
	if (ssl->p_bio == &bound)
		mbedtls_ssl_set_bio(ssl, bound.arg, bound.send, bound.receive, NULL);
	*fetches = bound.fetches;
	return result;
}
