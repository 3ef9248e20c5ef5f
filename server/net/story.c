#include "server/net/story.h"

#include "server/ops/log.h"

static const char *name_of(const struct match *match, uint32_t entity) {
    if (entity_kind(entity) == ENTITY_PLAYER)
        return member_name(match->members[entity_index(entity)]);
    return world_display_name(match->room.world, entity);
}

static void tell_egg(const struct match *match, const struct event *event) {
    static const char *const verbs[] = {
        [EGG_TAKEN] = "took",
        [EGG_FELL] = "dropped",
        [EGG_GRABBED] = "picked up",
        [EGG_DELIVERED] = "delivered",
    };
    const char *verb = verbs[event->egg.change];
    if (!verb)
        return;

    const struct world *world = match->room.world;
    const struct egg *egg = &event->egg.now;
    const struct nest *nest = &world->nests[egg->nest];
    const struct pet *pet = &world->pets[egg->pet];
    log_info("%s: %s %s a %s egg from %s (%s%s%s %s, %.1f kg)", match->name,
             name_of(match, event->subject), verb, nest->guarded ? "big" : "small",
             world->biomes[nest->biome].name, egg->mark ? world->marks[egg->mark - 1].name : "",
             egg->mark ? ", " : "", rarity_name(pet->rarity), pet->name,
             egg->weight_grams / 1000.0);
}

static void tell(const struct match *match, uint32_t who, const char *did, uint32_t whom) {
    log_info("%s: %s %s %s", match->name, name_of(match, who), did, name_of(match, whom));
}

static void tell_chase(const struct match *match, const struct event *event) {
    if (event->chase == CHASE_BEGAN)
        tell(match, event->other, "is chasing", event->subject);
    else if (event->chase == CHASE_ESCAPED)
        tell(match, event->subject, "got away from", event->other);
    else if (event->chase == CHASE_GAVE_UP)
        tell(match, event->other, "gave up on", event->subject);
}

void story_log(const struct match *match, const struct event *event) {
    if (event->kind == EVENT_EGG)
        tell_egg(match, event);
    else if (event->kind == EVENT_CHASE)
        tell_chase(match, event);
    else if (event->kind == EVENT_CATCH)
        tell(match, event->other, "caught", event->subject);
    else if (event->kind == EVENT_HIT)
        tell(match, event->subject, "batted", event->other);
    else if (event->kind == EVENT_TRAP && event->trap.change == TRAP_FIRED)
        tell(match, event->other, "stepped in a trap set by", event->subject);
    else if (event->kind == EVENT_ENRAGED)
        log_info("%s: %s is enraged", match->name, name_of(match, event->subject));
}
