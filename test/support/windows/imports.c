#include "support/windows/imports.h"

static void *
replace_in_image(char *image, const char *name, void *replacement)
{
	const IMAGE_NT_HEADERS *headers = (void *)(image + ((IMAGE_DOS_HEADER *)image)->e_lfanew);
	const IMAGE_IMPORT_DESCRIPTOR *dll =
		(void *)(image + headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT]
	                                 .VirtualAddress);
	for (; dll->Name != 0; dll++) {
		const uintptr_t *names = (void *)(image + dll->OriginalFirstThunk);
		void **addresses = (void *)(image + dll->FirstThunk);
		for (int i = 0; names[i] != 0; i++) {
			if (!IMAGE_SNAP_BY_ORDINAL(names[i]) &&
			    strcmp(((IMAGE_IMPORT_BY_NAME *)(image + names[i]))->Name, name) == 0 &&
			    VirtualProtect(&addresses[i], sizeof *addresses, PAGE_READWRITE,
			                   &(DWORD){ 0 }))
				return InterlockedExchangePointer(&addresses[i], replacement);
		}
	}
	return NULL;
}

void *
replace_import(const char *name, void *replacement)
{
	static const char *const dlls[] = { "libevent_core-2-1-7.dll", "libevent_extra-2-1-7.dll",
		                            "libevent_openssl-2-1-7.dll" };
	void *replaced = NULL;
	for (int i = 0; i < COUNT(dlls); i++) {
		char *image = (char *)GetModuleHandleA(dlls[i]);
		void *old = image ? replace_in_image(image, name, replacement) : NULL;
		replaced = replaced ? replaced : old;
	}
	return replaced;
}

void
replace_own_import(const char *name, void *replacement)
{
	replace_in_image((char *)GetModuleHandleA(NULL), name, replacement);
}
