/* A client socket over a transport of the caller's choice: an impaired one in nestsim, a simulated
 * one in tests. Not part of the public interface. */
#ifndef CLIENT_SOCKET_TRANSPORT_H
#define CLIENT_SOCKET_TRANSPORT_H

#include "client/nestclient.h"
#include "transport/transport.h"

/* The socket owns the transport from here on, even if this fails, and takes all of its events. It
 * has room for a client on each link. NULL when out of memory. */
struct nest_socket *nest_socket_adopt(struct transport *transport);

/* Loses a client's link with no goodbye, as a fault of the network would. */
void nc_reconnect_cut_link(struct nest_client *client);

/* For which the server has said that it sent no snapshot on purpose. */
uint64_t nc_client_skipped_ticks(const struct nest_client *client);

struct address nc_connection_server(const struct nest_client *client);

/* True while the server that was asked for has yet to open the link. It has been sent no Join, so
 * the client can be dropped with nothing left behind. */
bool nc_connection_is_unanswered(const struct nest_client *client);

#endif
