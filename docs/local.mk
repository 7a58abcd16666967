EXTRA_DIST += %D%/demo %D%/Doxyfile %D%/Doxyfile.libev %D%/groups.sed %D%/reference.dox
EXTRA_DIST += %D%/check-reference

# The API reference. A public name with no description fails it.
.PHONY: docs
docs:
	rm -rf reference
	top_srcdir='$(abs_top_srcdir)' doxygen $(srcdir)/%D%/Doxyfile
	top_srcdir='$(abs_top_srcdir)' doxygen $(srcdir)/%D%/Doxyfile.libev
	$(srcdir)/%D%/check-reference reference/xml reference/libev/xml
	@echo 'See $(abs_builddir)/reference/index.html'

# Every page and figure ships.
dist-hook:
	cd $(srcdir) && for file in %D%/*.md %D%/*.svg; do \
		test ! -f "$$file" || cp -pf "$$file" '$(abs_builddir)/$(distdir)/%D%' || exit; \
	done

if SAMPLES
include %D%/examples/local.mk
noinst_PROGRAMS = $(EXAMPLES) $(EXAMPLE_TOOLS)
TESTS += $(EXAMPLES)
if PYTHON
TESTS += test/examples.py
endif
endif
EXTRA_DIST += test/examples.py

demo_root = $(abs_builddir)/demo
.PHONY: demo
demo: all
	@$(MAKE) $(AM_MAKEFLAGS) bench/core/event bench/io/event
	@$(MAKE) $(AM_MAKEFLAGS) install DESTDIR='$(demo_root)' >demo.log 2>&1 || { cat demo.log; false; }
	@CC='$(CC) $(CFLAGS)' $(srcdir)/%D%/demo '$(demo_root)' '$(libdir)' '$(pkgconfigdir)'

clean-local:
	rm -rf '$(demo_root)' demo.log reference
