#include "backends/poller.h"

#ifdef _WIN32
const struct et_backend *const et_backends[] = { &et_afd_backend, &et_win32_backend, NULL };

const struct et_backend *const et_fallback_backend = &et_win32_backend;
#else
const struct et_backend *const et_backends[] = {
#ifdef HAVE_KQUEUE
	&et_kqueue_backend,
#endif
#ifdef HAVE_SYS_EPOLL_H
	&et_epoll_backend,
#endif
	&et_poll_backend,   &et_select_backend, NULL,
};

const struct et_backend *const et_fallback_backend = &et_poll_backend;
#endif
