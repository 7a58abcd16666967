EXTRA_DIST += %D%/run

check-valgrind:
	$(MAKE) $(AM_MAKEFLAGS) check-programs LOG_COMPILER='$(abs_srcdir)/%D%/run'
