#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "server/config/table.h"
#include "server/config/world_file.h"
#include "tests/config/loading.h"

static const char *const ways_to_write_two[] = {
    "guardian = { awake_delay = 2; };",
    "guardian.awake_delay = 2.0;",
    "\xEF\xBB\xBFguardian: {\r\n awake_delay: 2\r\n}\r\n",
    "# note\rguardian.awake_delay = 2;\r",
    "/* \"a\" */ guardian.awake_delay = 002; // no newline",
    "guardian.awake_delay\xC2\xA0= \"2\";",
    "guardian.awake_delay = 2; # no newline",
    "guardian.awake_delay = 2; /* as in etc/*.conf */",
    "guardian = { awake_delay = 2, },",
    "guardian.awake_delay = 2\n;\nbat.range = 1\n; # a late semicolon",
    "bat.range = 1;guardian.awake_delay = +0x2L",
    "guardian.awake_delay = 20e-1;",
};

TEST_EACH(a_file_works_however_it_was_saved, COUNT_OF(ways_to_write_two)) {
    const struct loading *loading = load_text(ways_to_write_two[row], NULL);
    ck_assert_msg(loading->config, "%.900s", loading->messages);
    ck_assert_double_eq(loading->config->settings.guardian.awake_delay, 2);
}

static const struct {
    const char *typed;
    int64_t meant;
} whole_numbers[] = {
    {"5.0", 5},
    {"010", 10},
    {"09", 9},
    {"1e6", 1000000},
    {"3000000000", 3000000000},
    {"4294967297", 4294967297},
    {"5000000000L", 5000000000},
    {"0xFFFFFFFF", 0xFFFFFFFF},
    {"9223372036854775807L", INT64_MAX},
};

TEST_EACH(a_whole_number_is_exact_however_it_is_written, COUNT_OF(whole_numbers)) {
    char text[64];
    (void)snprintf(text, sizeof text, "player.starting_speed = %s;", whole_numbers[row].typed);
    const struct loading *loading = load_text(text, NULL);
    expect_clean(loading);
    ck_assert_int_eq(loading->config->settings.player.starting_speed, whole_numbers[row].meant);
}

TEST(a_file_may_be_empty) {
    expect_clean(load_text("", NULL));
}

TEST(a_list_may_end_in_a_comma_and_mix_whole_numbers_with_decimals) {
    char edited[TEXT_SIZE];
    const struct loading *loading =
        load_text(edit_text(small_world, "[140, 20]", "[140, 20.5,],", edited), NULL);
    expect_clean(loading);
    ck_assert_double_eq(loading->config->world->nests[1].position.z, 20.5);
}

TEST(every_decimal_setting_takes_a_whole_number_and_no_setting_takes_a_wild_one) {
    static const char *const wild[] = {"nan", "inf", "-inf", "1e38", "-1e38", "1e999", "."};
    struct settings settings;
    char problem[PHRASE_SIZE];
    for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
        for (size_t i = 0; i < COUNT_OF(wild) && it->type.kind != VALUE_TEXT; i++)
            ck_assert_msg(!setting_parse(it, wild[i], &settings, problem), "%s", it->name);
        if (it->type.kind != VALUE_NUMBER)
            continue;
        char whole[PHRASE_SIZE];
        (void)snprintf(whole, sizeof whole, "%.0f", floor(it->type.most));
        ck_assert_msg(setting_parse(it, whole, &settings, problem), "%s", problem);
        ck_assert_double_eq(*(double *)((char *)&settings + it->offset), floor(it->type.most));
    }
}

