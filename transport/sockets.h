/* BSD sockets, or Winsock made to look like them. */
#ifndef TRANSPORT_SOCKETS_H
#define TRANSPORT_SOCKETS_H

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>

/* Each use of Winsock stands between these, which it counts. */
#define sockets_begin() ((void)WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}))
#define sockets_end() ((void)WSACleanup())

/* Winsock's own is not UTF-8. */
#undef gai_strerror
#define gai_strerror(error) "the name could not be looked up"
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#define sockets_begin() ((void)0)
#define sockets_end() ((void)0)
#endif

#endif
