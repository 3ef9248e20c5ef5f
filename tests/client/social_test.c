/* Bases, chat and parties, as a scripted server tells of them, honestly or not. */
#include <stdio.h>
#include <string.h>

#include "tests/client/fake_server.h"

#define BASE(...) MESSAGE(Nest__Base, base, __VA_ARGS__)
#define SLOT(...) MESSAGE(Nest__Base__Slot, base__slot, __VA_ARGS__)
#define CHAT(which, ...) MESSAGE(Nest__Chat, chat, NEST__CHAT__KIND__##which, __VA_ARGS__)
#define PARTY(...) MESSAGE(Nest__Party, party, __VA_ARGS__)
#define UPDATE(...) MESSAGE(Nest__Update, update, __VA_ARGS__)
#define ONE(list, type, it)                                                                        \
    .n_##list = 1, .list = &(type *) {                                                             \
        it                                                                                         \
    }

#define TOO_LONG "0123456789012345678901234567890123456789012345678901234567890123"
#define CODE "7KQ2-M9XD-41TB"

enum { ANN = 9001, NOBODY = 9002, WAVE = 0, PRAISE = 1 };

static struct fake_server servers[2];

static void start(void) {
    static Nest__Map__Phrase wave, praise, *phrases[] = {&wave, &praise};
    wave = *MESSAGE(Nest__Map__Phrase, map__phrase, "wave", "waves", true);
    praise = *MESSAGE(Nest__Map__Phrase, map__phrase, "praise", "Nice pet!", false);
    fake_servers_start(servers, COUNT_OF(servers));
    Nest__Map *map = fake_servers_welcome()->map;
    map->n_phrases = COUNT_OF(phrases);
    map->phrases = phrases;
    map->pets[0]->name = "Fox";
    map->pets[1]->name = "Owl";
    map->pets[0]->rarity = map->pets[1]->rarity = NEST__RARITY__RARITY_LEGENDARY;
    map->marks[0]->name = "Shiny Egg";
    map->special_events[0]->name = "Full Moon";
    fake_servers_welcome()->rules->chat_max_characters = 3;
}

/* Ann's joining or leaving, and whatever else the update has. */
static void tell_of_ann(Nest__Player__Change change, Nest__Update *update) {
    Nest__Event event = NEST__EVENT__INIT;
    WIRE_SET_BODY(&event, NEST__EVENT__BODY_PLAYER, player,
                  MESSAGE(Nest__Player, player, .entity = ANN, .name = "Ann", .change = change));
    update->n_events = 1;
    update->events = &(Nest__Event *){&event};
    TELL(UPDATE, update, update);
}

/* Her base has four slots, with an owl's egg in the last. */
static struct device *join_beside_ann(void) {
    struct device *device = device_join((struct nest_options){0});
    Nest__Base *base = BASE(ANN, ONE(slots, Nest__Base__Slot, SLOT(3, "owl", 2, "gold", 70, 0, 5)),
                            .whole = true, .player = 77, .look = "knight", .slot_count = 4);
    tell_of_ann(NEST__PLAYER__CHANGE__JOINED, UPDATE(ONE(bases, Nest__Base, base)));
    ck_assert_uint_eq(await(device, NEST_EVENT_BASE).entity, ANN);
    return device;
}

static void expect_refusal(struct device *device) {
    await_closing(device, NEST_ERROR_BAD_MESSAGE, NEST_GOODBYE_NONE);
    devices_finish();
}

/* ---- Bases */

static void change_slot(struct device *device, Nest__Base__Slot *slot) {
    Nest__Base *change = BASE(ANN, ONE(slots, Nest__Base__Slot, slot));
    TELL(UPDATE, update, UPDATE(ONE(bases, Nest__Base, change)));
    await(device, NEST_EVENT_BASE);
}

