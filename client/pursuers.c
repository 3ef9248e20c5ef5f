/* Predicts whatever is after our player, through the inputs that the server has yet to use. It
 * follows the server's guardian.c and creature.c step for step, so that a swing which is drawn to
 * hit does hit. Ticks here count from the newest snapshot. */

#include "client/client.h"
#include "client/map_terrain.h"
#include "proto/portable.h"
#include "proto/pursuit.h"

struct nc_pursuers {
    uint32_t count;
    Nest__Pursuer listed[PURSUERS_MAX];
};

const size_t nc_pursuers_bytes = sizeof(struct nc_pursuers);

struct runner {
    const struct nest_client *client;
    const struct terrain *terrain;
    struct pursuer *out;
    struct body body;
    struct route route;
    uint32_t repath_tick, attack_tick;

    struct box floor;
    double stride, reach_studs, pad_studs;
    const struct nest_biome *wakes_in;   /* it sleeps on if we have left this by then; or NULL */
    const Nest__Map__Creature *creature; /* NULL for a guardian */
    double speed_mul;
    double mod_speed_mul; /* for the first mod_speed_ticks */
    uint32_t mod_speed_ticks;
};

void nc_pursuers_read_snapshot(struct nest_client *client, const Nest__Snapshot *snapshot) {
    struct nc_pursuers *pursuers = client->pursuers;
    pursuers->count = (uint32_t)MIN(snapshot->n_pursuers, PURSUERS_MAX);
    for (uint32_t i = 0; i < pursuers->count; i++)
        pursuers->listed[i] = *snapshot->pursuers[i];
}

/* ---- One step */

static struct vec2 look_of(const struct prediction *prediction, uint32_t sequence) {
    const struct input *input = &prediction->inputs[sequence % INPUTS_KEPT];
    struct vec2 look = {input->look_x, input->look_z};
    for (uint32_t ago = 0; vec2_is_zero(look) && ago < INPUTS_KEPT; ago++) {
        input = &prediction->inputs[(sequence - ago) % INPUTS_KEPT];
        if (input_is_moving(input))
            look = (struct vec2){input->move_x, input->move_z};
    }
    return vec2_unit(look, look);
}

static bool can_be_stunned(const struct runner *runner, uint32_t tick) {
    return body_is_free(&runner->body, tick) && !(runner->out->body.flags & NEST_FLAG_ENRAGED);
}

static void meet_bat(struct runner *runner, uint32_t tick, struct vec2 us, struct vec2 look) {
    const struct nest_rules *rules = &runner->client->rules;
    struct segment line = {us, runner->body.position};
    if (!can_be_stunned(runner, tick) || rules->knockback_ticks == 0 ||
        !is_in_swing_cone(line, look, rules->bat_cone_dot) ||
        !terrain_reaches(runner->terrain, us, line.to, rules->bat_range + runner->pad_studs))
        return;
    struct vec2 away = vec2_unit(vec2_sub(line.to, us), look);
    body_push(&runner->body, vec2_scale(away, rules->bat_knockback), rules->knockback_ticks);
    runner->body.stunned_until = tick + rules->bat_stun_ticks;
}

static void meet_traps(struct runner *runner, uint32_t tick, struct vec2 from) {
    const struct nest_client *client = runner->client;
    struct segment path = {from, runner->body.position};
    double first = HUGE_VAL;
    uint32_t now = client->prediction.server_tick - client->prediction.ticks_behind + tick;
    uint32_t count;
    const struct nest_trap *traps = nest_client_traps(client, &count);
    for (uint32_t i = 0; i < count && can_be_stunned(runner, tick); i++)
        if (now >= traps[i].armed_tick)
            first = fmin(first, trap_share(runner->terrain, client->map->safe_x, path,
                                           vec2_from_point(traps[i].position),
                                           client->rules.trap_trigger_radius));
    if (first > 1)
        return;
    runner->body = (struct body){.position = segment_at(path, first),
                                 .stunned_until = tick + client->rules.trap_stun_ticks};
}

static void try_to_lunge(struct runner *runner, struct segment us) {
    const Nest__Map__Creature *creature = runner->creature;
    struct vec2 from = runner->body.position;
    double stride = creature->lunge_speed * runner->speed_mul / runner->client->rules.tick_rate;
    if (!terrain_reaches(runner->terrain, from, us.to, creature->lunge_range) || stride == 0)
        return;
    struct vec2 aim = lunge_aim(from, us, stride, creature->lunge_ticks);
    runner->body.push = vec2_snap(vec2_scale(vec2_unit(aim, aim), stride));
    runner->body.push_ticks = creature->lunge_ticks;
    runner->attack_tick = UINT32_MAX;
}

