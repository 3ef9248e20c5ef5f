#include "server/accounts/names.h"
#include "tests/support/test.h"

#define FOUR(text) text text text text
#define TWENTY_FOUR(text) FOUR(text text text text text text)

#define EGG_EMOJI "\U0001f95a"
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
    {TWENTY_FOUR("a") "  ", TWENTY_FOUR("a")},
    {TWENTY_FOUR(EGG_EMOJI), TWENTY_FOUR(EGG_EMOJI)},
    {TWENTY_FOUR("\ud55c"), TWENTY_FOUR("\ud55c")},
    {TWENTY_FOUR("e" ACUTE), TWENTY_FOUR("\u00e9")},
};

TEST_EACH(a_name_is_normalised_and_then_stays_as_it_is, COUNT_OF(good_names)) {
    char name[PLAYER_NAME_SIZE];
    ck_assert(player_name_clean(good_names[row].raw, name));
    ck_assert_str_eq(name, good_names[row].clean);
    ck_assert(player_name_clean(good_names[row].clean, name));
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
    "a\u2066z\u2069",
    "a\u200f",
    "a\u061c",
    /* Invisible, or private. */
    "a\u200b",
    "a\u00ad",
    "\ufeff",
    "\u3164",
    "\u2800",
    "\ue000",
    /* Marks with nothing under them, or piled up. */
    ACUTE,
    "a " ACUTE,
    "x" FOUR(ACUTE),
};

TEST_EACH(a_name_that_is_long_broken_or_deceptive_is_refused, COUNT_OF(bad_names)) {
    char name[PLAYER_NAME_SIZE];
    ck_assert(!player_name_clean(bad_names[row], name));
}

static const char *const stray_joiners[] = {
    "\u200da",        "a\u200c",  "a \u200db",           "a\u200d b",
    "a\u200d\u200cb", "1\u200d2", "x\u0301\u200d\u0301", "a\u200d\u3164",
};

TEST_EACH(a_joiner_with_nothing_to_join_is_refused, COUNT_OF(stray_joiners)) {
    char name[PLAYER_NAME_SIZE];
    ck_assert(!player_name_clean(stray_joiners[row], name));
}

TEST(a_room_name_is_up_to_32_plain_characters_in_either_case) {
    char name[ROOM_NAME_SIZE];
    ck_assert(room_name_clean(FOUR("Den-2_Ab"), name));
    ck_assert_str_eq(name, FOUR("den-2_ab"));
    ck_assert(!room_name_clean(FOUR("Den-2_Ab") "c", name));
    ck_assert(!room_name_clean("our den", name));
    ck_assert(!room_name_clean("caf\u00e9", name));
}