TEST(a_base_comes_whole_changes_by_the_slot_and_goes_with_its_player) {
    start();
    struct device *device = join_beside_ann();
    change_slot(device, SLOT(0, "fox", .hatched = true));
    const struct nest_base *base = nest_client_find_base(device->client, ANN);
    ck_assert(base->player == 77 && base->slot_count == 4 && strcmp(base->look, "knight") == 0);
    ck_assert(base->slots[0].hatched && !base->slots[1].pet[0]);
    const struct nest_slot *egg = &base->slots[3];
    ck_assert(strcmp(egg->pet, "owl") == 0 && strcmp(egg->mark, "gold") == 0 && !egg->hatched);
    ck_assert(egg->rarity == NEST_RARITY_RARE && egg->weight_grams == 70 &&
              egg->ready_unix_ms == 5);

    change_slot(device, SLOT(3, .hatched = true));
    ck_assert(!egg->pet[0] && !egg->mark[0] && !egg->hatched);
    TELL(WHOLE_BASE, whole_base, BASE(ANN, .whole = true, .slot_count = SLOTS_MAX));
    await(device, NEST_EVENT_BASE);
    base = nest_client_find_base(device->client, ANN);
    ck_assert(base->slot_count == SLOTS_MAX && !base->slots[0].pet[0] && !base->look[0]);

    tell_of_ann(NEST__PLAYER__CHANGE__LEFT, UPDATE());
    await(device, NEST_EVENT_PLAYER);
    ck_assert_ptr_null(nest_client_find_base(device->client, ANN));
    devices_finish();
}

TEST(bases_last_while_reconnecting_and_no_longer) {
    start();
    struct device *device = join_beside_ann();
    device->tap->is_deaf = true;
    await(device, NEST_EVENT_RECONNECTING);
    ck_assert_ptr_nonnull(nest_client_find_base(device->client, ANN));
    await(device, NEST_EVENT_JOINED);
    ck_assert_ptr_null(nest_client_find_base(device->client, ANN));
    devices_finish();
}

TEST_EACH(a_bad_base_is_refused, 8) {
    start();
    struct device *device = join_beside_ann();
    Nest__Base__Slot *slot = SLOT(row == 0 ? 4 : 0, row == 1 ? TOO_LONG : "owl", row == 2 ? 11 : 0,
                                  row == 3 ? "\n" : "", .ready_unix_ms = -(row == 4));
    char *look = row == 5 ? "../knight" : row == 6 ? &TOO_LONG[64 - LOOK_SIZE] : "";
    TELL(WHOLE_BASE, whole_base,
         BASE(ANN, ONE(slots, Nest__Base__Slot, slot), .whole = row > 0, .look = look,
              .slot_count = row == 7 ? SLOTS_MAX + 1 : 8));
    expect_refusal(device);
}

/* ---- Chat */

static void expect_line(struct device *device, Nest__Chat *message, enum nest_chat_kind kind,
                        const char *id, const char *words, const char *line) {
    TELL(UPDATE, update, UPDATE(ONE(chat, Nest__Chat, message)));
    struct nest_event event = await(device, NEST_EVENT_CHAT);
    ck_assert_str_eq(event.text, line);
    ck_assert_str_eq(event.chat.id, id);
    ck_assert_str_eq(event.chat.words, words);
    ck_assert_str_eq(event.chat.name, message->entity ? "Ann" : "");
    ck_assert(event.chat.kind == kind && event.chat.mark == message->mark);
    ck_assert(event.entity == message->entity && event.other == message->catcher);
    ck_assert_uint_eq(event.chat.refusal, message->refusal);
}

TEST(each_kind_of_chat_is_a_line_of_english_and_its_parts) {
    start();
    struct device *device = join_beside_ann();
    const struct nest_map *map = nest_client_map(device->client);
    const char *moon = map->special_events[0].id;
    expect_line(device, CHAT(CATCH, ANN, .catcher = map->guardians[1].entity, .text = "Bramble"),
                NEST_CHAT_CATCH, map->guardian_ids[1], "Bramble", "Ann was caught by Bramble!");
    expect_line(device, CHAT(CATCH, ANN, .catcher = map->creatures[0].entity, .text = "It"),
                NEST_CHAT_CATCH, map->creatures[0].species, "It", "Ann was caught by It!");
    expect_line(device, CHAT(RARE_DELIVERY, ANN, 1), NEST_CHAT_RARE_DELIVERY, map->pets[1].id,
                "Owl", "Ann brought home an Owl (Legendary)!");
    expect_line(device, CHAT(RARE_DELIVERY, ANN, 0, .mark = 1), NEST_CHAT_RARE_DELIVERY,
                map->pets[0].id, "Fox", "Ann brought home a Fox (Legendary, Shiny Egg)!");
    expect_line(device, CHAT(EVENT_BEGAN, 0), NEST_CHAT_EVENT_BEGAN, moon, "Full Moon",
                "Full Moon has begun!");
    expect_line(device, CHAT(EVENT_ENDED, 0), NEST_CHAT_EVENT_ENDED, moon, "Full Moon",
                "Full Moon has ended.");
    expect_line(device, CHAT(PHRASE, ANN, WAVE), NEST_CHAT_EMOTE, "wave", "waves", "Ann waves");
    expect_line(device, CHAT(PHRASE, ANN, PRAISE), NEST_CHAT_PHRASE, "praise", "Nice pet!",
                "Ann: Nice pet!");
    expect_line(device, CHAT(TEXT, ANN, .text = "%s <b>"), NEST_CHAT_TEXT, "", "%s <b>",
                "Ann: %s <b>");
    expect_line(device, CHAT(REFUSED, .text = "Slow down.", .refusal = 1), NEST_CHAT_REFUSED, "",
                "Slow down.", "Slow down.");
    devices_finish();
}

