/* What holds for every row of TOOLS, and the steps that whoever adds one could forget. */
#include <stdlib.h>
#include <string.h>

#include "client/nestclient.h"
#include "proto/nest.pb-c.h"
#include "server/config/table.h"
#include "server/game/pack.h"
#include "tests/game/support/scenario.h"

#define AGREES_WITH_CLIENT(tool, action, group, refusal, use)                                      \
    _Static_assert((int)NEST_##action == (int)(action), "nestclient.h must have " #action);
TOOLS(AGREES_WITH_CLIENT)

#define ROW(tool, action, group, refusal, use)                                                     \
    {action, #group, &settings.group, sizeof settings.group, &settings.group.cooldown},

static const struct {
    enum action_kind action;
    const char *name;
    const void *group;
    size_t group_size;
    double *cooldown_seconds;
} tools[] = {TOOLS(ROW)};

TEST(the_protocol_has_every_action_and_the_rules_know_them_all) {
    const ProtobufCEnumDescriptor *kinds = &nest__action__kind__descriptor;
    ck_assert_msg(kinds->n_values == ACTION_KIND_COUNT,
                  "Action.Kind in nest.proto and enum action_kind in terms.h differ in length");
    for (enum action_kind kind = ACTION_UNKNOWN + 1; kind < ACTION_KIND_COUNT; kind++) {
        ck_assert_int_eq(kinds->values[kind].value, kind);
        open_room();
        ck_assert_msg(act(join_at(50, 0), kind) != OUTCOME_UNKNOWN_ACTION,
                      "the action %s has no row in TOOLS", kinds->values[kind].name);
    }
}

TEST_EACH(a_tool_has_the_name_of_its_action, TOOL_COUNT) {
    const ProtobufCEnumValue *kind = protobuf_c_enum_descriptor_get_value_by_name(
        &nest__action__kind__descriptor, tools[row].name);
    ck_assert_msg(kind && kind->value == (int)tools[row].action, "%s", tools[row].name);
}

/* Where one row ends the next must begin, but for padding. */
TEST_EACH(every_setting_of_a_tool_is_in_the_table_and_belongs_to_the_room, TOOL_COUNT) {
    size_t next = (size_t)((const char *)tools[row].group - (const char *)&settings);
    const size_t end = next + tools[row].group_size;
    for (size_t offset = next; offset < end; offset++) {
        for (const struct setting *it = setting_table; it < setting_table + setting_count; it++) {
            if (it->offset != offset)
                continue;
            ck_assert_msg(setting_is_for_room(it), "%s must be FOR_ROOM", it->name);
            ck_assert_msg(offset - next < value_size(&it->type),
                          "the setting before %s has no row in server/config/settings.c", it->name);
            next = offset + value_size(&it->type);
        }
    }
    ck_assert_msg(end - next < sizeof(double),
                  "the last setting of %s has no row in server/config/settings.c", tools[row].name);
}

static bool is_restored_alike(void) {
    static struct room copy;
    memset(&copy, 0, sizeof copy);
    size_t size;
    uint8_t *bytes = room_pack(&room, &size);
    bool is_valid =
        room_unpack(&copy, world, &settings, (struct packed_room){ROOM_LAYOUT, bytes, size});
    free(bytes);
    return is_valid && memcmp(copy.players[0].tool_ready_tick, room.players[0].tool_ready_tick,
                              sizeof copy.players[0].tool_ready_tick) == 0;
}

TEST_EACH(a_cooldown_is_hashed_saved_and_validated, TOOL_COUNT) {
    open_room();
    struct player *player = join_at(50, 0);
    uint64_t hash = room_hash(&room);
    ck_assert(is_restored_alike());
    player->tool_ready_tick[row] = room.tick + SECOND;
    ck_assert_uint_ne(room_hash(&room), hash);
    ck_assert(is_restored_alike());
    player->tool_ready_tick[row] = UINT32_MAX;
    ck_assert(!is_restored_alike());
}

TEST_EACH(a_tool_is_refused_to_the_stunned_and_during_its_cooldown, TOOL_COUNT) {
    open_room();
    *tools[row].cooldown_seconds = 1;
    struct player *thief = chased_thief();
    pin_warden(300, 0);
    player_stun(&room, thief, 1);
    ck_assert_int_eq(act(thief, tools[row].action), OUTCOME_STUNNED);
    advance(SECOND);
    ck_assert_str_eq(outcome_text(act(thief, tools[row].action)), "");
    advance(SECOND - 2);
    ck_assert_int_eq(act(thief, tools[row].action), OUTCOME_COOLING_DOWN);
    ck_assert_str_eq(outcome_text(act(thief, tools[row].action)), "");
}
