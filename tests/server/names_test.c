#include "server/accounts/names.h"
#include "tests/support/test.h"

#define FOUR(text) text text text text
#define TWENTY_FOUR(text) FOUR(text text text text text text)

#define EGG_EMOJI "\U0001f95a"
#define SAME(text)                                                                                 \
    { text, text }
#define ACUTE "\u0301"

static const struct {
    const char *raw, *clean;
} good_names[] = {
    {"", ""},
    {"  two   words ", "two words"},
    {"no\u00a0break\u3000wide", "no break wide"},
    {"%s%n<b>'\"", "%s%n<b>'\""},
    {"cafe" ACUTE, "caf\u00e9"},
    {"\uff21\ufb01", "Afi"}, /* full width, and a ligature */
    {"\u05e9\u05dc\u05d5\u05dd", "\u05e9\u05dc\u05d5\u05dd"},
    {"x" ACUTE ACUTE ACUTE, "x" ACUTE ACUTE ACUTE},
    {"\u0639\u0644\u06cc\u200c\u0631\u0636\u0627", "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627"},
    {"\U0001f469\u200d\U0001f33e", "\U0001f469\u200d\U0001f33e"},
    {"\U0001f3f4\ufe0f\u200d\u2620\ufe0f", "\U0001f3f4\ufe0f\u200d\u2620\ufe0f"},
    /* Burmese, Tibetan, Thai, Tamil, Sinhala, Malayalam with its last letter, and Mongolian. */
    SAME("\u1000\u103b\u1031\u102c\u103a"),
    SAME("\u1000\u103c\u103d\u1031\u102b\u1004\u1037\u103a"),
    SAME("\u0f56\u0f66\u0f92\u0fb2\u0f74\u0f56\u0f66"),
    SAME("\u0e01\u0e38\u0e49\u0e07"),
    SAME(FOUR("\u0b95\u0bbf\u0bb0\u0bc1\u0bb7\u0bcd\u0ba3\u0bbe")),
    SAME("\u0dc1\u0dca\u200d\u0dbb\u0dd3"),
    SAME("\u0d30\u0d3e\u0d2e\u0d28\u0d4d\u200d"),
    SAME("\u182c\u1820\u1837\u180e\u1820"),
    /* A skin tone, a keycap, Scotland's flag, and an emoji of 2024. */
    SAME("\U0001f44d\U0001f3fd"),
    SAME("1\ufe0f\u20e3"),
    SAME("\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"),
    SAME("\U0001fae9"),
    /* Accents that stand by themselves, and an ideograph of 2023. */
    SAME("O\u00b4Brien"),
    SAME("\u304b\u309b"),
    SAME("\u00af\\_(\u30c4)_/\u00af"),
    SAME("\U0002ebf0"),
    /* What comes with pasted text, and joiners with nothing to join. */
    {"\u200f\u05d3\u05df\u200f", "\u05d3\u05df"},
    {"\ufeffa\u200bb\u00adc\u061c", "abc"},
    {"\u202aa\u202c \u2066z\u2069", "a z"},
    {"\u200da\u200c \u200db 1\u200d2", "a b 12"},
    {"a\U000e0067\U000e007f", "a"},
    {TWENTY_FOUR("a") "  ", TWENTY_FOUR("a")},
    {TWENTY_FOUR(EGG_EMOJI), TWENTY_FOUR(EGG_EMOJI)},
    {TWENTY_FOUR("\ud55c"), TWENTY_FOUR("\ud55c")},
    {TWENTY_FOUR("e" ACUTE), TWENTY_FOUR("\u00e9")},
};

TEST_EACH(a_name_is_normalised_and_then_stays_as_it_is, COUNT_OF(good_names)) {
    char name[PLAYER_NAME_SIZE];
    ck_assert_ptr_null(player_name_clean(good_names[row].raw, name));
    ck_assert_str_eq(name, good_names[row].clean);
    ck_assert_ptr_null(player_name_clean(good_names[row].clean, name));
    ck_assert_str_eq(name, good_names[row].clean);
}

static const char *const bad_names[] = {
    /* Too long, some only once they are expanded. */
    TWENTY_FOUR("a") "a",
    TWENTY_FOUR(EGG_EMOJI) EGG_EMOJI,
    TWENTY_FOUR("a") " a",
    "\ufdfa\ufdfa",
    TWENTY_FOUR("\ufdfa"),
    /* Not UTF-8: stray, cut short, overlong, a surrogate, beyond the last character. */
    "\xff",
    "a\xe2\x82",
    "\xc0\xaf",
    "\xed\xa0\x80",
    "\xf4\x90\x80\x80",
    /* Controls and line breaks. */
    "a\n",
    "a\tb",
    "\x1b[31m",
    "a\x7f",
    "a\xc2\x9b",
    "a\u2028",
    /* Codes that steer the direction of text. */
    "a\u202ez\u202c",
    "\u202da\u202c",
    /* Invisible, or private. */
    "\u3164",
    "\u2800",
    "\ue000",
    "\U000f0041",
    /* Marks with nothing under them, or piled up. */
    ACUTE,
    "a " ACUTE,
    "x" FOUR(ACUTE),
    "x" ACUTE ACUTE "\u200d" ACUTE ACUTE,
    "\u0e01" FOUR("\u0e49\u0e49"),
};

TEST_EACH(a_name_that_is_long_broken_or_deceptive_is_refused_and_what_is_left_is_good,
          COUNT_OF(bad_names)) {
    char name[PLAYER_NAME_SIZE];
    char again[PLAYER_NAME_SIZE];
    ck_assert_ptr_nonnull(player_name_clean(bad_names[row], name));
    ck_assert_ptr_null(player_name_clean(name, again));
}

static const struct {
    const char *raw, *left, *why;
} faults[] = {
    {"Wolfeschlegelsteinhausenber", "Wolfeschlegelsteinhausen", "too long"},
    {FOUR(TWENTY_FOUR(EGG_EMOJI)), TWENTY_FOUR(EGG_EMOJI), "too long"},
    {"Ann\xff", "Ann", "UTF-8"},
    {"Ann\u202e\n", "Ann", "invisible"},
    {ACUTE "Ann", "Ann", "accents"},
};

TEST_EACH(a_refusal_says_what_is_wrong_and_leaves_what_is_usable, COUNT_OF(faults)) {
    char name[PLAYER_NAME_SIZE];
    ck_assert_ptr_nonnull(strstr(player_name_clean(faults[row].raw, name), faults[row].why));
    ck_assert_str_eq(name, faults[row].left);
}

TEST(a_room_name_is_up_to_32_plain_characters_in_either_case) {
    char name[ROOM_NAME_SIZE];
    ck_assert(room_name_clean(FOUR("Den-2_Ab"), name));
    ck_assert_str_eq(name, FOUR("den-2_ab"));
    ck_assert(!room_name_clean(FOUR("Den-2_Ab") "c", name));
    ck_assert(!room_name_clean("our den", name));
    ck_assert(!room_name_clean("caf\u00e9", name));
}
