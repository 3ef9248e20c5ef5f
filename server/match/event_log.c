#include "server/match/event_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "server/core/state.h"

struct teller {
    const struct match *match;
    bool is_exact;
};

struct story_name story_exact_name(const struct member *member) {
    struct story_name name;
    (void)snprintf(name.text, sizeof name.text, "%s [%" PRIu64 "]", member_name(member),
                   member->account->live.id);
    return name;
}

static struct story_name name_of(struct teller teller, uint32_t entity) {
    const struct member *member =
        entity_kind(entity) == ENTITY_PLAYER ? teller.match->members[entity_index(entity)] : NULL;
    if (member && teller.is_exact)
        return story_exact_name(member);
    struct story_name name;
    (void)snprintf(name.text, sizeof name.text, "%s",
                   member ? member_name(member)
                          : world_display_name(teller.match->room.world, entity));
    return name;
}

static bool tell_egg(struct teller teller, const struct game_event *event, char *line) {
    static const char *const verbs[] = {
        [EGG_TAKEN] = "took",
        [EGG_FELL] = "dropped",
        [EGG_GRABBED] = "picked up",
        [EGG_DELIVERED] = "delivered",
    };
    const char *verb = verbs[event->egg.change];
    if (!verb)
        return false;

    const struct world *world = teller.match->room.world;
    const struct egg *egg = &event->egg.now;
    const struct nest *nest = &world->nests[egg->nest];
    const struct pet *pet = &world->pets[egg->pet];
    return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s a %s egg from %s (%s%s%s %s, %.1f kg)",
                    name_of(teller, event->subject).text, verb, nest->guarded ? "big" : "small",
                    world->biomes[nest->biome].name,
                    egg->mark ? world->marks[egg->mark - 1].name : "", egg->mark ? ", " : "",
                    rarity_name(pet->rarity), pet->name, egg->weight_grams / 1000.0) > 0;
}

static bool tell(struct teller teller, uint32_t who, const char *did, uint32_t whom, char *line) {
    return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s %s", name_of(teller, who).text, did,
                    name_of(teller, whom).text) > 0;
}

static bool tell_chase(struct teller teller, const struct game_event *event, char *line) {
    if (event->chase == CHASE_BEGAN)
        return tell(teller, event->other, "is chasing", event->subject, line);
    if (event->chase == CHASE_ESCAPED)
        return tell(teller, event->subject, "got away from", event->other, line);
    return event->chase == CHASE_GAVE_UP &&
           tell(teller, event->other, "gave up on", event->subject, line);
}

static bool tell_event(struct teller teller, const struct game_event *event, char *line) {
    switch (event->kind) {
    case EVENT_EGG:
        return tell_egg(teller, event, line);
    case EVENT_CHASE:
        return tell_chase(teller, event, line);
    case EVENT_CATCH:
        return tell(teller, event->other, "caught", event->subject, line);
    case EVENT_HIT:
        return tell(teller, event->subject, "batted", event->other, line);
    case EVENT_TRAP:
        return event->trap.change == TRAP_FIRED &&
               tell(teller, event->other, "stepped in a trap set by", event->subject, line);
    case EVENT_ENRAGED:
        return snprintf(line, EVENT_LOG_LINE_SIZE, "%s is enraged",
                        name_of(teller, event->subject).text) > 0;
    default:
        return false;
    }
}

bool story_tell(const struct match *match, const struct game_event *event,
                char line[EVENT_LOG_LINE_SIZE]) {
    return tell_event((struct teller){match, false}, event, line);
}

/* ---- What only a recording tells */

static const char *player_deed(const struct game_event *event) {
    static const char *const changes[] = {
        [PLAYER_JOINED] = "joined",
        [PLAYER_LEFT] = "left",
        [PLAYER_DIED_IN_HAZARD] = "died in a hazard",
        [PLAYER_DIED_BY_RESET] = "reset their character",
        [PLAYER_DIED_BY_OPERATOR] = "was killed by an operator",
        [PLAYER_RESPAWNED] = "respawned",
    };
    /* The refusals that a player is likely to dispute. */
    static const char *const refusals[OUTCOME_COUNT] = {
        [OUTCOME_SOMEONE_WAS_FASTER] = "was refused an egg: someone was faster",
        [OUTCOME_TOO_FAR] = "was refused an egg: too far away",
        [OUTCOME_INVENTORY_FULL] = "was refused an egg: inventory full",
        [OUTCOME_STORE_BUSY] = "was refused an egg: the server could not save",
        [OUTCOME_DRAINING] = "was refused an egg: the server was draining",
    };
    if (event->kind == EVENT_PLAYER)
        return changes[event->player.change];
    if (event->kind == EVENT_TRAP && event->trap.change == TRAP_PLACED)
        return "set a trap";
    return event->kind == EVENT_RESULT ? refusals[event->result.outcome] : NULL;
}

