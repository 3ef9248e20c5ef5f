#include "tests/simulation/checks/effects.h"

#include <inttypes.h>

#include "server/core/server.h"
#include "tests/simulation/checks/mod_model.h"
#include "tests/simulation/checks/room_model.h"

enum { USUAL = 1000, POTION = 1500, POTION_SECONDS = 20 };

/* A change begins on the tick after its call, and a move rounds what is left to a tick. */
#define MOVE_TICKS 2.5

static double seconds_asked(uint32_t thousandths) {
    return thousandths == POTION ? POTION_SECONDS : thousandths % 10;
}

static struct speed_model *speeds_of(struct simulation *simulation, const struct match_info *match,
                                     uint32_t seat) {
    return &mod_model_of(simulation, match->roster.profiles[seat]->id)->speeds;
}

static bool has_just_joined(const struct speed_model *model, const struct match_info *match,
                            uint32_t seat) {
    uint32_t entity = match->room->players[seat].id;
    return entity != 0 && (entity != model->entity || match->instance != model->room_instance);
}

void speed_model_end_changes(struct speed_model *model) {
    for (size_t i = 0; i < COUNT_OF(model->changes); i++)
        model->changes[i].seconds_left = fmin(model->changes[i].seconds_left, 0);
}

/* It is either new, or the rest of the one that they had. */
static void note_change(struct simulation *simulation, const struct match_info *match,
                        uint32_t seat, const struct effect *effect) {
    struct speed_model *model = speeds_of(simulation, match, seat);
    uint32_t thousandths = effect->speed_thousandths;
    struct change_model *change = &model->changes[thousandths < USUAL];
    double tick_rate = match->room->settings->server.tick_rate, seconds = effect->ticks / tick_rate;
    double rounding = MOVE_TICKS / fmin(tick_rate, 20), asked = seconds_asked(thousandths);
    bool is_new = fabs(seconds - asked) <= rounding;
    bool is_rest =
        thousandths == change->thousandths && fabs(seconds - change->seconds_left) <= rounding;
    REQUIRE(simulation, is_new || is_rest || (model->is_unsure && seconds < asked),
            "player %" PRIu64
            " gets %u thousandths of their speed for %.2f s, and had %u for %.2f s",
            match->roster.profiles[seat]->id, thousandths, seconds, change->thousandths,
            change->seconds_left);
    if (is_new || has_just_joined(model, match, seat))
        count(simulation, is_new ? TOTAL_SPEED_CHANGES : TOTAL_SPEEDS_KEPT);
    change->thousandths = thousandths;
    change->seconds_left = seconds;
}

static void note_effect(struct simulation *simulation, const struct match_info *match,
                        const struct effect *effect) {
    uint32_t seat = entity_index(effect->entity), thousandths = effect->speed_thousandths;
    struct room_model *room = room_model_find(simulation, match->instance);
    if (effect->kind == EFFECT_THROW) {
        double studs = hypot(effect->throw_x, effect->throw_z) / GRID_PER_STUD;
        simulation->mod_throw_studs = fmax(simulation->mod_throw_studs, studs);
        if (room)
            room->mod_throw_tick = match->room->tick;
        count(simulation, TOTAL_MOD_THROWS);
    }
    /* That a change has been ended, it believes only from the mod's own data. */
    if (effect->kind != EFFECT_SPEED || thousandths == USUAL)
        return;
    REQUIRE(simulation, seconds_asked(thousandths) > 0, "a doomed call has changed the speed of %u",
            effect->entity);
    if (seat >= match->room->seat_count || !match->members[seat])
        return;
    uint32_t entity = match->room->players[seat].id;
    if (effect->entity != (entity != 0 ? entity : speeds_of(simulation, match, seat)->entity))
        return;
    note_change(simulation, match, seat, effect);
    /* The last tick of one begins and ends within the step. */
    if (room && effect->ticks == 1 && thousandths > USUAL)
        room->players[seat].speed_changes.up =
            (struct speed_change){thousandths, match->room->tick + 1};
}

/* One who is behind has a change begin and end by their own ticks. */
static void check_change(struct simulation *simulation, const struct match_info *match,
                         uint32_t seat, struct change_model *change, struct speed_change actual) {
    double tick_seconds = 1.0 / match->room->settings->server.tick_rate;
    uint32_t behind = match->room->players[seat].ticks_behind;
    if (behind > change->most_ticks_behind || change->seconds_left < -2)
        change->most_ticks_behind = behind;
    uint32_t thousandths = actual.thousandths;
    /* A room that opens while there are no mods takes no changes over. */
    if (!match->scripting) {
        change->thousandths = thousandths;
        change->seconds_left = fmax(0, (double)actual.until - match->room->tick) * tick_seconds;
    }
    /* When mods come, a restored room drops a change that the profile has lost. */
    if (thousandths == 0 && speeds_of(simulation, match, seat)->is_unsure)
        change->seconds_left = fmin(change->seconds_left, 0);
    change->seconds_left -= tick_seconds;
    double spare = (change->most_ticks_behind + MOVE_TICKS) * tick_seconds;
    REQUIRE(simulation,
            thousandths == 0 ? change->seconds_left <= spare
                             : thousandths == change->thousandths && change->seconds_left > -spare,
            "player %" PRIu64 " has a change of speed of %u, and should have %u for %.2f s",
            match->roster.profiles[seat]->id, thousandths, change->thousandths,
            change->seconds_left);
}

void effects_check_step(struct simulation *simulation, const struct match_info *match,
                        const struct command *commands, size_t command_count) {
    const struct room *room = match->room;
    for (const struct command *it = commands; it < commands + command_count; it++)
        if (it->kind == COMMAND_EFFECT)
            note_effect(simulation, match, &it->effect);

    for (uint32_t seat = 0; seat < room->seat_count; seat++) {
        const struct player *player = &room->players[seat];
        if (player->id == 0)
            continue;
        struct speed_model *model = speeds_of(simulation, match, seat);
        check_change(simulation, match, seat, &model->changes[0], player->speed_changes.up);
        check_change(simulation, match, seat, &model->changes[1], player->speed_changes.down);
        model->is_unsure = !simulation->mods;
        model->entity = player->id;
        model->room_instance = match->instance;
        mod_model_count_step(simulation, match->roster.profiles[seat]->id);
    }
}
