#include "server/net/story.h"

#include <stdio.h>

#include "server/net/state.h"

static const char *name_of(const struct match *match, uint32_t entity) {
    if (entity_kind(entity) == ENTITY_PLAYER)
        return member_name(match->members[entity_index(entity)]);
    return world_display_name(match->room.world, entity);
}

static bool tell_egg(const struct match *match, const struct event *event, char *line) {
    static const char *const verbs[] = {
        [EGG_TAKEN] = "took",
        [EGG_FELL] = "dropped",
        [EGG_GRABBED] = "picked up",
        [EGG_DELIVERED] = "delivered",
    };
    const char *verb = verbs[event->egg.change];
    if (!verb)
        return false;

    const struct world *world = match->room.world;
    const struct egg *egg = &event->egg.now;
    const struct nest *nest = &world->nests[egg->nest];
    const struct pet *pet = &world->pets[egg->pet];
    return snprintf(line, STORY_LINE_SIZE, "%s %s a %s egg from %s (%s%s%s %s, %.1f kg)",
                    name_of(match, event->subject), verb, nest->guarded ? "big" : "small",
                    world->biomes[nest->biome].name,
                    egg->mark ? world->marks[egg->mark - 1].name : "", egg->mark ? ", " : "",
                    rarity_name(pet->rarity), pet->name, egg->weight_grams / 1000.0) > 0;
}

static bool tell(const struct match *match, uint32_t who, const char *did, uint32_t whom,
                 char *line) {
    return snprintf(line, STORY_LINE_SIZE, "%s %s %s", name_of(match, who), did,
                    name_of(match, whom)) > 0;
}

static bool tell_chase(const struct match *match, const struct event *event, char *line) {
    if (event->chase == CHASE_BEGAN)
        return tell(match, event->other, "is chasing", event->subject, line);
    if (event->chase == CHASE_ESCAPED)
        return tell(match, event->subject, "got away from", event->other, line);
    return event->chase == CHASE_GAVE_UP &&
           tell(match, event->other, "gave up on", event->subject, line);
}

bool story_tell(const struct match *match, const struct event *event, char line[STORY_LINE_SIZE]) {
    switch (event->kind) {
    case EVENT_EGG:
        return tell_egg(match, event, line);
    case EVENT_CHASE:
        return tell_chase(match, event, line);
    case EVENT_CATCH:
        return tell(match, event->other, "caught", event->subject, line);
    case EVENT_HIT:
        return tell(match, event->subject, "batted", event->other, line);
    case EVENT_TRAP:
        return event->trap.change == TRAP_FIRED &&
               tell(match, event->other, "stepped in a trap set by", event->subject, line);
    case EVENT_ENRAGED:
        return snprintf(line, STORY_LINE_SIZE, "%s is enraged", name_of(match, event->subject)) > 0;
    default:
        return false;
    }
}
