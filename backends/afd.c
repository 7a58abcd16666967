/* Readiness from AFD, the driver beneath Winsock, through a completion port. Its poll request is
 * undocumented, but select is built on it, and libuv and mio rely on it.
 *
 * Each watched socket has a request, which reports once. Made again while the condition holds, it
 * completes at once, so making it again just before each wait gives level triggering:
 *
 *   DUE --wait begins--> PENDING --completes--> DUE
 *                        PENDING --completes because the socket was closed--> CLOSED
 *                        PENDING --removed, or must ask for more--> CANCELLED --completes--> freed
 *
 * The kernel owns a request's memory while it is PENDING or CANCELLED, even if the poller is being
 * closed. A request is in `due` exactly while it is DUE, and in `by_socket` unless it is CANCELLED.
 *
 * Another thread may remove a socket and close it as a wait begins, and its handle may at once go
 * to something else. So updates are live, and a mutex keeps them apart from the making of requests.
 */
#include "sys/socket.h"

#include <mswsock.h>
#include <winternl.h>

#include "backends/batch.h"
#include "sys/queue.h"
#include "sys/thread.h"
#include "sys/windows/result.h"

NTSTATUS NTAPI NtCancelIoFileEx(HANDLE file, IO_STATUS_BLOCK *request, IO_STATUS_BLOCK *result);

enum {
	AFD_RECEIVE = 0x01,
	AFD_SEND = 0x04,
	AFD_DISCONNECT = 0x08,
	AFD_ABORT = 0x10,
	AFD_LOCAL_CLOSE = 0x20,
	AFD_ACCEPT = 0x80,
	AFD_CONNECT_FAIL = 0x100,
	IOCTL_AFD_POLL = 0x12024,
};

enum {
	REQUESTS_PER_DEVICE = 32, /* A cancel searches all that share its handle. */
	COMPLETIONS_PER_CALL = 128,
};

struct device {
	HANDLE handle;
	int requests;
	LIST_ENTRY(device) link; /* In `full` or `with_room`. */
};

struct request {
	IO_STATUS_BLOCK status; /* First, so that a completion's pointer is the request's. */
	struct {
		LARGE_INTEGER timeout;
		ULONG count, exclusive;
		HANDLE socket;
		ULONG events;
		NTSTATUS status;
	} poll;

	enum { DUE, PENDING, CANCELLED, CLOSED } state;
	SOCKET base; /* The socket beneath any layered providers. */
	struct et_change change;
	struct device *device;
	LIST_ENTRY(request) link;
};

struct et_poller {
	HANDLE port;
	struct et_mutex mutex; /* For all but `batch`. Never held during a wait on the port. */
	bool waiting;          /* A wait has made its requests, so a new one cannot be left due. */
	struct request **by_socket;
	int room;
	int with_kernel; /* How many requests are PENDING or CANCELLED. */
	LIST_HEAD(, request) due;
	LIST_HEAD(devices, device) full, with_room;
	struct et_batch batch;
};

/* Devices */

static int
add_device(struct et_poller *poller)
{
	static WCHAR path[] = L"\\Device\\Afd\\Eventail";
	UNICODE_STRING name = { sizeof path - sizeof *path, sizeof path, path };
	OBJECT_ATTRIBUTES attributes = { .Length = sizeof attributes, .ObjectName = &name };
	IO_STATUS_BLOCK status;
	struct device *device = et_calloc(1, sizeof *device);
	if (device == NULL)
		return -ENOMEM;
	NTSTATUS result = NtCreateFile(&device->handle, SYNCHRONIZE, &attributes, &status, NULL, 0,
	                               FILE_SHARE_READ | FILE_SHARE_WRITE, FILE_OPEN, 0, NULL, 0);
	SetLastError(RtlNtStatusToDosError(result));
	if (result == 0 && CreateIoCompletionPort(device->handle, poller->port, 0, 0) != NULL) {
		SetFileCompletionNotificationModes(device->handle, FILE_SKIP_SET_EVENT_ON_HANDLE);
		LIST_INSERT_HEAD(&poller->with_room, device, link);
		return 0;
	}
	int err = et_system_failure();
	if (result == 0)
		CloseHandle(device->handle);
	et_free(device);
	return err;
}

static void
count_requests(struct et_poller *poller, struct device *device, int more)
{
	device->requests += more;
	struct devices *list =
		device->requests < REQUESTS_PER_DEVICE ? &poller->with_room : &poller->full;
	LIST_REMOVE(device, link);
	LIST_INSERT_HEAD(list, device, link);
}

/* Requests */

static ULONG
events_for(unsigned mask)
{
	return AFD_ABORT | AFD_CONNECT_FAIL | AFD_LOCAL_CLOSE |
	       (mask & ET_IN ? AFD_RECEIVE | AFD_ACCEPT | AFD_DISCONNECT : 0) |
	       (mask & ET_OUT ? AFD_SEND : 0) | (mask & ET_RDHUP ? AFD_DISCONNECT : 0);
}

