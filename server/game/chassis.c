#include "server/game/rules.h"

void chassis_open(struct room *room) {
    room->chassis_count = room->settings->creatures.enabled ? room->world->chassis_count : 0;
    for (uint32_t i = 0; i < room->chassis_count; i++)
        room->chassis[i].position = room->world->chassis[i].position;
}

const struct chassis *chassis_nearest_free(const struct room *room,
                                           const struct creature *creature) {
    const struct chassis *nearest = NULL;
    double least = HUGE_VAL;
    for (uint32_t i = 0; i < room->chassis_count && !creature->is_possessing; i++) {
        const struct chassis *chassis = &room->chassis[i];
        if (chassis->wearer != 0 ||
            room->world->chassis[i].biome != creature_spec(room, creature)->biome)
            continue;
        double distance = vec2_distance(chassis->position, creature->body.position);
        if (distance < least) {
            least = distance;
            nearest = chassis;
        }
    }
    return nearest;
}

static void change_hands(struct room *room, uint32_t index, struct creature *creature,
                         bool is_worn) {
    room->chassis[index] = (struct chassis){creature->body.position, is_worn ? creature->id : 0};
    creature->is_possessing = is_worn;
    room_emit(room, (struct game_event){EVENT_CHASSIS, creature->id,
                                        .chassis = {index, room->chassis[index]}});
}

void chassis_possess(struct room *room, struct creature *creature) {
    const struct chassis *chassis = chassis_nearest_free(room, creature);
    double reach = creature_reach_studs(room, creature);
    if (chassis && room_reaches(room, creature->body.position, chassis->position, reach))
        change_hands(room, (uint32_t)(chassis - room->chassis), creature, true);
}

void chassis_knock_off(struct room *room, struct creature *creature) {
    for (uint32_t i = 0; i < room->chassis_count; i++)
        if (room->chassis[i].wearer == creature->id)
            change_hands(room, i, creature, false);
}
