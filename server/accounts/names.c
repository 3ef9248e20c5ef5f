#include "server/accounts/names.h"

#include <stdio.h>
#include <string.h>
#include <utf8proc.h>

#include "server/game/profile.h"

/* More than any name within the limits takes, and few enough to be normalised quickly. */
enum { RAW_MAX_BYTES = 256, DECOMPOSED_MAX = 18 * RAW_MAX_BYTES / 3 };

/* On one letter: enough for Burmese, Tibetan and Vietnamese, too few to scribble over the next
 * line. Accents are the marks that any letter can take. */
enum { MARKS_MAX = 5, ACCENTS_MAX = 3, FIRST_ACCENT_CLASS = 200 };

#define TOO_LONG "That name is too long: the limit is 24 characters, in 96 bytes."

static bool is_mark(utf8proc_category_t category) {
    return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
           category == UTF8PROC_CATEGORY_ME;
}

/* Each year's new emoji and ideographs reach players' keyboards before they reach utf8proc. */
static bool is_pictograph(utf8proc_int32_t character) {
    return (character >= 0x1f000 && character <= 0x1faff) ||
           (character >= 0x20000 && character <= 0x3fffd);
}

static bool is_visible(utf8proc_int32_t character) {
    enum { BRAILLE_BLANK = 0x2800 };
    const utf8proc_property_t *property = utf8proc_get_property(character);
    /* The categories from letters to symbols are numbered without a gap. */
    return is_pictograph(character) ||
           (property->category >= UTF8PROC_CATEGORY_LU &&
            property->category <= UTF8PROC_CATEGORY_SO && character != BRAILLE_BLANK &&
            (!property->ignorable || is_mark(utf8proc_category(character))));
}

static bool is_letter_or_symbol(utf8proc_int32_t character) {
    utf8proc_category_t category = utf8proc_category(character);
    return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
           (category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO) ||
           is_pictograph(character);
}

/* A name or a line of chat, as far as it has been read. */
struct spelling {
    char *name;
    size_t capacity;
    int most_characters;
    size_t size;
    int characters, marks, accents;
    utf8proc_int32_t base, last; /* the last that was no mark, or 0 between words; the very last */
    bool is_full;
    const char *fault;
};

/* Invisible characters that are part of the spelling: Persian's non-joiner, the joiner of emoji and
 * of Malayalam, Mongolian's vowel separator, and the tags that make a flag Scotland's. */
static bool is_spelling(const struct spelling *so_far, utf8proc_int32_t character,
                        utf8proc_int32_t next) {
    enum { NON_JOINER = 0x200c, JOINER = 0x200d, VOWEL_SEPARATOR = 0x180e, VIRAMA_CLASS = 9 };
    enum { BLACK_FLAG = 0x1f3f4, FIRST_TAG = 0xe0020, LAST_TAG = 0xe007f };
    if (character >= FIRST_TAG && character <= LAST_TAG)
        return so_far->base == BLACK_FLAG && so_far->last != LAST_TAG;
    return (character == NON_JOINER || character == JOINER || character == VOWEL_SEPARATOR) &&
           is_letter_or_symbol(so_far->base) && is_visible(so_far->last) &&
           (is_letter_or_symbol(next) || is_mark(utf8proc_category(next)) ||
            utf8proc_get_property(so_far->last)->combining_class == VIRAMA_CLASS);
}

/* Marks of direction and the like, which nobody can see to delete. An override is no accident. */
static bool is_stray(utf8proc_int32_t character) {
    enum { LEFT_TO_RIGHT_OVERRIDE = 0x202d, RIGHT_TO_LEFT_OVERRIDE = 0x202e };
    return utf8proc_category(character) == UTF8PROC_CATEGORY_CF &&
           character != LEFT_TO_RIGHT_OVERRIDE && character != RIGHT_TO_LEFT_OVERRIDE;
}

static void find_fault(struct spelling *so_far, const char *fault) {
    if (!so_far->fault)
        so_far->fault = fault;
}

static void append(struct spelling *so_far, utf8proc_int32_t character, bool is_base) {
    utf8proc_uint8_t bytes[1 + 4] = {' '};
    bool needs_space = so_far->base == 0 && so_far->size > 0;
    size_t size = needs_space + (size_t)utf8proc_encode_char(character, bytes + needs_space);
    so_far->characters += needs_space + is_base;
    so_far->is_full =
        so_far->characters > so_far->most_characters || so_far->size + size >= so_far->capacity;
    if (so_far->is_full)
        return;
    memcpy(so_far->name + so_far->size, bytes, size);
    so_far->size += size;
    so_far->last = character;
    if (is_base) {
        so_far->base = character;
        so_far->marks = so_far->accents = 0;
    }
}

static void add_mark(struct spelling *so_far, utf8proc_int32_t mark) {
    so_far->marks += utf8proc_category(mark) != UTF8PROC_CATEGORY_MC;
    so_far->accents += utf8proc_get_property(mark)->combining_class >= FIRST_ACCENT_CLASS;
    if (so_far->base == 0 || so_far->marks > MARKS_MAX || so_far->accents > ACCENTS_MAX)
        find_fault(so_far, "That name has too many accents on one letter, or one on no letter.");
    else
        append(so_far, mark, false);
}

