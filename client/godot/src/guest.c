/* A guest is a file, HOST_PORT.json, or HOST_PORT+2.json and so on for further windows:
 *
 *     {"version": 1, "secret": "64 hex digits", "server_key": "64 hex digits"}
 *
 * From an attempt to link until the next visit as a guest, it also has "maybe_linked": true.
 *
 * While they play, the .lock file beside it is locked. Godot's own files cannot be locked, synced,
 * or on Windows replaced in one step, so this goes to the system. */
#include "client/godot/src/guest.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/godot/src/variant.h"

enum { FILE_VERSION = 1, FILE_MAX_BYTES = 1024, GUESTS_MAX = 64 };

_Static_assert(NEST_KEY_BYTES == NEST_SECRET_BYTES, "one hex form serves both");

/* ---- The system. Paths are UTF-8, and a failure sets errno. */

#ifdef _WIN32
#include <direct.h>
#include <share.h>
#include <windows.h>

struct wide_path {
    wchar_t units[GUEST_PATH_SIZE];
};

static struct wide_path widen(const char *path) {
    struct wide_path wide = {{0}};
    MultiByteToWideChar(CP_UTF8, 0, path, -1, wide.units, GUEST_PATH_SIZE);
    return wide;
}

static bool make_directory(const char *path) {
    return _wmkdir(widen(path).units) == 0;
}

/* Nobody else can open it meanwhile. The user's profile is private already. */
static int open_file(const char *path, int flags) {
    return _wsopen(widen(path).units, flags | O_BINARY | O_NOINHERIT, SH_DENYRW,
                   S_IREAD | S_IWRITE);
}

static int open_locked(const char *path) {
    int file = open_file(path, O_WRONLY | O_CREAT);
    if (file < 0 && _doserrno == ERROR_SHARING_VIOLATION)
        errno = EWOULDBLOCK;
    return file;
}

static bool sync_file(int file) {
    return _commit(file) == 0;
}

