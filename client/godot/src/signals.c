/* The node's signals: the name and type that each field of a nest_event has for its kind. */
#include "client/godot/src/signals.h"

#include "client/godot/src/records.h"

static struct variant compute_direction(const void *source, const struct nest_map *map) {
    const double radians_per_step = 6.283185307179586 / 256;
    const struct nest_event *event = source;
    struct nest_figure swinger = {.facing_radians = (double)event->number * radians_per_step};
    return compute_figure_facing(&swinger, map);
}

static struct variant compute_item(const void *source, const struct nest_map *map) {
    const struct nest_event *event = source;
    return record_copy(&type_item, event->item.id[0] ? &event->item : NULL, map);
}

static struct variant compute_fields(const void *source, const struct nest_map *map) {
    (void)map;
    const struct nest_event *event = source;
    struct variant fields = from_json(event->mod_message.json);
    if (engine.variant_get_type(&fields) != TYPE_DICTIONARY)
        variant_assign(&fields, variant_new(TYPE_DICTIONARY, NO_ARGUMENTS));
    return fields;
}

/* clang-format off */
#define FROM(member, name, type) {name, &type_##type, AT(nest_event, member)}
#define TEXT(name) {name, &type_string, .shape = POINTER, AT(nest_event, text)}
#define ITEM {"item", &type_item, .compute = compute_item}

