#include "server/http/certificate.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/util/credential.h"
#include "server/util/log.h"

enum { CERTIFICATE, KEY, FILE_COUNT, FILE_BYTES_MAX = 1024 * 1024 };

struct key_pair {
    gnutls_certificate_credentials_t credentials;
    unsigned users;
};

struct certificate {
    char paths[FILE_COUNT][PATH_MAX];
    struct stat files[FILE_COUNT]; /* as last read, or all zeros */
    struct key_pair *pair;
};

void key_pair_release(struct key_pair *pair) {
    if (!pair || --pair->users > 0)
        return;
    gnutls_certificate_free_credentials(pair->credentials);
    free(pair);
}

/* The status time changes with the contents, and also when a file is made readable. */
static bool have_files_changed(struct certificate *certificate) {
    bool have_changed = false;
    for (int i = 0; i < FILE_COUNT; i++) {
        struct stat now, *before = &certificate->files[i];
        if (stat(certificate->paths[i], &now) != 0)
            now = (struct stat){0};
        have_changed |= now.st_ino != before->st_ino || now.st_size != before->st_size ||
                        memcmp(&now.st_ctim, &before->st_ctim, sizeof now.st_ctim) != 0;
        *before = now;
    }
    return have_changed;
}

/* GnuTLS would say neither which file it cannot read nor why. */
static bool is_readable(const struct certificate *certificate, int file, const char *outcome) {
    static const char *const settings[] = {"web.certificate_file", "web.key_file"};
    const struct stat *status = &certificate->files[file];
    const char *cause = access(certificate->paths[file], R_OK) != 0 ? strerror(errno)
                        : !S_ISREG(status->st_mode) || status->st_size > FILE_BYTES_MAX
                            ? "it is not a file of up to 1 MiB"
                            : NULL;
    if (cause)
        log_error("%s: cannot read %s: %s%s", settings[file], certificate->paths[file], cause,
                  outcome);
    return !cause;
}

/* False after logging why, and `outcome`. */
static bool load(struct certificate *certificate, const char *outcome) {
    if (!is_readable(certificate, CERTIFICATE, outcome) || !is_readable(certificate, KEY, outcome))
        return false;
    struct key_pair *pair = calloc(1, sizeof *pair);
    if (!pair || gnutls_certificate_allocate_credentials(&pair->credentials) < 0) {
        log_error("web.certificate_file: out of memory%s", outcome);
        free(pair);
        return false;
    }
    pair->users = 1;
    int error =
        gnutls_certificate_set_x509_key_file(pair->credentials, certificate->paths[CERTIFICATE],
                                             certificate->paths[KEY], GNUTLS_X509_FMT_PEM);
    if (error < 0)
        log_error("web.certificate_file: %s and %s must be a certificate and its unencrypted key, "
                  "as PEM (%s)%s",
                  certificate->paths[CERTIFICATE], certificate->paths[KEY], gnutls_strerror(error),
                  outcome);
    key_pair_release(error < 0 ? pair : certificate->pair);
    if (error >= 0)
        certificate->pair = pair;
    return error >= 0;
}

struct certificate *certificate_open(const char *certificate_path, const char *key_path) {
    struct certificate *certificate = calloc(1, sizeof *certificate);
    if (!certificate) {
        log_error("web.certificate_file: out of memory");
        return NULL;
    }
    credential_locate(certificate_path, certificate->paths[CERTIFICATE]);
    credential_locate(key_path, certificate->paths[KEY]);
    have_files_changed(certificate);
    if (load(certificate, ""))
        return certificate;
    free(certificate);
    return NULL;
}

void certificate_close(struct certificate *certificate) {
    if (certificate)
        key_pair_release(certificate->pair);
    free(certificate);
}

struct key_pair *certificate_present(struct certificate *certificate, gnutls_session_t session) {
    if (have_files_changed(certificate) && load(certificate, "; the last good pair stays in use"))
        log_announce("web.certificate_file: reloaded %s", certificate->paths[CERTIFICATE]);
    gnutls_credentials_set(session, GNUTLS_CRD_CERTIFICATE, certificate->pair->credentials);
    certificate->pair->users++;
    return certificate->pair;
}