static bool replace_file(const char *from, const char *to) {
    errno = EACCES;
    return MoveFileExW(widen(from).units, widen(to).units,
                       MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}
#else
#include <sys/file.h>

static bool make_directory(const char *path) {
    return mkdir(path, 0700) == 0;
}

static int open_file(const char *path, int flags) {
    return open(path, flags | O_CLOEXEC, 0600);
}

static int open_locked(const char *path) {
    int file = open_file(path, O_WRONLY | O_CREAT);
    if (file < 0 || flock(file, LOCK_EX | LOCK_NB) == 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

static bool sync_file(int file) {
    return fsync(file) == 0;
}

static bool replace_file(const char *from, const char *to) {
    return rename(from, to) == 0;
}
#endif

/* ---- Hex */

bool hex_read(const char *hex, uint8_t *bytes) {
    if (strspn(hex, "0123456789abcdefABCDEF") != HEX_SIZE - 1 || hex[HEX_SIZE - 1])
        return false;
    for (int i = 0; i < HEX_SIZE - 1; i++) {
        int digit = hex[i] <= '9' ? hex[i] - '0' : tolower(hex[i]) - 'a' + 10;
        bytes[i / 2] = (uint8_t)(i % 2 ? bytes[i / 2] | digit : digit << 4);
    }
    return true;
}

const char *hex_write(const uint8_t *bytes, char hex[HEX_SIZE]) {
    for (size_t i = 0; i < NEST_KEY_BYTES; i++)
        snprintf(hex + 2 * i, 3, "%02x", bytes[i]);
    return hex;
}

/* ---- The file */

static bool cannot(struct guest *guest, const char *verb, const char *path) {
    snprintf(guest->why, sizeof guest->why, "Cannot %s %s: %s.", verb, path, strerror(errno));
    return false;
}

/* Nil unless it is there, and of that type. */
static struct variant field_of(const struct variant *data, const char *key,
                               enum variant_type type) {
    struct variant value = NIL;
    if (engine.variant_get_type(data) == TYPE_DICTIONARY)
        value = variant_call(variant_copy(data), "get", ARGUMENTS(from_text(key)));
    if (engine.variant_get_type(&value) != type)
        variant_assign(&value, NIL);
    return value;
}

static bool read_hex_field(const struct variant *data, const char *key, uint8_t *bytes) {
    struct variant value = field_of(data, key, TYPE_STRING);
    bool is_valid = !is_nil(&value) && hex_read(to_text(&value).bytes, bytes);
    variant_free(value);
    return is_valid;
}

static bool parse(struct guest *guest, const char *text) {
    struct variant data = from_json(text);
    struct variant version = field_of(&data, "version", TYPE_FLOAT);
    bool is_valid = !is_nil(&version) && to_float(&version) == FILE_VERSION &&
                    read_hex_field(&data, "secret", guest->secret) &&
                    read_hex_field(&data, "server_key", guest->server_key);
    struct variant maybe_linked = field_of(&data, "maybe_linked", TYPE_BOOL);
    guest->is_maybe_linked = !is_nil(&maybe_linked) && to_bool(&maybe_linked);
    variant_free(data);
    return is_valid;
}

static bool load(struct guest *guest) {
    int file = open_file(guest->path, O_RDONLY);
    if (file < 0)
        return errno == ENOENT || cannot(guest, "read", guest->path);
    char text[FILE_MAX_BYTES + 1] = "";
    bool was_read = read(file, text, FILE_MAX_BYTES) >= 0 || cannot(guest, "read", guest->path);
    close(file);
    guest->is_known = was_read && parse(guest, text);
    if (was_read && !guest->is_known)
        snprintf(guest->why, sizeof guest->why,
                 "%s is damaged, or from a newer version of the game. Restore it, or move it away "
                 "to start as a new guest.",
                 guest->path);
    return guest->is_known;
}

/* Leaves the path without its ending in `stem`. */
static bool lock_first_free(struct guest *guest, char *stem, size_t length) {
    static int first_number;
    int start = guest->number ? guest->number : first_number ? first_number : 1;
    for (int number = start; number <= GUESTS_MAX; number++) {
        if (number > 1)
            snprintf(stem + length, sizeof "+64", "+%d", number);
        snprintf(guest->path, sizeof guest->path, "%s.lock", stem);
        guest->lock = open_locked(guest->path);
        if (guest->lock >= 0) {
            guest->number = number;
            first_number = first_number ? first_number : number;
            return true;
        }
        if (errno != EWOULDBLOCK)
            break;
    }
    return cannot(guest, "lock", guest->path);
}

bool guest_open(struct guest *guest, const char *directory, const char *address) {
    *guest = (struct guest){.number = guest->number};
    char stem[GUEST_PATH_SIZE - sizeof ".json.new"];
    size_t length = (size_t)snprintf(stem, sizeof stem, "%s/%s", directory, address);
    errno = ENAMETOOLONG;
    if (length + sizeof "+64" > sizeof stem || (!make_directory(directory) && errno != EEXIST))
        return cannot(guest, "use", directory);
    for (char *letter = stem + strlen(directory) + 1; *letter; letter++) {
        int lower = tolower((unsigned char)*letter);
        *letter = strchr("abcdefghijklmnopqrstuvwxyz0123456789.-", lower) ? (char)lower : '_';
    }

    guest->is_open = lock_first_free(guest, stem, length);
    snprintf(guest->path, sizeof guest->path, "%s.json", stem);
    if (guest->is_open && !load(guest))
        guest_close(guest);
    return guest->is_open;
}

static bool store(struct guest *guest, const uint8_t *secret, const uint8_t *server_key,
                  bool is_maybe_linked) {
    if (guest->is_known && guest->is_maybe_linked == is_maybe_linked &&
        memcmp(secret, guest->secret, NEST_SECRET_BYTES) == 0 &&
        memcmp(server_key, guest->server_key, NEST_KEY_BYTES) == 0)
        return true;
    char text[FILE_MAX_BYTES], secret_hex[HEX_SIZE], key_hex[HEX_SIZE];
    int length = snprintf(
        text, sizeof text, "{\"version\": %d, \"secret\": \"%s\", \"server_key\": \"%s\"%s}\n",
        FILE_VERSION, hex_write(secret, secret_hex), hex_write(server_key, key_hex),
        is_maybe_linked ? ", \"maybe_linked\": true" : "");

    char draft[GUEST_PATH_SIZE + sizeof ".new"];
    snprintf(draft, sizeof draft, "%s.new", guest->path);
    int file = open_file(draft, O_WRONLY | O_CREAT | O_TRUNC);
    if (file < 0)
        return cannot(guest, "write", draft);
    errno = ENOSPC; /* for a short write */
    bool is_written = write(file, text, (unsigned)length) == length && sync_file(file);
    if (close(file) != 0 || !is_written || !replace_file(draft, guest->path))
        return cannot(guest, "write", guest->path);
    memmove(guest->secret, secret, NEST_SECRET_BYTES);
    memmove(guest->server_key, server_key, NEST_KEY_BYTES);
    guest->is_known = true;
    guest->is_maybe_linked = is_maybe_linked;
    return true;
}

bool guest_save(struct guest *guest, const uint8_t *secret, const uint8_t *server_key) {
    return store(guest, secret, server_key, false);
}

bool guest_begin_linking(struct guest *guest) {
    return store(guest, guest->secret, guest->server_key, true);
}

void guest_close(struct guest *guest) {
    if (guest->is_open)
        close(guest->lock);
    guest->is_open = false;
}
