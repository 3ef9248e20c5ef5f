/* What becomes of a mod that goes wrong in play. */
#include <glib.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "server/match/scripting.h"
#include "tests/mods/modded.h"

/* Everything that a call can do, to be undone by the line that follows, which is line 9. */
#define DOES_ALL                                                                                   \
    "local calls = 0\n"                                                                            \
    "nest.attribute{ id = 'uses' } nest.timer('later', function(p) p:notice('timer') end)\n"       \
    "nest.message{ id = 'ask', on_receive = function(p) p:notice('calls ' .. calls) end }\n"       \
    "nest.tool{ id = 'go', name = 'Go', cooldown = 60, on_use = function(player)\n"                \
    "  calls = calls + 1; player.data.uses = 1; player.room.data.uses = 1\n"                       \
    "  player:grant{ coins = 5, egg = 'chick' }; player:stun(9); player:change_speed(2, 9)\n"      \
    "  player:notice('done'); player.room:send('done'); player:after(0.1, 'later')\n"              \
    "  nest.start_event('fair', 60)\n"

#define INSTRUCTIONS "test.lua:9: ran too many instructions"
#define TIME "test.lua:9: ran too long"
#define MEMORY "test.lua:9: needs more memory"
#define SLOW_MATCH "string.find(('a'):rep(60), ('a*'):rep(30) .. 'b')"

static const struct {
    const char *line, *complaint;
} faults[] = {
    {"error('no')", "test.lua:9: no"},
    {"error({})", "test.lua:9: raised an error that is no string"},
    {"while true do end", INSTRUCTIONS},
    {"while true do pcall(function() while true do end end) end", INSTRUCTIONS},
    {"xpcall(error, function() while true do end end)", INSTRUCTIONS},
    {"local _ <close> = setmetatable({}, { __close = function() while true do end end })",
     INSTRUCTIONS},
    {"local function f() return 1 + f() end f()", "test.lua:9: "},
    {SLOW_MATCH, TIME},
    {"while true do pcall(function() " SLOW_MATCH " end) end", TIME},
    {"for _ in ('a'):rep(60):gmatch(('a-'):rep(30) .. 'b') do end", TIME},
    {"string.rep('', math.maxinteger)", TIME},
    {"table.move({}, 1, 1 << 60, 2)", TIME},
    {"table.insert(setmetatable({}, { __len = function() return 1 << 60 end }), 1, 1)", TIME},
    {"local a, b = ('x'):rep(1e6), ('x'):rep(1e6) for _ = 1, 2e4 do local _ = a < b end", TIME},
    {"string.rep('x', 1e9)", MEMORY},
    {"pcall(string.rep, 'x', 1e9)", MEMORY},
    {"local s = ('x'):rep(1e5) s = s:rep(100)", MEMORY},
    {"setmetatable({}, { __gc = print })", "a mod cannot have __gc"},
    {"total = 1", "a handler cannot make the global total"},
    {"io.open('/etc/passwd')", "global 'io'"},
    {"os.time()", "global 'os'"},
    {"load('return 1')", "global 'load'"},
    {"require('os')", "global 'require'"},
    {"math.randomseed()", "field 'randomseed'"},
    {"nest.on('join', print)", "declare things at the top level"},
    {"player:stun(0/0)", "seconds must be from 0 to 3600, not"},
    {"player:throw(math.huge, 0)", "x must be from -100 to 100, not inf"},
    {"player:change_speed(-1, 1)", "factor must be from 0.1 to 5, not -1"},
    {"player:grant{ coins = -1 }", "coins must be from 0 to 1e+15"},
    {"player:grant{ coins = 0.5 }", "coins must be a whole number"},
    {"player:grant{ coins = 1e15 }", "one call can give or take at most"},
    {"player:grant{ coin = 1 }", "there is no \"coin\" here; the keys are coins, speed"},
    {"player:grant{ egg = 'chick' }", "only one egg"},
    {"player.stun(1)", "call stun with a colon"},
    {"player.coins = 1", "a player's \"coins\" cannot be set"},
    {"print(player.money)", "a player has no \"money\""},
    {"player:after(1, print)", "name it with nest.timer"},
    {"pairs(player)", "a player is no table"},
    {"player:after(1, 'sooner')", "there is no timer \"sooner\""},
    {"for _ = 1, 256 do player:stun(1) end", "at most 256 effects"},
    {"for _ = 1, 128 do player:notice('x') end", "at most 128 notices"},
    {"player:send('big', { ('x'):rep(9) })", "must be a table whose keys are strings"},
    {"player:send('big', { x = ('\\1'):rep(700) })", "the message would be over 4096 bytes"},
    {"local t = {} for i = 1, 170 do t[i] = -1e-300 / 3 end player:send('big', { t = t })",
     "the message would be over 4096 bytes"},
    {"player.data.uses = 0.5", "player.data.uses is an attribute, so it must be a whole number"},
    {"player.data.f = { g = print }", "player.data has a function, which is not plain data, at g"},
    {"player.data.me = player", "keep its id instead, at me"},
    {"player.data.me = player.data", "one that is inside itself"},
    {"player.data.n = 1/0", "not finite"},
    {"player.data.s = '\\xff'", "not UTF-8 text"},
    {"player.data.t = { 1, x = 2 }", "is no list"},
    {"player.data.t = { [7] = 2 }", "keys that are not strings"},
    {"player.data.t = { 1, nil, 3 }", "a list with a gap"},
    {"player.data.s = ('x'):rep(8192)", "player.data would be over 8192 bytes"},
    {"local t = {} for _ = 1, 15 do t = { t, t, t, t } end player.room.data.t = t", ""},
};

