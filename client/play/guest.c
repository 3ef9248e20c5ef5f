#include "client/play/guest.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <jansson.h>
#include <sodium.h>
#include <stdarg.h>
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

__attribute__((format(printf, 2, 3))) static bool fail(struct guest *guest, const char *format,
                                                       ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(guest->why, sizeof guest->why, format, arguments);
    va_end(arguments);
    return false;
}

static bool cannot(struct guest *guest, const char *verb, const char *path) {
    return fail(guest, "Cannot %s %s: %s; mend that, or set XDG_STATE_HOME to elsewhere.", verb,
                path, strerror(errno));
}

/* ---- Names */

static bool choose_directory(struct guest *guest) {
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    bool has_state = state && state[0] == '/';
    if (!has_state && (!home || !home[0]))
        return fail(guest, "There is nowhere to keep who you are; set HOME or XDG_STATE_HOME.");
    int length = snprintf(guest->directory, sizeof guest->directory, "%s%s/nestplay",
                          has_state ? state : home, has_state ? "" : "/.local/state");
    errno = ENAMETOOLONG;
    return length < (int)sizeof guest->directory || cannot(guest, "use", guest->directory);
}

static void name_by_address(struct guest *guest, const char *address) {
    snprintf(guest->address_path, PATH_MAX, "%s/%s.json", guest->directory, address);
    for (char *letter = guest->address_path + strlen(guest->directory) + 1; *letter; letter++)
        *letter = *letter == '/' ? '_' : (char)tolower((unsigned char)*letter);
}

static void name_by_key(const struct guest *guest, const uint8_t *key, char path[PATH_MAX]) {
    char hex[HEX_DIGITS + 1];
    snprintf(path, PATH_MAX, "%s/%s.json", guest->directory,
             sodium_bin2hex(hex, sizeof hex, key, NEST_KEY_BYTES));
}

static bool is_plain_file(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* ---- Reading */

static bool read_hex(const json_t *root, const char *key, uint8_t *bytes) {
    const json_t *value = json_object_get(root, key);
    return json_string_length(value) == HEX_DIGITS &&
           sodium_hex2bin(bytes, NEST_KEY_BYTES, json_string_value(value), HEX_DIGITS, NULL, NULL,
                          NULL) == 0;
}

/* Returns what is wrong with it, or NULL. */
static const char *parse(struct identity *identity, const char *text, size_t size) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    size_t skipped = size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0;
    json_t *root = json_loadb(text + skipped, size - skipped, 0, NULL);
    double version = json_number_value(json_object_get(root, "version"));
    identity->has_next_secret = version == TWO_SECRETS_VERSION;
    const char *fault = NULL;
    if (!root || size > FILE_MAX_BYTES)
        fault = "it is not JSON of at most 1024 bytes";
    else if (version != ONE_SECRET_VERSION && version != TWO_SECRETS_VERSION)
        fault = "its version is not 1 or 2, the ones that this nestplay reads";
    else if (identity->has_next_secret && !read_hex(root, "next_secret", identity->next_secret))
        fault = "its next_secret is not 64 hex digits";
    else if (!read_hex(root, "secret", identity->secret) ||
             !read_hex(root, "server_key", identity->server_key))
        fault = "its secret or its server_key is not 64 hex digits";
    json_decref(root);
    return fault;
}

