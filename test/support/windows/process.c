/* support/process.h under Wine, where the peers are programs of its host. Wine gives no handle or
 * pipe for those. So a thread waits for the peer, and its output goes through a file. */
#include "support/process.h"

enum { MAX_ARGUMENTS = 32 };

/* A test has one peer at a time. */
static HANDLE waiter;

/* Returns the exit code, or 255 if a signal ended it. `argv` ends in NULL. */
static int
run_on_host(const char *const argv[])
{
	LONG(WINAPI * spawn)
	(const char *const argv[], int wait) =
		(void *)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
	if (spawn == NULL)
		skip_for_lack_of("a Unix shell");
	return spawn(argv, true);
}

static int
run_script(const char *script, const char *argument)
{
	return run_on_host((const char *[]){ "/bin/sh", "-c", script, "sh", argument, NULL });
}

FILE *
output_of_host_command(const char *command)
{
	char path[32], *line;
	snprintf(path, sizeof path, "output-%lu", GetCurrentProcessId());
	ck_assert_int_gt(asprintf(&line, "%s >%s", command, path), 0);
	ck_assert_int_eq(run_script(line, NULL), 0);
	free(line);
	return fopen(path, "rbD");
}

bool
have_program(const char *name)
{
	if (run_script("PATH=/usr/sbin:$PATH; command -v \"$1\" >/dev/null", name) != 0)
		skip_for_lack_of(name);
	return true;
}

static DWORD WINAPI
wait_for_peer(void *argv)
{
	return run_on_host(argv);
}

void
process_start(struct process *process, const char *const argv[])
{
	static const char script[] = "exec </dev/null >\"$1\" 2>&1; echo $$ >\"$2\"; shift 2\n"
				     "PATH=/usr/sbin:$PATH exec setpriv --pdeathsig KILL \"$@\"";
	char output_path[32], pid_path[32];
	const char *command[MAX_ARGUMENTS] = {
		"/bin/sh", "-c", script, "sh", output_path, pid_path
	};
	for (int i = 6; *argv != NULL; i++) {
		ck_assert_int_lt(i, MAX_ARGUMENTS - 1);
		command[i] = *argv++;
	}
	ck_assert_ptr_null(waiter);
	snprintf(output_path, sizeof output_path, "peer-%lu.txt", GetCurrentProcessId());
	snprintf(pid_path, sizeof pid_path, "peer-%lu.pid", GetCurrentProcessId());
	*process = (struct process){ .output_fd = open(output_path,
		                                       O_RDONLY | O_CREAT | O_TEMPORARY, 0600) };
	int pid_file = open(pid_path, O_RDWR | O_CREAT | O_TRUNC | O_TEMPORARY, 0600);
	waiter = CreateThread(NULL, 0, wait_for_peer, command, 0, NULL);
	ck_assert(process->output_fd >= 0 && pid_file >= 0 && waiter != NULL);

	/* Once the shell has written this, it has its own copy of the arguments. */
	char pid[16] = "";
	while (pread(pid_file, pid, sizeof pid - 1, 0) <= 0)
		Sleep(1);
	close(pid_file);
	process->pid = atoi(pid);
	ck_assert_int_gt(process->pid, 1);
}

static bool
reap(struct process *process, DWORD ms)
{
	if (process->pid == 0)
		return true;
	bool ended = WaitForSingleObject(waiter, ms) == WAIT_OBJECT_0;
	ck_assert_int_ge(pread(process->output_fd, process->output, sizeof process->output - 1, 0),
	                 0);
	if (ended) {
		DWORD code;
		ck_assert(GetExitCodeThread(waiter, &code) && CloseHandle(waiter));
		waiter = NULL;
		close(process->output_fd);
		process->status = W_EXITCODE((int)code, 0);
		process->pid = 0;
	}
	return ended;
}

bool
process_ended(struct process *process)
{
	return reap(process, 0);
}

void
process_stop(struct process *process)
{
	if (process_ended(process))
		return;
	char pid[16];
	snprintf(pid, sizeof pid, "%d", (int)process->pid);
	run_script("kill -KILL \"$1\"", pid);
	ck_assert(reap(process, INFINITE));
}
