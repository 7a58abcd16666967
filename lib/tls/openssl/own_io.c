#include "tls/openssl/own_io.h"

#include "tls/openssl/bio.h"

/* Holding the signal costs three system calls each time, which most programs can do without. */
static bool
must_hold_sigpipe(struct et_tls_session *session)
{
	if (session->sigpipe == ET_TLS_SIGPIPE_UNKNOWN) {
		bool is_ignored = et_sigpipe_is_ignored();
		session->sigpipe = is_ignored ? ET_TLS_SIGPIPE_LEFT : ET_TLS_SIGPIPE_HELD;
	}
	return session->sigpipe == ET_TLS_SIGPIPE_HELD;
}

static uint64_t
moved(BIO *bio, short direction)
{
	return direction == EV_READ ? BIO_number_read(bio) : BIO_number_written(bio);
}

static void
set_end(SSL *ssl, short direction, BIO *bio)
{
	(direction == EV_READ ? SSL_set0_rbio : SSL_set0_wbio)(ssl, bio);
}

/* What the wire has read ahead, or not yet sent, must not be overtaken. So the wire stands in for
 * `bio` until it is empty. */
static bool
take_end(struct et_own_end *end, const struct et_tls_session *session, short direction, BIO *bio)
{
	if (bio == NULL || et_bio_leads_to(bio, session->wire))
		return true;
	if (!BIO_up_ref(bio))
		return false;
	*end = (struct et_own_end){ .bio = bio, .moved_before = moved(bio, direction) };
	if (et_tls_wire_waiting(session->wire, direction) == 0)
		return true;
	BIO *stand_in = et_bio_new(session->wire);
	end->is_set_aside = stand_in != NULL;
	if (stand_in != NULL)
		set_end(session->handle, direction, stand_in);
	return stand_in != NULL;
}

/* Returns how much went through it. */
static uint32_t
restore_end(const struct et_own_end *end, SSL *ssl, short direction)
{
	if (end->bio == NULL)
		return 0;
	uint64_t count = moved(end->bio, direction) - end->moved_before;
	if (end->is_set_aside)
		set_end(ssl, direction, end->bio);
	else
		BIO_free_all(end->bio);
	return (uint32_t)count;
}

static void
restore_ends(const struct et_own_io *io, struct et_tls_session *session)
{
	int err = errno;
	session->own_read += restore_end(&io->reader, session->handle, EV_READ);
	session->own_written += restore_end(&io->writer, session->handle, EV_WRITE);
	errno = err;
}

bool
et_own_io_begin(struct et_own_io *io, struct et_tls_session *session)
{
	SSL *ssl = session->handle;
	io->reader.bio = io->writer.bio = NULL;
	if (!take_end(&io->reader, session, EV_READ, SSL_get_rbio(ssl)) ||
	    !take_end(&io->writer, session, EV_WRITE, SSL_get_wbio(ssl))) {
		restore_ends(io, session);
		errno = ENOMEM;
		return false;
	}
	if (must_hold_sigpipe(session))
		et_sigpipe_hold(&io->sigpipe);
	return true;
}

void
et_own_io_end(const struct et_own_io *io, struct et_tls_session *session)
{
	/* Even a call that succeeds may have raised it: OpenSSL overlooks a lost ticket or alert.
	 */
	if (session->sigpipe == ET_TLS_SIGPIPE_HELD)
		et_sigpipe_release(&io->sigpipe, true);
	restore_ends(io, session);
}
