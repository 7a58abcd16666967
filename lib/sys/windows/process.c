/* Small questions about the process, and what is left of forks and SIGPIPE where there are none. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <winsock2.h>

#include <bcrypt.h>

#include "sys/alloc.h"
#include "sys/decimal.h"
#include "sys/entropy.h"
#include "sys/env.h"
#include "sys/fork.h"
#include "sys/log.h"
#include "sys/path.h"
#include "sys/sigpipe.h"

const char *
et_env(const char *name)
{
	return getenv(name);
}

void
et_random_bytes(void *out, size_t len)
{
	for (size_t done = 0, piece; done < len; done += piece) {
		piece = ET_MIN(len - done, INT32_MAX);
		NTSTATUS status = BCryptGenRandom(NULL, (UCHAR *)out + done, (ULONG)piece,
		                                  BCRYPT_USE_SYSTEM_PREFERRED_RNG);
		if (status != 0)
			et_fatal(ET_ABORT, "no random bytes to be had: status %#lx", status);
	}
}

char *
et_path_absolute(const char *path)
{
	char full[ET_PATH_MAX];
	return et_strdup(_fullpath(full, path, sizeof full) ? full : path);
}

/* msvcrt has no strtod_l, so the point is changed to suit the locale. */
double
et_parse_fraction(const char *text)
{
	char copy[256] = "", *end;
	if (strlen(text) >= sizeof copy)
		return 0;
	char *point = strchr(memcpy(copy, text, strlen(text) + 1), '.');
	if (point != NULL)
		*point = *localeconv()->decimal_point;
	double number = strtod(copy, &end);
	return *end == '\0' ? number : 0;
}

unsigned et_fork_depth;

bool
et_watch_forks(void)
{
	return true;
}

bool
et_call_in_children(void (*fn)(void))
{
	return true;
}

long
et_process_id(void)
{
	return (long)GetCurrentProcessId();
}

bool
et_sigpipe_is_ignored(void)
{
	return true;
}

void
et_sigpipe_hold(struct et_sigpipe_hold *hold)
{
}

void
et_sigpipe_release(const struct et_sigpipe_hold *hold, bool may_have_raised)
{
}
