#include <stdlib.h>

#include "server/config/table.h"
#include "tests/config/loading.h"

static const char *const ways_to_write_two[] = {
    "guardian = { awake_delay = 2; };",
    "guardian.awake_delay = 2.0;",
    "\xEF\xBB\xBFguardian: {\r\n awake_delay: 2\r\n}\r\n",
    "# note\rguardian.awake_delay = 2;\r",
    "/* \"a\" */ guardian.awake_delay = 002; // no newline",
    "guardian.awake_delay\xC2\xA0= \"2\";",
};

TEST_EACH(a_file_works_however_it_was_saved, COUNT_OF(ways_to_write_two)) {
    const struct loading *loading = load_text(ways_to_write_two[row], NULL);
    ck_assert_msg(loading->config, "%.900s", loading->messages);
    ck_assert_double_eq(loading->config->settings.guardian.awake_delay, 2);
}

TEST(big_numbers_are_exact) {
    const struct loading *loading = load_text("player.starting_speed = 5000000000;", NULL);
    ck_assert_int_eq(loading->config->settings.player.starting_speed, 5000000000);
    loading = load_text("player.starting_speed = 9223372036854775807L;", NULL);
    ck_assert_int_eq(loading->config->settings.player.starting_speed, INT64_MAX);
}

static const char *const bad_files[][2] = {
    {"guardian = {\nawake_dely = 2; };",
     "test.conf:2: guardian.awake_dely: unknown setting; did you mean awake_delay?"},
    {"tick_rate = 60;", "did you mean server.tick_rate?"},
    {"wrold = { a = 1; };", "did you mean world?"},
    {"server = 1;", "server: is a group"},
    {"server.room_size = 4294967297;", "out of range; use a whole number from 1 to 64"},
    {"server.room_size = 5.9;", "not a whole number"},
    {"server.room_size = [5];", "not a single value"},
    {"player.starting_speed = 9223372036854775808;", "out of range"},
    {"bat.range = 1e999;", "out of range"},
    {"bat.range = nan;", "not a number"},
    {"bat.range = .;", "not a number"},
    {"bat.range = 1,5;", "1,5 is not a number"},
    {"log.heists = yes;", "use true or false"},
    {"log.level = \"loud\";", "\"info\" or \"debug\""},
    {"server.listen = \"27450\";", "an IPv4 address and a port"},
    {"rarity_weights.event = 1;", "pool modifier"},
    {"\nlimits.messages_per_second = 59;", "test.conf:2: limits.messages_per_second"},
    {"bat.range = 1;\nbat = { range = 2; };", ":2: bat.range: is already set on line 1"},
    {"bat = { range = 1;\nrange = 2; };", ":2: at `range = 2; };`: duplicate"},
    {"\n/* open\nbat.range = 1;", ":2: this /* comment is not closed"},
    {"/* open\nbat.range = 1; /* next */", ":1: this /* comment is not closed"},
    {"\n\"bat.range = 1;", ":2: at `\"bat.range = 1;`"},
    {"log.level = \"info;\n", "no closing quote"},
    {"log.level = \"in\" \"fo\";", "follows a complete value"},
    {"log.level = \"in\\x00fo\";", "NUL"},
    {"a = (\"b\" \"c\");", "a comma or a closing bracket is missing"},
    {"@include \".\"", "includes are not supported"},
    {"bat = {\nrange = 1;", ":1: a bracket opened here is never closed"},
    {"a = ((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((", "nest too deeply"},
};

TEST_EACH(a_bad_file_is_refused_with_its_cause, COUNT_OF(bad_files)) {
    const struct loading *loading = load_text(bad_files[row][0], NULL);
    expect_refused(loading, bad_files[row][1]);
    ck_assert_int_eq(loading->errors, 1);
}

TEST(what_is_no_text_file_is_refused) {
    expect_refused(load_source((struct config_source){.path = "."}), "cannot be read");
    expect_refused(load_source((struct config_source){.path = "/dev/zero"}), "too large");
    char path[] = "/tmp/nestd-utf16-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    ck_assert_uint_eq(fwrite("\xFF\xFE#\0", 1, 4, file), 4);
    ck_assert_int_eq(fclose(file), 0);
    const struct loading *loading = load_source((struct config_source){.path = path});
    ck_assert_int_eq(remove(path), 0);
    expect_refused(loading, "save it as UTF-8");
}

TEST(all_errors_come_at_once) {
    const struct loading *loading = load_text("bat.range = -1;\nbat.rang = 1;", "trap.cooldown");
    ck_assert_int_eq(loading->errors, 3);
    expect_refused(loading, "--set: trap.cooldown: has no value");
}

TEST(an_override_beats_the_file_and_needs_no_quotes) {
    const struct loading *loading = load_text("log.level = \"error\";", "log.level=debug");
    ck_assert_str_eq(loading->config->settings.log.level, "debug");
}

TEST(the_sample_file_changes_nothing) {
    const char *source_dir = getenv("srcdir"); /* from make check; else we are in build/ */
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/etc/nestd.conf", source_dir ? source_dir : "..");
    const struct loading *loading = load_source((struct config_source){.path = path});
    expect_clean(loading);
    struct settings defaults;
    settings_defaults(&defaults);
    for (size_t i = 0; i < setting_count; i++) {
        char texts[2][VALUE_TEXT_SIZE];
        ck_assert_str_eq(setting_format(&setting_table[i], &loading->config->settings, texts[0]),
                         setting_format(&setting_table[i], &defaults, texts[1]));
    }
}
