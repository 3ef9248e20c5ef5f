#include "server/match/event_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { EFFECTS_TOLD_MAX = 64 };

struct naming {
    const struct roster *roster;
    bool is_exact;
    const struct game_event *marked; /* if set, its players have marks for names */
};

struct logged_name event_log_exact_name(const struct profile *profile) {
    struct logged_name name;
    (void)snprintf(name.text, sizeof name.text, "%s [%" PRIu64 "]", profile->name, profile->id);
    return name;
}

static struct logged_name name_of(struct naming naming, uint32_t entity) {
    const struct profile *profile =
        entity_kind(entity) == ENTITY_PLAYER ? naming.roster->profiles[entity_index(entity)] : NULL;
    if (profile && naming.is_exact)
        return event_log_exact_name(profile);
    if (profile && naming.marked)
        return entity == naming.marked->subject ? (struct logged_name){MARK_SUBJECT}
                                                : (struct logged_name){MARK_OTHER};
    struct logged_name name;
    (void)snprintf(name.text, sizeof name.text, "%s",
                   profile ? profile->name
                           : world_display_name(naming.roster->room->world, entity));
    return name;
}

static bool format_egg(struct naming naming, const struct game_event *event, char *line) {
    static const char *const verbs[] = {
        [EGG_TAKEN] = "took",
        [EGG_FELL] = "dropped",
        [EGG_GRABBED] = "picked up",
        [EGG_DELIVERED] = "delivered",
    };
    const char *verb = verbs[event->egg.change];
    if (!verb)
        return false;

    const struct world *world = naming.roster->room->world;
    const struct egg *egg = &event->egg.now;
    const struct nest *nest = &world->nests[egg->nest];
    const struct pet *pet = &world->pets[egg->pet];
    return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s a %s egg from %s (%s%s%s %s, %.1f kg)",
                    name_of(naming, event->subject).text, verb, nest->guarded ? "big" : "small",
                    world->biomes[nest->biome].name,
                    egg->mark ? world->marks[egg->mark - 1].name : "", egg->mark ? ", " : "",
                    rarity_name(pet->rarity), pet->name, egg->weight_grams / 1000.0) > 0;
}

static bool format_deed(struct naming naming, uint32_t who, const char *did, uint32_t whom,
                        char *line) {
    return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s %s", name_of(naming, who).text, did,
                    name_of(naming, whom).text) > 0;
}

static bool format_chase(struct naming naming, const struct game_event *event, char *line) {
    if (event->chase == CHASE_BEGAN)
        return format_deed(naming, event->other, "is chasing", event->subject, line);
    if (event->chase == CHASE_ESCAPED)
        return format_deed(naming, event->subject, "got away from", event->other, line);
    return event->chase == CHASE_GAVE_UP &&
           format_deed(naming, event->other, "gave up on", event->subject, line);
}

static bool format_event(struct naming naming, const struct game_event *event, char *line) {
    switch (event->kind) {
    case EVENT_EGG:
        return format_egg(naming, event, line);
    case EVENT_CHASE:
        return format_chase(naming, event, line);
    case EVENT_CATCH:
        return format_deed(naming, event->other, "caught", event->subject, line);
    case EVENT_HIT:
        return format_deed(naming, event->subject, "batted", event->other, line);
    case EVENT_TRAP:
        return event->trap.change == TRAP_FIRED &&
               format_deed(naming, event->other, "stepped in a trap set by", event->subject, line);
    case EVENT_ENRAGED:
        return snprintf(line, EVENT_LOG_LINE_SIZE, "%s is enraged",
                        name_of(naming, event->subject).text) > 0;
    default:
        return false;
    }
}

/* A recording does without this, as its next lines give the cause. */
static bool format_lost_chase(struct naming naming, const struct game_event *event, char *line) {
    return event->kind == EVENT_CHASE && event->chase == CHASE_EGG_LOST &&
           snprintf(line, EVENT_LOG_LINE_SIZE, "%s stopped chasing %s, who lost the egg",
                    name_of(naming, event->other).text, name_of(naming, event->subject).text) > 0;
}

bool event_log_line(const struct roster *roster, const struct game_event *event,
                    char line[EVENT_LOG_LINE_SIZE]) {
    struct naming naming = {.roster = roster};
    return format_event(naming, event, line) || format_lost_chase(naming, event, line);
}

/* ---- What only a recording and the history have */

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
        [OUTCOME_RESERVED] = "was refused an egg: reserved for earlier players",
    };
    if (event->kind == EVENT_PLAYER)
        return changes[event->player.change];
    if (event->kind == EVENT_TRAP && event->trap.change == TRAP_PLACED)
        return "set a trap";
    return event->kind == EVENT_RESULT ? refusals[event->result.outcome] : NULL;
}

