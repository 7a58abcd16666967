/* The part of posix.h that deals with files. Under Wine, /tmp is the host's. */
#ifndef TEST_SUPPORT_WINDOWS_FILES_H
#define TEST_SUPPORT_WINDOWS_FILES_H

typedef struct {
	size_t gl_pathc;
	char *gl_pathv[8];
} glob_t;

int glob(const char *pattern, int flags, void *on_error, glob_t *found);
void globfree(glob_t *found);
char *mkdtemp(char *pattern);
ssize_t pread(int fd, void *out, size_t len, int64_t offset);
ssize_t pwrite(int fd, const void *data, size_t len, int64_t offset);

/* Runs the command to its end in the shell of Wine's host, and fails the test if it fails. */
FILE *output_of_host_command(const char *command);

#undef popen
#undef pclose
#define popen(command, mode) output_of_host_command(command)
#define pclose fclose

#endif
