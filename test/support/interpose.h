/* For the files that stand between the libraries and libc. */
#ifndef TEST_SUPPORT_INTERPOSE_H
#define TEST_SUPPORT_INTERPOSE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* Begins the definition of a call that replaces libc's, which stays within reach as LIBC(name).
 * That is looked up before main, as a signal handler could not. */
#define INTERPOSE(type, name, ...) INTERPOSE_EXPANDED(type, name, __VA_ARGS__)
#define INTERPOSE_EXPANDED(type, name, ...)                                                        \
	static void *libc_##name;                                                                  \
	__attribute__((constructor)) static void *find_##name(void)                                \
	{                                                                                          \
		return libc_##name ? libc_##name : (libc_##name = find_in_libc(#name));            \
	}                                                                                          \
	type name(__VA_ARGS__)
#define LIBC(name) LIBC_EXPANDED(name)
#define LIBC_EXPANDED(name) ((__typeof__(name) *)find_##name())

/* The same, giving way to a test program's own definition. It also gives way to a sanitizer that is
 * linked statically, as clang's are without -shared-libsan. */
#define INTERPOSE_WEAKLY(type, name, ...) INTERPOSE(__attribute__((weak)) type, name, __VA_ARGS__)

void *find_in_libc(const char *call);

/* What can go wrong with a call is a list of errors and SHORT_COUNT, which ends in 0. */
enum { SHORT_COUNT = -1 };

/* The fault, out of `faults`, that the replacement that is running must give, or else 0. `faults`
 * is evaluated only in a scene, for a library's call. An error is also left in errno. */
#define FAULT_FROM(faults)                                                                         \
	(is_fault_target(__builtin_return_address(0)) ? pick_fault(__func__, faults) : 0)
#define FAULT(...) FAULT_FROM(((const int[]){ __VA_ARGS__, 0 }))

/* Named by faults.c, so that the linker takes the files that define them out of the archive. */
extern const char faulty_io, faulty_setup, faulty_polls;

/* On Windows, faulty_calls.c stands in for those files. A second call replaces nothing more. */
void replace_faulty_calls(void);
int count_handles(void);

/* Set by faults.c while it plays a scene. */
extern atomic_bool faults_armed;
extern bool (*is_in_library)(const void *code);
extern int (*pick_fault)(const char *call, const int *faults);

static inline bool
is_fault_target(const void *caller)
{
	return faults_armed && is_in_library(caller);
}

#endif
