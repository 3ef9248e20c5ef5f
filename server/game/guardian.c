/* A guardian's state machine: it sleeps, chases and catches a thief, fetches dropped eggs, and goes
 * home (G2, G4, G5, G7, G9, G10). */
#include "server/game/rules.h"

static const struct biome *biome_of(const struct room *room, const struct guardian *guardian) {
    return &room->world->biomes[guardian_spec(room, guardian)->biome];
}

static bool is_in_biome(const struct room *room, const struct guardian *guardian) {
    return biome_contains(biome_of(room, guardian), guardian->body.position);
}

/* The chase goes on, in effect. Were it to walk home, a drop would buy a new head start. */
static bool is_after_own_egg(const struct room *room, const struct guardian *guardian) {
    return room->settings->guardian.fetch_own_egg && guardian->state == GUARDIAN_FETCHING &&
           guardian->target_nest == guardian_spec(room, guardian)->nest;
}

static bool is_confined(const struct room *room, const struct guardian *guardian) {
    return room->settings->guardian.confine_to_zone && guardian->state != GUARDIAN_CHASING &&
           !is_after_own_egg(room, guardian) && is_in_biome(room, guardian);
}

static struct box allowed_floor(const struct room *room, const struct guardian *guardian) {
    if (is_confined(room, guardian))
        return world_biome_floor(room->world, guardian_spec(room, guardian)->biome);
    return room->world->wilds;
}

void guardians_open(struct room *room) {
    for (uint32_t i = 0; i < room->world->guardian_count; i++) {
        const struct guardian_spec *spec = &room->world->guardians[i];
        room->guardians[i] = (struct guardian){
            .id = entity_id(ENTITY_GUARDIAN, i, 0),
            .body = {.position = spec->home, .speed_studs_s = spec->speed_studs_s},
            .facing = {-1, 0},
        };
    }
}

static void begin_fetch(struct guardian *guardian, const struct egg *egg) {
    guardian_enter(guardian, GUARDIAN_FETCHING);
    guardian->target_nest = egg->nest;
}

/* ---- Walking */

/* False if there is no way there. */
static bool plan(struct room *room, struct guardian *guardian, struct vec2 goal) {
    const struct world *world = room->world;
    struct vec2 from = guardian->body.position;

    if (nav_route(world->guardian_nav, allowed_floor(room, guardian), from, goal,
                  &guardian->route)) {
        if (is_confined(room, guardian))
            guardian->may_be_outside = false;
        return true;
    }
    /* A chase can leave it in a corner of its biome that opens only onto the next one. */
    return guardian->may_be_outside &&
           nav_route(world->guardian_nav, world->wilds, from, goal, &guardian->route);
}

/* One step along its route. False if that ended in a trap. */
static bool advance(struct room *room, struct guardian *guardian, double speed_mul) {
    struct vec2 from = guardian->body.position;
    bool was_in_biome = is_in_biome(room, guardian);
    double studs = guardian->body.speed_studs_s * speed_mul / room->settings->server.tick_rate;
    studs *= speed_factor(&guardian->speed_changes, room->tick);
    walk_route(&guardian->body, &guardian->facing, &guardian->route, &room->world->terrain,
               room->world->wilds, studs);

    /* Back in its biome, it needs a way that stays there. */
    if (!was_in_biome && is_confined(room, guardian))
        route_forget(&guardian->route);
    return !traps_meet_guardian(room, guardian, from);
}

/* The way to something that stays put does not go stale, so it is planned once. False if there is
 * none. */
static bool walk_to(struct room *room, struct guardian *guardian, struct vec2 goal,
                    double speed_mul) {
    goal = box_clamp(room->world->wilds, goal);
    if (route_is_done(&guardian->route) && !plan(room, guardian, goal))
        return false;
    advance(room, guardian, speed_mul);
    return true;
}

/* ---- Chasing and catching */

