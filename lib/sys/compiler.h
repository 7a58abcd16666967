/* Attributes and small macros for all of the library. */
#ifndef ET_SYS_COMPILER_H
#define ET_SYS_COMPILER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Exported from libevent_core for our other libraries alone; see lib/abi/private.map. */
#ifdef _WIN32
#define ET_PRIVATE_EXPORT __declspec(dllexport)
#else
#define ET_PRIVATE_EXPORT __attribute__((visibility("default")))
#endif

#define ET_ALWAYS_INLINE __attribute__((always_inline))
#define ET_COLD __attribute__((cold))
#define ET_NOINLINE __attribute__((noinline))
#ifdef _WIN32 /* There, printf means the formats of the old C runtime. */
#define ET_PRINTF(format_at, values_at) __attribute__((format(gnu_printf, format_at, values_at)))
#else
#define ET_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#endif

#define et_likely(condition) __builtin_expect(!!(condition), 1)
#define et_unlikely(condition) __builtin_expect(!!(condition), 0)

#define ET_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* These two evaluate an argument twice. */
#define ET_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ET_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ET_CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#endif
