/* Names for functions, looked up once each. */
#ifndef ET_EVENT_OBSERVE_SYMBOL_H
#define ET_EVENT_OBSERVE_SYMBOL_H

#include "event/callee.h"
#include "sys/map.h"

enum { ET_SYMBOL_ROOM = 160 };

struct et_symbol {
	bool in_program; /* As opposed to one of our libraries. */
	/* The symbol if it is exported, or else "object+0xoffset" as addr2line takes it. Only
	 * printable ASCII, without quotes or backslashes, so it can go into a log line or JSON as
	 * it is. */
	char name[ET_SYMBOL_ROOM];
};

/* All zero is empty. */
struct et_symbols {
	struct et_map by_address;
};

/* Lasts as long as `symbols`. Never NULL: without memory, the name is "?". */
const struct et_symbol *et_symbol_of(struct et_symbols *symbols, et_any_fn *fn);

void et_symbols_free(struct et_symbols *symbols);

#endif
