#include "sys/symbol.h"

#include <dlfcn.h>
#include <string.h>
#ifdef __ELF__
#include <elf.h>
#endif

/* What to subtract for addr2line. An executable at a fixed place is known by its real addresses. */
static uintptr_t
load_bias(const Dl_info *found)
{
#ifdef __ELF__
	const Elf32_Ehdr *header = found->dli_fbase; /* The type is where it is in a 64-bit one. */
	return header != NULL && header->e_type == ET_EXEC ? 0 : (uintptr_t)header;
#else
	return (uintptr_t)found->dli_fbase;
#endif
}

struct et_code_place
et_locate_code(uintptr_t address)
{
	Dl_info found = { 0 };
	dladdr((void *)address, &found); /* NOLINT(performance-no-int-to-ptr) */
	const char *path = found.dli_fname ? found.dli_fname : "", *slash = strrchr(path, '/');
	return (struct et_code_place){
		.file = slash ? slash + 1 : path,
		.symbol = (uintptr_t)found.dli_saddr == address ? found.dli_sname : NULL,
		.offset = address - load_bias(&found),
	};
}
