/* Finding an address in the export table of the module that holds it. */
#include "sys/symbol.h"

#include <stdlib.h>
#include <string.h>
#include <windows.h>

static const char *
exported_name(const char *image, const IMAGE_EXPORT_DIRECTORY *exports, uintptr_t offset)
{
	const DWORD *names = (const DWORD *)(image + exports->AddressOfNames);
	const DWORD *functions = (const DWORD *)(image + exports->AddressOfFunctions);
	const WORD *indexes = (const WORD *)(image + exports->AddressOfNameOrdinals);
	for (DWORD i = 0; i < exports->NumberOfNames; i++) {
		if (functions[indexes[i]] == offset)
			return image + names[i];
	}
	return NULL;
}

struct et_code_place
et_locate_code(uintptr_t address)
{
	HMODULE module;
	DWORD flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
	              GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
	if (!GetModuleHandleExA(flags, (const char *)address, &module))
		return (struct et_code_place){ .file = "", .offset = address };

	const char *image = (const char *)module;
	const IMAGE_NT_HEADERS *headers =
		(const IMAGE_NT_HEADERS *)(image + ((const IMAGE_DOS_HEADER *)image)->e_lfanew);
	DWORD table =
		headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress;
	struct et_code_place place = { .file = "", .offset = address - (uintptr_t)image };
	if (table != 0) {
		const IMAGE_EXPORT_DIRECTORY *exports =
			(const IMAGE_EXPORT_DIRECTORY *)(image + table);
		place.file = image + exports->Name;
		place.symbol = exported_name(image, exports, place.offset);
	} else if (module == GetModuleHandleA(NULL) && _pgmptr != NULL) {
		const char *slash = strrchr(_pgmptr, '\\');
		place.file = slash ? slash + 1 : _pgmptr;
	}
	return place;
}