/* One number for each key that the built-in world has, since a load takes milliseconds. */
TEST(no_number_in_a_world_may_be_wild) {
    static const char *const wild[] = {"nan", "-inf", "1e38"};
    static char keys[TEXT_SIZE], edited[TEXT_SIZE];
    const char *text = (const char *)builtin_world_text;
    regex_t pattern;
    ck_assert_int_eq(regcomp(&pattern, "#[^\n]*|([A-Za-z_]+ = [[(]*)(-?[0-9.]+)", REG_EXTENDED), 0);
    int tried = 0;
    regmatch_t parts[3];
    for (const char *at = text; regexec(&pattern, at, 3, parts, 0) == 0; at += parts[0].rm_eo) {
        if (parts[1].rm_so < 0)
            continue;
        char key[64];
        (void)snprintf(key, sizeof key, "<%.*s>", parts[1].rm_eo - parts[1].rm_so,
                       at + parts[1].rm_so);
        if (strstr(keys, key))
            continue;
        strcat(keys, key); /* NOLINT: all of them are shorter than the world */
        for (size_t i = 0; i < COUNT_OF(wild); i++, tried++) {
            ck_assert_int_lt(snprintf(edited, sizeof edited, "%.*s%s%s",
                                      (int)(at - text) + parts[2].rm_so, text, wild[i],
                                      at + parts[2].rm_eo),
                             sizeof edited);
            expect_refused(load_text(edited, NULL), wild[i]);
        }
    }
    regfree(&pattern);
    ck_assert_int_gt(tried, 60);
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
    {"server.listen = \"27450\";", "an IP address and a port"},
    {"rarity_weights.event = 1;", "pool modifier"},
    {"\nlimits.messages_per_second = 59;", "test.conf:2: limits.messages_per_second"},
    {"bat.range = 1;\nbat = { range = 2; };", ":2: bat.range: is already set on line 1"},
    {"bat = { range = 1;\nrange = 2; };", ":2: at `range = 2; };`: duplicate"},
    {"\n/* open\nbat.range = 1;", ":2: this /* comment is not closed"},
    {"/* open\nbat.range = 1; /* next */", ":1: this /* comment is not closed"},
    {"/* open\nbat.range = 1;/* next */", ":1: this /* comment is not closed"},
    {"bat.range = 1\n; bat.cooldown = 9",
     ":2: bat.range: at `; bat.cooldown = 9`: a semicolon does not"},
    {"bat.range = 1;\n; bat.cooldown = 9;", ":2: at `; bat.cooldown = 9;`"},
    {"[bat]\nrange = 1", ":1: at `[bat]`"},
    {"player.starting_speed = 10.000;", "10.000 could be thousands or a decimal"},
    {"player.starting_speed = 10,000;", "10,000 is not a number"},
    {"player.starting_speed = 10 000;", "follows a complete value"},
    {"server.room_size = 5000000000L;", "out of range"},
    {"server.room_size = 0xFFFFFFFF;", "out of range"},
    {"bat.cooldown = 2s;", "2s is not a number"},
    {"log.level = \u201cinfo\u201d;", "straight \"double quotes\""},
    {"auth.token_key_file = \"keys\\token.key\";", "control character"},
    {"bat.range = 1; @include \"/\"", "includes are not supported"},
    {"\n\"bat.range = 1;", ":2: at `\"bat.range = 1;`"},
    {"log.level = \"info;\n", "no closing quote"},
    {"log.level = \"in\" \"fo\";", "follows a complete value"},
    {"log.level = \"in\\x00fo\";", "NUL"},
    {"a = (\"b\" \"c\");", "a comma or a closing bracket is missing"},
    {"@include \".\"", "includes are not supported"},
    {"bat = {\nrange = 1;", ":1: a bracket opened here is never closed"},
    {"a = ((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((", "nest too deeply"},
};

TEST_EACH(a_bad_file_is_refused_with_its_line_and_cause, COUNT_OF(bad_files)) {
    const struct loading *loading = load_text(bad_files[row][0], NULL);
    expect_refused(loading, bad_files[row][1]);
    ck_assert_int_eq(loading->errors, 1);
    ck_assert_uint_gt(strtoul(loading->messages + strlen("test.conf:"), NULL, 10), 0);
}

TEST(a_message_that_quotes_part_of_the_file_has_no_half_character) {
    char text[200] = "log.level = \"";
    for (int i = 0; i < 20; i++)
        strcat(text, "\u20ac"); /* NOLINT: it fits */
    expect_refused(load_text(text, NULL), "\u20ac`: this text has no closing quote");
    strcat(text, "\";"); /* NOLINT */
    expect_refused(load_text(text, NULL), "\u20ac?...");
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
