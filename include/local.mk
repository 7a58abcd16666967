nodist_event2_HEADERS = %D%/event2/event-config.h
BUILT_SOURCES += %D%/event2/event-config.h
CLEANFILES += %D%/event2/event-config.h

# Programs see configure's findings under the prefix EVENT__.
%D%/event2/event-config.h: config.h
	$(AM_V_GEN)$(MKDIR_P) $(@D) && { \
		echo '/* How this copy of Eventail was configured. Made from config.h. */'; \
		echo '#ifndef EVENT2_EVENT_CONFIG_H_INCLUDED_'; \
		echo '#define EVENT2_EVENT_CONFIG_H_INCLUDED_'; \
		$(SED) -n 's/^#define \([A-Z]\)/#define EVENT__\1/p' config.h; \
		echo '#endif'; \
	} >$@
