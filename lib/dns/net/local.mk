lib_dns_libdns_la_SOURCES += \
	%D%/peer.c \
	%D%/peer.h \
	%D%/socket.c \
	%D%/socket.h \
	%D%/tcp.c \
	%D%/tcp.h \
	%D%/udp.c \
	%D%/udp.h