TEST(a_players_last_words_are_heard) {
    start();
    struct device *device = join_beside_ann();
    tell_of_ann(NEST__PLAYER__CHANGE__LEFT, UPDATE(ONE(chat, Nest__Chat, CHAT(PHRASE, ANN, WAVE))));
    ck_assert_str_eq(await(device, NEST_EVENT_CHAT).text, "Ann waves");
    ck_assert_ptr_null(nest_client_find_player(device->client, ANN));
    devices_finish();
}

TEST(news_of_nobody_or_of_an_unknown_kind_is_ignored) {
    start();
    struct device *device = join_beside_ann();
    uint32_t me = player_of(device)->entity;
    TELL(CHAT, chat, CHAT(PHRASE, NOBODY, WAVE));
    TELL(CHAT, chat, CHAT(UNSPECIFIED, ANN));
    TELL(CHAT, chat, CHAT(REFUSED + 1, ANN));
    TELL(WHOLE_BASE, whole_base, BASE(NOBODY, .whole = true));
    TELL(UPDATE, update, UPDATE(ONE(bases, Nest__Base, BASE(me, .slot_count = 8))));
    TELL(CHAT, chat, CHAT(PHRASE, ANN, WAVE));
    await(device, NEST_EVENT_CHAT);
    ck_assert(device->counts[NEST_EVENT_CHAT] == 1 && device->counts[NEST_EVENT_BASE] == 1);
    ck_assert(!nest_client_find_base(device->client, me));
    ck_assert_uint_eq(status_of(device).state, NEST_PLAYING);
    devices_finish();
}

TEST_EACH(bad_chat_is_refused, 6) {
    start();
    struct device *device = join_beside_ann();
    const struct nest_map *map = nest_client_map(device->client);
    Nest__Chat *lines[] = {
        CHAT(PHRASE, ANN, map->phrase_count),
        CHAT(RARE_DELIVERY, ANN, map->pet_count),
        CHAT(RARE_DELIVERY, ANN, .mark = map->mark_count + 1),
        CHAT(EVENT_BEGAN, .index = map->special_event_count),
        CHAT(TEXT, ANN, .text = "\x1b[2J"),
        CHAT(CATCH, ANN,
             .text = TOO_LONG TOO_LONG TOO_LONG TOO_LONG TOO_LONG TOO_LONG TOO_LONG TOO_LONG),
    };
    TELL(CHAT, chat, lines[row]);
    expect_refusal(device);
}

TEST(only_what_could_be_heard_is_sent) {
    start();
    struct device *device = device_connect((struct nest_options){0});
    struct nest_client *client = device->client;
    ck_assert(!nest_client_say_phrase(client, WAVE) && !nest_client_say(client, "hi"));
    ck_assert_uint_eq(nest_client_block(client, 77, true), 0);
    await(device, NEST_EVENT_JOINED);
    static const char *const unfit[] = {NULL, "", "four", "a\nb", "\xff"};
    for (size_t i = 0; i < COUNT_OF(unfit); i++)
        ck_assert(!nest_client_say(client, unfit[i]));
    ck_assert(!nest_client_say_phrase(client, PRAISE + 1));
    ck_assert(nest_client_say_phrase(client, PRAISE) && nest_client_say(client, "é世🥚"));
    play_seconds(1);
    ck_assert_uint_eq(servers[0].says, 2);
    devices_finish();
}

/* ---- Parties */

