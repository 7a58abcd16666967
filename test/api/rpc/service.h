/* A server of procedure Echo and a pool with one connection to it, on one base. The handler notes
 * "serve:TEXT", and each call's callback notes its outcome, with the reply's text if it has one. */
#ifndef TEST_API_RPC_SERVICE_H
#define TEST_API_RPC_SERVICE_H

#include <event2/http.h>
#include <event2/rpc.h>
#include <event2/rpc_struct.h>

#include "sample.gen.h"
#include "support/loop.h"

EVRPC_HEADER(Echo, words, words)

extern struct evhttp *http;
extern struct evrpc_base *server;
extern struct evrpc_pool *pool;
extern struct evhttp_connection *connection;
extern int calls_ended;

/* The call whose text is "hold" is left here, unanswered. */
extern EVRPC_STRUCT(Echo) * held;

/* Runs at the end of each call's callback, if set. */
extern void (*after_each_call)(void);

/* Before tearing down, a test that has freed `server` or `pool` sets it to NULL. */
void service_set_up(void);
void service_tear_down(void);

struct evhttp_connection *new_connection(void);

/* The messages last until the test is torn down. NULL gives one with no text. */
struct words *new_words(const char *text);

void note_outcome(struct evrpc_status *status, struct words *request, struct words *reply,
                  void *arg);
void call(const char *text);

/* Runs until `count` calls in all have ended, and returns the story. */
const char *story_after(int count);

#endif