static void start_with(const char *line) {
    char *text = g_strconcat(DOES_ALL, line, "\nend }\n", NULL);
    MODDED(text, NULL);
    g_free(text);
}

static void expect_effects(bool are_done) {
    send_to_mod(ann, "ask", "{}");
    settle();
    const struct room *room = newest_room(harness->server);
    const struct match_info *match = match_info(lobby_match(server_lobby(harness->server), 0));
    const bool effects[] = {
        ann_profile()->progress.coins == 5,
        ann_profile()->item_count == 1,
        ann_profile()->mod_state,
        match->mod_room->owners[ROOM_OWNER]->state.mods,
        room->players[0].body.stunned_until > 0,
        room->players[0].body.speed_studs_s == 60,
        room->special_events != 0,
        strstr(ann->heard, "notice done"),
        strstr(ann->heard, "message done"),
        strstr(ann->heard, "notice timer"),
        strstr(ann->heard, "uses=1"),
    };
    for (size_t i = 0; i < COUNT_OF(effects); i++)
        ck_assert_msg(effects[i] == are_done, "effect %zu", i);
}

TEST(a_call_that_ends_well_has_every_effect) {
    start_with("pcall(error) pcall(player.stun, player, -1)");
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    expect_effects(true);
    ck_assert_str_eq(logged(), "");
    modded_stop();
}

TEST_EACH(a_call_that_fails_has_none_and_is_logged, COUNT_OF(faults)) {
    start_with(faults[row].line);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_MOD_FAILED);
    ASSERT_HAS(logged(), "mod test failed in room ");
    ASSERT_HAS(logged(), faults[row].complaint);
    if (!strstr(faults[row].line, ".data."))
        ASSERT_HAS(logged(), "mod test:     test.lua:9: in ");
    expect_effects(false);
    ASSERT_HAS(ann->heard, "notice calls 0\n");
    modded_stop();
}

TEST(a_call_that_refuses_has_none_and_is_no_failure) {
    start_with("return false, 'Not\\ttoday.'");
    for (int i = 0; i < 12; i++)
        ck_assert_int_eq(use(ann, "go"), OUTCOME_REFUSED);
    ASSERT_HAS(ann->heard, "refused Not today.\n");
    expect_effects(false);
    ck_assert_str_eq(logged(), "");
    modded_stop();
}

TEST(garbage_is_no_grab_for_memory) {
    MODDED("local kept = {} local s = ('x'):rep(5e4) for i = 1, 130 do kept[i] = s .. i end\n" TOOL(
               "local _ = kept[1] .. kept[2]"),
           NULL);
    for (int i = 0; i < 30; i++)
        ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    modded_stop();
}

TEST(an_object_is_of_no_use_after_its_call) {
    MODDED("local kept nest.on('join', function(p) kept = p end)\n" TOOL("kept:stun(1)"), NULL);
    ck_assert_int_eq(use(ann, "go"), OUTCOME_MOD_FAILED);
    ASSERT_HAS(logged(), "this player was kept from an earlier call");
    modded_stop();
}

TEST(a_mod_that_keeps_failing_is_switched_off_until_a_reload_and_the_others_go_on) {
    write_mod("other.lua", "nest.tool{ id = 'fine', name = 'Fine', on_use = function() end }");
    MODDED(TOOL("error('no')"), NULL);
    for (int i = 0; i < 12; i++) {
        ck_assert_int_eq(use(ann, "go"), OUTCOME_MOD_FAILED);
        harness_run(harness, 7 * SECOND_TICKS);
    }
    ck_assert(!test_mod_status()->is_off);
    while (use(ann, "go") == OUTCOME_MOD_FAILED)
        ck_assert_uint_lt(test_mod_status()->failures, 22);
    ASSERT_HAS(logged(), "error: mod test is switched off");
    ASSERT_HAS(ann->heard, "mods fine\n");
    ck_assert_int_eq(use(ann, "fine"), OUTCOME_DONE);
    harness_earn_egg(harness, ann);

    write_mod("test.lua", TOOL(""));
    reload();
    ASSERT_HAS(ann->heard, "mods fine go\n");
    ck_assert_int_eq(use(ann, "go"), OUTCOME_DONE);
    modded_stop();
}

