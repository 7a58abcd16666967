/*
 * Workloads that measure a server alone. A forked client, which uses no event library, drives it
 * over loopback, checks the replies and reads the server's CPU clock. The run ends with the
 * client, so a server starts one, serves the socket it is given and never returns. It may see its
 * connections end or reset first, which is no failure.
 *
 *	int listener = bench_start_client(&(struct bench_client){
 *		.connections = 200, .request = bench_payload(64), .reply = bench_payload(64) });
 *	...
 *	event_base_dispatch(base);
 */
#ifndef BENCH_CLIENT_H
#define BENCH_CLIENT_H

#include "bench.h"

#include <netinet/in.h>
#include <sys/types.h>

struct bench_bytes {
	const char *data;
	size_t len;
};
#define BENCH_TEXT(literal) ((struct bench_bytes){ literal, sizeof(literal) - 1 })

/* Random letters. A shorter payload is a prefix of a longer one. */
struct bench_bytes bench_payload(size_t len);

struct bench_connection {
	int fd; /* Connected and blocking. */
	void *session;
};

/* A layer over the client's sockets, such as TLS or a greeting. Any member may be NULL. */
struct bench_transport {
	void (*open)(struct bench_connection *);
	ssize_t (*send)(struct bench_connection *, const void *data, size_t len);
	ssize_t (*receive)(struct bench_connection *, void *data, size_t len);
	void (*close)(struct bench_connection *); /* Leaves the socket open. */
};

/*
 * In each round the client sends the request on every connection, then reads every reply. One
 * reply is one operation.
 */
struct bench_client {
	long connections;
	struct bench_bytes
		request; /* If empty, the server sends replies unasked and without end. */
	struct bench_bytes reply;
	/*
	 * For a reply that starts with a head of up to 64 KiB: its whole length, or 0 if `received`
	 * is too short to tell. `reply` is then only what it must end with.
	 */
	size_t (*reply_length)(struct bench_bytes received);
	struct bench_transport transport;
	bool reconnect;   /* Each request gets a new connection. */
	bool other_cpu;   /* The client does not share the server's CPU. */
	bool idle_memory; /* Reports the server's bytes per connection after one round, not time. */
};

/* Returns a non-blocking listening socket. Sockets accepted from it lack TCP_NODELAY. */
int bench_start_client(const struct bench_client *client);

/* The same for a socket that is listening already. */
void bench_start_client_on(int listener, const struct bench_client *client);

/*
 * The same for a client of your own, which calls bench_measure or the like and returns. `fd` is
 * the server's socket, from bench_listen; the client is given its port.
 */
void bench_fork_client(int fd, void (*client)(uint16_t port, const void *arg), const void *arg);

/* In a client: sleeps until the server has used no CPU for `quiet_ms`. */
void bench_await_idle_server(int quiet_ms);

/* `type` is SOCK_STREAM or SOCK_DGRAM. Both sockets are on 127.0.0.1; only the second blocks. */
int bench_listen(int type);
int bench_connect(int type, uint16_t port);
uint16_t bench_port(int fd);
struct sockaddr_in bench_loopback(uint16_t port);

/* bench_connect sets TCP_NODELAY, as a browser does. A measured program keeps the default. */
int bench_connect_plainly(int type, uint16_t port);
void bench_no_delay(int fd);

/* A stream socket with SO_REUSEPORT. Give 0 for the first, and its port for the others. */
int bench_listen_shared(uint16_t port);

/* These fork, and give true in the child, which ends with the run. A helper is not measured. A
 * server is measured in place of this process, and may exec another program. */
bool bench_fork_helper(void);
bool bench_fork_server(void);

/* Answers each read on each connection with `reply`, or echoes it if that is empty. */
_Noreturn void bench_respond(int listener, struct bench_bytes reply);

/* The same in a helper. Returns its port. */
uint16_t bench_fork_responder(struct bench_bytes reply);

#endif
