#include "event/observe/symbol.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sys/alloc.h"
#include "sys/symbol.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the map knows addresses as numbers. */

static void
describe(struct et_symbol *symbol, uintptr_t address)
{
	struct et_code_place place = et_locate_code(address);
	symbol->in_program = strncmp(place.file, "libevent", strlen("libevent")) != 0;
	if (place.symbol != NULL)
		snprintf(symbol->name, sizeof symbol->name, "%s", place.symbol);
	else
		snprintf(symbol->name, sizeof symbol->name, "%.128s+0x%" PRIxPTR, place.file,
		         place.offset);

	for (char *c = symbol->name; *c != '\0'; c++) {
		if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
			*c = '?';
	}
}

const struct et_symbol *
et_symbol_of(struct et_symbols *symbols, et_any_fn *fn)
{
	static const struct et_symbol unknown = { .name = "?" };
	const int64_t *known = et_map_find(&symbols->by_address, (uintptr_t)fn);
	if (known != NULL)
		return (const struct et_symbol *)(uintptr_t)*known;

	struct et_symbol *symbol = et_malloc(sizeof *symbol);
	if (symbol == NULL ||
	    !et_map_put(&symbols->by_address, (uintptr_t)fn, (int64_t)(uintptr_t)symbol)) {
		et_free(symbol);
		return &unknown;
	}
	describe(symbol, (uintptr_t)fn);
	return symbol;
}

void
et_symbols_free(struct et_symbols *symbols)
{
	const struct et_map *map = &symbols->by_address;
	for (size_t i = 0; i < map->room; i++) {
		if (map->entries[i].key != 0)
			et_free((void *)(uintptr_t)map->entries[i].value);
	}
	et_map_clear(&symbols->by_address);
}

/* NOLINTEND(performance-no-int-to-ptr) */