static void run_at(struct runner *runner, uint32_t tick, struct vec2 us) {
    const struct nav *nav = nc_map_nav(runner->client->map);
    struct segment trip = {runner->body.position,
                           nav_nearest_free(nav, runner->floor, box_clamp(runner->floor, us))};
    route_head_for(&runner->route, nav, runner->floor, trip,
                   (struct repath){&runner->repath_tick, tick, runner->client->rules.repath_ticks});
    struct vec2 facing;
    walk_route(&runner->body, &facing, &runner->route, runner->terrain, runner->floor,
               runner->stride * (tick <= runner->mod_speed_ticks ? runner->mod_speed_mul : 1));
}

static bool has_lost_us(const struct runner *runner, struct vec2 us) {
    const struct nest_biome *biome = runner->wakes_in;
    return us.x <= runner->client->map->safe_x ||
           (biome && (us.x < biome->min_x || us.x > biome->max_x));
}

/* `us` is our own step on that tick. True if it catches us. */
static bool step(struct runner *runner, uint32_t tick, struct segment us) {
    struct body *body = &runner->body;
    struct vec2 from = body->position;
    if (!body_is_free(body, tick)) {
        body_fly(body, runner->terrain, runner->floor);
        route_forget(&runner->route);
        return false;
    }
    if (has_lost_us(runner, us.to))
        return false;
    runner->wakes_in = NULL;

    bool lunges = runner->creature && runner->creature->lunge_ticks > 0;
    if (lunges && body->push_ticks == 0 && tick >= runner->attack_tick)
        try_to_lunge(runner, us);
    bool is_thrown = body_fly(body, runner->terrain, runner->floor);
    if (is_thrown)
        route_forget(&runner->route);
    else
        run_at(runner, tick, us.to);

    struct nest_body *shown = &runner->out->body;
    shown->activity = !runner->creature ? NEST_CHASING
                      : is_thrown       ? NEST_CREATURE_JUMPING
                                        : NEST_CREATURE_RUNNING;
    if (!vec2_equal(from, body->position))
        shown->facing_radians = atan2(body->position.z - from.z, body->position.x - from.x);

    meet_traps(runner, tick, from);
    bool attacks = lunges ? is_thrown : !is_thrown && tick >= runner->attack_tick;
    return attacks && body_is_free(body, tick) &&
           paths_meet(runner->terrain, (struct segment){from, body->position}, us,
                      runner->reach_studs);
}

/* ---- All of them, through all the inputs */

static void run(struct runner *runner) {
    const struct prediction *prediction = &runner->client->prediction;
    uint32_t lead = nc_prediction_lead(prediction);
    struct segment us = {.to = prediction->server_position};
    uint32_t tick = 0;
    while (tick < lead && !runner->out->has_caught_us) {
        uint32_t sequence = prediction->sequence - lead + ++tick;
        if (sequence == prediction->drop_sequence)
            break;
        us = (struct segment){us.to, prediction->positions[sequence % INPUTS_KEPT]};
        if (sequence == prediction->swing_sequence)
            meet_bat(runner, tick, us.from, look_of(prediction, sequence));
        runner->out->has_caught_us = step(runner, tick, us);
    }

    struct nest_body *shown = &runner->out->body;
    runner->out->where_we_were = us.to;
    shown->position = point_from_vec2(runner->body.position);
    shown->flags &= ~(uint32_t)NEST_FLAG_STUNNED;
    if (!body_is_free(&runner->body, tick) && !runner->wakes_in)
        shown->flags |= NEST_FLAG_STUNNED;
}

/* False if the map has no such guardian or creature. */
static bool equip(struct runner *runner) {
    const struct nest_map *map = runner->client->map;
    const struct nest_rules *rules = &runner->client->rules;
    const struct nest_body *seen = &runner->out->body;
    const struct nest_guardian *guardian = nest_map_find_guardian(map, seen->entity);
    const struct nest_creature *creature = nest_map_find_creature(map, seen->entity);
    struct box *floor = &runner->floor;
    *floor = runner->terrain->floor;
    if (guardian) {
        runner->stride = guardian->speed / rules->tick_rate;
        runner->pad_studs = guardian->pad;
        runner->reach_studs = rules->catch_distance + guardian->pad;
        runner->wakes_in = seen->activity == NEST_SLEEPING ? &map->biomes[guardian->biome] : NULL;
    } else if (creature) {
        runner->creature = nc_map_creature(map, creature);
        runner->speed_mul =
            seen->flags & NEST_FLAG_POSSESSING ? runner->creature->chassis_speed_mul : 1;
        runner->stride = runner->creature->run_speed * runner->speed_mul / rules->tick_rate;
        runner->pad_studs = runner->reach_studs = creature->reach;
        floor->min.x = clamp(map->biomes[creature->biome].min_x, floor->min.x, floor->max.x);
        floor->max.x = clamp(map->biomes[creature->biome].max_x, floor->min.x, floor->max.x);
    }
    return guardian || creature;
}