TEST_EACH(an_endless_loop_is_run_once_in_a_tick_however_many_rooms_there_are, 2) {
    MODDED("", NULL);
    for (int i = 0; i < 8; i++)
        harness_join(harness, PLAYER(.room = (char[]){(char)('a' + i), '\0'}));
    write_mod("test.lua", row ? "nest.every(0.1, function() " SLOW_MATCH " end)"
                              : "nest.every(0.1, function() while true do end end)");
    test_server_load_mods(&harness->fixture);
    while (!test_mod_status()->is_off) {
        uint64_t before = test_mod_status()->failures;
        harness_run(harness, 1);
        ck_assert_uint_le(test_mod_status()->failures, before + 1);
    }
    ck_assert_uint_gt(test_mod_status()->calls, 2 * test_mod_status()->failures);
    modded_stop();
}

TEST(calls_that_are_each_within_their_limit_cannot_fill_a_tick_together) {
    MODDED("", NULL);
    struct client *crowd[150];
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        crowd[i] = harness_join(harness, PLAYER(0));
    write_mod("test.lua", "nest.message{ id = 'work', on_receive = function()\n"
                          "  for _ = 1, 90000 do end end }");
    reload();
    for (size_t i = 0; i < COUNT_OF(crowd); i++)
        send_to_mod(crowd[i], "work", "{}");
    settle();
    ASSERT_HAS(logged(), "over a quarter of this tick");
    ck_assert_uint_eq(test_mod_status()->failures, 1);
    modded_stop();
}

static volatile sig_atomic_t stalls_left;

/* As when the kernel gives the core to another process. */
static void stall(int signal_number) {
    (void)signal_number;
    usleep(2000);
    if (--stalls_left > 0)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
}

TEST(a_busy_machine_is_not_held_against_a_mod) {
    MODDED("nest.on('join', function(player) end)", NULL);
    struct scripting *room = match_info(lobby_match(server_lobby(harness->server), 0))->scripting;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = stall}, NULL);
    stalls_left = 12;
    stall(0);
    while (stalls_left > 0)
        scripting_hear(room, ON_JOIN, (struct mod_arguments){.owner = client_seat(ann)});
    ck_assert_uint_eq(test_mod_status()->failures, 0);
    modded_stop();
}

TEST(a_flood_from_a_mod_costs_no_player_their_link) {
    MODDED("nest.every(0.1, function(room)\n"
           "  for _ = 1, 20 do room:send('flood', { x = ('x'):rep(4000) }) end end)",
           "limits.backlog_bytes=65536");
    struct client *slow = harness_join(harness, PLAYER(.path = {.round_trip_ms = 1000}));
    harness_run(harness, 5 * SECOND_TICKS);
    ck_assert(!slow->is_closed && strstr(slow->heard, "message flood"));
    modded_stop();
}

/* The jump comes wherever the timer happens to find Lua. */
LONG_TEST(a_call_can_be_stopped_anywhere) {
    MODDED("local s, t = ('a'):rep(2000), {} for i = 1, 20000 do t[i] = -i end\n"
           "local function deep(n) if n > 0 then return 1 + deep(n - 1) end return 0 end\n"
           "local work = { function() return s:gsub('a-a-b', '') end,\n"
           "  function() return s:gsub('(.)', '%1%1%1'):upper():reverse() end,\n"
           "  function() return table.concat(t, ',') end, function() table.sort(t) end,\n"
           "  function() return { table.unpack(t) }, deep(200) end,\n"
           "  function() return ('%q%99.99f'):format(s, 1e300), { utf8.codepoint(s, 1, -1) } end,\n"
           "  function(room) room:send('x', { s = s }) room.data.t = { s, s } print(s) end }\n"
           "nest.every(0.1, function(room)\n"
           "  while true do pcall(work[math.random(#work)], room) end end)",
           NULL);
    for (int round = 0; round < 50; round++) {
        RUN_UNTIL(harness, test_mod_status()->is_off);
        reload();
    }
    harness_earn_egg(harness, ann);
    ck_assert(!match_info(lobby_match(server_lobby(harness->server), 0))
                   ->mod_room->owners[ROOM_OWNER]
                   ->state.mods);
    modded_stop();
}
