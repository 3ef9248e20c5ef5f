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
#include <time.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DRAFT_SUFFIX ".XXXXXX"

/* The later version is written only while it is needed, so an older nestplay can read the file. */
enum { ONE_SECRET_VERSION = 1, TWO_SECRETS_VERSION = 2 };
enum { FILE_MAX_BYTES = 1024, HEX_DIGITS = 2 * NEST_KEY_BYTES };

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
    double version = json_number_value(json_object_get(root, "version"));
    guest->has_next_secret = version == TWO_SECRETS_VERSION;
    const char *fault = NULL;
    if (!root || size > FILE_MAX_BYTES)
        fault = "it is not JSON of at most 1024 bytes";
    else if (version != ONE_SECRET_VERSION && version != TWO_SECRETS_VERSION)
        fault = "its version is not 1 or 2, the ones that this nestplay reads";
    else if (guest->has_next_secret && !read_hex(root, "next_secret", guest->next_secret))
        fault = "its next_secret is not 64 hex digits";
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

static bool write_hex(int file, const char *key, const uint8_t *bytes) {
    char hex[HEX_DIGITS + 1];
    sodium_bin2hex(hex, sizeof hex, bytes, NEST_KEY_BYTES);
    return dprintf(file, ", \"%s\": \"%s\"", key, hex) > 0;
}

static bool write_guest(int file, const struct guest *guest) {
    int version = guest->has_next_secret ? TWO_SECRETS_VERSION : ONE_SECRET_VERSION;
    return dprintf(file, "{\"version\": %d", version) > 0 &&
           write_hex(file, "secret", guest->secret) &&
           (!guest->has_next_secret || write_hex(file, "next_secret", guest->next_secret)) &&
           write_hex(file, "server_key", guest->server_key) && dprintf(file, "}\n") > 0;
}

static bool save(const struct guest *guest) {
    char draft[PATH_MAX + sizeof DRAFT_SUFFIX];
    snprintf(draft, sizeof draft, "%s" DRAFT_SUFFIX, guest->path);
    int file = mkstemp(draft); /* mode 0600 */
    if (file < 0)
        return cannot("write", guest->path);

    bool written = write_guest(file, guest) && fsync(file) == 0;
    if (close(file) == 0 && written && rename(draft, guest->path) == 0 &&
        sync_directory(guest->path))
        return true;
    cannot("write", guest->path);
    unlink(draft);
    return false;
}

bool guest_begin_replacing(struct guest *guest) {
    if (!guest->is_known) {
        fprintf(stderr, "nestplay: --replace-secret: there is no %s; check --connect\n",
                guest->path);
        return false;
    }
    if (!guest->has_next_secret)
        guest->has_next_secret = nest_make_secret(guest->next_secret) == NEST_OK;
    return save(guest);
}

bool guest_import(struct guest *guest) {
    if (isatty(STDIN_FILENO))
        fputs("Paste the secret, and press Enter: ", stderr);
    char line[FILE_MAX_BYTES] = "";
    const char *text = fgets(line, sizeof line, stdin) ? line : "";
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    size_t size = 0;
    guest->is_imported = sodium_hex2bin(guest->secret, NEST_SECRET_BYTES, text, strlen(text),
                                        " \t\r\n", &size, NULL) == 0 &&
                         size == NEST_SECRET_BYTES;
    guest->has_next_secret = false;
    if (!guest->is_imported)
        fputs("nestplay: --import-secret: that is not 64 hex digits; paste all of it\n", stderr);
    return guest->is_imported;
}

/* It may be the only way back to another guest. */
static bool set_aside(const struct guest *guest) {
    char aside[PATH_MAX + sizeof ".until-18446744073709551615"];
    snprintf(aside, sizeof aside, "%s.until-%lld", guest->path, (long long)time(NULL));
    if (link(guest->path, aside) != 0)
        return cannot("write", aside);
    fprintf(stderr, "nestplay: who you were before is kept in %s\n", aside);
    return true;
}

static bool finish_replacing(struct guest *guest, const uint8_t *secret) {
    if (memcmp(secret, guest->next_secret, NEST_SECRET_BYTES) != 0) {
        fputs("nestplay: this server is too old to replace a secret; it will be asked again\n",
              stderr);
        return true;
    }
    memcpy(guest->secret, secret, NEST_SECRET_BYTES);
    guest->has_next_secret = false;
    fputs("nestplay: your secret is replaced, and the old one no longer works\n", stderr);
    return save(guest);
}

bool guest_keep(struct guest *guest, const struct nest_client *client) {
    const uint8_t *secret = nest_client_secret(client), *key = nest_client_server_key(client);
    if (!secret || !key)
        return true;
    if (guest->has_next_secret)
        return finish_replacing(guest, secret);
    if (guest->is_known && !guest->is_imported)
        return true;
    memcpy(guest->secret, secret, NEST_SECRET_BYTES);
    memcpy(guest->server_key, key, NEST_KEY_BYTES);
    return (!guest->is_known || set_aside(guest)) && save(guest);
}