static bool tell_lesser_event(struct teller teller, const struct game_event *event, char *line) {
    const char *deed = player_deed(event);
    if (deed)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s", name_of(teller, event->subject).text,
                        deed) > 0;
    if (event->kind == EVENT_SPECIAL_EVENT)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "the event %s %s",
                        teller.match->room.world->special_events[event->special_event.index].id,
                        event->special_event.is_running ? "began" : "ended") > 0;
    if (event->kind == EVENT_NEXT_RESET)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "the nests were re-rolled") > 0;
    if (event->kind != EVENT_EGG || event->egg.change != EGG_RETURNED)
        return false;
    if (event->subject == 0)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a dropped egg went back to its nest") > 0;
    return snprintf(line, EVENT_LOG_LINE_SIZE, "the egg that %s held went back to its nest",
                    name_of(teller, event->subject).text) > 0;
}

/* Where the step left them. NULL for nobody, and for a player who has gone. */
static const struct vec2 *place_of(const struct room *room, uint32_t entity) {
    uint32_t index = entity_index(entity);
    switch (entity_kind(entity)) {
    case ENTITY_PLAYER:
        return room->players[index].id == entity ? &room->players[index].body.position : NULL;
    case ENTITY_GUARDIAN:
        return &room->guardians[index].body.position;
    case ENTITY_CREATURE:
        return &room->creatures[index].body.position;
    default:
        return NULL;
    }
}

/* With how far out it is, which is what a thief who was nearly home will ask. */
static void add_place(const struct room *room, struct vec2 place, char *line) {
    size_t length = strlen(line);
    double out_studs = place.x - room->world->safe_x;
    if (out_studs > 0)
        (void)snprintf(line + length, EVENT_LOG_LINE_SIZE - length,
                       "; at (%.0f, %.0f), %.1f studs from safety", place.x, place.z, out_studs);
    else
        (void)snprintf(line + length, EVENT_LOG_LINE_SIZE - length, "; in the safe zone");
}

static void add_egg(const struct egg *egg, const char *lead, char *line) {
    size_t length = strlen(line);
    (void)snprintf(line + length, EVENT_LOG_LINE_SIZE - length, "%segg %" PRIu32, lead, egg->id);
}

bool story_testify(const struct match *match, const struct game_event *event,
                   char line[EVENT_LOG_LINE_SIZE]) {
    struct teller teller = {match, true};
    if (!tell_event(teller, event, line) && !tell_lesser_event(teller, event, line))
        return false;
    if (event->kind == EVENT_EGG)
        add_egg(&event->egg.now, "; ", line);

    bool befell_other =
        event->kind == EVENT_HIT || (event->kind == EVENT_TRAP && event->trap.change == TRAP_FIRED);
    const struct vec2 *place = place_of(&match->room, befell_other ? event->other : event->subject);
    if (event->kind == EVENT_EGG && event->egg.change == EGG_FELL)
        place = &event->egg.now.position;
    if (place)
        add_place(&match->room, *place, line);
    return true;
}

bool story_introduce(const struct match *match, uint32_t seat, char line[EVENT_LOG_LINE_SIZE]) {
    const struct player *player = &match->room.players[seat];
    if (player->id == 0)
        return false;
    const struct member *member = match->members[seat];
    (void)snprintf(line, EVENT_LOG_LINE_SIZE, "%s is in seat %" PRIu32 "%s",
                   story_exact_name(member).text, seat, member->connection ? "" : ", disconnected");
    if (player->carrying)
        add_egg(&match->room.eggs[player->carried_nest], ", carrying ", line);
    add_place(&match->room, player->body.position, line);
    return true;
}
