/* Asking the dynamic linker what lies at an address. */
#ifndef ET_SYS_SYMBOL_H
#define ET_SYS_SYMBOL_H

#include <stdint.h>

/* The strings last while that file stays loaded. */
struct et_code_place {
	const char *file;   /* The library or executable, without its folder. Empty if unknown. */
	const char *symbol; /* NULL unless an exported function begins exactly there. */
	uintptr_t offset;   /* In the file, as addr2line takes it. */
};

struct et_code_place et_locate_code(uintptr_t address);

#endif
