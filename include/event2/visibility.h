/** @file
 * Marks the names that the libraries export. */
#ifndef EVENT2_VISIBILITY_H_INCLUDED_
#define EVENT2_VISIBILITY_H_INCLUDED_

#include <event2/event-config.h>

/** Stands before each public function; everything else in the libraries is hidden. */
#if defined(_WIN32) && defined(EVENTAIL_BUILDING_)
#define EVENT2_EXPORT_SYMBOL __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define EVENT2_EXPORT_SYMBOL __attribute__((visibility("default")))
#else
#define EVENT2_EXPORT_SYMBOL
#endif

/** The same, for data in libevent_core. */
#define EVENT2_CORE_EXPORT_SYMBOL EVENT2_EXPORT_SYMBOL

/** Has the compiler check a printf format against its values. Not for programs. */
#if defined(__MINGW32__) && !defined(__clang__)
#define EVENT2_PRINTF_(format_at, values_at)                                                       \
	__attribute__((format(gnu_printf, format_at, values_at)))
#elif defined(__GNUC__)
#define EVENT2_PRINTF_(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#else
#define EVENT2_PRINTF_(format_at, values_at)
#endif

#endif
