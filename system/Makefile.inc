udevrulesdir = $(prefix)/lib/udev/rules.d
dist_udevrules_DATA = system/60-tracekeep.rules
sysusersdir = $(prefix)/lib/sysusers.d
dist_sysusers_DATA = system/tracekeep.conf
dist_pkgdata_DATA = system/tracekeep.ini system/tracekeep-gdb.py
unitdir = $(prefix)/lib/systemd/system
unit_DATA = system/tracekeep.service
EXTRA_DIST += system/tracekeep.service.in
CLEANFILES += system/tracekeep.service

system/tracekeep.service: system/tracekeep.service.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed 's|[@]bindir@|$(bindir)|' $< >$@

completiondir = $(datadir)/bash-completion/completions
completion_DATA = system/completion/tracekeep
EXTRA_DIST += system/tracekeep.bash
CLEANFILES += $(completion_DATA)

system/completion/tracekeep: system/tracekeep.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp -f $< $@

# The manual pages are the program's own help, so a build that cannot run it has none.
EXTRA_DIST += system/manual.awk
if NATIVE
man1_MANS = system/man/tracekeep.1
CLEANFILES += system/man/*.1

system/man/tracekeep.1: tracekeep$(EXEEXT) system/manual.awk
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	for command in $$(./tracekeep --help | sed -n 's/^  \([a-z-]*\) .*/\1/p') ''; do \
		./tracekeep $$command --help | $(AWK) -f $(srcdir)/system/manual.awk -v command=$$command \
			-v version=$(VERSION) -v docdir='$(docdir)' >$(@D)/tracekeep$${command:+-}$$command.1 || exit; \
	done

install-data-hook: system/man/tracekeep.1
	$(INSTALL_DATA) system/man/tracekeep-*.1 '$(DESTDIR)$(man1dir)'

uninstall-hook:
	rm -f '$(DESTDIR)$(man1dir)'/tracekeep-*.1
endif
