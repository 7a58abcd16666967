lib_dns_libdns_la_SOURCES += \
	%D%/addrconfig.c \
	%D%/addrconfig.h \
	%D%/addresses.c \
	%D%/addresses.h \
	%D%/base.c \
	%D%/base.h \
	%D%/cache.c \
	%D%/cache.h \
	%D%/compat.c \
	%D%/config.c \
	%D%/config_file.c \
	%D%/config_file.h \
	%D%/getaddrinfo.c \
	%D%/getaddrinfo.h \
	%D%/health.c \
	%D%/health.h \
	%D%/host_lookup.c \
	%D%/host_lookup.h \
	%D%/hosts.c \
	%D%/hosts.h \
	%D%/hosts_files.c \
	%D%/hosts_files.h \
	%D%/nameserver.c \
	%D%/nameserver.h \
	%D%/options.c \
	%D%/options.h \
	%D%/query.c \
	%D%/query.h \
	%D%/records.c \
	%D%/records.h \
	%D%/resolv_conf.c \
	%D%/resolv_conf.h \
	%D%/resolve.c \
	%D%/retry.c \
	%D%/retry.h \
	%D%/search.c \
	%D%/search.h \
	%D%/srv.c \
	%D%/tcp.c \
	%D%/tcp.h \
	%D%/udp.c \
	%D%/udp.h \
	%D%/watch.c \
	%D%/watch.h
if WINDOWS
lib_dns_libdns_la_SOURCES += %D%/windows.c
endif
