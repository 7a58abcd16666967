int
glob(const char *pattern, int flags, void *on_error, glob_t *found)
{
	WIN32_FIND_DATAA entry;
	HANDLE search = FindFirstFileA(pattern, &entry);
	int folder_len = (int)(file_name_of(pattern) - pattern);
	found->gl_pathc = 0;
	for (bool more = search != INVALID_HANDLE_VALUE; more;
	     more = FindNextFileA(search, &entry)) {
		ck_assert_uint_lt(found->gl_pathc, COUNT(found->gl_pathv));
		ck_assert_int_gt(asprintf(&found->gl_pathv[found->gl_pathc++], "%.*s%s", folder_len,
		                          pattern, entry.cFileName),
		                 0);
	}
	FindClose(search);
	return found->gl_pathc == 0;
}

void
globfree(glob_t *found)
{
	while (found->gl_pathc > 0)
		free(found->gl_pathv[--found->gl_pathc]);
}

char *
mkdtemp(char *pattern)
{
	char *name = pattern + strlen(pattern) - 6;
	for (unsigned number = GetCurrentProcessId() << 8;; number++) {
		snprintf(name, 7, "%06x", number & 0xffffff);
		if (mkdir(pattern) == 0)
			return pattern;
		if (errno != EEXIST)
			return NULL;
	}
}

ssize_t
pread(int fd, void *out, size_t len, int64_t offset)
{
	int64_t position = _telli64(fd);
	ssize_t got = _lseeki64(fd, offset, SEEK_SET) < 0 ? -1 : _read(fd, out, (unsigned)len);
	_lseeki64(fd, position, SEEK_SET);
	return got;
}

ssize_t
pwrite(int fd, const void *data, size_t len, int64_t offset)
{
	int64_t position = _telli64(fd);
	ssize_t put = _lseeki64(fd, offset, SEEK_SET) < 0 ? -1 : _write(fd, data, (unsigned)len);
	_lseeki64(fd, position, SEEK_SET);
	return put;
}
