/* A hosts(5) file, as pairs of an address and a name. */
#ifndef ET_WIRE_HOSTS_H
#define ET_WIRE_HOSTS_H

#include "wire/config_text.h"

/* Set `text.rest` to the file, and all else to zero. */
struct et_hosts_reader {
	struct et_config_text text;
	struct et_span address; /* Of the current line, and not checked. */
	struct et_span names;   /* Those that are left on it. */
};

/* Takes the next name, whose address is then in the reader. False at the end. */
bool et_hosts_next(struct et_hosts_reader *reader, struct et_span *name);

#endif
