/* José checks the signature and nothing more. It goes by whichever algorithm the token names, so
 * it is shown only tokens that name ours. */
#include "server/login/token.h"

#include <errno.h>
#include <fcntl.h>
#include <jose/b64.h>
#include <jose/jws.h>
#include <jose/openssl.h>
#include <limits.h>
#include <openssl/pem.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <utf8proc.h>

#include "server/util/credential.h"

/* RFC 7518, section 3.2: no shorter than the hash. */
enum { SECRET_MIN_BYTES = 32 };

enum { FILE_MAX_BYTES = 4096, SHA256_BLOCK_BYTES = 64 };

struct key_file {
    bool is_secret; /* for HS256, and not a public key */
    size_t size;
    unsigned char bytes[FILE_MAX_BYTES + 1];
};

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Is it UTF-8 with no control characters? */
static bool token_is_plain_text(const unsigned char *bytes, size_t size) {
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

/* A JSON Web Key for `algorithm`. A relative `file` is looked for in $CREDENTIALS_DIRECTORY first.
 * NULL, with the reason in `why`, if it cannot be read or does not suit the algorithm. */
static json_t *token_key_read(const char *algorithm, const char *file, char *why, size_t why_size) {
    char path[PATH_MAX];
    credential_locate(file, path);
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

static void token_key_free(json_t *key) {
    const json_t *secret = json_object_get(key, "k");
    if (secret)
        sodium_memzero((char *)json_string_value(secret), json_string_length(secret));
    json_decref(key);
}

/* ---- Checking */

struct token_checker {
    json_t *key;
    char algorithm[SETTING_TEXT_SIZE], audience[SETTING_TEXT_SIZE];
};

struct token_checker *token_checker_create(const struct settings *settings, char *why,
                                           size_t why_size) {
    const char *file = settings->auth.token_key_file;
    if (file[0] == '\0' || settings->auth.token_audience[0] == '\0') {
        snprintf(why, why_size, "auth.%s is empty; set it, or leave auth.token_algorithm empty too",
                 file[0] == '\0' ? "token_key_file" : "token_audience");
        return NULL;
    }
    struct token_checker *checker = calloc(1, sizeof *checker);
    if (!checker) {
        snprintf(why, why_size, "auth.token_key_file: out of memory");
        return NULL;
    }
    memcpy(checker->audience, settings->auth.token_audience, sizeof checker->audience);
    memcpy(checker->algorithm, settings->auth.token_algorithm, sizeof checker->algorithm);
    checker->key = token_key_read(checker->algorithm, file, why, why_size);
    if (checker->key)
        return checker;
    token_checker_destroy(checker);
    return NULL;
}

void token_checker_destroy(struct token_checker *checker) {
    if (checker)
        token_key_free(checker->key);
    free(checker);
}

/* One of a token's three parts, from `start` up to `end`. NULL if it is not JSON. */
static json_t *parse_part(const char *start, const char *end) {
    uint8_t bytes[TOKEN_MAX_BYTES];
    size_t size;
    if (sodium_base642bin(bytes, sizeof bytes, start, (size_t)(end - start), NULL, &size, NULL,
                          sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0)
        return NULL;
    return json_loadb((const char *)bytes, size, JSON_REJECT_DUPLICATES, NULL);
}

static bool is_text(const json_t *value, const char *text) {
    return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static enum token_verdict check_header(const struct token_checker *checker, const json_t *header) {
    const json_t *algorithm = json_object_get(header, "alg");
    const char *type = json_string_value(json_object_get(header, "typ"));
    /* `crit` lists extensions that must be understood, and we know none. */
    if (!algorithm || json_object_get(header, "crit") || (type && strcasecmp(type, "JWT") != 0))
        return TOKEN_MALFORMED;
    return is_text(algorithm, checker->algorithm) ? TOKEN_GOOD : TOKEN_WRONG_ALGORITHM;
}

static bool is_signed(const json_t *key, const char *token, const char *first_dot,
                      const char *second_dot) {
    json_t *jws =
        json_pack("{s:s%, s:s%, s:s}", "protected", token, (size_t)(first_dot - token), "payload",
                  first_dot + 1, (size_t)(second_dot - first_dot - 1), "signature", second_dot + 1);
    bool is_good = jws && jose_jws_ver(NULL, jws, NULL, key, true);
    json_decref(jws);
    return is_good;
}

static bool names_audience(const json_t *claim, const char *audience) {
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (is_text(json_array_get(claim, i), audience))
            return true;
    return is_text(claim, audience);
}

static bool is_account(const json_t *subject) {
    size_t size = json_string_length(subject);
    return size > 0 && size < ACCOUNT_NAME_SIZE &&
           token_is_plain_text((const unsigned char *)json_string_value(subject), size);
}

static enum token_verdict check_claims(const struct token_checker *checker, const json_t *payload,
                                       int64_t now_unix_ms, struct token_claims *claims) {
    const json_t *subject = json_object_get(payload, "sub");
    const json_t *expiry = json_object_get(payload, "exp");
    const json_t *start = json_object_get(payload, "nbf");
    if (!is_account(subject) || !json_is_number(expiry) || (start && !json_is_number(start)))
        return TOKEN_MALFORMED;

    double now_seconds = (double)now_unix_ms / 1000;
    if (now_seconds >= json_number_value(expiry) ||
        (start && now_seconds < json_number_value(start)))
        return TOKEN_EXPIRED;
    if (!names_audience(json_object_get(payload, "aud"), checker->audience))
        return TOKEN_WRONG_AUDIENCE;

    /* A name that is cut here is cut again, far shorter, before it is a player's. */
    const char *name = json_string_value(json_object_get(payload, "name"));
    *claims = (struct token_claims){0};
    snprintf(claims->account, sizeof claims->account, "%s", json_string_value(subject));
    snprintf(claims->name, sizeof claims->name, "%s", name ? name : "");
    return TOKEN_GOOD;
}

enum token_verdict token_check(const struct token_checker *checker, const char *token,
                               int64_t now_unix_ms, struct token_claims *claims) {
    const char *first_dot = strchr(token, '.');
    const char *second_dot = first_dot ? strchr(first_dot + 1, '.') : NULL;
    if (!second_dot || strchr(second_dot + 1, '.') || strlen(token) > TOKEN_MAX_BYTES)
        return TOKEN_MALFORMED;

    json_t *header = parse_part(token, first_dot);
    json_t *payload = parse_part(first_dot + 1, second_dot);
    enum token_verdict verdict =
        json_is_object(payload) ? check_header(checker, header) : TOKEN_MALFORMED;
    if (verdict == TOKEN_GOOD)
        verdict = is_signed(checker->key, token, first_dot, second_dot)
                      ? check_claims(checker, payload, now_unix_ms, claims)
                      : TOKEN_BAD_SIGNATURE;
    json_decref(header);
    json_decref(payload);
    return verdict;
}
