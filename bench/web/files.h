/* A static file, served as a file server does it: opened anew for each request. */
#ifndef BENCH_WEB_FILES_H
#define BENCH_WEB_FILES_H

#include "http/browser.h"

struct served_file {
	const char *path;
	bool asks_for_sendfile; /* By EVBUFFER_FLAG_DRAINS_TO_FD on the body. */
};

/* Stores the bytes in a temporary file that has a name until the run ends. */
const char *store_file(struct bench_bytes contents);

/* A handler, whose argument is a served_file. */
void send_file(struct evhttp_request *req, void *arg);

#endif
