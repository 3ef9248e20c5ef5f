#include "client/play/guest.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <libgen.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DRAFT_SUFFIX ".XXXXXX"

enum { FORMAT_VERSION = 1, FILE_MAX_BYTES = 1024, HEX_DIGITS = 2 * NEST_KEY_BYTES };

_Static_assert(NEST_KEY_BYTES == NEST_SECRET_BYTES, "one hex form serves both");

static bool cannot(const char *verb, const char *path) {
    fprintf(stderr, "nestplay: cannot %s %s: %s; mend that, or set XDG_STATE_HOME to elsewhere\n",
            verb, path, strerror(errno));
    return false;
}

static bool choose_path(struct guest *guest, const char *server) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && state[0] == '/';
    if (!has_state && (!home || !home[0])) {
        fputs("nestplay: there is nowhere to keep who you are; set HOME or XDG_STATE_HOME\n",
              stderr);
        return false;
    }
    int length = snprintf(guest->path, sizeof guest->path, "%s%s/nestplay/%s.json",
                          has_state ? state : home, has_state ? "" : "/.local/state", server);
    if (length >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return cannot("use", guest->path);
    }
    for (char *letter = guest->path + length - strlen(".json") - strlen(server); *letter; letter++)
        *letter = *letter == '/' ? '_' : (char)tolower((unsigned char)*letter);
    return true;
}

static bool make_directories(const char *path) {
    char directory[PATH_MAX] = "";
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        memcpy(directory, path, (size_t)(slash - path));
        if (mkdir(directory, 0700) != 0 && errno != EEXIST)
            return cannot("make", directory);
    }
    return access(directory, W_OK | X_OK) == 0 || cannot("write in", directory);
}

static bool read_hex(const json_t *root, const char *key, uint8_t *bytes) {
    const json_t *value = json_object_get(root, key);
    return json_string_length(value) == HEX_DIGITS &&
           sodium_hex2bin(bytes, NEST_KEY_BYTES, json_string_value(value), HEX_DIGITS, NULL, NULL,
                          NULL) == 0;
}

/* Returns what is wrong with it, or NULL. */
static const char *parse(struct guest *guest, const char *text, size_t size) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    json_t *root = json_loadb(text + skipped, size - skipped, 0, NULL);
    const char *fault = NULL;
    if (!root || size > FILE_MAX_BYTES)
        fault = "it is not JSON of at most 1024 bytes";
    else if (json_number_value(json_object_get(root, "version")) != FORMAT_VERSION)
        fault = "its version is not 1, the one that this nestplay reads";
    else if (!read_hex(root, "secret", guest->secret) ||
             !read_hex(root, "server_key", guest->server_key))
        fault = "its secret or its server_key is not 64 hex digits";
    json_decref(root);
    return fault;
}

bool guest_load(struct guest *guest, const char *server) {
    *guest = (struct guest){0};
    if (!choose_path(guest, server))
        return false;
    int file = open(guest->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? make_directories(guest->path) : cannot("read", guest->path);
    char text[FILE_MAX_BYTES + 1];
    ssize_t size = read(file, text, sizeof text);
    if (size < 0)
        cannot("read", guest->path);
    close(file);
    if (size < 0)
        return false;

    const char *fault = parse(guest, text, (size_t)size);
    if (fault)
        fprintf(stderr, "nestplay: %s: %s; restore it, or delete it to start as a new guest\n",
                guest->path, fault);
    guest->is_known = !fault;
    return guest->is_known;
}

static bool sync_directory(const char *path) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return false;
    bool synced = fsync(directory) == 0;
    return close(directory) == 0 && synced;
}

bool guest_keep(struct guest *guest, const struct nest_client *client) {
    const uint8_t *secret = nest_client_secret(client), *key = nest_client_server_key(client);
    if (guest->is_known || !secret || !key)
        return true;
    char secret_hex[HEX_DIGITS + 1], key_hex[HEX_DIGITS + 1], draft[PATH_MAX + sizeof DRAFT_SUFFIX];
    sodium_bin2hex(secret_hex, sizeof secret_hex, secret, NEST_SECRET_BYTES);
    sodium_bin2hex(key_hex, sizeof key_hex, key, NEST_KEY_BYTES);
    snprintf(draft, sizeof draft, "%s" DRAFT_SUFFIX, guest->path);
    int file = mkstemp(draft); /* mode 0600 */
    if (file < 0)
        return cannot("write", guest->path);

    bool written = dprintf(file, "{\"version\": %d, \"secret\": \"%s\", \"server_key\": \"%s\"}\n",
                           FORMAT_VERSION, secret_hex, key_hex) > 0 &&
                   fsync(file) == 0;
    guest->is_known = close(file) == 0 && written && rename(draft, guest->path) == 0 &&
                      sync_directory(guest->path);
    if (!guest->is_known) {
        cannot("write", guest->path);
        unlink(draft);
    }
    return guest->is_known;
}
