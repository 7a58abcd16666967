noinst_LTLIBRARIES += %D%/librpc.la
%C%_librpc_la_SOURCES = %D%/client.c %D%/hooks.c %D%/hooks.h %D%/path.c %D%/path.h \
	%D%/server.c %D%/tag.c %D%/tag.h

# The generator is installed as one file, with the C that it copies into its output inside it.
bin_SCRIPTS = event_rpcgen.py
CLEANFILES += event_rpcgen.py
EXTRA_DIST += %D%/event_rpcgen.py %D%/rpcgen_runtime.h
event_rpcgen.py: %D%/event_rpcgen.py %D%/rpcgen_runtime.h
	$(AM_V_GEN){ \
		$(SED) '/^# The build puts the text/,$$d' $(srcdir)/%D%/event_rpcgen.py && \
		printf 'RUNTIME = r"""' && cat $(srcdir)/%D%/rpcgen_runtime.h && echo '"""' && \
		$(SED) '1,/^RUNTIME = /d' $(srcdir)/%D%/event_rpcgen.py; \
	} >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

# For tests and benchmarks: X.rpc gives X.gen.c and X.gen.h.
SUFFIXES = .rpc .gen.c
.rpc.gen.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PYTHON3) event_rpcgen.py --quiet $< $@
