/* A fighter's bat and traps. */
#include "client-sim/bot_state.h"
#include "client/map_terrain.h"

static bool has_stuns_left(const struct bot *bot) {
    return bot->rules->stuns_per_theft == 0 || bot->heist.stuns_dealt < bot->rules->stuns_per_theft;
}

/* Halfway between the bat's reach and the guardian's, where an error either way still hits; or
 * sooner, if it would be through that gap by the next tick. */
static bool is_time_to_swing(const struct bot *bot, const struct nest_guardian *guardian,
                             double gap) {
    const struct nest_rules *rules = bot->rules;
    double closing = fmax(0, guardian->speed - bot->self.speed) / rules->tick_rate;
    double middle = (rules->bat_range + rules->catch_distance) / 2 + guardian->pad;
    return gap <= rules->bat_range + guardian->pad && gap - closing <= middle;
}

/* The guardian runs in our footsteps, so a trap works if it is armed before the guardian is past.
 */
static bool would_trap_catch(const struct bot *bot, const struct nest_guardian *guardian,
                             const struct nest_body *chaser, double gap) {
    double seconds = (gap + bot->rules->trap_trigger_radius) / guardian->speed;
    return (chaser->flags & NEST_FLAG_STUNNED) ||
           seconds * bot->rules->tick_rate > bot->rules->trap_arm_ticks;
}

bool bot_bat_is_ready(const struct bot *bot) {
    return bot->self.sequence + 1 >= bot->bat_ready_sequence;
}

void bot_swing(struct bot *bot) {
    nest_client_act(bot->client, NEST_ACTION_BAT, 0);
    bot->bat_ready_sequence = bot->self.sequence + 2 + bot->rules->bat_cooldown_ticks;
}

void bot_fight(struct bot *bot, struct nest_input *input) {
    struct nest_body chaser;
    if (!nest_client_chaser(bot->client, &chaser) || (chaser.flags & NEST_FLAG_ENRAGED))
        return;
    const struct nest_guardian *guardian = nest_map_find_guardian(bot->map, chaser.entity);
    struct vec2 behind = vec2_sub(vec2_from_point(chaser.position), bot->footing.position);
    double gap = vec2_length(behind);
    uint32_t sequence = bot->self.sequence + 1;
    input->look_x = behind.x;
    input->look_z = behind.z;

    if (bot_bat_is_ready(bot) && !(chaser.flags & NEST_FLAG_STUNNED) &&
        is_time_to_swing(bot, guardian, gap)) {
        bot_swing(bot);
        bot->heist.bat_comes_first = false;
        bot->heist.stuns_dealt++;
    } else if (sequence >= bot->trap_ready_sequence && !bot->heist.bat_comes_first &&
               has_stuns_left(bot) && would_trap_catch(bot, guardian, &chaser, gap)) {
        nest_client_act(bot->client, NEST_ACTION_TRAP, 0);
        bot->trap_ready_sequence = sequence + bot->rules->trap_cooldown_ticks + 1;
        bot->heist.stuns_dealt++;
    }
}
