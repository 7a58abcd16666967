/* A resolv.conf(5) file, as the statements that a resolver acts on. */
#ifndef ET_WIRE_RESOLV_CONF_H
#define ET_WIRE_RESOLV_CONF_H

#include "wire/config_text.h"

enum et_resolv_keyword {
	ET_RESOLV_NAMESERVER, /* One address. */
	ET_RESOLV_DOMAIN,     /* One domain. */
	ET_RESOLV_SEARCH,     /* Domains. */
	ET_RESOLV_OPTIONS,    /* Each `name` or `name:value`. */
};

struct et_resolv_statement {
	enum et_resolv_keyword keyword;
	struct et_span words; /* For et_config_take_word. There is at least one. */
};

/* Takes the next statement, passing over lines of any other kind. False at the end. */
bool et_resolv_conf_next(struct et_config_text *text, struct et_resolv_statement *statement);

#endif
