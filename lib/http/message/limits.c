#include "http/message/limits.h"

#include "sys/env.h"
#include "sys/log.h"
#include "wire/http_head.h"

enum { DEFAULT_HEAD = 1 << 20, DEFAULT_BODY = 1 << 30 };

static uint64_t
default_body(void)
{
	const char *text = et_env("EVENTAIL_HTTP_MAX_BODY");
	if (text == NULL || text[0] == '\0')
		return DEFAULT_BODY;

	static const char units[] = "kKmMgG";
	struct et_span digits = { text, strlen(text) };
	const char *unit = strchr(units, text[digits.len - 1]);
	int shift = unit ? 10 * (1 + (int)(unit - units) / 2) : 0;
	digits.len -= unit != NULL;
	int64_t count;
	if (et_http_parse_length(digits, &count) && count <= INT64_MAX >> shift)
		return (uint64_t)count << shift;

	et_warn("EVENTAIL_HTTP_MAX_BODY=%s is not a size such as 65536, 64M or 8G; using 1G", text);
	return DEFAULT_BODY;
}

struct et_http_limits
et_http_default_limits(void)
{
	return (struct et_http_limits){ { DEFAULT_HEAD, true }, { default_body(), true } };
}
