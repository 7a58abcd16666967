TESTS += %D%/tarball %D%/headers %D%/consumers %D%/man_pages %D%/uninstall \
	%D%/race_detector %D%/socket_wrapper
EXTRA_DIST += %D%/tarball %D%/headers %D%/consumers %D%/consumer/CMakeLists.txt \
	%D%/consumer/configure.ac %D%/consumer/core.c %D%/consumer/ev.c %D%/consumer/extra.c \
	%D%/consumer/mbedtls.c %D%/consumer/openssl.c %D%/consumer/pthreads.c \
	%D%/man_pages %D%/uninstall %D%/race_detector %D%/socket_wrapper \
	%D%/hosted/common.sh %D%/hosted/counter.c %D%/hosted/lookup.c

# An install takes the libraries away while it relinks them, so it comes after the last program
# is linked and before the first test runs.
check_SCRIPTS = %D%/staged
%D%/staged: $(lib_LTLIBRARIES) $(PROGRAMS) $(check_PROGRAMS) $(HEADERS) $(DATA) $(bin_SCRIPTS)
	$(AM_V_GEN)rm -rf %D%/root && $(MKDIR_P) %D% && \
		{ $(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(abs_builddir)/%D%/root' >$@.tmp 2>&1 || \
			{ cat $@.tmp; false; }; } && mv $@.tmp $@
CLEANFILES += %D%/staged

.PHONY: clean-staged
clean-local: clean-staged
clean-staged:
	rm -rf %D%/root
