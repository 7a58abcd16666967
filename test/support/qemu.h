/* For the few tests that ask for something that QEMU's user mode cannot do. */
#ifndef TEST_SUPPORT_QEMU_H
#define TEST_SUPPORT_QEMU_H

#include <stdio.h>
#include <stdlib.h>

/* Leaves the test if TEST_QEMU is set, as test/targets does. */
#define SKIP_UNDER_QEMU(reason)                                                                    \
	do {                                                                                       \
		if (getenv("TEST_QEMU") != NULL) {                                                 \
			fprintf(stderr, "skipped under QEMU: %s: %s\n", __func__, reason);         \
			return;                                                                    \
		}                                                                                  \
	} while (0)

#endif
