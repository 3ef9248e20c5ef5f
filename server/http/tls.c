#include "server/http/tls.h"

#include <errno.h>
#include <sys/socket.h>

/* A record takes two reads. This many bounds the work, however small a client makes them. */
enum { READS_MAX = 64 };

static ssize_t pull(gnutls_transport_ptr_t context, void *bytes, size_t size) {
    struct tls_stream *stream = context;
    errno = EAGAIN;
    if (stream->reads_left == 0)
        return -1;
    stream->reads_left--;
    return recv(stream->socket, bytes, size, 0);
}

/* With the transport's own flags. */
static ssize_t push(gnutls_transport_ptr_t context, const void *bytes, size_t size) {
    return send(((struct tls_stream *)context)->socket, bytes, size, MSG_NOSIGNAL | MSG_EOR);
}

void tls_take_over(struct tls_stream *stream, gnutls_session_t session, int socket) {
    *stream = (struct tls_stream){.session = session, .socket = socket};
    gnutls_transport_set_ptr(session, stream);
    gnutls_transport_set_pull_function(session, pull);
    gnutls_transport_set_push_function(session, push);
}

static ssize_t fail(ssize_t error) {
    errno = error == GNUTLS_E_AGAIN || error == GNUTLS_E_INTERRUPTED ? EAGAIN : EPROTO;
    return -1;
}

/* An end or an error that comes behind some data is met again by the next call. */
ssize_t tls_receive(void *context, void *bytes, size_t size) {
    struct tls_stream *stream = context;
    size_t total = 0;
    ssize_t count = 0;
    stream->reads_left = READS_MAX;
    while (total < size &&
           (count = gnutls_record_recv(stream->session, (char *)bytes + total, size - total)) > 0)
        total += (size_t)count;
    return total > 0 || count == 0 ? (ssize_t)total : fail(count);
}

/* A record cannot be taken back, so the session keeps what the kernel has no room for. */
ssize_t tls_send(void *context, const void *bytes, size_t size) {
    gnutls_session_t session = ((struct tls_stream *)context)->session;
    ssize_t result = gnutls_record_check_corked(session) > 0 ? gnutls_record_uncork(session, 0) : 0;
    if (result < 0 || size == 0)
        return result < 0 ? fail(result) : 0;
    gnutls_record_cork(session);
    result = gnutls_record_send(session, bytes, size);
    if (result >= 0)
        result = gnutls_record_uncork(session, 0);
    return result >= 0 || result == GNUTLS_E_AGAIN ? (ssize_t)size : fail(result);
}
