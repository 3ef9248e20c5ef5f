#include "server/core/inspect.h"

#include <stdarg.h>
#include <string.h>

#include "server/config/tree_file.h"
#include "server/game/rules.h"

/* Room for the longest line, so that no name is ever cut in the middle of a character. */
enum { LINE_SIZE = 512 };

enum { CREATURE_NAME_SIZE = WORLD_NAME_SIZE + 8 };

struct inspector {
    const struct roster *roster;
    const struct room *room;
    const struct creature *creature;
    char line[LINE_SIZE];
};

__attribute__((format(printf, 2, 3))) static void append(struct inspector *in, const char *format,
                                                         ...) {
    size_t used = strlen(in->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(in->line + used, sizeof in->line - used, format, arguments);
    va_end(arguments);
}

static const char *player_name(const struct inspector *in, const struct player *player) {
    return player ? roster_name(in->roster, player->id) : NULL;
}

/* ---- A node's line */

static void append_value(struct inspector *in, const struct term *term, enum term_type type) {
    struct vec2 place;
    if (type == TYPE_TRUTH) {
        append(in, "%s", term_truth(in->room, in->creature, term) ? "true" : "false");
    } else if (type == TYPE_PLAYER) {
        const char *name = player_name(in, term_player(in->room, in->creature, term));
        append(in, "%s", name ? name : "nobody");
    } else if (type == TYPE_PLACE && term_place(in->room, in->creature, term, &place)) {
        append(in, "(%.1f, %.1f), %.1f away", place.x, place.z,
               vec2_distance(place, in->creature->body.position));
    } else if (type == TYPE_PLACE) {
        append(in, "none");
    } else {
        append(in, "%.4g",
               (type == TYPE_DISTANCE ? term_distance : term_number)(in->room, in->creature, term));
    }
}

static void append_term(struct inspector *in, const struct term *term, enum term_type type) {
    if (term->source == TERM_VARIABLE)
        append(in, "%s=", creature_species(in->room, in->creature)->variables[term->variable].name);
    else if (term->source != TERM_CONSTANT)
        append(in, "%s%s=", term->prefix, named_terms[term->source].name);
    append_value(in, term, type);
}

static void append_call(struct inspector *in, const struct call *call) {
    const struct call_syntax *syntax = &call_syntax[call->kind];
    append(in, "%s", call->is_negated ? "not " : "");
    if (call->kind == CALL_IS) {
        append_term(in, &call->arguments[0], TYPE_TRUTH);
        return;
    }
    append(in, "%s", syntax->name);
    for (size_t i = 0; syntax->parameters[i].name; i++) {
        append(in, "%s", i == 0 ? "(" : ", ");
        append_term(in, &call->arguments[i], syntax->parameters[i].type);
    }
    append(in, "%s", syntax->parameters[0].name ? ")" : "");
}

static double seconds_from(const struct inspector *in, uint32_t earlier, uint32_t later) {
    return later > earlier ? (double)(later - earlier) / in->room->settings->server.tick_rate : 0;
}

static void append_progress(struct inspector *in, const struct node *node,
                            const struct node_memory *memory) {
    if (memory->status != NODE_RUNNING)
        return;
    if (node->kind == NODE_WANDER)
        append(in, "%s for %.1f s more; ", memory->place ? "walking" : "waiting",
               seconds_from(in, in->room->tick, memory->tick));
    else if (node->kind == NODE_CHASE_AND_ATTACK)
        append(in, "for %.1f s; ", seconds_from(in, memory->tick, in->room->tick));
}

static const char *describe_node(struct inspector *in, const struct node *node,
                                 const struct node_memory *memory) {
    const struct parameter *parameters = node_syntax[node->kind].parameters;
    in->line[0] = '\0';
    append_progress(in, node, memory);
    if (node->call.kind != CALL_ABSENT)
        append_call(in, &node->call);
    for (size_t i = 0; parameters[i].name; i++) {
        append(in, "%s%s ", i > 0 || node->call.kind != CALL_ABSENT ? "; " : "",
               parameters[i].name);
        append_value(in, &node->arguments[i], parameters[i].type);
    }
    if (node->kind == NODE_SEQUENCE)
        append(in, "each child in turn");
    if (node->kind == NODE_STAND_STILL)
        append(in, "stays put");
    return in->line;
}

static json_t *inspect_tree(struct inspector *in) {
    const struct tree *tree = &creature_species(in->room, in->creature)->tree;
    json_t *list = json_array();
    for (uint32_t i = 0; i < tree->node_count; i++) {
        int depth = 0;
        for (uint32_t ancestor = 0; ancestor < i; ancestor++)
            depth += tree->nodes[ancestor].end > i;
        const struct node *node = &tree->nodes[i];
        const struct node_memory *memory = &in->creature->brain.nodes[i];
        json_array_append_new(list, json_pack("{si ss ss ss ss}", "depth", depth, "node",
                                              node_syntax[node->kind].name, "label", node->label,
                                              "status", node_status_name(memory->status),
                                              "description", describe_node(in, node, memory)));
    }
    return list;
}

/* ---- The blackboard */

static void write_key(json_t *board, const char *prefix, enum term_source key, json_t *value) {
    char name[PREFIX_SIZE + LABEL_SIZE];
    snprintf(name, sizeof name, "%s%s", prefix, named_terms[key].name);
    json_object_set_new(board, name, value ? value : json_null());
}

static void inspect_watch(const struct inspector *in, const char *prefix, json_t *out) {
    const struct watch_board *board = watched_board(in->room, in->creature, prefix);
    json_t *watchers = json_array();
    for (uint32_t i = 0; i < board->count; i++)
        json_array_append_new(watchers,
                              json_string(player_name(in, &in->room->players[board->seats[i]])));
    write_key(out, prefix, TERM_WATCHED_BY, watchers);
    write_key(out, prefix, TERM_IS_WATCHED, json_boolean(board->count > 0));
    write_key(out, prefix, TERM_WATCHED_AT, json_real(watched_at_seconds(in->room, board)));
    write_key(out, prefix, TERM_UNWATCHED_FOR, json_real(unwatched_for_seconds(in->room, board)));
}

static json_t *inspect_blackboard(const struct inspector *in) {
    const struct creature *creature = in->creature;
    const struct creature_spec *spec = creature_spec(in->room, creature);
    const struct species *species = creature_species(in->room, creature);
    const struct player *target =
        term_player(in->room, creature, &(struct term){.source = TERM_TARGET});

    json_t *out = json_object();
    write_key(out, "", TERM_LEVEL, json_integer(creature->level));
    write_key(out, "", TERM_TARGET, json_string(player_name(in, target)));
    write_key(out, "", TERM_SPAWN, json_pack("[ff]", spec->position.x, spec->position.z));
    write_key(out, "", TERM_JUMPING, json_boolean(creature->lunge_ticks > 0));
    write_key(out, "", TERM_POSSESSING, json_boolean(creature->is_possessing));
    for (uint32_t i = 0; i < species->variable_count; i++)
        json_object_set_new(out, species->variables[i].name, json_real(creature->variables[i]));
    for (uint32_t i = 0; i < species->watch_count; i++)
        inspect_watch(in, in->room->watches[spec->species][i].prefix, out);
    return out;
}

/* ---- The whole */

const char *inspect_guardian_state(enum guardian_state state) {
    static const char *const states[] = {
        [GUARDIAN_SLEEPING] = "sleeping",   [GUARDIAN_CHASING] = "chasing",
        [GUARDIAN_FETCHING] = "fetching",   [GUARDIAN_HAULING] = "hauling",
        [GUARDIAN_RETURNING] = "returning",
    };
    return states[state];
}

static const char *format_name(const struct world *world, uint32_t index,
                               char name[CREATURE_NAME_SIZE]) {
    uint32_t species = world->creatures[index].species;
    uint16_t number = 1;
    for (uint32_t i = 0; i < index; i++)
        if (world->creatures[i].species == species)
            number++;
    snprintf(name, CREATURE_NAME_SIZE, "%s-%u", world->species[species].id, number);
    return name;
}

bool inspect_find_creature(const struct world *world, const char *wanted, uint32_t *index) {
    char name[CREATURE_NAME_SIZE];
    for (*index = 0; *index < world->creature_count; ++*index)
        if (strcmp(format_name(world, *index, name), wanted) == 0)
            return true;
    return false;
}

json_t *inspect_creature(const struct room *room, uint32_t index) {
    static const char *const activities[] = {"idle",   "walking", "running", "jumping",
                                             "hidden", "facing",  "still"};
    const struct creature *creature = &room->creatures[index];
    char name[CREATURE_NAME_SIZE];
    return json_pack("{ss ss si sf sf sb ss sb}", "creature", format_name(room->world, index, name),
                     "species", creature_species(room, creature)->id, "biome",
                     (int)creature_spec(room, creature)->biome + 1, "x", creature->body.position.x,
                     "z", creature->body.position.z, "awake", creature->is_awake, "activity",
                     activities[creature_activity(creature)], "stunned",
                     !body_is_free(&creature->body, room->tick));
}

json_t *inspect_brain(const struct roster *roster, uint32_t index) {
    const struct room *room = roster->room;
    struct inspector in = {.roster = roster, .room = room, .creature = &room->creatures[index]};
    json_t *out = inspect_creature(room, index);
    json_object_set_new(out, "tree", inspect_tree(&in));
    json_object_set_new(out, "blackboard", inspect_blackboard(&in));
    return out;
}
