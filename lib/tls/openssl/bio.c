#include "tls/openssl/bio.h"

#include "sys/error.h"
#include "tls/openssl/versions.h"

/* An SSL may be freed at any time up to exit, so the method stays. */
static BIO_METHOD *method;
static int method_type;

static int
to_bio_result(BIO *bio, ssize_t result, int direction)
{
	BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY | BIO_FLAGS_IN_EOF);
	if (result == -EAGAIN || result == -EINTR)
		BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
	else if (result == 0)
		BIO_set_flags(bio, BIO_FLAGS_IN_EOF);
	return (int)et_public_result(result);
}

static int
read_io(BIO *bio, char *data, int len)
{
	if (len <= 0)
		return 0;
	return to_bio_result(bio, et_tls_io_read(BIO_get_data(bio), data, len), BIO_FLAGS_READ);
}

static int
write_io(BIO *bio, const char *data, int len)
{
	if (len <= 0)
		return 0;
	return to_bio_result(bio, et_tls_io_write(BIO_get_data(bio), data, len), BIO_FLAGS_WRITE);
}

static ET_NOINLINE long
control_other(BIO *bio, int command, void *pointer)
{
	struct et_tls_io *io = BIO_get_data(bio);
	switch (command) {
	case BIO_C_GET_FD:
		if (pointer != NULL)
			*(int *)pointer = et_tls_io_fd(io);
		return et_tls_io_fd(io);
	case BIO_CTRL_EOF:
		return BIO_test_flags(bio, BIO_FLAGS_IN_EOF) != 0;
	case BIO_CTRL_PENDING:
		return (long)et_tls_io_buffered(io, EV_READ);
	case BIO_CTRL_WPENDING:
		return (long)et_tls_io_buffered(io, EV_WRITE);
	case BIO_CTRL_FLUSH: /* The stream sends as soon as the engine returns. */
		return 1;
	default:
		return 0;
	}
}

/* OpenSSL asks about kernel TLS sixteen times for each record echoed, so that is answered first. */
static long
control(BIO *bio, int command, long number, void *pointer)
{
	return ET_OPENSSL_ASKS_ABOUT_KTLS(command) ? 0 : control_other(bio, command, pointer);
}

static int
destroy(BIO *bio)
{
	if (BIO_get_data(bio) != NULL) /* BIO_dup_chain makes one that has none. */
		et_tls_io_release(BIO_get_data(bio));
	return 1;
}

static void
make_method(void)
{
	int index = BIO_get_new_index();
	if (index < 0)
		return;
	/* SSL_get_fd looks for a BIO with a descriptor. */
	method_type = index | BIO_TYPE_SOURCE_SINK | BIO_TYPE_DESCRIPTOR;
	method = BIO_meth_new(method_type, "bufferevent");
	if (method == NULL)
		return;
	BIO_meth_set_read(method, read_io);
	BIO_meth_set_write(method, write_io);
	BIO_meth_set_ctrl(method, control);
	BIO_meth_set_destroy(method, destroy);
}

static bool
have_method(void)
{
	static CRYPTO_ONCE once = CRYPTO_ONCE_STATIC_INIT;
	return CRYPTO_THREAD_run_once(&once, make_method) && method != NULL;
}

bool
et_bio_is_ours(const BIO *bio)
{
	return bio != NULL && have_method() && BIO_method_type(bio) == method_type;
}

bool
et_bio_leads_to(BIO *chain, const struct et_tls_io *io)
{
	while (chain != NULL && BIO_get_data(chain) != io)
		chain = BIO_next(chain);
	return chain != NULL;
}

BIO *
et_bio_new(struct et_tls_io *io)
{
	BIO *bio = have_method() ? BIO_new(method) : NULL;
	if (bio == NULL)
		return NULL;
	et_tls_io_acquire(io, NULL);
	BIO_set_data(bio, io);
	BIO_set_init(bio, 1);
	return bio;
}

bool
et_bio_install(SSL *ssl, struct et_tls_io *io)
{
	BIO *old = SSL_get_rbio(ssl);
	if (et_bio_is_ours(old) && old == SSL_get_wbio(ssl)) {
		et_tls_io_acquire(io, BIO_get_data(old));
		BIO_set_data(old, io);
		return true;
	}
	BIO *bio = et_bio_new(io);
	if (bio == NULL)
		return false;

	/* The program may have a pointer to its socket BIO, so that is kept alive, unused. */
	bool keeps_old = old != NULL && et_tls_io_fd(io) >= 0 && BIO_up_ref(old);
	SSL_set_bio(ssl, bio, bio);
	if (keeps_old)
		BIO_push(bio, old);
	return true;
}
