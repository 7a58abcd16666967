/* The workloads that every stream server here runs, whatever it is written for. */
#ifndef BENCH_STREAM_WORKLOADS_H
#define BENCH_STREAM_WORKLOADS_H

#include "harness/client.h"

enum { SMALL = 64, BULK = 64 * 1024, LARGEST_READ = 256 * 1024 };

/* The low bits of a workload's variant. Its size is the number of connections. */
enum traffic { SMALL_ECHO, BULK_ECHO, BULK_SEND, ACCEPT, IDLE, TRAFFIC_MASK = 7 };

/* A high bit, which means nothing to the other libraries. */
enum { WITH_IO_URING = 1 << 20 };

/* For BENCH_WORKLOADS. */
/* clang-format off */
#define STREAM_WORKLOADS(serve) \
	{ "stream/echo-1", serve, 1, SMALL_ECHO }, { "stream/echo-200", serve, 200, SMALL_ECHO }, \
	{ "stream/bulk-echo", serve, 1, BULK_ECHO }, { "stream/bulk-send", serve, 1, BULK_SEND }, \
	{ "stream/accept", serve, 1, ACCEPT }, { "stream/idle-memory", serve, 5000, IDLE }, \
	{ "stream/echo-200-uring", serve, 200, SMALL_ECHO | WITH_IO_URING }
/* clang-format on */

/* Returns the listening socket. *to_send is what the server must send again and again; if that is
 * empty, it must echo. */
static inline int
start_client(const struct bench_workload *workload, struct bench_bytes *to_send)
{
	enum traffic traffic = workload->variant & TRAFFIC_MASK;
	bool is_bulk = traffic == BULK_ECHO || traffic == BULK_SEND;
	struct bench_bytes message = bench_payload(is_bulk ? BULK : SMALL), nothing = { 0 };
	*to_send = traffic == BULK_SEND ? message : nothing;
	return bench_start_client(&(struct bench_client){
		.connections = workload->size,
		.request = traffic == BULK_SEND ? nothing : message,
		.reply = message,
		.reconnect = traffic == ACCEPT,
		.idle_memory = traffic == IDLE,
	});
}

#endif
