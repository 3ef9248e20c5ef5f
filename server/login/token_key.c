#include "server/login/token_key.h"

#include <errno.h>
#include <fcntl.h>
#include <jose/b64.h>
#include <jose/openssl.h>
#include <limits.h>
#include <openssl/pem.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utf8proc.h>

/* RFC 7518, section 3.2: no shorter than the hash. */
enum { SECRET_MIN_BYTES = 32 };

enum { FILE_MAX_BYTES = 4096, SHA256_BLOCK_BYTES = 64 };

struct key_file {
    bool is_secret; /* for HS256, and not a public key */
    size_t size;
    unsigned char bytes[FILE_MAX_BYTES + 1];
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool token_is_plain_text(const unsigned char *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t length =
            utf8proc_iterate(bytes + at, (utf8proc_ssize_t)(size - at), &character);
        if (length < 0 || utf8proc_category(character) == UTF8PROC_CATEGORY_CC)
            return false;
        at += (size_t)length;
    }
    return true;
}

static void locate(const char *file, char path[PATH_MAX]) {
    const char *credentials = getenv("CREDENTIALS_DIRECTORY");
    if (file[0] != '/' && credentials && credentials[0] != '\0') {
        snprintf(path, PATH_MAX, "%s/%s", credentials, file);
        if (access(path, F_OK) == 0)
            return;
    }
    snprintf(path, PATH_MAX, "%s", file);
}

/* Returns an errno, or 0. Not stdio, which would leave a copy of the secret in a freed buffer. */
static int read_file(struct key_file *key, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    ssize_t count;
    key->size = 0;
    while ((count = read(file, key->bytes + key->size, sizeof key->bytes - key->size)) > 0)
        key->size += (size_t)count;
    int error = count < 0 ? errno : 0;
    close(file);
    return error;
}

static bool contains(const struct key_file *key, const char *text) {
    return memmem(key->bytes, key->size, text, strlen(text)) != NULL;
}

/* Takes off what editors add to text. Raw random bytes may begin or end the same way by chance, and
 * are left whole. */
static void trim(struct key_file *key) {
    size_t mark_size = strlen(BYTE_ORDER_MARK);
    size_t end = key->size;
    size_t start =
        end >= mark_size && memcmp(key->bytes, BYTE_ORDER_MARK, mark_size) == 0 ? mark_size : 0;
    while (end > start && (key->bytes[end - 1] == '\n' || key->bytes[end - 1] == '\r'))
        end--;
    if (key->is_secret && !token_is_plain_text(key->bytes + start, end - start))
        return;
    key->size = end - start;
    memmove(key->bytes, key->bytes + start, key->size);
}

/* These set `*jwk`, or return what is wrong and its cure. */

static const char *parse_secret(struct key_file *key, json_t **jwk) {
    /* Anybody who has a public key could sign with it as a secret. */
    if (contains(key, "-----BEGIN"))
        return "is a PEM key, not an HS256 secret; for a key pair set auth.token_algorithm to "
               "\"ES256\"";
    if (key->size < SECRET_MIN_BYTES)
        return "holds under 32 bytes, too few for HS256; make a secret with `openssl rand -hex 32`";

    /* José takes no secret over 1,024 bytes. HMAC would begin by hashing it (RFC 2104). */
    if (key->size > SHA256_BLOCK_BYTES) {
        crypto_hash_sha256(key->bytes, key->bytes, key->size);
        key->size = crypto_hash_sha256_BYTES;
    }
    *jwk = json_pack("{s:s, s:o}", "kty", "oct", "k", jose_b64_enc(key->bytes, key->size));
    return *jwk ? NULL : "does not fit in memory";
}

static const char *parse_public_key(const struct key_file *key, json_t **jwk) {
    if (contains(key, "PRIVATE KEY-----"))
        return "is a private key; give only the public half, from `openssl pkey -pubout`";

    BIO *source = BIO_new_mem_buf(key->bytes, (int)key->size);
    EVP_PKEY *parsed = source ? PEM_read_bio_PUBKEY(source, NULL, NULL, NULL) : NULL;
    char curve[32];
    if (parsed && EVP_PKEY_get_group_name(parsed, curve, sizeof curve, NULL) &&
        strcmp(curve, SN_X9_62_prime256v1) == 0)
        *jwk = jose_openssl_jwk_from_EVP_PKEY(NULL, parsed);
    EVP_PKEY_free(parsed);
    BIO_free(source);
    return *jwk ? NULL : "is not a P-256 public key; ES256 needs one as PEM (\"BEGIN PUBLIC KEY\")";
}

static const char *parse(struct key_file *key, json_t **jwk) {
    if (key->size > FILE_MAX_BYTES)
        return "is over 4096 bytes; it should hold one key and nothing else";
    if (key->size >= 4 && key->bytes[0] == 0xff && key->bytes[1] == 0xfe && key->bytes[3] == 0)
        return "is saved as UTF-16; save it as UTF-8";
    trim(key);
    return key->is_secret ? parse_secret(key, jwk) : parse_public_key(key, jwk);
}

json_t *token_key_read(const char *algorithm, const char *file, char *why, size_t why_size) {
    char path[PATH_MAX];
    locate(file, path);
    struct key_file key = {.is_secret = strcmp(algorithm, "HS256") == 0};
    json_t *jwk = NULL;
    int error = read_file(&key, path);
    const char *problem = error == 0 ? parse(&key, &jwk) : NULL;
    sodium_memzero(&key, sizeof key);
    if (error != 0)
        snprintf(why, why_size,
                 "auth.token_key_file: cannot read %s: %s; name a file that the server may read",
                 path, strerror(error));
    else if (problem)
        snprintf(why, why_size, "auth.token_key_file: %s %s", path, problem);
    return jwk;
}

void token_key_free(json_t *key) {
    const json_t *secret = json_object_get(key, "k");
    if (secret)
        sodium_memzero((char *)json_string_value(secret), json_string_length(secret));
    json_decref(key);
}
