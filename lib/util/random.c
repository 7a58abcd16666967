/* Random bytes. They may become keys, so none are fetched ahead of need. */
#include "sys/entropy.h"

#include <event2/util.h>

void
evutil_secure_rng_get_bytes(void *buf, size_t n)
{
	et_random_bytes(buf, n);
}

int
evutil_secure_rng_init(void)
{
	return 0;
}

int
evutil_secure_rng_set_urandom_device_file(char *path)
{
	return -1;
}

void
evutil_secure_rng_add_bytes(const char *bytes, size_t len)
{
}
