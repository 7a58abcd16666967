/* Windows has no symbol interposition, so a stand-in is written into the DLLs' import tables. */
#ifndef TEST_SUPPORT_WINDOWS_IMPORTS_H
#define TEST_SUPPORT_WINDOWS_IMPORTS_H

/* From now on the library calls `replacement` for the system's function. The test does not. */
void replace_import(const char *name, void *replacement);

#endif
