#include <string.h>

#include "server/config/report.h"
#include "server/config/table.h"
#include "tests/config/loading.h"

/* No message has these letters together, so any piece of a password that gets out is seen. */
#define MARK "zq"
#define PASSWORD "zqzqzqzq"

static void expect_refused_discreetly(const struct loading *loading, const char *words) {
    expect_refused(loading, words);
    ck_assert_msg(!strstr(loading->messages, MARK), "%.900s", loading->messages);
}

static const struct {
    const char *typed, *said;
} slips_in_files[] = {
    {"store.postgres = \"password=" PASSWORD ";", ":1: at column 18: this text has no closing"},
    {"store.postgres = 'password=" PASSWORD "';", "a value should come here"},
    {"store.postgres = host=db password=" PASSWORD ";", "follows a complete value"},
    {"store.postgres \"pw=" PASSWORD "\";", "the = is missing"},
    {"store.postgres = \"password=zq\"zqzq\"zq\";", "the = is missing"},
    {"store.postgres = \"password=\"\n\"" PASSWORD "\";", ":2: at column 1"},
    {"store.postgres = \"password=\"\n" PASSWORD "\";", "the = is missing"},
    {"store.postgres = \"password=" PASSWORD "\\x00\";", "cannot hold a NUL"},
    {"store.postgres = \"pw=" PASSWORD "\\t\";", "the value has a control character"},
    {"store.postgres = \"" PASSWORD "\xFF\";", "the value is not valid UTF-8"},
    {"store.postgres = [\"password=" PASSWORD "\"];", "is not a single value"},
    {"store.postgres = \"\";\nstore.postgres = \"" PASSWORD "\";", "give each setting"},
    {"store.postgres = \"\";\nstore = { postgres = \"" PASSWORD "\"; };", "already set on line 1"},
    {"store = { queue_size 16; postgres = \"" PASSWORD "\"; };", "the = is missing"},
    {"store.postgers = \"password=" PASSWORD "\";", "did you mean postgres?"},
    {"store.postgers = \"" PASSWORD ";", "no closing quote"},
    {"database = \"pg://me:" PASSWORD "@db;", "no closing quote"},
    {"store.queue_size = \"password=" PASSWORD "\";", "the value is not a number"},
    {"store = \"password=" PASSWORD "\";", "is a group"},
    {"; store.postgres = \"" PASSWORD "\";", "name should come here"},
};

TEST_EACH(a_slip_in_a_file_gives_no_password_away, COUNT_OF(slips_in_files)) {
    expect_refused_discreetly(load_text(slips_in_files[row].typed, NULL), slips_in_files[row].said);
}

static const struct {
    const char *typed, *said;
} slips_in_overrides[] = {
    {"store.postgres postgresql://me:" PASSWORD "@db", "store.postgres...: the = is missing"},
    {"store.postgres:" PASSWORD, "the = is missing"},
    {"postgresql://me:" PASSWORD "@db?sslmode=require", "the = is missing"},
    {"password=" PASSWORD, "unknown setting"},
    {"store.postgre=password=" PASSWORD, "did you mean store.postgres?"},
    {"server.listen=postgresql://me:" PASSWORD "@db", "the value is not in the right form"},
};

TEST_EACH(a_slip_in_an_override_gives_no_password_away, COUNT_OF(slips_in_overrides)) {
    expect_refused_discreetly(load_text("", slips_in_overrides[row].typed),
                              slips_in_overrides[row].said);
}

TEST(a_secret_that_is_too_long_is_not_quoted) {
    char override[2 * SETTING_TEXT_SIZE];
    (void)snprintf(override, sizeof override, "store.postgres=" PASSWORD "%0*d", SETTING_TEXT_SIZE,
                   0);
    expect_refused_discreetly(load_text("", override), "the value is too long");
}

TEST(a_slip_far_from_a_secret_is_still_quoted) {
    expect_refused(load_text("store.postgres = \"\";\nbat.range = 1;\nbat.cooldown 2;", NULL),
                   "bat.cooldown: at `2;`");
}

TEST(only_the_printed_configuration_has_a_secret) {
    const struct config *config = load_text("", "store.postgres=password='zq\"\\\\'")->config;
    char text[VALUE_TEXT_SIZE];
    ck_assert_str_eq(setting_show(setting_find("store.postgres"), &config->settings, text),
                     "\"" SECRET_STAND_IN "\"");
    ck_assert_str_eq(load_printed(config)->config->settings.store.postgres, "password='zq\"\\\\'");
}

/* Those are all that recordings and saved rooms hold. */
TEST(no_secret_rules_a_room) {
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++)
        ck_assert_msg(!it->type.is_secret || !setting_is_for_room(it), "%s", it->name);
}
