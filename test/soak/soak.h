/* A server under a memory cap, and in another process a crowd of peers that come and go. */
#ifndef TEST_SOAK_SOAK_H
#define TEST_SOAK_SOAK_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <openssl/ssl.h>

enum kind { ECHO, FILTERED, TLS, HTTP, HTTPS, WEBSOCKET, KINDS };

/* Each kind has a second port for the silent, so that a short timeout never hits a peer that was
 * only held up by a busy machine. */
enum door { PATIENT, IMPATIENT, DOORS };

enum { PATIENCE_MS = 120000 };

extern struct plan {
	int connections;
	int64_t start_ms, length_ms;
	int64_t lifetime_ms; /* Of a usual peer. The impatient timeout is as long. */
	struct {
		evutil_socket_t listener;
		struct sockaddr_in address;
	} doors[KINDS][DOORS];
} plan;

/* Each process has its own. */
extern struct event_base *base;

#define MS(ms) (&(struct timeval){ (ms) / 1000, (ms) % 1000 * 1000 })

_Noreturn void fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REQUIRE(condition)                                                                         \
	((condition) ? (void)0 : fail("%s:%d: %s", __FILE__, __LINE__, #condition))

int64_t elapsed_ms(void);
evutil_socket_t bind_loopback(int type, struct sockaddr_in *address);

/* script.c: what is said, and what must come back. */

enum { LONGEST_PAYLOAD = 1 << 16 };

#define REPLY_DATE "Thu, 01 Jan 2026 00:00:00 GMT"
#define REPLY_TYPE "application/octet-stream"

uint32_t random_below(uint32_t bound);
const unsigned char *random_bytes(size_t len);

/* What the filters do on the way in and on the way out. */
unsigned char decoded(unsigned char byte);
unsigned char encoded(unsigned char byte);

/* These add to a request and to its exact reply. */
struct script {
	struct evbuffer *request, *reply;
};
void script_exchange(struct script script, enum kind kind, size_t payload_len);
void script_upgrade(struct script script);
void script_websocket_close(struct script script);
void script_websocket_timeout(struct script script);

/* peers.c: runs until the time is up and the last peer has left. */
void peers_run(void);

/* server.c */
void server_start(void);
void server_free(void);

/* errands.c: meanwhile the server looks up names and fetches from itself. */
void errands_start(void);
void errands_stop(void);
bool errands_are_done(void);
void errands_free(void);

/* gauges.c */

/* Blocks and bytes from malloc, whoever asked. Always 0 if a tool has replaced malloc. */
long heap_blocks(void);
long heap_bytes(void);
int open_descriptors(void);
long peak_resident_bytes(void);

/* watch.c: caps memory, samples the gauges until the time is up, and fails if they rose. */
void watch_start(void);
void watch_finish(void);

#endif