/* The wake delay is over: the guardian looks at what became of its egg. */
static void answer_alarm(struct room *room, struct guardian *guardian) {
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    const struct biome *biome = &room->world->biomes[spec->biome];
    const struct egg *egg = &room->eggs[spec->nest];
    struct player *thief = room_player(room, guardian->alarm.thief);
    guardian->alarm.thief = 0;
    if (egg->id != guardian->alarm.egg)
        return;

    if (thief && egg->state == EGG_CARRIED && egg->holder == thief->id) {
        struct vec2 where = thief->body.position;
        if (biome_contains(biome, where) && !world_is_safe(room->world, where))
            chase_begin(room, guardian, thief);
    } else if (egg->state == EGG_DROPPED && biome_contains(biome, egg->position) &&
               guardian->state != GUARDIAN_HAULING) {
        begin_fetch(guardian, egg);
    }
}

static bool gives_up(const struct room *room, const struct guardian *guardian) {
    const struct settings *settings = room->settings;
    if (settings->guardian.chase_whole_zone)
        return false;
    double from_home = vec2_distance(guardian->body.position, guardian_spec(room, guardian)->home);
    return from_home >= settings->guardian.chase_radius ||
           room->tick - guardian->chase_began_tick >=
               settings_ticks(settings, settings->guardian.give_up_seconds);
}

static void end_chase_if_over(struct room *room, struct guardian *guardian) {
    struct player *thief = &room->players[entity_index(guardian->thief)];
    if (world_is_safe(room->world, thief->body.position))
        chase_end(room, thief, CHASE_ESCAPED);
    else if (gives_up(room, guardian))
        chase_end(room, thief, CHASE_GAVE_UP);
}

static void pursue(struct room *room, struct guardian *guardian) {
    struct player *thief = &room->players[entity_index(guardian->thief)];
    struct vec2 from = guardian->body.position;
    struct box wilds = room->world->wilds;
    room_head_for(room, &guardian->route, &guardian->repath_tick, wilds,
                  (struct segment){from, box_clamp(wilds, thief->body.position)});
    if (!advance(room, guardian, 1))
        return;

    double reach =
        room->settings->guardian.catch_distance + guardian_spec(room, guardian)->pad_studs;
    if (paths_meet(&room->world->terrain, (struct segment){from, guardian->body.position},
                   player_path(thief), reach))
        player_catch(room, thief, guardian->id, guardian->body.position, guardian->facing);
}

/* ---- Fetching dropped eggs */

static bool wants_egg(const struct room *room, const struct guardian *guardian,
                      const struct egg *egg) {
    if (egg->state != EGG_DROPPED)
        return false;
    const struct settings *settings = room->settings;
    return biome_contains(biome_of(room, guardian), egg->position) ||
           (egg->nest == guardian_spec(room, guardian)->nest &&
            (settings->guardian.fetch_own_egg || !settings->guardian.confine_to_zone));
}

static void look_for_eggs(struct room *room, struct guardian *guardian) {
    const struct egg *own = &room->eggs[guardian_spec(room, guardian)->nest];
    if (room->settings->guardian.fetch_own_egg && own->state == EGG_DROPPED) {
        begin_fetch(guardian, own);
        return;
    }
    const struct egg *nearest = NULL;
    double least = HUGE_VAL;
    for (uint32_t nest = 0; room->dropped_count > 0 && nest < room->world->nest_count; nest++) {
        const struct egg *egg = &room->eggs[nest];
        if (!wants_egg(room, guardian, egg))
            continue;
        double distance = vec2_distance(guardian->body.position, egg->position);
        if (distance < least) {
            least = distance;
            nearest = egg;
        }
    }
    if (nearest)
        begin_fetch(guardian, nearest);
}

static bool can_grab(const struct room *room, const struct guardian *guardian, struct vec2 point) {
    return body_is_free(&guardian->body, room->tick) &&
           room_reaches(room, guardian->body.position, box_clamp(room->world->wilds, point),
                        room->settings->guardian.grab_distance);
}

