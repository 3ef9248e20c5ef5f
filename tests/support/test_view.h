/* What a client knows of its room from the reliable channel alone. */
#ifndef TESTS_SUPPORT_TEST_VIEW_H
#define TESTS_SUPPORT_TEST_VIEW_H

#include <stdbool.h>

#include "proto/geometry.h"
#include "proto/nest.pb-c.h"
#include "proto/terms.h"

enum { VIEW_NESTS_MAX = 8, VIEW_TRAPS_MAX = 256, VIEW_CHASSIS_MAX = 4 };

/* Starts as all zeros. What has gone is zeroed again. */
struct view {
    struct view_player {
        uint32_t entity, base_index, chased_by;
        char name[PLAYER_NAME_SIZE];
        int64_t attributes[ATTRIBUTE_COUNT];
    } players[ROOM_SIZE_MAX]; /* by seat */
    struct view_egg {
        uint32_t id, state, pet, weight_grams, mark, holder;
        struct vec2 position;
    } eggs[VIEW_NESTS_MAX];
    struct view_trap {
        uint32_t owner, armed_tick;
        struct vec2 position;
    } traps[VIEW_TRAPS_MAX]; /* by id */
    struct view_chassis {
        uint32_t wearer;
        struct vec2 position; /* while nobody wears it */
    } chassis[VIEW_CHASSIS_MAX];
    uint32_t special_events; /* a bit for each that is running */
    uint32_t reset_tick;
};

/* Fails the test if an event repeats what is known, or is about something that is not. */
void view_apply(struct view *view, const Nest__Update *update, bool is_whole_state);

bool view_equal(const struct view *a, const struct view *b);

/* A view has none of these. */
bool view_is_mod_attribute(const Nest__Attribute *attribute);

#endif
