/* Reading a directory of mods. tests/e2e/mods/test_running.py has --check-config and reloads. */
#include <glib.h>

#include "tests/mods/modded.h"

static char errors[2048];

static void keep(void *context, enum config_severity severity, const char *message) {
    (void)context;
    g_strlcat(errors, severity == CONFIG_ERROR ? "error: " : "warning: ", sizeof errors);
    g_strlcat(errors, message, sizeof errors);
}

#define GO "nest.tool{ id = 'go', name = 'Go', on_use = print"

static const char *const refused[][2] = {
    {"\nlocal x = = 1", "/a.lua:2: unexpected symbol"},
    {"\r\n\r\nerror('no')", "/a.lua:3: no"},
    {"\nerror('no', 0)", "/a.lua:2: no"},
    {"\nwhile true do end", "/a.lua:2: ran too many instructions"},
    {"\nwhile true do pcall(function() while true do end end) end", "/a.lua:2: ran too many"},
    {"\nlocal _ = ('a'):rep(60):match(('a*'):rep(30) .. 'b')", "/a.lua:2: ran too long"},
    {"\nlocal _ = ('a'):rep(1e8)", "/a.lua:2: needs more memory"},
    {"local t, s = {}, ('a'):rep(1e5)\nfor i = 1, 100 do t[i] = s .. i end", "/a.lua:2: "},
    {"\x1bLua", "/a.lua"},
    {"nest.time()", "/a.lua:1: there is no game yet"},
    {"nest.on('joined', print)", "there is no event \"joined\"; there are: join leave pickup"},
    {"nest:on('join', print)", "with a dot, not a colon"},
    {"nest.tool{ id = 'go', name = 'Caf\\xe9' }", "name is not UTF-8"},
    {"nest.on('join')", "the handler must be a function, not nil"},
    {"nest.every(0, print)", "seconds must be from 0.1 to 86400, not 0"},
    {GO ", cooldwn = 1 }", "there is no \"cooldwn\" here"},
    {GO ", cooldown = '1' }", "cooldown must be a number, not string"},
    {GO ", description = 'a\\nb' }", "description must be one line of up to 200 bytes"},
    {GO "}\n" GO "}", "/a.lua:2: \"go\" is taken"},
    {"nest.tool{ id = 'g o' }", "id must be 1 to 32 letters, digits and _"},
    {"nest.tool{ id = 'go', name = ('é'):rep(64) }", "up to 63 characters"},
    {"for i = 1, 17 do nest.attribute{ id = 'a' .. i } end", "\"a17\" is one more than"},
    {"nest.attribute{ id = 'SAE_Chased' }", "the game's own"},
    {"nest.shop_item{ id = 'a', name = 'A', price = -1 }", "price must be from 0"},
    {"nest.message{ id = 'a', fields = { n = 'int' } }", "n must be \"boolean\", \"number\""},
    {"nest.message{ id = 'a', fields = { n = { min = 2, max = 1 } } }", "max must be from 2"},
};

TEST_EACH(a_bad_file_is_refused_with_its_place, COUNT_OF(refused)) {
    ck_assert(!mods_check(write_mod("a.lua", refused[row][0]), keep, NULL));
    ASSERT_HAS(errors, refused[row][1]);
}

TEST(a_file_loads_as_people_save_it_and_other_files_are_passed_over) {
    write_mod(".#a.lua", "?");
    write_mod("a.lua~", "?");
    write_mod("notes.txt", "?");
    struct mods *mods;
    ck_assert(mods_load(write_mod("a.lua", "\ufeff-- é\r\nnest.shop_item{ id = 'a', name = 'Café',"
                                           "\r\n price = 2.0, on_buy = print } -- end"),
                        &mods, keep, NULL));
    ck_assert_int_eq(mods_find(mods, MOD_SHOP_ITEM, "a")->price, 2);
    ck_assert(errors[0] == '\0' && !mods_status(mods, 1));
    mods_destroy(mods);
}

TEST(every_bad_file_is_named_and_none_is_loaded) {
    write_mod("a.lua", GO "}");
    write_mod("b.lua", GO "}");
    struct mods *mods;
    ck_assert(!mods_load(write_mod("c-d.lua", ""), &mods, keep, NULL) && !mods);
    ASSERT_HAS(errors, "/b.lua:1: \"go\" is taken");
    ASSERT_HAS(errors, "/c-d.lua: a mod's name has");
}

TEST(a_directory_is_missing_empty_or_too_full) {
    struct mods *mods;
    ck_assert(mods_load("", &mods, keep, NULL) && !mods && errors[0] == '\0');
    ck_assert(!mods_check("/no/such", keep, NULL));
    ASSERT_HAS(errors, "mods.directory: cannot read /no/such: No such file");
    const char *directory = write_mod("notes.txt", "");
    ck_assert(mods_load(directory, &mods, keep, NULL) && !mods);
    ASSERT_HAS(errors, "warning: mods.directory: has no *.lua file");

    for (int i = 0; i <= MODS_MAX; i++) {
        ck_assert(mods_check(directory, keep, NULL));
        errors[0] = '\0';
        char file[16];
        g_snprintf(file, sizeof file, "m%d.lua", i);
        write_mod(file, "");
    }
    ck_assert(!mods_check(directory, keep, NULL));
    ASSERT_HAS(errors, "over 32 mods");
}
