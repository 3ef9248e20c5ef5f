#include "server/accounts/names.h"

#include <string.h>
#include <utf8proc.h>

/* Room for any name within the limit while it is decomposed. */
enum { DECOMPOSED_MAX = 8 * PLAYER_NAME_CHARACTERS_MAX };

/* Enough for Vietnamese and the Indic scripts, too few to scribble over the next line. */
enum { MARKS_IN_A_ROW_MAX = 3 };

_Static_assert(PLAYER_NAME_SIZE > 4 * PLAYER_NAME_CHARACTERS_MAX, "a character is up to 4 bytes");

static bool is_mark(utf8proc_category_t category) {
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           category == UTF8PROC_CATEGORY_ME;
}

static bool is_visible(utf8proc_int32_t character) {
    enum { BRAILLE_BLANK = 0x2800 };
    const utf8proc_property_t *property = utf8proc_get_property(character);
    /* The categories from letters to symbols are numbered without a gap. */
    return property->category >= UTF8PROC_CATEGORY_LU &&
           property->category <= UTF8PROC_CATEGORY_SO && character != BRAILLE_BLANK &&
           (!property->ignorable || is_mark(utf8proc_category(character)));
}

static bool is_letter_or_symbol(utf8proc_int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           (category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO);
}

/* Persian is spelt with the non-joiner and emoji are built with the joiner. What comes before may
 * carry marks, such as a virama or a variation selector. */
static bool is_fair_joiner(const utf8proc_int32_t *characters, utf8proc_ssize_t count,
                           utf8proc_ssize_t at) {
    enum { NON_JOINER = 0x200c, JOINER = 0x200d };
    if (characters[at] != NON_JOINER && characters[at] != JOINER)
        return false;
    utf8proc_ssize_t before = at - 1;
    while (before >= 0 && is_mark(utf8proc_category(characters[before])))
        before--;
    return before >= 0 && is_letter_or_symbol(characters[before]) && at + 1 < count &&
           is_letter_or_symbol(characters[at + 1]);
}

static bool copy_tidily(const utf8proc_int32_t *characters, utf8proc_ssize_t count, char *name) {
    utf8proc_uint8_t *out = (utf8proc_uint8_t *)name;
    int kept = 0;
    int marks = 0;
    bool after_space = true;

    for (utf8proc_ssize_t i = 0; i < count; i++) {
        if (characters[i] == ' ') {
            after_space = true;
            continue;
        }
        marks = is_mark(utf8proc_category(characters[i])) ? marks + 1 : 0;
        bool is_allowed = is_visible(characters[i]) || is_fair_joiner(characters, count, i);
        if (!is_allowed || marks > (after_space ? 0 : MARKS_IN_A_ROW_MAX))
            return false;

        bool needs_space = after_space && kept > 0;
        kept += needs_space ? 2 : 1;
        if (kept > PLAYER_NAME_CHARACTERS_MAX)
            return false;
        if (needs_space)
            *out++ = ' ';
        out += utf8proc_encode_char(characters[i], out);
        after_space = false;
    }
    *out = '\0';
    return true;
}

bool player_name_clean(const char *raw, char name[PLAYER_NAME_SIZE]) {
    const utf8proc_option_t nfkc =
        UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
    utf8proc_int32_t characters[DECOMPOSED_MAX];
    utf8proc_ssize_t count =
        utf8proc_decompose((const utf8proc_uint8_t *)raw, 0, characters, DECOMPOSED_MAX, nfkc);
    if (count < 0 || count > DECOMPOSED_MAX)
        return false;
    count = utf8proc_normalize_utf32(characters, count, nfkc);
    return count >= 0 && copy_tidily(characters, count, name);
}

bool room_name_clean(const char *raw, char name[ROOM_NAME_SIZE]) {
    size_t length = strspn(raw, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    if (raw[length] != '\0' || length >= ROOM_NAME_SIZE)
        return false;
    for (size_t i = 0; i <= length; i++)
        name[i] = (char)utf8proc_tolower(raw[i]);
    return true;
}

bool sentence_is_valid(const char *text) {
    bool has_ink = false;
    for (const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text; *at;) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate(at, -1, &character);
        if (size <= 0)
            return false;
        utf8proc_category_t category = utf8proc_category(character);
        if (category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_ZL ||
            category == UTF8PROC_CATEGORY_ZP)
            return false;
        has_ink |= is_visible(character);
        at += size;
    }
    return has_ink && strlen(text) <= SENTENCE_MAX_BYTES;
}