static unsigned
mask_for(ULONG events, unsigned wanted)
{
	if (events & (AFD_ABORT | AFD_CONNECT_FAIL))
		return (wanted & ET_DIRECTIONS) | ET_HUP | ET_ERR;
	return wanted &
	       ((events & (AFD_RECEIVE | AFD_ACCEPT | AFD_DISCONNECT) ? ET_IN : 0) |
	        (events & AFD_SEND ? ET_OUT : 0) | (events & AFD_DISCONNECT ? ET_RDHUP : 0));
}

static void
make_due(struct et_poller *poller, struct request *request)
{
	request->state = DUE;
	LIST_INSERT_HEAD(&poller->due, request, link);
}

static void
free_request(struct et_poller *poller, struct request *request)
{
	if (request->state == DUE)
		LIST_REMOVE(request, link);
	count_requests(poller, request->device, -1);
	et_free(request);
}

static void
drop_request(struct et_poller *poller, int fd)
{
	struct request *request = fd < poller->room ? poller->by_socket[fd] : NULL;
	if (request == NULL)
		return;
	poller->by_socket[fd] = NULL;
	if (request->state == PENDING) {
		request->state = CANCELLED;
		NtCancelIoFileEx(request->device->handle, &request->status,
		                 &(IO_STATUS_BLOCK){ .Status = 0 });
		return;
	}
	free_request(poller, request);
}

static int
submit(struct et_poller *poller, struct request *request)
{
	request->status.Status = STATUS_PENDING;
	request->poll.timeout.QuadPart = INT64_MAX;
	request->poll.count = 1;
	request->poll.exclusive = FALSE;
	request->poll.socket = (HANDLE)request->base;
	request->poll.events = events_for(request->change.new_mask);
	NTSTATUS result = NtDeviceIoControlFile(
		request->device->handle, NULL, NULL, request, &request->status, IOCTL_AFD_POLL,
		&request->poll, sizeof request->poll, &request->poll, sizeof request->poll);
	bool taken = result == 0 || result == STATUS_PENDING;
	SetLastError(RtlNtStatusToDosError(result));
	if (!taken && et_system_failure() == -ENOMEM)
		return -ENOMEM;
	LIST_REMOVE(request, link);
	request->state = taken ? PENDING : CLOSED; /* Like epoll, it forgets a closed socket. */
	poller->with_kernel += taken;
	return 0;
}

static int
ask_for_handle(SOCKET socket, DWORD question, SOCKET *handle)
{
	return et_or_socket_error(WSAIoctl(socket, question, NULL, 0, handle, sizeof *handle,
	                                   &(DWORD){ 0 }, NULL, NULL));
}

/* Some layered providers hide the base handle, but give one for polls. */
static int
find_base(SOCKET socket, SOCKET *base)
{
	int err = ask_for_handle(socket, SIO_BASE_HANDLE, base);
	if (err == 0 || ask_for_handle(socket, SIO_BSP_HANDLE_POLL, base) == 0)
		return 0;
	return err == -ENOBUFS ? -ENOMEM : err;
}

static int
replace_request(struct et_poller *poller, const struct et_change *change)
{
	SOCKET base;
	int err = et_socket_type(change->fd) < 0 ? -EBADF : find_base(change->fd, &base);
	if (err)
		return err;
	struct request **by_socket =
		et_grow(poller->by_socket, &poller->room, change->fd, sizeof(struct request *));
	if (by_socket == NULL)
		return -ENOMEM;
	poller->by_socket = by_socket;
	err = LIST_EMPTY(&poller->with_room) ? add_device(poller) : 0;
	struct request *request = err ? NULL : et_malloc(sizeof *request);
	if (request == NULL)
		return err ? err : -ENOMEM;

	*request = (struct request){ .base = base,
		                     .change = *change,
		                     .device = LIST_FIRST(&poller->with_room) };
	count_requests(poller, request->device, 1);
	make_due(poller, request);
	if (poller->waiting && (err = submit(poller, request))) {
		free_request(poller, request);
		return err;
	}
	drop_request(poller, change->fd);
	by_socket[change->fd] = request;
	return 0;
}

/* A request that the kernel has is kept only to narrow it, which the report's filter does. In any
 * other change the handle may stand for a new socket. */
static int
apply_change(struct et_poller *poller, const struct et_change *change)
{
	if (change->new_mask == 0) {
		drop_request(poller, change->fd);
		return 0;
	}
	struct request *request = change->fd < poller->room ? poller->by_socket[change->fd] : NULL;
	bool narrows =
		change->new_mask != change->old_mask && !(change->new_mask & ~change->old_mask);
	if (request == NULL || request->state == CLOSED || !narrows || change->in_doubt)
		return replace_request(poller, change);
	request->change = *change;
	return 0;
}

static int
afd_update(struct et_poller *poller, const struct et_change *change)
{
	et_mutex_lock(&poller->mutex);
	int err = apply_change(poller, change);
	et_mutex_unlock(&poller->mutex);
	return err;
}

