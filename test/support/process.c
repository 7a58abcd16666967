#include "support/process.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __linux__
#include <sys/prctl.h>
#endif

#include "support/test.h"

static bool
find_program(const char *name, char path[PATH_MAX])
{
	if (name[0] == '/') {
		snprintf(path, PATH_MAX, "%s", name);
		return access(path, X_OK) == 0;
	}
	char folders[PATH_MAX], *rest = folders;
	const char *usual = getenv("PATH");
	snprintf(folders, sizeof folders, "/usr/sbin:%s", usual ? usual : "");
	while (rest != NULL) {
		snprintf(path, PATH_MAX, "%s/%s", strsep(&rest, ":"), name);
		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}

bool
have_program(const char *name)
{
	char path[PATH_MAX];
	bool found = find_program(name, path);
	if (!found)
		fprintf(stderr, "skipped: %s needs %s, which is not installed\n", tcase_name(),
		        name);
	return found;
}

/* Under valgrind, the link leads to valgrind but reads as this program. */
const char *
own_program_path(void)
{
	static char path[PATH_MAX];
	SKIP_OFF_LINUX("/proc");
	ck_assert_int_gt(readlink("/proc/self/exe", path, sizeof path - 1), 0);
	return path;
}

void
process_start(struct process *process, const char *const argv[])
{
	char path[PATH_MAX];
	int output[2];
	ck_assert_msg(find_program(argv[0], path), "%s is not installed", argv[0]);
	ck_assert_int_eq(pipe2(output, O_CLOEXEC), 0);
	*process = (struct process){ .pid = fork(), .output_fd = output[0] };
	ck_assert_int_ge(process->pid, 0);
	if (process->pid == 0) {
#ifdef __linux__
		prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		dup2(output[1], STDERR_FILENO);
		execv(path, (char *const *)argv);
		_exit(127);
	}
	close(output[1]);
	fcntl(output[0], F_SETFL, O_NONBLOCK);
}

static void
collect_output(struct process *process)
{
	char piece[4096];
	for (ssize_t got; (got = read(process->output_fd, piece, sizeof piece)) > 0;) {
		size_t len = strlen(process->output);
		snprintf(process->output + len, sizeof process->output - len, "%.*s", (int)got,
		         piece);
	}
}

static bool
reap(struct process *process, int wait_flags)
{
	if (process->pid == 0)
		return true;
	bool ended = waitpid(process->pid, &process->status, wait_flags) == process->pid;
	collect_output(process);
	if (ended) {
		close(process->output_fd);
		process->pid = 0;
	}
	return ended;
}

bool
process_ended(struct process *process)
{
	return reap(process, WNOHANG);
}

void
process_stop(struct process *process)
{
	if (process->pid != 0)
		kill(process->pid, SIGKILL);
	ck_assert(reap(process, 0));
}
