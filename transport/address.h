/* IPv4 addresses as people write them: HOST:PORT. */
#ifndef TRANSPORT_ADDRESS_H
#define TRANSPORT_ADDRESS_H

#include "transport/transport.h"

enum { ADDRESS_TEXT_SIZE = sizeof "255.255.255.255:65535" };

/* The host is four decimal numbers or "localhost"; the port may be 0. Never blocks. */
bool address_parse(const char *text, struct address *address);

/* As address_parse, but the host may be any name, so this can block on the resolver. On failure
 * `cause` is a static phrase that says why. */
bool address_resolve(const char *text, struct address *address, const char **cause);

/* Returns `text`. */
const char *address_format(struct address address, char text[ADDRESS_TEXT_SIZE]);

bool address_is_loopback(struct address address);

#endif
