#include "tests/simulation/checks/restart.h"

#include "server/core/admin.h"
#include "tests/simulation/checks/room_model.h"
#include "tests/simulation/user.h"

/* Time enough for a sealed client to get in over the slowest simulated link. */
#define WAIT_NEEDED_SECONDS 4.5

/* From a while before the stop, however long ago that was. */
static bool has_good_link(const struct user *user) {
    return user->path.loss_percent == 0 && user->path.reorder_percent == 0 &&
           user->path.gap_period_ms == 0 &&
           user->last_fault_ms + DELAY_SECONDS_MAX * SECOND_MS < user->awaited_ms;
}

void restart_note_stop(struct simulation *simulation) {
    const struct server *server = simulation->server;
    for (struct room_model *model = simulation->room_models; model; model = model->next) {
        model->is_saved = false;
        for (uint32_t seat = 0; model->is_open && seat < model->seat_count; seat++)
            model->is_saved |= model->players[seat].id != 0;
    }
    for (uint32_t i = 0; i < simulation->user_count; i++) {
        struct user *user = &simulation->users[i];
        const struct member *found = admin_member(server, user->player);
        const struct member_info *member = found ? member_info(found) : NULL;
        bool is_awaited = user->is_playing && member && member->connection &&
                          session_has_had_input(member->session) &&
                          server_settings(server)->restart.keep_seconds > 0 &&
                          server_settings(server)->restart.wait_seconds >= WAIT_NEEDED_SECONDS;
        user->awaited_tick = is_awaited ? member->match->room->tick : 0;
        user->awaited_ms = simulation->now_ms;
    }
}

void restart_check_rooms(struct simulation *simulation) {
    for (const struct room_model *model = simulation->room_models; model; model = model->next) {
        if (!model->is_saved)
            continue;
        REQUIRE(simulation, model->is_open, "room %s was lost in the restart", model->name);
        for (uint32_t nest = 0; nest < RANDOM_NESTS_MAX; nest++)
            if (model->eggs[nest].state == EGG_CARRIED)
                count(simulation, TOTAL_EGGS_KEPT);
        for (uint32_t i = 0; i < RANDOM_GUARDIANS_MAX; i++)
            if (model->guardians[i].state == GUARDIAN_CHASING)
                count(simulation, TOTAL_CHASES_KEPT);
    }
}

void restart_cancel_checks(struct simulation *simulation) {
    for (uint32_t i = 0; i < simulation->user_count; i++)
        simulation->users[i].awaited_tick = 0;
}

static void check_awaited(struct simulation *simulation, struct user *user) {
    REQUIRE(simulation, user->back_at_ms <= user->awaited_ms,
            "user %u did not hold on through the restart", user->number);
    const struct room_model *model = room_model_find(simulation, user->model.room_instance);
    if (model->tick == user->awaited_tick)
        return;
    struct nest_self self;
    REQUIRE(simulation,
            user->is_playing && nest_client_self(user->client, &self) &&
                self.server_tick == user->awaited_tick &&
                model->players[entity_index(self.entity)].owner == user->player,
            "room %s went on without user %u, whose link is good", model->name, user->number);
    user->awaited_tick = 0;
    count(simulation, TOTAL_BACK_IN_TIME);
}

void restart_check_players(struct simulation *simulation) {
    if (server_context(simulation->server)->is_stopping)
        return;
    for (uint32_t i = 0; i < simulation->user_count; i++) {
        struct user *user = &simulation->users[i];
        if (user->awaited_tick != 0 && has_good_link(user))
            check_awaited(simulation, user);
        else
            user->awaited_tick = 0;
    }
}
