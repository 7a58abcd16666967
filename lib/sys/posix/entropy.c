#include "sys/entropy.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#ifdef HAVE_GETRANDOM
#include <sys/random.h>
#endif

#include "sys/log.h"

void
et_random_bytes(void *out, size_t len)
{
#ifndef HAVE_GETRANDOM
	arc4random_buf(out, len);
#else
	for (size_t done = 0; done < len;) {
		ssize_t got = getrandom((char *)out + done, len - done, 0);
		if (got >= 0)
			done += got;
		else if (errno != EINTR)
			et_fatal(ET_ABORT, "no random bytes to be had: %s", strerror(errno));
	}
#endif
}
