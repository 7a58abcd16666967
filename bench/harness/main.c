/* The command line of every benchmark program, and the ways in which a run ends. */
#include "bench.h"
#include "run.h"

#include <dlfcn.h>
#include <errno.h>
#include <getopt.h>
#include <link.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_WORKLOADS = 256, EXIT_USAGE = 2, EXIT_SKIPPED = 77 };

struct bench_run bench_run = { .budget_ns = 200000000 };

static const struct bench_workload *workloads[MAX_WORKLOADS];
static size_t workload_count;

void
bench_register(const struct bench_workload *table, size_t count)
{
	bench_check(workload_count + count <= MAX_WORKLOADS);
	for (size_t i = 0; i < count; i++)
		workloads[workload_count++] = &table[i];
}

void
bench_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: failed: %s (errno: %s)\n", file, line, condition, strerror(errno));
	exit(EXIT_FAILURE);
}

void
bench_skip(const char *reason)
{
	fprintf(stderr, "%s\n", reason);
	exit(EXIT_SKIPPED);
}

void
bench_finish(void)
{
	bench_check(bench_run.unit != NULL);
	printf("%s %.2f %s\n", bench_run.name, bench_run.value, bench_run.unit);
	exit(EXIT_SUCCESS);
}

void
bench_need_function(const char *name)
{
	if (dlsym(RTLD_DEFAULT, name) == NULL)
		bench_skip("this library lacks the feature");
}

const char *
bench_need_program(const char *name)
{
	static const char *const folders[] = { "/usr/local/sbin", "/usr/local/bin", "/usr/sbin",
		                               "/usr/bin" };
	for (size_t i = 0; i < BENCH_COUNT(folders); i++) {
		char *path;
		bench_check(asprintf(&path, "%s/%s", folders[i], name) > 0);
		if (access(path, X_OK) == 0)
			return path;
		free(path);
	}
	bench_skip("a program that it needs is not installed");
}

static bool
same_file(const char *one, const char *other)
{
	struct stat a, b;
	return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

struct origin {
	const char *folder;
	int libraries;
};

static int
check_library(struct dl_phdr_info *library, size_t size, void *arg)
{
	struct origin *origin = arg;
	const char *file = strrchr(library->dlpi_name, '/');
	if (file == NULL || strncmp(file, "/libev", strlen("/libev")) != 0)
		return 0;

	char wanted[4096];
	snprintf(wanted, sizeof(wanted), "%s%s", origin->folder, file);
	if (!same_file(wanted, library->dlpi_name)) {
		fprintf(stderr, "%s is loaded in place of %s\n", library->dlpi_name, wanted);
		exit(EXIT_FAILURE);
	}
	origin->libraries++;
	return 0;
}

/* Fails unless every libevent or libev library in this process came from the folder. */
static void
check_origin(const char *folder)
{
	struct origin origin = { folder, 0 };
	dl_iterate_phdr(check_library, &origin);
	bench_check(origin.libraries > 0);
}

static int
usage(const char *program)
{
	fprintf(stderr,
	        "usage: %s [-t SECONDS] [-e DIR | -s DIR] [WORKLOAD]\n"
	        "Measures one workload, or lists them all.\n"
	        "  -t  CPU time to measure for\n"
	        "  -e  fail unless running on Eventail, from DIR\n"
	        "  -s  fail unless running on the system's library, from DIR\n",
	        program);
	return EXIT_USAGE;
}

static _Noreturn void
run(const struct bench_workload *workload)
{
	bench_run.name = workload->name;
	bench_run.measured = getpid();
	signal(SIGPIPE, SIG_IGN);
	bench_pin();
	workload->run(workload);
	bench_finish();
}

int
main(int argc, char **argv)
{
	for (int option; (option = getopt(argc, argv, "t:e:s:")) != -1;) {
		switch (option) {
		case 't':
			bench_run.budget_ns = (int64_t)(strtod(optarg, NULL) * 1e9);
			break;
		case 'e':
			check_origin(optarg);
			break;
		case 's':
			check_origin(optarg);
			bench_check(dlsym(RTLD_DEFAULT, "eventail_version") == NULL);
			break;
		default:
			return usage(argv[0]);
		}
	}
	if (argc - optind > 1 || bench_run.budget_ns <= 0)
		return usage(argv[0]);

	const char *wanted = argv[optind];
	for (size_t i = 0; i < workload_count; i++) {
		if (wanted == NULL)
			puts(workloads[i]->name);
		else if (strcmp(wanted, workloads[i]->name) == 0)
			run(workloads[i]);
	}
	if (wanted == NULL)
		return EXIT_SUCCESS;
	fprintf(stderr, "%s has no workload named %s\n", argv[0], wanted);
	return EXIT_USAGE;
}
