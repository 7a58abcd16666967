/* Other programs as peers: servers that run beside a test, and clients that run to their end.
 * A program is killed if the test's process dies first. */
#ifndef TEST_SUPPORT_PROCESS_H
#define TEST_SUPPORT_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

struct process {
	pid_t pid;
	int output_fd;
	int status;           /* From waitpid, once it has ended. */
	char output[1 << 16]; /* The start of its stdout and stderr together, so far. */
};

/* Takes a full path, or a name to find in PATH and /usr/sbin. If the program is absent, says that
 * the test is skipped. */
bool have_program(const char *name);

/* For a test that starts its own program again. */
const char *own_program_path(void);

/* `argv` ends in NULL. The program's stdin is empty. */
void process_start(struct process *process, const char *const argv[]);

/* Collects output without waiting. Made for RUN_UNTIL(process_ended(&client)). */
bool process_ended(struct process *process);

/* Kills it, unless it has ended, and waits for it. */
void process_stop(struct process *process);

#endif
