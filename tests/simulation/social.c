#include "tests/simulation/social.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/core/admin.h"
#include "tests/simulation/user.h"

#define NAME_PREFIX "User "

enum { ACT_EVERY_TICKS = 150, CHECK_EVERY_TICKS = 10, PARTY_SIZE_MOST = 4 };

static uint32_t place_of_anybody(struct simulation *simulation) {
    return rng_below(&simulation->rng, simulation->user_count);
}

/* ---- Parties */

/* The code may be of a party that is full or long over, so they do not insist. */
static void choose_party(struct simulation *simulation, struct nest_options *options) {
    struct rng *rng = &simulation->rng;
    uint32_t first = place_of_anybody(simulation);
    for (uint32_t i = 0; i < simulation->user_count && !options->party; i++) {
        const char *code = simulation->users[(first + i) % simulation->user_count].social.party;
        options->party = code[0] ? code : NULL;
    }
    if (options->party && !one_in(rng, 4))
        return;
    options->party = NULL;
    options->party_size = one_in(rng, 4) ? 0 : random_between(rng, 2, PARTY_SIZE_MOST);
    options->private_room = options->party_size != 0 && one_in(rng, 3);
}

void social_choose_options(struct simulation *simulation, struct user *user,
                           struct nest_options *options, char name[USER_NAME_SIZE]) {
    struct social *social = &user->social;
    snprintf(name, USER_NAME_SIZE, NAME_PREFIX "%u", user->number);
    options->name = name;
    options->unsocial = social->is_unsocial;
    social->party[0] = '\0';
    memset(social->block_orders, 0, sizeof social->block_orders);
    if (social->likes_parties && !social->is_unsocial && !user->room)
        choose_party(simulation, options);
}

/* NULL unless the server and their client agree on where they are playing. */
static const struct match_info *match_of(const struct simulation *simulation,
                                         const struct user *user) {
    const struct member *member = simulation->server && user->is_playing
                                      ? admin_member(simulation->server, user->player)
                                      : NULL;
    const struct match_info *match = member_is_playing(member) ? member_info(member)->match : NULL;
    return match && match->instance == user->model.room_instance ? match : NULL;
}

static void check_party(struct simulation *simulation, const struct user *user,
                        const struct user *other) {
    if (other == user || !user->social.party[0] ||
        strcmp(user->social.party, other->social.party) != 0)
        return;
    const struct match_info *ours = match_of(simulation, user),
                            *theirs = match_of(simulation, other);
    if (!ours || !theirs)
        return;
    REQUIRE(simulation, ours == theirs, "users %u and %u of one party are in rooms %s and %s",
            user->number, other->number, ours->name, theirs->name);
    count(simulation, TOTAL_FRIENDS_COMPARED);
}

/* ---- Chat */

static void hear(struct simulation *simulation, const struct user *user,
                 const struct nest_chat *chat) {
    if (chat->kind == NEST_CHAT_REFUSED)
        count(simulation, TOTAL_LINES_REFUSED);
    else if (chat->kind < NEST_CHAT_PHRASE)
        count(simulation, TOTAL_ANNOUNCEMENTS);
    if (chat->kind < NEST_CHAT_PHRASE || chat->kind == NEST_CHAT_REFUSED)
        return;
    REQUIRE(simulation, strncmp(chat->name, NAME_PREFIX, strlen(NAME_PREFIX)) == 0,
            "user %u heard \"%s\", who is no user", user->number, chat->name);
    uint32_t speaker = (uint32_t)strtoul(chat->name + strlen(NAME_PREFIX), NULL, 10);
    REQUIRE(simulation, !user->social.has_blocked[speaker - 1],
            "user %u heard user %u, whom they have blocked", user->number, speaker);
    count(simulation, chat->kind == NEST_CHAT_TEXT ? TOTAL_TEXTS_HEARD : TOTAL_PHRASES_HEARD);

    for (uint32_t i = 0; speaker == user->number && i < simulation->user_count; i++) {
        const struct user *other = &simulation->users[i];
        if (other->social.has_blocked[speaker - 1] && other->is_playing &&
            other->model.room_instance == user->model.room_instance)
            count(simulation, TOTAL_LINES_WITHHELD);
    }
}

void social_notice(struct simulation *simulation, struct user *user,
                   const struct nest_event *event) {
    struct social *social = &user->social;
    REQUIRE(simulation,
            !social->is_unsocial || event->kind < NEST_EVENT_BASE || event->kind > NEST_EVENT_PARTY,
            "user %u is unsocial, and was sent a base, a line or a party", user->number);
    if (event->kind == NEST_EVENT_CHAT)
        hear(simulation, user, &event->chat);
    if (event->kind == NEST_EVENT_JOINED || event->kind == NEST_EVENT_PARTY) {
        const struct nest_party *party = nest_client_party(user->client);
        snprintf(social->party, sizeof social->party, "%s",
                 party && event->kind == NEST_EVENT_PARTY ? party->code : "");
    }
    for (uint32_t i = 0; event->kind == NEST_EVENT_ORDER && i < simulation->user_count; i++)
        social->has_blocked[i] |= event->result.id == social->block_orders[i] &&
                                  event->result.outcome == NEST_OUTCOME_DONE;
}

static void block_or_unblock(struct simulation *simulation, struct user *user, uint32_t place) {
    struct social *social = &user->social;
    bool blocks = one_in(&simulation->rng, 2);
    uint32_t order = nest_client_block(user->client, simulation->users[place].player, blocks);
    social->block_orders[place] = blocks ? order : 0;
    social->has_blocked[place] &= blocks;
}

void social_play(struct simulation *simulation, struct user *user) {
    struct rng *rng = &simulation->rng;
    if (one_in(rng, CHECK_EVERY_TICKS))
        check_party(simulation, user, &simulation->users[place_of_anybody(simulation)]);
    if (!one_in(rng, ACT_EVERY_TICKS))
        return;
    if (one_in(rng, 4))
        block_or_unblock(simulation, user, place_of_anybody(simulation));
    else if (one_in(rng, 2))
        nest_client_say(user->client, one_in(rng, 2) ? "hi" : "<b>%s \"très\" bien</b>");
    else
        nest_client_say_phrase(user->client, rng_below(rng, 3));
}
