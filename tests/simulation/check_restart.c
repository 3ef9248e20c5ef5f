#include "tests/simulation/check_restart.h"

#include "server/accounts/account.h"
#include "tests/simulation/visitor.h"
#include "tests/simulation/watch.h"

/* Time enough for a sealed client to get in over the slowest simulated link. */
#define WAIT_NEEDED_SECONDS 4.5

/* From a while before the stop, however long ago that was. */
static bool has_sound_link(const struct visitor *visitor) {
    return visitor->path.loss_percent == 0 && visitor->path.reorder_percent == 0 &&
           visitor->troubled_ms + NEWS_SECONDS_MAX * SECOND_MS < visitor->awaited_ms;
}

void restart_note_stop(struct simulation *simulation) {
    const struct server *server = simulation->server;
    for (struct watch *watch = simulation->watches; watch; watch = watch->next) {
        watch->is_saved = false;
        for (uint32_t seat = 0; watch->is_open && seat < watch->seat_count; seat++)
            watch->is_saved |= watch->players[seat].id != 0;
    }
    for (uint32_t i = 0; i < simulation->visitor_count; i++) {
        struct visitor *visitor = &simulation->visitors[i];
        const struct account *account = account_by_player(server, visitor->player);
        const struct member *member = account ? account->member : NULL;
        bool is_awaited = visitor->is_playing && member && member->connection &&
                          member->connection->inputs.newest != 0 &&
                          server->settings->restart.keep_seconds > 0 &&
                          server->settings->restart.wait_seconds >= WAIT_NEEDED_SECONDS;
        visitor->awaited_tick = is_awaited ? member->match->room.tick : 0;
        visitor->awaited_ms = simulation->now_ms;
    }
}

void restart_check_rooms(struct simulation *simulation) {
    for (const struct watch *watch = simulation->watches; watch; watch = watch->next) {
        if (!watch->is_saved)
            continue;
        REQUIRE(simulation, watch->is_open, "room %s was lost in the restart", watch->name);
        for (uint32_t nest = 0; nest < RECIPE_NESTS_MAX; nest++)
            if (watch->eggs[nest].state == EGG_CARRIED)
                count(simulation, TOTAL_EGGS_KEPT);
        for (uint32_t i = 0; i < RECIPE_GUARDIANS_MAX; i++)
            if (watch->guardians[i].state == GUARDIAN_CHASING)
                count(simulation, TOTAL_CHASES_KEPT);
    }
}

void restart_excuse(struct simulation *simulation) {
    for (uint32_t i = 0; i < simulation->visitor_count; i++)
        simulation->visitors[i].awaited_tick = 0;
}

static void check_awaited(struct simulation *simulation, struct visitor *visitor) {
    REQUIRE(simulation, visitor->back_at_ms <= visitor->awaited_ms,
            "visitor %u did not hold on through the restart", visitor->number);
    const struct watch *watch = watch_find(simulation, visitor->witness.room_instance);
    if (watch->tick == visitor->awaited_tick)
        return;
    struct nest_self self;
    REQUIRE(simulation,
            visitor->is_playing && nest_client_self(visitor->client, &self) &&
                self.server_tick == visitor->awaited_tick &&
                watch->players[entity_index(self.entity)].owner == visitor->player,
            "room %s went on without visitor %u, whose link is sound", watch->name,
            visitor->number);
    visitor->awaited_tick = 0;
    count(simulation, TOTAL_BACK_IN_TIME);
}

void restart_check_players(struct simulation *simulation) {
    if (simulation->server->is_stopping)
        return;
    for (uint32_t i = 0; i < simulation->visitor_count; i++) {
        struct visitor *visitor = &simulation->visitors[i];
        if (visitor->awaited_tick != 0 && has_sound_link(visitor))
            check_awaited(simulation, visitor);
        else
            visitor->awaited_tick = 0;
    }
}