static bool format_detail(struct naming naming, const struct game_event *event, char *line) {
    const char *deed = player_deed(event);
    if (deed)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "%s %s", name_of(naming, event->subject).text,
                        deed) > 0;
    if (event->kind == EVENT_SPECIAL_EVENT)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "the event %s %s",
                        naming.roster->room->world->special_events[event->special_event.index].id,
                        event->special_event.is_running ? "began" : "ended") > 0;
    if (event->kind == EVENT_NEXT_RESET)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "the nests were re-rolled") > 0;
    if (event->kind != EVENT_EGG || event->egg.change != EGG_RETURNED)
        return false;
    if (event->subject == 0)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a dropped egg went back to its nest") > 0;
    return snprintf(line, EVENT_LOG_LINE_SIZE, "the egg that %s held went back to its nest",
                    name_of(naming, event->subject).text) > 0;
}

/* The history does without this, since a mod may have effects on every tick. */
static bool format_effect(struct naming naming, const struct game_event *event, char *line) {
    if (event->kind != EVENT_EFFECT)
        return false;
    const struct effect *effect = &event->effect;
    struct logged_name name = name_of(naming, event->subject);
    double seconds = (double)effect->ticks / naming.roster->room->settings->server.tick_rate;
    if (effect->kind == EFFECT_STUN)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a mod stunned %s for %.1f s", name.text,
                        seconds) > 0;
    if (effect->kind == EFFECT_THROW)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a mod threw %s by (%.0f, %.0f)", name.text,
                        studs_from_grid(effect->throw_x), studs_from_grid(effect->throw_z)) > 0;
    if (effect->kind == EFFECT_SPEED && effect->speed_thousandths == SPEED_USUAL_THOUSANDTHS)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a mod gave %s the usual speed", name.text) > 0;
    if (effect->kind == EFFECT_SPEED)
        return snprintf(line, EVENT_LOG_LINE_SIZE, "a mod gave %s %g times the speed for %.1f s",
                        name.text, (double)effect->speed_thousandths / SPEED_USUAL_THOUSANDTHS,
                        seconds) > 0;
    return snprintf(line, EVENT_LOG_LINE_SIZE,
                    seconds > 0 ? "a mod made %s lose sight of its thief for %.1f s"
                                : "a mod made %s lose sight of its thief",
                    name.text, seconds) > 0;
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

const struct vec2 *event_log_place(const struct room *room, const struct game_event *event) {
    if (event->kind == EVENT_EGG && event->egg.change == EGG_FELL)
        return &event->egg.now.position;
    bool is_about_other =
        event->kind == EVENT_HIT || (event->kind == EVENT_TRAP && event->trap.change == TRAP_FIRED);
    return place_of(room, is_about_other ? event->other : event->subject);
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

bool event_log_detailed_line(const struct roster *roster, const struct game_event *event,
                             char line[EVENT_LOG_LINE_SIZE]) {
    struct naming naming = {roster, .is_exact = true};
    if (!format_event(naming, event, line) && !format_detail(naming, event, line) &&
        !format_effect(naming, event, line))
        return false;
    if (event->kind == EVENT_EGG)
        add_egg(&event->egg.now, "; ", line);

    const struct vec2 *place = event_log_place(roster->room, event);
    if (place)
        add_place(roster->room, *place, line);
    return true;
}

bool event_log_marked_line(const struct roster *roster, const struct game_event *event,
                           char line[EVENT_LOG_LINE_SIZE]) {
    struct naming naming = {roster, .marked = event};
    if (format_event(naming, event, line) || format_lost_chase(naming, event, line))
        return true;
    if (!format_detail(naming, event, line))
        return false;
    size_t length = strlen(line);
    if (event->kind == EVENT_EGG && roster->room->tick >= event->egg.now.away_until)
        (void)snprintf(line + length, EVENT_LOG_LINE_SIZE - length, ", as it was out too long");
    return true;
}

bool event_log_is_repeat(struct told_outcomes *told, const struct game_event *event) {
    _Static_assert(OUTCOME_COUNT <= 32, "each outcome has a bit");
    if (event->kind == EVENT_EFFECT)
        return ++told->effect_count > EFFECTS_TOLD_MAX;
    if (event->kind != EVENT_RESULT)
        return false;
    uint32_t *outcomes = &told->seats[entity_index(event->subject)];
    uint32_t before = *outcomes;
    *outcomes |= UINT32_C(1) << event->result.outcome;
    return *outcomes == before;
}

bool event_log_introduction(const struct roster *roster, uint32_t seat, bool is_connected,
                            char line[EVENT_LOG_LINE_SIZE]) {
    const struct player *player = &roster->room->players[seat];
    if (player->id == 0)
        return false;
    (void)snprintf(line, EVENT_LOG_LINE_SIZE, "%s is in seat %" PRIu32 "%s",
                   event_log_exact_name(roster->profiles[seat]).text, seat,
                   is_connected ? "" : ", disconnected");
    if (player->carrying)
        add_egg(&roster->room->eggs[player->carried_nest], ", carrying ", line);
    add_place(roster->room, player->body.position, line);
    return true;
}
