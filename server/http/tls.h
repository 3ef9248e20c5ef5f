/* A TLS session whose handshake is over, read and written as if it were a non-blocking socket. */
#ifndef SERVER_HTTP_TLS_H
#define SERVER_HTTP_TLS_H

#include <gnutls/gnutls.h>

struct tls_stream {
    gnutls_session_t session;
    int socket;
    unsigned reads_left;
};

/* The stream must stay where it is for as long as the session lasts. */
void tls_take_over(struct tls_stream *stream, gnutls_session_t session, int socket);

/* As recv and send, on a tls_stream. What was sent may still be in the session, so go on sending,
 * even if that is nothing. */
ssize_t tls_receive(void *context, void *bytes, size_t size);
ssize_t tls_send(void *context, const void *bytes, size_t size);

#endif
