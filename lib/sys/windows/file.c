/* Files, through the handle behind their C runtime descriptor. */
#include "sys/file.h"

#include <fcntl.h>
#include <io.h>
#include <stdio.h>

#include "sys/file_version.h"
#include "sys/windows/result.h"

enum { SHARE_ALL = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE };

static HANDLE
handle_of(int file)
{
	return file < 0 ? NULL : (HANDLE)_get_osfhandle(file);
}

static HANDLE
duplicate(HANDLE handle)
{
	HANDLE process = GetCurrentProcess(), copy;
	return DuplicateHandle(process, handle, process, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS)
	               ? copy
	               : INVALID_HANDLE_VALUE;
}

/* Takes over the result of a call that opens a file. The C runtime gives its lowest free number, so
 * each standard one is held until a higher one comes. */
static int
descriptor_for(HANDLE handle)
{
	if (handle == INVALID_HANDLE_VALUE)
		return et_system_failure();
	int file = _open_osfhandle((intptr_t)handle, _O_NOINHERIT | _O_BINARY);
	if (file < 0) {
		CloseHandle(handle);
		return -EMFILE;
	}
	if (file > STDERR_FILENO)
		return file;
	int higher = descriptor_for(duplicate(handle));
	_close(file);
	return higher;
}

/* A duplicated handle shares the program's position, and putting that back after a read could undo
 * another thread's write. So it serves only for a file that refuses to be opened again. */
int
et_file_duplicate(int file)
{
	HANDLE original = handle_of(file);
	if (original == INVALID_HANDLE_VALUE) /* That would stand for the process itself. */
		return -EBADF;
	HANDLE copy = ReOpenFile(original, GENERIC_READ, SHARE_ALL, 0);
	return descriptor_for(copy != INVALID_HANDLE_VALUE ? copy : duplicate(original));
}

void
et_file_close(int file)
{
	_close(file);
}

int64_t
et_file_size(int file)
{
	LARGE_INTEGER size;
	return GetFileSizeEx(handle_of(file), &size) ? size.QuadPart : et_system_failure();
}

int64_t
et_file_max_offset(void)
{
	return INT64_MAX;
}

enum transfer { READING, WRITING };

/* A call at an offset still moves the file's own position, which is therefore put back. */
static ssize_t
transfer_at(enum transfer transfer, int file, int64_t offset, void *data, size_t len)
{
	HANDLE handle = handle_of(file);
	LARGE_INTEGER position;
	if (!SetFilePointerEx(handle, (LARGE_INTEGER){ .QuadPart = 0 }, &position, FILE_CURRENT))
		return et_system_failure();
	OVERLAPPED at = { .Offset = (DWORD)offset, .OffsetHigh = (DWORD)(offset >> 32) };
	DWORD done = 0, most = (DWORD)ET_MIN(len, INT32_MAX);
	bool worked = transfer == READING ? ReadFile(handle, data, most, &done, &at)
	                                  : WriteFile(handle, data, most, &done, &at);
	if (!worked && GetLastError() == ERROR_IO_PENDING) /* It was opened for overlapped I/O. */
		worked = GetOverlappedResult(handle, &at, &done, TRUE);
	ssize_t result =
		worked || GetLastError() == ERROR_HANDLE_EOF ? (ssize_t)done : et_system_failure();
	SetFilePointerEx(handle, position, NULL, FILE_BEGIN);
	return result;
}

/* A locked range refuses a read through any other handle, but not libevent's mapping. */
static ssize_t
read_locked_range(int file, int64_t offset, void *out, size_t len)
{
	unsigned char *mapped = et_file_map(file, offset, len);
	if (mapped == NULL)
		return -EBUSY;
	memcpy(out, mapped, len);
	et_file_unmap(mapped, len);
	return (ssize_t)len;
}

