#include "event/observe/symbol.h"

#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "sys/alloc.h"

/* NOLINTBEGIN(performance-no-int-to-ptr): the map and dladdr know addresses as numbers and data. */

/* What to subtract for addr2line. An executable at a fixed place is known by its real addresses. */
static uintptr_t
load_bias(const Dl_info *found)
{
	const Elf32_Ehdr *header = found->dli_fbase; /* The type is where it is in a 64-bit one. */
	return header != NULL && header->e_type == ET_EXEC ? 0 : (uintptr_t)header;
}

static void
describe(struct et_symbol *symbol, uintptr_t address)
{
	Dl_info found = { 0 };
	dladdr((void *)address, &found);
	const char *path = found.dli_fname ? found.dli_fname : "", *slash = strrchr(path, '/');
	const char *object = slash ? slash + 1 : path;

	symbol->in_program = strncmp(object, "libevent", strlen("libevent")) != 0;
	if (found.dli_sname != NULL && (uintptr_t)found.dli_saddr == address)
		snprintf(symbol->name, sizeof symbol->name, "%s", found.dli_sname);
	else
		snprintf(symbol->name, sizeof symbol->name, "%.128s+0x%" PRIxPTR, object,
		         address - load_bias(&found));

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
