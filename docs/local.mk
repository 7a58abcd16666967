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

# Man pages. A tarball has them ready-made, and so needs no Python.
EXTRA_DIST += %D%/man_pages.py %D%/man3
man_parts = libevent
if LIBEV
man_parts += libev
endif
man_pages = made=%D%/man3; test -d $$made || made=$(srcdir)/%D%/man3; \
	for part in $(man_parts); do ls $$made/$$part/*.3; done

%D%/man3: $(event2_HEADERS) include/eventail.h include/ev.h %D%/man_pages.py configure.ac
	$(AM_V_GEN)rm -rf $@ $@.tmp && $(MKDIR_P) %D% && \
		python3 $(srcdir)/%D%/man_pages.py $(PACKAGE_VERSION) $(srcdir)/include $@.tmp && mv $@.tmp $@

all-local: %D%/man3

install-data-local: %D%/man3
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man3'
	@$(INSTALL_DATA) $$($(man_pages)) '$(DESTDIR)$(mandir)/man3'

uninstall-local: %D%/man3
	@pages=$$({ $(man_pages); } | sed 's|.*/||'); \
		test ! -d '$(DESTDIR)$(mandir)/man3' || { cd '$(DESTDIR)$(mandir)/man3' && rm -f $$pages; }

maintainer-clean-local:
	rm -rf %D%/man3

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