/* From guest->path, if there is such a file. */
static bool load(struct guest *guest) {
    guest->is_known = false;
    guest->identity = (struct identity){0};
    int file = open(guest->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT || cannot(guest, "read", guest->path);
    char text[FILE_MAX_BYTES + 1];
    ssize_t size = read(file, text, sizeof text);
    if (size < 0)
        cannot(guest, "read", guest->path);
    close(file);
    if (size < 0)
        return false;

    const char *fault = parse(&guest->identity, text, (size_t)size);
    guest->is_known = !fault;
    return !fault || fail(guest,
                          "%s: %s. Mend it or restore it from a backup. Until then, another "
                          "XDG_STATE_HOME makes you a new guest.",
                          guest->path, fault);
}

/* ---- Writing */

static bool make_directories(struct guest *guest) {
    char directory[PATH_MAX] = "";
    for (const char *slash = guest->path; (slash = strchr(slash + 1, '/'));) {
        memcpy(directory, guest->path, (size_t)(slash - guest->path));
        if (mkdir(directory, 0700) != 0 && errno != EEXIST)
            return cannot(guest, "make", directory);
    }
    return access(directory, W_OK | X_OK) == 0 || cannot(guest, "write in", directory);
}

static bool sync_directory(const struct guest *guest) {
    int directory = open(guest->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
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

static bool write_identity(int file, const struct identity *identity) {
    int version = identity->has_next_secret ? TWO_SECRETS_VERSION : ONE_SECRET_VERSION;
    return dprintf(file, "{\"version\": %d", version) > 0 &&
           write_hex(file, "secret", identity->secret) &&
           (!identity->has_next_secret || write_hex(file, "next_secret", identity->next_secret)) &&
           write_hex(file, "server_key", identity->server_key) && dprintf(file, "}\n") > 0;
}

static bool save(struct guest *guest) {
    char draft[PATH_MAX + sizeof DRAFT_SUFFIX];
    snprintf(draft, sizeof draft, "%s" DRAFT_SUFFIX, guest->path);
    int file = mkstemp(draft); /* mode 0600 */
    if (file < 0)
        return cannot(guest, "write", guest->path);

    bool written = write_identity(file, &guest->identity) && fsync(file) == 0;
    if (close(file) == 0 && written && rename(draft, guest->path) == 0 && sync_directory(guest))
        return true;
    cannot(guest, "write", guest->path);
    unlink(draft);
    return false;
}

/* Before a file is written over: it may be the only way back to another guest. */
static bool set_aside(struct guest *guest, const char *path) {
    if (!is_plain_file(path))
        return true;
    char aside[PATH_MAX + sizeof ".until-18446744073709551615"];
    snprintf(aside, sizeof aside, "%s.until-%lld", path, (long long)time(NULL));
    if (link(path, aside) != 0)
        return cannot(guest, "write", aside);
    fprintf(stderr, "nestplay: who you were before is kept in %s\n", aside);
    return true;
}

/* Makes `address_path` a link to guest->path. */
static bool pin(struct guest *guest, const char *address_path) {
    char draft[PATH_MAX + sizeof ".4294967295"];
    snprintf(draft, sizeof draft, "%s.%u", address_path, (unsigned)getpid());
    return (symlink(strrchr(guest->path, '/') + 1, draft) == 0 &&
            rename(draft, address_path) == 0 && sync_directory(guest)) ||
           cannot(guest, "write", address_path);
}

/* ---- Files of release 0.1.0, which are named by address */

/* Its key's name goes to the first guest of each server. Another stays where it is, and can still
 * be played at its own address, as can one that fails here. */
static void rename_by_key(struct guest *guest, const char *name) {
    char address_path[PATH_MAX];
    snprintf(address_path, PATH_MAX, "%s/%s", guest->directory, name);
    memcpy(guest->path, address_path, PATH_MAX);
    if (!is_plain_file(address_path) || !load(guest))
        return;
    struct identity old = guest->identity;
    name_by_key(guest, old.server_key, guest->path);
    if ((link(address_path, guest->path) == 0 || errno == EEXIST) && load(guest) &&
        memcmp(&old, &guest->identity, sizeof old) == 0)
        pin(guest, address_path);
}

static int is_address(const struct dirent *entry) {
    return fnmatch("*:*.json", entry->d_name, 0) == 0;
}

static void rename_all_by_key(struct guest *guest) {
    struct dirent **entries = NULL;
    int count = scandir(guest->directory, &entries, is_address, alphasort);
    for (int i = 0; i < count; i++) {
        rename_by_key(guest, entries[i]->d_name);
        free(entries[i]);
    }
    free((void *)entries);
}

/* ---- A visit */

bool guest_find_by_address(struct guest *guest, const char *address) {
    if (!choose_directory(guest))
        return false;
    rename_all_by_key(guest);
    name_by_address(guest, address);
    memcpy(guest->path, guest->address_path, PATH_MAX);
    if (!load(guest))
        return false;
    guest->is_pinned = guest->is_known;
    if (!guest->is_known)
        return make_directories(guest);
    return realpath(guest->address_path, guest->path) || cannot(guest, "read", guest->address_path);
}

bool guest_find_by_key(struct guest *guest, const uint8_t *key) {
    guest->is_pinned = guest->is_known && !memcmp(key, guest->identity.server_key, NEST_KEY_BYTES);
    if (guest->is_pinned)
        return true;
    name_by_key(guest, key, guest->path);
    if (!load(guest))
        return false;
    /* Whatever a file is called, its secret is only for the key that is in it. */
    if (!guest->is_known)
        memcpy(guest->identity.server_key, key, NEST_KEY_BYTES);
    return true;
}

bool guest_begin_replacing(struct guest *guest) {
    struct identity *identity = &guest->identity;
    if (!guest->is_known)
        return fail(guest, "--replace-secret: there is no %s; check --connect", guest->path);
    if (!identity->has_next_secret)
        identity->has_next_secret = nest_make_secret(identity->next_secret) == NEST_OK;
    return save(guest);
}

static bool keep_secret(struct guest *guest, const uint8_t *secret) {
    struct identity *identity = &guest->identity;
    if (guest->is_known && memcmp(secret, identity->secret, NEST_SECRET_BYTES) == 0) {
        if (identity->has_next_secret)
            fputs("nestplay: this server did not replace your secret; it will be asked again\n",
                  stderr);
        return true;
    }
    if (identity->has_next_secret && memcmp(secret, identity->next_secret, NEST_SECRET_BYTES) == 0)
        fputs("nestplay: your secret is replaced, and the old one no longer works\n", stderr);
    else if (!set_aside(guest, guest->path))
        return false;
    memcpy(identity->secret, secret, NEST_SECRET_BYTES);
    identity->has_next_secret = false;
    return save(guest);
}

bool guest_keep(struct guest *guest, const uint8_t *secret) {
    return keep_secret(guest, secret) &&
           (guest->is_pinned ||
            (set_aside(guest, guest->address_path) && pin(guest, guest->address_path)));
}
