lib_dns_libdns_la_SOURCES += \
	%D%/addresses.c \
	%D%/addresses.h \
	%D%/base.c \
	%D%/base.h \
	%D%/cache.c \
	%D%/cache.h \
	%D%/channel.c \
	%D%/channel.h \
	%D%/compat.c \
	%D%/config.c \
	%D%/connection.c \
	%D%/getaddrinfo.c \
	%D%/getaddrinfo.h \
	%D%/hosts.c \
	%D%/hosts.h \
	%D%/nameserver.c \
	%D%/nameserver.h \
	%D%/options.c \
	%D%/options.h \
	%D%/query.c \
	%D%/query.h \
	%D%/resolve.c \
	%D%/search.c \
	%D%/search.h \
	%D%/transport.c \
	%D%/transport.h