static struct vec2 from_us(const struct runner *runner, int32_t x, int32_t z) {
    struct vec2 offset = {studs_from_grid(x), studs_from_grid(z)};
    return box_clamp(runner->floor, vec2_add(runner->client->prediction.server_position, offset));
}

static void start_as_listed(struct runner *runner, const Nest__Pursuer *listed) {
    runner->body = (struct body){
        .position = from_us(runner, listed->x, listed->z),
        .stunned_until = listed->wait_ticks,
        .push = {studs_from_grid(listed->push_x), studs_from_grid(listed->push_z)},
        .push_ticks = listed->push_ticks,
    };
    runner->mod_speed_mul = listed->speed_thousandths / 1000.0;
    runner->mod_speed_ticks = listed->speed_ticks;
    runner->attack_tick = listed->attack_ticks;
    runner->repath_tick = listed->repath_ticks;
    if (listed->repath_ticks > 0)
        nav_route(nc_map_nav(runner->client->map), runner->floor, runner->body.position,
                  from_us(runner, listed->goal_x, listed->goal_z), &runner->route);
}

static void start_from_pose(struct runner *runner) {
    const struct nest_body *seen = &runner->out->body;
    struct vec2 position = box_clamp(runner->floor, vec2_from_point(seen->position));
    runner->body = (struct body){
        .position = nav_nearest_free(nc_map_nav(runner->client->map), runner->floor, position),
        .stunned_until = seen->flags & NEST_FLAG_STUNNED ? UINT32_MAX : 0,
    };
}

/* `listed` may be NULL, for a guardian that its pose shows chasing. */
static bool predict(const struct nest_client *client, uint32_t entity, const Nest__Pursuer *listed,
                    struct pursuer *out) {
    *out = (struct pursuer){.slot = nc_bodies_find_slot(client, entity)};
    struct runner runner = {client, client->prediction.terrain, out, .speed_mul = 1};
    if (!nest_client_body(client, out->slot, &out->body) || !equip(&runner) ||
        (!listed && out->body.activity != NEST_CHASING))
        return false;
    if (listed)
        start_as_listed(&runner, listed);
    else
        start_from_pose(&runner);
    run(&runner);
    return true;
}

static bool predict_entity(const struct nest_client *client, uint32_t entity, struct pursuer *out) {
    const struct nc_pursuers *pursuers = client->pursuers;
    const Nest__Pursuer *listed = NULL;
    for (uint32_t i = 0; i < pursuers->count; i++)
        if (pursuers->listed[i].entity == entity)
            listed = &pursuers->listed[i];
    return entity != 0 && predict(client, entity, listed, out);
}

/* By the egg, since the word that its chase has begun may be late. */
static uint32_t robbed_guardian(const struct nest_client *client) {
    uint32_t count;
    const struct nest_egg *eggs = nest_client_eggs(client, &count);
    for (uint32_t i = 0; i < count; i++)
        if (eggs[i].state == NEST_EGG_CARRIED && eggs[i].holder == client->entity)
            return client->map->nests[i].guardian;
    return 0;
}

uint32_t nc_pursuers_predict(const struct nest_client *client, struct pursuer out[FORECAST_MAX]) {
    const struct nc_pursuers *pursuers = client->pursuers;
    uint32_t guardian = robbed_guardian(client);
    uint32_t count = predict_entity(client, guardian, out);
    for (const Nest__Pursuer *it = pursuers->listed; it < pursuers->listed + pursuers->count; it++)
        if (it->entity != guardian)
            count += predict(client, it->entity, it, &out[count]);
    return count;
}

bool nest_client_chaser(const struct nest_client *client, struct nest_body *body) {
    const struct nest_player *us = nest_client_find_player(client, client->entity);
    struct nest_self self;
    struct pursuer chaser;
    if (!us || !nest_map_find_guardian(client->map, us->chaser) ||
        !nest_client_self(client, &self) || !nest_client_find_body(client, us->chaser, body))
        return false;
    if (predict_entity(client, us->chaser, &chaser))
        *body = chaser.body;
    body->tick = self.tick;
    return true;
}
