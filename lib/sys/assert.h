/* Invariants. The builds that the tests run check them (configure --enable-assertions); in other
 * builds the condition is compiled but never evaluated. */
#ifndef ET_SYS_ASSERT_H
#define ET_SYS_ASSERT_H

#include "sys/log.h"

#ifdef ENABLE_ASSERTIONS
#define ET_ASSERTIONS true
#else
#define ET_ASSERTIONS false
#endif

/* For what only a fault in this library can break, never for a program's mistake or a peer's. */
#define et_assert(condition)                                                                       \
	(ET_ASSERTIONS && !(condition) ? et_fatal(ET_ABORT, "%s:%d: broken invariant: %s",         \
	                                          __FILE__, __LINE__, #condition)                  \
	                               : (void)0)

#endif
