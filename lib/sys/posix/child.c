#include "sys/child.h"

#include <sys/wait.h>

bool
et_child_take_change(struct et_child_change *change)
{
	int status;
	pid_t pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED);
	if (pid <= 0)
		return false;
	*change = (struct et_child_change){ pid, status, WIFEXITED(status) || WIFSIGNALED(status) };
	return true;
}