ssize_t
et_file_read(int file, int64_t offset, void *out, size_t least, size_t most)
{
	size_t done = 0;
	while (done < least) {
		ssize_t got =
			transfer_at(READING, file, offset + done, (char *)out + done, most - done);
		if (got == -EBUSY)
			got = read_locked_range(file, offset + done, (char *)out + done,
			                        least - done);
		if (got <= 0)
			return got == 0 ? -EIO : got;
		done += got;
	}
	return (ssize_t)done;
}

/* A view begins on a multiple of the allocation granularity, in the file and in memory. */
static size_t
place_in_view(uint64_t position)
{
	SYSTEM_INFO system;
	GetSystemInfo(&system);
	return position % system.dwAllocationGranularity;
}

unsigned char *
et_file_map(int file, int64_t offset, size_t len)
{
	size_t lead = place_in_view(offset);
	uint64_t start = offset - lead;
	HANDLE mapping = CreateFileMappingW(handle_of(file), NULL, PAGE_READONLY, 0, 0, NULL);
	if (mapping == NULL)
		return NULL;
	unsigned char *view = MapViewOfFile(mapping, FILE_MAP_READ, (DWORD)(start >> 32),
	                                    (DWORD)start, lead + len);
	CloseHandle(mapping);
	return view ? view + lead : NULL;
}

void
et_file_unmap(unsigned char *mapped, size_t len)
{
	UnmapViewOfFile(mapped - place_in_view((uintptr_t)mapped));
}

ssize_t
et_file_send(int file, int64_t offset, size_t len, et_socket_t to)
{
	return -ENOTSUP;
}

ssize_t
et_file_send_header(et_socket_t to, const struct iovec *vectors, int count)
{
	return et_socket_send_vectors(to, vectors, count);
}

/* Sharing it with readers only is the lock. */
int
et_file_claim(const char *path)
{
	HANDLE handle = CreateFileA(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
	                            CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, NULL);
	if (handle == INVALID_HANDLE_VALUE && GetLastError() == ERROR_SHARING_VIOLATION)
		return -EWOULDBLOCK;
	return descriptor_for(handle);
}

ssize_t
et_file_write(int file, int64_t offset, const void *data, size_t len)
{
	return transfer_at(WRITING, file, offset, (void *)data, len);
}

int
et_file_truncate(int file, int64_t size)
{
	FILE_END_OF_FILE_INFO end = { .EndOfFile.QuadPart = size };
	return SetFileInformationByHandle(handle_of(file), FileEndOfFileInfo, &end, sizeof end)
	               ? 0
	               : et_system_failure();
}

int
et_file_identify(int file, struct et_file_identity *identity)
{
	BY_HANDLE_FILE_INFORMATION facts;
	if (!GetFileInformationByHandle(handle_of(file), &facts))
		return et_system_failure();
	identity->device = facts.dwVolumeSerialNumber;
	identity->number = (uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow;
	return 0;
}

/* Windows counts in units of 100 ns since 1601, which would overflow as nanoseconds. */
static int64_t
ns_of(FILETIME time)
{
	uint64_t ticks = (uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime;
	return (int64_t)((ticks - UINT64_C(116444736000000000)) * 100);
}

bool
et_file_version_of(const char *path, struct et_file_version *version)
{
	BY_HANDLE_FILE_INFORMATION facts;
	HANDLE handle = CreateFileA(path, 0, SHARE_ALL, NULL, OPEN_EXISTING, 0, NULL);
	if (handle == INVALID_HANDLE_VALUE)
		return false;
	bool known =
		GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &facts);
	CloseHandle(handle);
	if (known)
		*version = (struct et_file_version){
			facts.dwVolumeSerialNumber,
			(uint64_t)facts.nFileIndexHigh << 32 | facts.nFileIndexLow,
			(uint64_t)facts.nFileSizeHigh << 32 | facts.nFileSizeLow,
			ns_of(facts.ftLastWriteTime), ns_of(facts.ftCreationTime)
		};
	return known;
}
