/* Windows has no symbol interposition, so a stand-in is written into the DLLs' import tables. */
#ifndef TEST_SUPPORT_WINDOWS_IMPORTS_H
#define TEST_SUPPORT_WINDOWS_IMPORTS_H

/* From now on the library calls `replacement` for the system's function. The test does not.
 * Returns what it called before, or NULL if it has no such import. */
void *replace_import(const char *name, void *replacement);

/* The same for the test program and what is linked into it. */
void replace_own_import(const char *name, void *replacement);

#endif