static void fetch(struct room *room, struct guardian *guardian) {
    struct egg *egg = &room->eggs[guardian->target_nest];
    if (!can_grab(room, guardian, egg->position) && !walk_to(room, guardian, egg->position, 1)) {
        egg_return(room, egg);
        guardian_enter(guardian, GUARDIAN_RETURNING);
    } else if (can_grab(room, guardian, egg->position)) {
        egg_haul(room, egg, guardian->id);
        guardian_enter(guardian, GUARDIAN_HAULING);
    }
}

/* An egg of its own biome goes to its nest. Any other goes home, and from there by itself. */
static void haul(struct room *room, struct guardian *guardian) {
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    const struct nest *nest = &room->world->nests[guardian->target_nest];
    struct vec2 goal = nest->biome == spec->biome ? nest->position : spec->home;

    if (!walk_to(room, guardian, goal, room->settings->guardian.return_speed_mul) ||
        can_grab(room, guardian, goal)) {
        egg_return(room, &room->eggs[guardian->target_nest]);
        guardian_enter(guardian, GUARDIAN_RETURNING);
    }
}

static void go_home(struct room *room, struct guardian *guardian) {
    const struct guardian_spec *spec = guardian_spec(room, guardian);
    if (!vec2_equal(guardian->body.position, spec->home)) {
        /* With no way home inside its biome it may use the rest of the map. */
        if (!walk_to(room, guardian, spec->home, room->settings->guardian.return_speed_mul))
            guardian->may_be_outside = true;
        return;
    }
    guardian_enter(guardian, GUARDIAN_SLEEPING);
    guardian->facing = (struct vec2){-1, 0};
    guardian->may_be_outside = false;

    enum egg_state egg = room->eggs[spec->nest].state;
    if (egg == EGG_NEST || egg == EGG_GONE)
        guardian->stuns_taken = 0;
}

/* ---- The state machine */

/* Runs even while it is stunned, so that its state never outlives the reason for it. */
static void think(struct room *room, struct guardian *guardian) {
    if (guardian->alarm.thief != 0 && room->tick >= guardian->alarm.tick)
        answer_alarm(room, guardian);
    if (guardian->state == GUARDIAN_CHASING)
        end_chase_if_over(room, guardian);

    if ((guardian->state == GUARDIAN_FETCHING &&
         !wants_egg(room, guardian, &room->eggs[guardian->target_nest])) ||
        (guardian->state == GUARDIAN_HAULING && !guardian_hauled_egg(room, guardian)))
        guardian_enter(guardian, GUARDIAN_RETURNING);
    if (guardian->state == GUARDIAN_RETURNING)
        look_for_eggs(room, guardian);
    if (is_after_own_egg(room, guardian))
        guardian->may_be_outside = true;
}

static void move(struct room *room, struct guardian *guardian) {
    if (guardian->body.push_ticks > 0) {
        body_fly(&guardian->body, &room->world->terrain, allowed_floor(room, guardian));
        route_forget(&guardian->route);
        return;
    }
    if (!body_is_free(&guardian->body, room->tick))
        return;

    switch (guardian->state) {
    case GUARDIAN_SLEEPING:
        break;
    case GUARDIAN_CHASING:
        pursue(room, guardian);
        break;
    case GUARDIAN_FETCHING:
        fetch(room, guardian);
        break;
    case GUARDIAN_HAULING:
        haul(room, guardian);
        break;
    case GUARDIAN_RETURNING:
        go_home(room, guardian);
        break;
    }
}

void guardian_step(struct room *room, struct guardian *guardian) {
    think(room, guardian);
    move(room, guardian);
}

void guardians_step(struct room *room) {
    struct guardian *end = room->guardians + room->world->guardian_count;
    for (struct guardian *guardian = room->guardians; guardian < end; guardian++)
        if ((guardian->state != GUARDIAN_SLEEPING || guardian->alarm.thief != 0) &&
            pursuer_has_turn(room, guardian_quarry(guardian)))
            guardian_step(room, guardian);
}

bool guardian_is_out_of_bounds(const struct room *room, const struct guardian *guardian) {
    return room->settings->guardian.confine_to_zone && !guardian->may_be_outside &&
           !is_in_biome(room, guardian);
}