TEST(a_new_party_is_asked_for_until_it_has_a_code_which_then_goes_everywhere) {
    start();
    struct device *device =
        device_join((struct nest_options){.party_size = 4, .private_room = true});
    device->tap->is_deaf = true;
    await(device, NEST_EVENT_JOINED);
    ck_assert(servers[0].join.party_size == 4 && servers[0].join.private_room);
    ck_assert(!servers[0].join.party[0] && !nest_client_party(device->client));

    uint32_t members[] = {ANN, player_of(device)->entity};
    TELL(PARTY, party, PARTY(CODE, 4, true, COUNT_OF(members), members));
    await(device, NEST_EVENT_PARTY);
    fake_server_redirect(&servers[0], &servers[1], false);
    fake_server_say_goodbye(&servers[0]);
    await(device, NEST_EVENT_RECONNECTING);
    const struct nest_party *party = nest_client_party(device->client);
    ck_assert(party->size == 4 && party->private_room && strcmp(party->code, CODE) == 0);
    ck_assert(party->member_count == 2 && party->members[0] == ANN);

    await(device, NEST_EVENT_JOINED);
    ck_assert_str_eq(servers[1].join.party, CODE);
    ck_assert(servers[1].join.party_size == 0 && !servers[1].join.private_room);
    ck_assert(party->member_count == 1 && party->members[0] == player_of(device)->entity);
    devices_finish();
}

TEST_EACH(a_bad_party_is_refused_and_its_code_is_not_kept, 5) {
    static uint32_t members[ROOM_SIZE_MAX + 1];
    static char *const codes[] = {"", "7KQ2-M9XD-41TB-0", "\n", CODE, CODE};
    start();
    struct device *device = device_join((struct nest_options){.party_size = 2});
    TELL(PARTY, party,
         PARTY(codes[row], row == 3 ? UINT32_MAX : 2, false, row == 4 ? COUNT_OF(members) : 1,
               members));
    PLAY_UNTIL(status_of(device).state == NEST_CLOSED);
    ck_assert_ptr_null(nest_client_party(device->client));
    expect_refusal(device);
}

TEST(options_that_make_no_party_say_why) {
    static const struct {
        struct nest_options options;
        const char *why;
    } unfit[] = {
        {{.party = TOO_LONG}, "too long"},
        {{.party_size = 1}, "from 2 to 16"},
        {{.party_size = 17}, "from 2 to 16"},
        {{.party = CODE, .party_size = 2}, "only one"},
        {{.party = CODE, .room = "den"}, "only one"},
        {{.party = CODE, .private_room = true}, "size too"},
        {{.party_size = 2, .unsocial = true}, "not told"},
    };
    for (size_t i = 0; i < COUNT_OF(unfit); i++)
        ck_assert_ptr_nonnull(strstr(nest_check_options(&unfit[i].options), unfit[i].why));
    struct nest_options from_a_form = {.room = "", .party = "", .party_size = 16};
    ck_assert_ptr_null(nest_check_options(&from_a_form));
}

/* ---- Who asks, and what the Welcome brings */

TEST_EACH(only_a_program_that_knows_of_it_and_wants_it_is_social, 3) {
    bool has_abi = row > 0, is_unsocial = row == 1;
    start();
    struct device *device = device_connect((struct nest_options){.unsocial = is_unsocial});
    nest_socket_use_abi(device->socket, has_abi);
    await(device, NEST_EVENT_JOINED);
    ck_assert_int_eq(servers[0].join.social, has_abi && !is_unsocial);

    TELL(CHAT, chat, CHAT(EVENT_BEGAN, 0));
    play_seconds(1);
    ck_assert_uint_eq(device->counts[NEST_EVENT_CHAT], has_abi);
    devices_finish();
}

TEST_EACH(a_welcome_with_bad_phrases_pets_blocks_or_slots_is_refused, 6) {
    static uint64_t blocked[BLOCKED_MAX + 1];
    char *pet = row == 0 ? TOO_LONG : "owl";
    start();
    Nest__Welcome *welcome = fake_servers_welcome();
    welcome->profile->n_collection = 1;
    welcome->profile->collection = &pet;
    welcome->profile->n_blocked = BLOCKED_MAX + (row == 1);
    welcome->profile->blocked = blocked;
    welcome->profile->progress->slot_price = -(row == 2);
    welcome->profile->progress->slots_bought = row == 3 ? UINT32_MAX : 0;
    welcome->map->phrases[0]->id = row == 4 ? TOO_LONG : "wave";
    welcome->map->phrases[0]->text = row == 5 ? "\n" : "waves";
    expect_refusal(device_connect((struct nest_options){0}));
}
