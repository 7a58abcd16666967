/* The workloads that every stream server here runs, whatever it is written for. */
#ifndef BENCH_STREAM_WORKLOADS_H
#define BENCH_STREAM_WORKLOADS_H

#include <string.h>

#include "harness/client.h"

enum { SMALL = 64, BULK = 64 * 1024, LARGEST_READ = 256 * 1024 };

/* The low bits of a workload's variant. Its size is the number of connections. */
enum traffic { SMALL_ECHO, BULK_ECHO, BULK_SEND, ACCEPT, IDLE, TRAFFIC_MASK = 7 };

/* The high bits. */
enum {
	WITH_IO_URING = 1 << 20, /* It means nothing to the other libraries. */
	FAR_PEER = 1 << 21,      /* The client is on another CPU. */
	ONE_BLOCK = 1 << 22,     /* A sender queues one block at a time, in place of several. */
};

enum { QUEUED_BLOCKS = 4 };

/* For BENCH_WORKLOADS. */
/* clang-format off */
#define STREAM_WORKLOADS(serve) \
	{ "stream/echo-1", serve, 1, SMALL_ECHO }, { "stream/echo-200", serve, 200, SMALL_ECHO }, \
	{ "stream/bulk-echo", serve, 1, BULK_ECHO }, { "stream/bulk-send", serve, 1, BULK_SEND }, \
	{ "stream/accept", serve, 1, ACCEPT }, { "stream/idle-memory", serve, 5000, IDLE }, \
	{ "stream/echo-5000", serve, 5000, SMALL_ECHO }, \
	{ "stream/echo-1-uring", serve, 1, SMALL_ECHO | WITH_IO_URING }, \
	{ "stream/echo-5000-uring", serve, 5000, SMALL_ECHO | WITH_IO_URING }, \
	{ "stream/echo-200-uring", serve, 200, SMALL_ECHO | WITH_IO_URING }, \
	{ "stream/bulk-send-single", serve, 1, BULK_SEND | ONE_BLOCK }, \
	{ "stream/far-echo-1", serve, 1, SMALL_ECHO | FAR_PEER }, \
	{ "stream/far-echo-200", serve, 200, SMALL_ECHO | FAR_PEER }, \
	{ "stream/far-bulk-echo", serve, 1, BULK_ECHO | FAR_PEER }, \
	{ "stream/far-bulk-send", serve, 1, BULK_SEND | FAR_PEER }
/* clang-format on */

/* The server's part. It sends `to_send` again and again or, if that is empty, echoes. */
static struct bench_bytes to_send;
static bool closes_after_echo;

static inline struct bench_bytes
repeated(struct bench_bytes block, size_t times)
{
	char *data = bench_alloc(times, block.len);
	for (size_t i = 0; i < times; i++)
		memcpy(data + i * block.len, block.data, block.len);
	return (struct bench_bytes){ data, times * block.len };
}

/* Sets the server's part, and returns the client's. */
static inline struct bench_client
plan(const struct bench_workload *workload)
{
	enum traffic traffic = workload->variant & TRAFFIC_MASK;
	bool is_bulk = traffic == BULK_ECHO || traffic == BULK_SEND;
	struct bench_bytes message = bench_payload(is_bulk ? BULK : SMALL), nothing = { 0 };
	if (traffic == BULK_SEND)
		to_send = repeated(message, workload->variant & ONE_BLOCK ? 1 : QUEUED_BLOCKS);
	closes_after_echo = traffic == ACCEPT;
	return (struct bench_client){
		.connections = workload->size,
		.request = traffic == BULK_SEND ? nothing : message,
		.reply = message,
		.reconnect = traffic == ACCEPT,
		.other_cpu = workload->variant & FAR_PEER,
		.idle_memory = traffic == IDLE,
	};
}

/* Returns the listening socket. */
static inline int
start_client(const struct bench_workload *workload)
{
	struct bench_client client = plan(workload);
	return bench_start_client(&client);
}

#endif
