#include "tls/openssl/own_io.h"

#include "tls/openssl/bio.h"

/* Holding the signal costs three system calls each time, which most programs can do without. */
static bool
must_hold_sigpipe(struct et_tls_session *session)
{
	enum et_sigpipe_policy *policy = &et_openssl_session_of(session)->sigpipe;
	if (*policy == ET_SIGPIPE_UNDECIDED)
		*policy = session->classic_io || et_sigpipe_is_ignored() ? ET_SIGPIPE_LEAVE
		                                                         : ET_SIGPIPE_HOLD;
	return *policy == ET_SIGPIPE_HOLD;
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

/* What the stream has read ahead, or not yet sent, must not be overtaken. So its BIO stands in for
 * `bio` until that is gone. */
static bool
take_end(struct et_own_end *end, const struct et_tls_session *session, short direction, BIO *bio)
{
	if (bio == NULL || et_bio_leads_to(bio, session->io))
		return true;
	if (!BIO_up_ref(bio))
		return false;
	*end = (struct et_own_end){ .bio = bio, .moved_before = moved(bio, direction) };
	if (et_tls_io_buffered(session->io, direction) == 0)
		return true;
	BIO *stand_in = et_bio_new(session->io);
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
restore_ends(const struct et_own_io *own, struct et_tls_session *session)
{
	session->own_read += restore_end(&own->reader, session->handle, EV_READ);
	session->own_written += restore_end(&own->writer, session->handle, EV_WRITE);
}

bool
et_own_io_begin(struct et_own_io *own, struct et_tls_session *session)
{
	SSL *ssl = session->handle;
	own->reader.bio = own->writer.bio = NULL;
	if (!take_end(&own->reader, session, EV_READ, SSL_get_rbio(ssl)) ||
	    !take_end(&own->writer, session, EV_WRITE, SSL_get_wbio(ssl))) {
		restore_ends(own, session);
		return false;
	}
	if (must_hold_sigpipe(session))
		et_sigpipe_hold(&own->sigpipe);
	return true;
}

void
et_own_io_end(const struct et_own_io *own, struct et_tls_session *session)
{
	/* Even a call that succeeds may have raised it: OpenSSL overlooks a lost ticket or alert.
	 */
	if (must_hold_sigpipe(session))
		et_sigpipe_release(&own->sigpipe, true);
	restore_ends(own, session);
}