static void add_character(struct spelling *so_far, utf8proc_int32_t character,
                          utf8proc_int32_t next) {
    if (character == ' ')
        so_far->base = 0;
    else if (is_mark(utf8proc_category(character)))
        add_mark(so_far, character);
    else if (is_visible(character) || is_spelling(so_far, character, next))
        append(so_far, character, is_visible(character));
    else if (!is_stray(character))
        find_fault(so_far, "That name has a character that is invisible, or that steers the text "
                           "around it. Try typing it instead of pasting it.");
}

/* NFKC would make a space and a stray mark of the accent that people type in O´Brien. Such accents
 * sit it out among the private characters. */
enum { PRIVATE_PLANE = 0xf0000, PLANE_SIZE = 0x10000 };

static bool is_spacing_accent(utf8proc_int32_t character) {
    utf8proc_int32_t parts[2] = {0};
    return character >= 0 && character < PLANE_SIZE &&
           utf8proc_decompose_char(character, parts, 2, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT,
                                   NULL) > 1 &&
           parts[0] == ' ';
}

static utf8proc_int32_t hide_accent(utf8proc_int32_t character, void *unused) {
    (void)unused;
    return is_spacing_accent(character) ? character + PRIVATE_PLANE : character;
}

const char *player_name_clean(const char *raw, char name[PLAYER_NAME_SIZE]) {
    const utf8proc_option_t nfkc = UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT;
    struct spelling so_far = {memset(name, 0, PLAYER_NAME_SIZE), PLAYER_NAME_SIZE,
                              .most_characters = PLAYER_NAME_CHARACTERS_MAX};
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)raw;
    utf8proc_ssize_t size = 0, most = (utf8proc_ssize_t)strnlen(raw, RAW_MAX_BYTES);
    utf8proc_int32_t characters[DECOMPOSED_MAX + 1];
    for (utf8proc_ssize_t step;
         (step = utf8proc_iterate(bytes + size, most - size, characters)) > 0;)
        size += step;
    if (raw[size] != '\0')
        so_far.fault = most == RAW_MAX_BYTES ? TOO_LONG : "That name is not valid UTF-8.";

    utf8proc_ssize_t count =
        utf8proc_decompose_custom(bytes, size, characters, DECOMPOSED_MAX, nfkc, hide_accent, NULL);
    if (count < 0 || count > DECOMPOSED_MAX)
        return TOO_LONG;
    count = utf8proc_normalize_utf32(characters, count, nfkc);
    for (utf8proc_ssize_t i = 0; i < count; i++)
        characters[i] -= is_spacing_accent(characters[i] - PRIVATE_PLANE) ? PRIVATE_PLANE : 0;
    for (utf8proc_ssize_t i = 0; i < count && !so_far.is_full; i++)
        add_character(&so_far, characters[i], i + 1 < count ? characters[i + 1] : ' ');
    return so_far.is_full ? TOO_LONG : so_far.fault;
}

/* Not normalised, which would rewrite x² and Chinese commas, and could make the line longer. */
bool chat_text_clean(const char *raw, uint32_t most_characters, char text[CHAT_TEXT_SIZE]) {
    struct spelling so_far = {memset(text, 0, CHAT_TEXT_SIZE), CHAT_TEXT_SIZE,
                              .most_characters = CHAT_CHARACTERS_MAX};
    utf8proc_int32_t characters[CHAT_CHARACTERS_MAX];
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)raw, 0, characters,
                                                CHAT_CHARACTERS_MAX, UTF8PROC_NULLTERM);
    if (count < 0 || count > most_characters)
        return false;
    for (utf8proc_ssize_t i = 0; i < count; i++)
        add_character(
            &so_far, utf8proc_category(characters[i]) == UTF8PROC_CATEGORY_ZS ? ' ' : characters[i],
            i + 1 < count ? characters[i + 1] : ' ');
    return !so_far.fault && so_far.size > 0;
}

void player_name_invent(const char *kind, const uint8_t *hash, char name[PLAYER_NAME_SIZE]) {
    snprintf(name, PLAYER_NAME_SIZE, "%s %04d", kind, (hash[2] << 8 | hash[3]) % 10000);
}

bool room_name_clean(const char *raw, char name[ROOM_NAME_SIZE]) {
    size_t length = strspn(raw, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
    if (raw[length] != '\0' || length >= ROOM_NAME_SIZE)
        return false;
    for (size_t i = 0; i <= length; i++)
        name[i] = (char)utf8proc_tolower(raw[i]);
    return true;
}

bool line_is_valid(const char *text, size_t most_bytes) {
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
    return has_ink && strlen(text) <= most_bytes;
}

bool sentence_is_valid(const char *text) {
    return line_is_valid(text, SENTENCE_MAX_BYTES);
}

bool entitlement_name_is_valid(const char *name) {
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.:");
    return length > 0 && length < ENTITLEMENT_NAME_SIZE && name[length] == '\0';
}