/* Waiting */

static int
begin_wait(struct et_poller *poller)
{
	int err = 0;
	et_mutex_lock(&poller->mutex);
	while (err == 0 && !LIST_EMPTY(&poller->due))
		err = submit(poller, LIST_FIRST(&poller->due));
	poller->waiting = err == 0;
	et_mutex_unlock(&poller->mutex);
	return err;
}

static void
end_wait(struct et_poller *poller)
{
	et_mutex_lock(&poller->mutex);
	poller->waiting = false;
	et_mutex_unlock(&poller->mutex);
}

/* Returns what to report. A request that failed leaves its input in place. */
static unsigned
complete(struct et_poller *poller, struct request *request)
{
	poller->with_kernel--;
	if (request->state == CANCELLED) {
		free_request(poller, request);
		return 0;
	}
	ULONG events =
		request->status.Status == 0 && request->poll.count > 0 ? request->poll.events : 0;
	if (request->status.Status != 0 &&
	    RtlNtStatusToDosError(request->status.Status) != ERROR_OPERATION_ABORTED)
		events = AFD_ABORT;
	if (events & AFD_LOCAL_CLOSE) {
		request->state = CLOSED;
		return 0;
	}
	make_due(poller, request);
	return mask_for(events, request->change.new_mask);
}

/* Adds to a batch of `*count` reports, and returns how many completions it took. One that does not
 * fit is due again, and so is not lost. */
static int
take_completions(struct et_poller *poller, DWORD ms, int *count)
{
	OVERLAPPED_ENTRY entries[COMPLETIONS_PER_CALL];
	ULONG taken;
	if (!GetQueuedCompletionStatusEx(poller->port, entries, ET_COUNT(entries), &taken, ms,
	                                 FALSE))
		return GetLastError() == WAIT_TIMEOUT ? 0 : et_system_failure();
	int room = et_batch_fit(&poller->batch, *count + (int)taken);
	et_mutex_lock(&poller->mutex);
	for (ULONG i = 0; i < taken; i++) {
		struct request *request = (struct request *)entries[i].lpOverlapped;
		struct et_ready report = { request->change.fd, request->change.generation, 0 };
		report.mask = complete(poller, request);
		if (report.mask != 0 && *count < room)
			poller->batch.reports[(*count)++] = report;
	}
	et_mutex_unlock(&poller->mutex);
	return (int)taken;
}

static int
afd_wait(struct et_poller *poller, int64_t timeout_ns, const struct et_ready **batch)
{
	int ms = et_timeout_ms(timeout_ns), count = 0, taken = 0;
	/* A completion that has lain in the port may be out of date, so it is asked for again. */
	while (take_completions(poller, 0, &(int){ 0 }) == COMPLETIONS_PER_CALL)
		continue;
	int err = begin_wait(poller);
	if (err)
		return err;
	for (DWORD wait = ms < 0 ? INFINITE : (DWORD)ms;
	     (taken = take_completions(poller, wait, &count)) == COMPLETIONS_PER_CALL;)
		wait = 0;
	end_wait(poller);
	*batch = poller->batch.reports;
	return taken < 0 && count == 0 ? taken : count;
}

static void
afd_close(struct et_poller *poller)
{
	for (int fd = 0; fd < poller->room; fd++)
		drop_request(poller, fd);
	while (poller->with_kernel > 0 && take_completions(poller, INFINITE, &(int){ 0 }) >= 0)
		continue;
	struct device *device, *next;
	LIST_FOREACH_SAFE(device, &poller->with_room, link, next) {
		CloseHandle(device->handle);
		et_free(device);
	}
	if (poller->port != NULL)
		CloseHandle(poller->port);
	et_mutex_destroy(&poller->mutex);
	et_free(poller->by_socket);
	et_free(poller->batch.reports);
	et_free(poller);
}

static struct et_poller *
afd_open(unsigned flags)
{
	struct et_poller *poller = et_calloc(1, sizeof *poller);
	if (poller == NULL)
		return NULL;
	et_mutex_init(&poller->mutex);
	/* A busy thread that once ran the loop counts against the port's limit on threads. */
	poller->port = CreateIoCompletionPort(INVALID_HANDLE_VALUE, NULL, 0, INT_MAX);
	int err = poller->port == NULL ? et_system_failure() : add_device(poller);
	if (err == 0 && et_batch_fit(&poller->batch, ET_FIRST_BATCH) > 0)
		return poller;
	afd_close(poller);
	errno = err ? -err : ENOMEM;
	return NULL;
}

const struct et_backend et_afd_backend = {
	.name = "afd",
	.features = ET_FEATURE_CONSTANT_TIME | ET_FEATURE_EARLY_CLOSE | ET_FEATURE_LIVE_UPDATE,
	.open = afd_open,
	.close = afd_close,
	.update = afd_update,
	.wait = afd_wait,
};
