#include "client-sim/identity.h"

#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_NAME "nestsim-identity"
#define FORMAT_VERSION "1"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SPACES " \t\r\n"

enum { FILE_MAX_BYTES = 1024, HEX_SIZE = 2 * IDENTITY_BYTES + 1, FILE_NAME_SIZE = 32 };

static bool fail(const char *verb, const char *path) {
    fprintf(stderr, "nestsim: --identity-dir: cannot %s %s: %s\n", verb, path, strerror(errno));
    return false;
}

bool identity_prepare(const char *directory) {
    if (strlen(directory) >= PATH_MAX - FILE_NAME_SIZE) {
        errno = ENAMETOOLONG;
        return fail("use", directory);
    }
    if (mkdir(directory, 0700) != 0 && errno != EEXIST)
        return fail("make", directory);
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/.", directory);
    return access(inside, R_OK | W_OK | X_OK) == 0 || fail("keep files in", directory);
}

bool identity_parse_hex(const char *text, uint8_t bytes[IDENTITY_BYTES]) {
    return strlen(text) == HEX_SIZE - 1 &&
           sodium_hex2bin(bytes, IDENTITY_BYTES, text, HEX_SIZE - 1, NULL, NULL, NULL) == 0;
}

static const char *next_word(char **rest) {
    const char *word = strtok_r(NULL, SPACES, rest);
    return word ? word : "";
}

/* Returns what is wrong with it, or NULL. */
static const char *parse(char *text, struct identity *identity) {
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    char *rest;
    const char *word = strtok_r(text, SPACES, &rest);
    if (!word || strcmp(word, FORMAT_NAME) != 0)
        return "it does not begin with \"" FORMAT_NAME "\"";
    if (strcmp(next_word(&rest), FORMAT_VERSION) != 0)
        return "its format is not version " FORMAT_VERSION ", the one that this nestsim reads";

    identity->has_secret = strcmp(next_word(&rest), "secret") == 0 &&
                           identity_parse_hex(next_word(&rest), identity->secret);
    if (!identity->has_secret)
        return "it has no secret of 64 hex digits";

    word = next_word(&rest);
    if (strcmp(word, "server-key") == 0) {
        identity->has_server_key = identity_parse_hex(next_word(&rest), identity->server_key);
        if (!identity->has_server_key)
            return "its server-key is not 64 hex digits";
        word = next_word(&rest);
    }
    return word[0] == '\0' ? NULL : "it has something else after the identity";
}

bool identity_load(const char *directory, uint32_t number, struct identity *identity) {
    *identity = (struct identity){0};
    char path[PATH_MAX], text[FILE_MAX_BYTES + 2];
    snprintf(path, sizeof path, "%s/bot-%u", directory, number);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT || fail("read", path);
    size_t size = fread(text, 1, FILE_MAX_BYTES + 1, file);
    bool was_read = !ferror(file) || fail("read", path);
    fclose(file);
    if (!was_read)
        return false;

    text[size] = '\0';
    const char *fault = size > FILE_MAX_BYTES || strlen(text) < size
                            ? "it is not text of at most 1024 bytes"
                            : parse(text, identity);
    if (fault)
        fprintf(stderr,
                "nestsim: %s is no usable identity: %s; restore it, or delete it to make that bot "
                "a new guest\n",
                path, fault);
    return !fault;
}

static bool write_field(int descriptor, const char *name, const uint8_t bytes[IDENTITY_BYTES]) {
    char hex[HEX_SIZE];
    sodium_bin2hex(hex, sizeof hex, bytes, IDENTITY_BYTES);
    return dprintf(descriptor, "%s %s\n", name, hex) > 0;
}

/* There is no fsync: that guards only against a power cut, and would stall every other bot. */
bool identity_save(const char *directory, uint32_t number, const struct identity *identity) {
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof path, "%s/bot-%u", directory, number);
    snprintf(draft, sizeof draft, "%s/.bot-%u.XXXXXX", directory, number);
    int descriptor = mkstemp(draft); /* mode 0600 */
    if (descriptor < 0)
        return fail("write", path);

    bool good = dprintf(descriptor, FORMAT_NAME " " FORMAT_VERSION "\n") > 0 &&
                write_field(descriptor, "secret", identity->secret);
    if (good && identity->has_server_key)
        good = write_field(descriptor, "server-key", identity->server_key);
    if (close(descriptor) == 0 && good && rename(draft, path) == 0)
        return true;
    fail("write", path);
    unlink(draft);
    return false;
}
