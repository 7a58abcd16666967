EXTRA_DIST += %D%/run %D%/report.py

coverage:
	+$(srcdir)/%D%/run
