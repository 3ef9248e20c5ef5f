#include "server/match/director.h"

#include <string.h>

void director_open(struct director *director, const struct world *world) {
    *director =
        (struct director){.world = world, .special_events = world_permanent_special_events(world)};
    for (uint32_t i = 0; i < world->species_count; i++)
        memcpy(director->watches[i], world->species[i].watches, sizeof director->watches[i]);
}

static struct schedule_status left_to_itself(const struct special_event *special_event,
                                             int64_t now_unix_ms) {
    if (special_event->trigger == TRIGGER_SCHEDULE)
        return schedule_status(&special_event->schedule, now_unix_ms);
    return (struct schedule_status){special_event->trigger == TRIGGER_ALWAYS, NEVER_UNIX_MS};
}

struct special_event_status director_special_event(const struct director *director,
                                                   uint32_t special_event, int64_t now_unix_ms) {
    const struct special_event *spec = &director->world->special_events[special_event];
    int64_t until_unix_ms = director->orders[special_event].until_unix_ms;
    if (now_unix_ms >= until_unix_ms) {
        struct schedule_status own = left_to_itself(spec, now_unix_ms);
        return (struct special_event_status){own.is_running, false, own.changes_unix_ms};
    }

    struct special_event_status status = {director->orders[special_event].is_running, true,
                                          until_unix_ms};
    if (until_unix_ms != NEVER_UNIX_MS) {
        struct schedule_status afterwards = left_to_itself(spec, until_unix_ms);
        if (afterwards.is_running == status.is_running)
            status.changes_unix_ms = afterwards.changes_unix_ms;
    }
    return status;
}

static bool is_running(struct director *director, uint32_t index, int64_t now_unix_ms) {
    if (now_unix_ms < director->orders[index].until_unix_ms)
        return director->orders[index].is_running;
    struct schedule_status *own = &director->own[index].status;
    if (now_unix_ms < director->own[index].since_unix_ms || now_unix_ms >= own->changes_unix_ms) {
        director->own[index].since_unix_ms = now_unix_ms;
        *own = left_to_itself(&director->world->special_events[index], now_unix_ms);
    }
    return own->is_running;
}

void director_step(struct director *director, int64_t now_unix_ms) {
    director->special_events = 0;
    for (uint32_t i = 0; i < director->world->special_event_count; i++)
        director->special_events |= (uint32_t)is_running(director, i, now_unix_ms) << i;
}

void director_start(struct director *director, uint32_t special_event, int64_t until_unix_ms) {
    director->orders[special_event].is_running = true;
    director->orders[special_event].until_unix_ms = until_unix_ms;
}

void director_run_until(struct director *director, const char *id, int64_t now_unix_ms,
                        int64_t until_unix_ms) {
    for (uint32_t i = 0; i < director->world->special_event_count; i++) {
        if (strcmp(director->world->special_events[i].id, id) != 0)
            continue;
        struct special_event_status now = director_special_event(director, i, now_unix_ms);
        if (now.is_running ? now.changes_unix_ms < until_unix_ms : !now.is_by_order)
            director_start(director, i, until_unix_ms);
    }
}

void director_stop(struct director *director, uint32_t special_event, int64_t now_unix_ms) {
    struct schedule_status own =
        left_to_itself(&director->world->special_events[special_event], now_unix_ms);
    director->orders[special_event].is_running = false;
    director->orders[special_event].until_unix_ms = own.is_running ? own.changes_unix_ms : 0;
}

void director_follow_clock(struct director *director, int64_t step_ms) {
    for (uint32_t i = 0; i < director->world->special_event_count; i++) {
        int64_t *until_unix_ms = &director->orders[i].until_unix_ms;
        if (*until_unix_ms > 0 && *until_unix_ms != NEVER_UNIX_MS)
            *until_unix_ms += step_ms;
    }
}

void director_patch(struct director *director, uint32_t species, uint32_t watch,
                    const struct watched_options *options) {
    director->watches[species][watch] = *options;
    director->patch_count++;
}

struct command *director_add_commands(const struct director *director, const struct room *room,
                                      uint32_t *patches_heard, struct command *out) {
    if (room->special_events != director->special_events)
        *out++ =
            (struct command){COMMAND_SPECIAL_EVENTS, .special_events = director->special_events};
    if (*patches_heard == director->patch_count)
        return out;

    *patches_heard = director->patch_count;
    for (uint32_t species = 0; species < director->world->species_count; species++)
        for (uint32_t watch = 0; watch < director->world->species[species].watch_count; watch++)
            *out++ = (struct command){COMMAND_SENSE,
                                      .sense = {species, watch, director->watches[species][watch]}};
    return out;
}
