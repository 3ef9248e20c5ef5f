/* A TLS certificate and its key, read again whenever either file changes. One thread at a time. */
#ifndef SERVER_HTTP_CERTIFICATE_H
#define SERVER_HTTP_CERTIFICATE_H

#include <gnutls/gnutls.h>

struct certificate;
struct key_pair; /* one reading of the two files, which lasts while any session has it */

/* Both are PEM, and may be one file. NULL after logging why. */
struct certificate *certificate_open(const char *certificate_path, const char *key_path);
void certificate_close(struct certificate *certificate);

/* Gives a new session the last pair that was good. Release that once the session is gone. */
struct key_pair *certificate_present(struct certificate *certificate, gnutls_session_t session);
void key_pair_release(struct key_pair *pair);

#endif
