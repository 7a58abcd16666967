/* Windows has no dup2 of a socket, but it does give a closed socket's handle to a new one, which is
 * what the tests use dup2 for. This relies on two things in Wine: a new handle is the lowest free
 * one, and WSADuplicateSocket puts a handle for WSASocket in dwServiceFlags3. */
#include "support/sockets.h"

static bool is_filler[4096];

/* The fillers stay, or a test with many numbers would make them again and again. */
static void
free_only(int number)
{
	ck_assert_int_lt(number, COUNT(is_filler));
	if (closesocket(number) != 0 && is_filler[number])
		CloseHandle(LongToHandle(number));
	int taken;
	while ((taken = HandleToLong(CreateEventA(NULL, FALSE, FALSE, NULL))) < number)
		is_filler[taken] = true;
	ck_assert_int_eq(taken, number);
	is_filler[number] = false;
	CloseHandle(LongToHandle(number));
}

int
posix_dup2(int fd, int number)
{
	WSAPROTOCOL_INFOW original;
	HANDLE self = GetCurrentProcess(), copy;
	if (fd == number)
		return number;
	if (WSADuplicateSocketW(fd, GetCurrentProcessId(), &original) != 0)
		skip_for_lack_of("one range of numbers for files and sockets");
	CloseHandle(ULongToHandle(original.dwServiceFlags3));
	free_only(number);
	ck_assert(DuplicateHandle(self, LongToHandle(fd), self, &copy, 0, FALSE,
	                          DUPLICATE_SAME_ACCESS));
	original.dwServiceFlags3 = HandleToULong(copy);
	return with_errno(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO,
	                             &original, 0, WSA_FLAG_OVERLAPPED));
}