const struct signal node_signals[] = {
    [NEST_EVENT_JOINED] = {"joined",
        {TEXT("room"), FROM(change, "arrival", arrival)},
        "You are in a room, so build the scene from [member map]. It comes again after a "
        "reconnection, a restart or a move to another server, and all may then differ."},
    [NEST_EVENT_CLOSED] = {"closed",
        {FROM(change, "error", error_code), FROM(number, "goodbye", goodbye), TEXT("text")},
        "The connection is over, or could not be made. [param error] is [constant ERROR_NONE] "
        "after [method leave]. [param text] is fit to show to the player."},
    [NEST_EVENT_RESULT] = {"action_answered",
        {FROM(result, "result", result), TEXT("text")},
        "The answer to [method act] or [method take_egg]. [param text] is a refusal in words."},
    [NEST_EVENT_ATTRIBUTE] = {"attribute_changed",
        {FROM(entity, "entity", int), TEXT("attribute"), FROM(number, "value", int)},
        "A player's attribute, such as [code]SAE_Chased[/code], has changed. A flag is 0 or 1."},
    [NEST_EVENT_PLAYER] = {"player_changed",
        {FROM(entity, "entity", int), FROM(change, "change", player_change), TEXT("player_name")},
        "A player has joined, left, died or respawned."},
    [NEST_EVENT_EGG] = {"egg_changed",
        {FROM(egg, "egg", egg), FROM(change, "change", egg_change)},
        "One of [member eggs] has changed."},
    [NEST_EVENT_CHASE] = {"chase_changed",
        {FROM(entity, "thief", int), FROM(other, "guardian", int),
         FROM(change, "change", chase_change)},
        "A chase has begun or ended."},
    [NEST_EVENT_CATCH] = {"caught",
        {FROM(entity, "entity", int), FROM(other, "catcher", int), TEXT("catcher_name")},
        "A guardian or a creature has caught a player."},
    [NEST_EVENT_SWING] = {"swung",
        {FROM(entity, "entity", int), {"direction", &type_vector3, .compute = compute_direction}},
        "A player has swung their bat."},
    [NEST_EVENT_HIT] = {"hit",
        {FROM(entity, "entity", int), FROM(other, "target", int)},
        "A player's swing has hit [param target]."},
    [NEST_EVENT_TRAP] = {"trap_changed",
        {FROM(trap, "trap", trap), FROM(change, "change", trap_change), FROM(other, "victim", int)},
        "A trap has been placed, has fired at [param victim], or has been removed."},
    [NEST_EVENT_ENRAGED] = {"enraged",
        {FROM(entity, "guardian", int)},
        "A guardian now ignores bats and traps."},
    [NEST_EVENT_NEXT_RESET] = {"reset_scheduled",
        {FROM(number, "tick", int)},
        "The nests will next be rolled again at this tick. See [member NestView.reset_seconds]."},
    [NEST_EVENT_CHASSIS] = {"chassis_changed",
        {FROM(number, "index", int), FROM(entity, "wearer", int)},
        "A creature has put on one of [member chassis], or it has fallen and [param wearer] is 0."},
    [NEST_EVENT_SPECIAL] = {"special_event_changed",
        {FROM(number, "index", int), FROM(change, "running", bool), TEXT("event_name")},
        "One of [member NestMap.special_events] has begun or ended."},
    [NEST_EVENT_RECONNECTING] = {"reconnecting",
        {FROM(change, "error", error_code), FROM(number, "goodbye", goodbye), TEXT("text")},
        "The link is lost, and the client is coming back by itself. [signal joined] or "
        "[signal closed] follows."},
    [NEST_EVENT_CONFIRMED] = {"egg_confirmed",
        {ITEM, FROM(number, "waited_ms", int)},
        "An egg that you delivered is stored, and safely yours. It comes once for each egg."},
    [NEST_EVENT_ORDER] = {"order_answered",
        {FROM(result, "result", result), ITEM, TEXT("text")},
        "The answer to an order such as [method place]. [param item] is null unless the order "
        "named one and was done. [param text] is a refusal in words."},
    [NEST_EVENT_PROGRESS] = {"progressed",
        .help = "[member profile] has changed by itself, as when pets earn."},
    [NEST_EVENT_LEADERBOARD] = {"leaderboard_received",
        .help = "[member leaderboard] has come. See [method request_leaderboard]."},
    [NEST_EVENT_RULES] = {"rules_changed",
        .help = "The operator has changed [member rules]."},
    [NEST_EVENT_NOTICE] = {"notice_received",
        {TEXT("text")},
        "An operator's or a mod's words for the player, as one line of plain text."},
    [NEST_EVENT_GIFT] = {"gift_received",
        {FROM(change, "gift", gift), FROM(number, "amount", int), ITEM},
        "You have been given coins, Speed or an egg. [param item] is null but for an egg."},
    [NEST_EVENT_GRANT] = {"grant_received",
        {FROM(grant, "grant", grant), TEXT("reason")},
        "A purchase, a correction or a refund, to show to the player. [param reason] is one line "
        "of plain text, which may be empty."},
    [NEST_EVENT_RENAMED] = {"player_renamed",
        {FROM(entity, "entity", int), TEXT("player_name")},
        "An operator has renamed a player. If it is you, [member player_name] has changed too."},
    [NEST_EVENT_LINKED] = {"linked",
        .help = "The guest is now the account of [member token]. [member link], [member keep] and "
        "[member secret] are cleared, so the next [method join] uses the token alone."},
    [NEST_EVENT_BASE] = {"base_changed",
        {FROM(entity, "entity", int)},
        "That player's base is new or has changed. See [method find_base]."},
    [NEST_EVENT_CHAT] = {"chat_received",
        {TEXT("text"), FROM(entity, "entity", int), FROM(chat, "chat", chat)},
        "[param text] is a line for the chat box, in English, and [param chat] has its parts. "
        "[param entity] is the player who speaks or is spoken of, or 0."},
    [NEST_EVENT_PARTY] = {"party_changed",
        .help = "[member party] is new or has changed."},
    [NEST_EVENT_MODS] = {"mods_changed",
        .help = "[member mods] has changed since [signal joined]."},
    [NEST_EVENT_TOOL] = {"tool_used",
        {FROM(entity, "entity", int), TEXT("tool_id")},
        "A player has used one of [member NestMods.tools]."},
    [NEST_EVENT_MOD_MESSAGE] = {"mod_message_received",
        {TEXT("id"), {"fields", &type_dictionary, .compute = compute_fields},
         {"refusal", &type_string, .shape = POINTER, AT(nest_event, mod_message.refusal)}},
        "A mod has sent [param fields], in which every number is a float. Or else they are empty, "
        "and [param refusal] says why your own message with that id came to nothing."},
    {0},
};
/* clang-format on */

void signal_emit(void *object, const struct nest_event *event, const struct nest_map *map) {
    const struct signal *signal = &node_signals[event->kind];
    struct variant arguments[ARGUMENTS_MAX] = {from_text(signal->name)};
    size_t count = count_fields(signal->parameters);
    for (size_t i = 0; i < count; i++)
        arguments[i + 1] = record_copy_field(&signal->parameters[i], event, map);
    variant_call(from_object(object), "emit_signal", arguments, count + 1);
}
