#include "server/config/tree_file.h"

#include <ctype.h>
#include <string.h>

#include "server/config/read.h"

const struct named_term named_terms[TERM_SOURCE_COUNT] = {
    [TERM_LEVEL] = {"level", TYPE_NUMBER, false},
    [TERM_JUMPING] = {"jumping", TYPE_TRUTH, false},
    [TERM_POSSESSING] = {"possessing", TYPE_TRUTH, false},
    [TERM_SPAWN] = {"spawn", TYPE_PLACE, false},
    [TERM_CHASSIS] = {"chassis", TYPE_PLACE, false},
    [TERM_TARGET] = {"target", TYPE_PLAYER, false},
    [TERM_NEAREST_PLAYER] = {"nearest_player", TYPE_PLAYER, false},
    [TERM_NEAREST_CARRIER] = {"nearest_carrier", TYPE_PLAYER, false},
    [TERM_IS_WATCHED] = {"IsWatched", TYPE_TRUTH, true},
    [TERM_WATCHED_BY] = {"WatchedBy", TYPE_PLAYER, true},
    [TERM_WATCHED_AT] = {"WatchedAt", TYPE_NUMBER, true},
    [TERM_UNWATCHED_FOR] = {"UnwatchedFor", TYPE_NUMBER, true},
};

/* Whether a named value of type `given` may stand where `wanted` is asked for. */
static bool term_type_fits(enum term_type given, enum term_type wanted) {
    switch (wanted) {
    case TYPE_NUMBER:
    case TYPE_SECONDS:
    case TYPE_DISTANCE:
        return given == TYPE_NUMBER;
    case TYPE_TRUTH:
        return given == TYPE_TRUTH || given == TYPE_PLACE || given == TYPE_PLAYER;
    case TYPE_PLACE:
        return given == TYPE_PLACE || given == TYPE_PLAYER;
    default:
        return given == wanted;
    }
}

/* clang-format off */
#define REQUIRED(word, kind) {.name = (word), .type = (kind), .is_required = true}
#define DEFAULT(word, kind, value) {.name = (word), .type = (kind), .fallback = {.source = TERM_CONSTANT, .number = (value)}}
#define DEFAULT_NAMED(word, kind, from) {.name = (word), .type = (kind), .fallback.source = (from)}

const struct call_syntax call_syntax[CALL_KIND_COUNT] = {
    [CALL_IS] = {"is", false, {REQUIRED("value", TYPE_TRUTH)}},
    [CALL_EQUALS] = {"equals", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_AT_LEAST] = {"at_least", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_LESS_THAN] = {"less_than", false, {REQUIRED("left", TYPE_NUMBER), REQUIRED("right", TYPE_NUMBER)}},
    [CALL_WITHIN] = {"within", false, {REQUIRED("place", TYPE_PLACE), REQUIRED("distance", TYPE_DISTANCE)}},
    [CALL_PLAYER_NEARER_THAN] = {"player_nearer_than", false, {REQUIRED("distance", TYPE_DISTANCE)}},
    [CALL_RELOCATE] = {.name = "relocate", .is_action = true},
    [CALL_POSSESS] = {.name = "possess", .is_action = true},
    [CALL_SET] = {"set", true, {REQUIRED("key", TYPE_VARIABLE), REQUIRED("value", TYPE_NUMBER)}},
    [CALL_ADD] = {"add", true, {REQUIRED("key", TYPE_VARIABLE), REQUIRED("value", TYPE_NUMBER)}},
};

const struct node_syntax node_syntax[NODE_KIND_COUNT] = {
    [NODE_PRIORITY] = {"priority", CHILDREN_MANY, TAKES_NO_CALL, {
        [PRIORITY_PERIOD] = DEFAULT("period", TYPE_SECONDS, 0.1)}},
    [NODE_WHILE] = {.name = "while", .children = CHILDREN_ONE, .call = NEEDS_CONDITION},
    [NODE_SEQUENCE] = {.name = "sequence", .children = CHILDREN_MANY},
    [NODE_ACTION] = {.name = "action", .call = NEEDS_ACTION},
    [NODE_CHASE_AND_ATTACK] = {"chase_and_attack", CHILDREN_NONE, TAKES_NO_CALL, {
        [CHASE_TARGET] = DEFAULT_NAMED("target", TYPE_PLAYER, TERM_TARGET),
        [CHASE_SECONDS] = REQUIRED("seconds", TYPE_SECONDS)}},
    [NODE_WANDER] = {"wander", CHILDREN_NONE, TAKES_NO_CALL, {
        [WANDER_WAIT] = DEFAULT("wait", TYPE_SECONDS, 3),
        [WANDER_WAIT_SPREAD] = DEFAULT("wait_spread", TYPE_SECONDS, 3),
        [WANDER_WALK] = DEFAULT("walk", TYPE_SECONDS, 2),
        [WANDER_WALK_SPREAD] = DEFAULT("walk_spread", TYPE_SECONDS, 2),
        [WANDER_HOME] = DEFAULT_NAMED("home", TYPE_PLACE, TERM_SPAWN),
        [WANDER_RADIUS] = DEFAULT("radius", TYPE_DISTANCE, 16)}},
    [NODE_FACE_ENTITY] = {"face_entity", CHILDREN_NONE, MAY_TAKE_CONDITION, {
        [FACE_TARGET] = DEFAULT_NAMED("target", TYPE_PLAYER, TERM_TARGET)}},
    [NODE_STAND_STILL] = {.name = "stand_still"},
    [NODE_FOLLOW] = {"follow", CHILDREN_NONE, TAKES_NO_CALL, {
        [FOLLOW_TARGET] = DEFAULT_NAMED("target", TYPE_PLACE, TERM_TARGET),
        [FOLLOW_LEAST] = REQUIRED("min_distance", TYPE_DISTANCE),
        [FOLLOW_GREATEST] = REQUIRED("max_distance", TYPE_DISTANCE),
        [FOLLOW_RUN] = DEFAULT("run", TYPE_TRUTH, 1)}},
    [NODE_LEASH] = {"leash", CHILDREN_NONE, TAKES_NO_CALL, {
        [LEASH_HOME] = DEFAULT_NAMED("home", TYPE_PLACE, TERM_SPAWN),
        [LEASH_MAX] = REQUIRED("max_distance", TYPE_DISTANCE),
        [LEASH_RETURN] = REQUIRED("return_distance", TYPE_DISTANCE),
        [LEASH_RUN] = DEFAULT("run", TYPE_TRUTH, 0)}},
};
/* clang-format on */

const char *node_status_name(enum node_status status) {
    static const char *const names[] = {"READY", "RUNNING", "SUCCESS", "FAILED"};
    return names[status];
}

/* ---- Reading: from what a designer wrote to a list of nodes with every name looked up */

struct compiler {
    struct report *report;
    struct species *species;
    bool is_too_large; /* which is said only once */
};

static const char *const type_phrases[] = {
    [TYPE_NUMBER] = "a number",
    [TYPE_SECONDS] = "a number of seconds",
    [TYPE_DISTANCE] = "a distance",
    [TYPE_VARIABLE] = "a key of the blackboard",
    [TYPE_TRUTH] = "true or false",
    [TYPE_PLACE] = "a place, such as \"spawn\" or [x, z]",
    [TYPE_PLAYER] = "a player, such as \"target\"",
};

static bool report_unknown(struct compiler *compiler, const config_setting_t *node,
                           const char *what, const struct guess *guess) {
    if (guess->best)
        return report_error(compiler->report, node, "unknown %s \"%.40s\"; did you mean %s?", what,
                            guess->typed, guess->best);
    return report_error(compiler->report, node,
                        "unknown %s \"%.40s\"; docs/creatures.md lists them", what, guess->typed);
}

/* ---- Values */

static bool has_watch(const struct species *species, const char *prefix, size_t length) {
    for (uint32_t i = 0; i < species->watch_count; i++)
        if (strlen(species->watches[i].prefix) == length &&
            strncmp(species->watches[i].prefix, prefix, length) == 0)
            return true;
    return false;
}

static bool names_term(const struct named_term *named, const char *word, size_t *prefix_length) {
    if (!named->name || strlen(word) < strlen(named->name))
        return false;
    *prefix_length = named->takes_prefix ? strlen(word) - strlen(named->name) : 0;
    return strcmp(word + *prefix_length, named->name) == 0;
}

static bool look_up(struct compiler *compiler, const config_setting_t *node, const char *word,
                    struct term *term, enum term_type *type) {
    const struct species *species = compiler->species;
    struct guess guess = {.typed = word};
    for (uint32_t i = 0; i < species->variable_count; i++) {
        if (strcmp(word, species->variables[i].name) == 0) {
            *term = (struct term){.source = TERM_VARIABLE, .variable = i};
            *type = TYPE_NUMBER;
            return true;
        }
        guess_offer(&guess, species->variables[i].name, species->variables[i].name);
    }

    for (enum term_source source = 0; source < TERM_SOURCE_COUNT; source++) {
        const struct named_term *named = &named_terms[source];
        size_t length;
        if (!names_term(named, word, &length)) {
            if (named->name)
                guess_offer(&guess, named->name, named->name);
            continue;
        }
        if (named->takes_prefix && !has_watch(species, word, length))
            return report_error(
                compiler->report, node,
                "no sense writes %.60s; add one to `watched` with Prefix = \"%.*s\"", word,
                (int)length, word);
        *term = (struct term){.source = source};
        memcpy(term->prefix, word, length);
        *type = named->type;
        return true;
    }
    return report_unknown(compiler, node, "value", &guess);
}

static bool read_constant(struct compiler *compiler, const config_setting_t *node,
                          enum term_type type, struct term *term) {
    static const struct value_type numbers[] = {
        [TYPE_NUMBER] = {.kind = VALUE_NUMBER, .least = -1e9, .most = 1e9},
        [TYPE_SECONDS] = {.kind = VALUE_NUMBER, .most = 86400},
        [TYPE_DISTANCE] = {.kind = VALUE_NUMBER, .most = 10000},
    };
    *term = (struct term){.source = TERM_CONSTANT};
    if (type == TYPE_PLACE)
        return read_point(compiler->report, node, &term->point);
    if (type <= TYPE_DISTANCE)
        return read_value(compiler->report, node, &numbers[type], &term->number);

    bool truth = false;
    if (type != TYPE_TRUTH)
        return report_error(compiler->report, node, "is not %s", type_phrases[type]);
    bool is_read =
        read_value(compiler->report, node, &(struct value_type){.kind = VALUE_SWITCH}, &truth);
    term->number = truth;
    return is_read;
}

static bool is_name(const char *word) {
    return word && (isalpha((unsigned char)word[0]) || word[0] == '_') &&
           strcasecmp(word, "true") != 0 && strcasecmp(word, "false") != 0;
}

bool tree_key_is_free(const char *word) {
    size_t prefix_length;
    for (enum term_source source = 0; source < TERM_SOURCE_COUNT; source++)
        if (names_term(&named_terms[source], word, &prefix_length))
            return false;
    return is_name(word) && is_identifier(word) && strlen(word) < LABEL_SIZE;
}

static bool read_term(struct compiler *compiler, const config_setting_t *node,
                      enum term_type wanted, struct term *term) {
    const char *word = config_setting_get_string(node);
    if (!is_name(word))
        return read_constant(compiler, node, wanted, term);

    enum term_type given = TYPE_NUMBER;
    if (!look_up(compiler, node, word, term, &given))
        return false;
    if (wanted == TYPE_VARIABLE ? term->source == TERM_VARIABLE : term_type_fits(given, wanted))
        return true;
    return report_error(compiler->report, node, "\"%.40s\" is not %s", word, type_phrases[wanted]);
}

/* ---- Conditions and actions: "name", or ("name", argument, ...) */

static enum call_kind find_call(const char *word, bool is_action, struct guess *guess) {
    for (enum call_kind kind = CALL_ABSENT + 1; kind < CALL_KIND_COUNT; kind++) {
        if (call_syntax[kind].is_action != is_action)
            continue;
        if (strcmp(word, call_syntax[kind].name) == 0)
            return kind;
        guess_offer(guess, call_syntax[kind].name, call_syntax[kind].name);
    }
    return CALL_ABSENT;
}

static bool may_be_value(const struct species *species, struct guess *guess) {
    for (uint32_t i = 0; i < species->variable_count; i++)
        if (strcmp(guess->typed, species->variables[i].name) == 0)
            return true;
    for (const struct named_term *named = named_terms; named < named_terms + TERM_SOURCE_COUNT;
         named++) {
        size_t prefix_length;
        if (names_term(named, guess->typed, &prefix_length))
            return true;
        if (named->name)
            guess_offer(guess, named->name, named->name);
    }
    return !is_name(guess->typed);
}

static void read_call_arguments(struct compiler *compiler, const config_setting_t *node,
                                struct call *call) {
    const struct call_syntax *syntax = &call_syntax[call->kind];
    uint32_t given = config_setting_is_list(node) ? node_count(node) - 1 : 0;
    uint32_t i = 0;
    for (const struct parameter *parameter = syntax->parameters; parameter->name;
         parameter++, i++) {
        if (i < given)
            read_term(compiler, config_setting_get_elem(node, i + 1), parameter->type,
                      &call->arguments[i]);
        else
            report_error(compiler->report, node, "%s is missing its argument `%s`; add %s",
                         syntax->name, parameter->name, type_phrases[parameter->type]);
    }
    if (given > i)
        report_error(compiler->report, node, "%s takes %u arguments, not %u; remove the rest",
                     syntax->name, i, given);
}

static void read_call(struct compiler *compiler, const config_setting_t *node, bool is_action,
                      struct call *call) {
    const char *what = is_action ? "action" : "condition";
    const config_setting_t *head =
        config_setting_is_list(node) ? config_setting_get_elem(node, 0) : node;
    const char *word = head ? config_setting_get_string(head) : NULL;
    if (!word) {
        report_error(compiler->report, node,
                     "is no %s; write \"name\" or (\"name\", argument, ...)", what);
        return;
    }

    struct guess guess = {.typed = word};
    call->kind = find_call(word, is_action, &guess);
    if (call->kind != CALL_ABSENT) {
        read_call_arguments(compiler, node, call);
    } else if (is_action || head != node || !may_be_value(compiler->species, &guess)) {
        report_unknown(compiler, node, what, &guess);
    } else {
        /* A value by itself asks whether it is true. */
        call->kind = CALL_IS;
        read_term(compiler, node, TYPE_TRUTH, &call->arguments[0]);
    }
}

static void read_node_call(struct compiler *compiler, const config_setting_t *group,
                           struct node *node) {
    const struct node_syntax *syntax = &node_syntax[node->kind];
    if (syntax->call == NEEDS_ACTION) {
        const config_setting_t *action = read_required(compiler->report, group, "do");
        if (action)
            read_call(compiler, action, true, &node->call);
        return;
    }

    const config_setting_t *when = read_optional(group, "when");
    const config_setting_t *unless = read_optional(group, "unless");
    if (when && unless)
        report_error(compiler->report, group,
                     "has both when and unless; nest one while in another");
    else if (when || unless)
        read_call(compiler, when ? when : unless, false, &node->call);
    else if (syntax->call == NEEDS_CONDITION)
        report_error(compiler->report, group, "has no condition; add when = ...; or unless = ...;");
    node->call.is_negated = unless != NULL;
}

/* ---- Nodes */

static void check_not_above(struct compiler *compiler, const config_setting_t *group,
                            const struct node *node, int lesser, int greater) {
    const struct term *low = &node->arguments[lesser];
    const struct term *high = &node->arguments[greater];
    const struct parameter *parameters = node_syntax[node->kind].parameters;
    if (low->source == TERM_CONSTANT && high->source == TERM_CONSTANT && low->number > high->number)
        report_error(compiler->report, read_optional(group, parameters[lesser].name),
                     "%g is above %s, %g; lower it", low->number, parameters[greater].name,
                     high->number);
}

static void read_arguments(struct compiler *compiler, const config_setting_t *group,
                           struct node *node) {
    unsigned errors_before = compiler->report->error_count;
    struct term *term = node->arguments;
    for (const struct parameter *parameter = node_syntax[node->kind].parameters; parameter->name;
         parameter++, term++) {
        const config_setting_t *member =
            parameter->is_required ? read_required(compiler->report, group, parameter->name)
                                   : read_optional(group, parameter->name);
        *term = parameter->fallback;
        if (member)
            read_term(compiler, member, parameter->type, term);
    }

    if (compiler->report->error_count > errors_before)
        return;
    if (node->kind == NODE_LEASH)
        check_not_above(compiler, group, node, LEASH_RETURN, LEASH_MAX);
    if (node->kind == NODE_FOLLOW)
        check_not_above(compiler, group, node, FOLLOW_LEAST, FOLLOW_GREATEST);
}

static void check_keys(struct compiler *compiler, const config_setting_t *group,
                       const struct node_syntax *syntax) {
    const char *keys[NODE_ARGUMENTS_MAX + 6] = {"node", "label"};
    size_t count = 2;
    if (syntax->children != CHILDREN_NONE)
        keys[count++] = syntax->children == CHILDREN_ONE ? "child" : "children";
    if (syntax->call != TAKES_NO_CALL)
        keys[count++] = syntax->call == NEEDS_ACTION ? "do" : "when";
    if (syntax->call == NEEDS_CONDITION || syntax->call == MAY_TAKE_CONDITION)
        keys[count++] = "unless";
    for (const struct parameter *parameter = syntax->parameters; parameter->name; parameter++)
        keys[count++] = parameter->name;
    read_group(compiler->report, group, keys);
}

static bool read_kind(struct compiler *compiler, const config_setting_t *group,
                      enum node_kind *kind) {
    if (!config_setting_is_group(group))
        return report_error(compiler->report, group,
                            "is not a node; write { node = \"...\"; ... }");
    const config_setting_t *member = read_required(compiler->report, group, "node");
    char word[WORLD_NAME_SIZE];
    if (!read_value(compiler->report, member, &id_type, word))
        return false;

    struct guess guess = {.typed = word};
    for (*kind = 0; *kind < NODE_KIND_COUNT; ++*kind) {
        if (strcmp(word, node_syntax[*kind].name) == 0)
            return true;
        guess_offer(&guess, node_syntax[*kind].name, node_syntax[*kind].name);
    }
    return report_unknown(compiler, member, "node", &guess);
}

static bool has_room_for(struct compiler *compiler, const config_setting_t *group, uint32_t depth) {
    if (depth > TREE_DEPTH_MAX)
        return report_error(compiler->report, group, "is more than %d nodes deep; flatten the tree",
                            TREE_DEPTH_MAX);
    if (compiler->species->tree.node_count < TREE_NODES_MAX)
        return true;
    if (!compiler->is_too_large)
        report_error(compiler->report, group,
                     "is past the %d nodes that a tree may have; remove some", TREE_NODES_MAX);
    compiler->is_too_large = true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): it stops at TREE_DEPTH_MAX */
static void read_node(struct compiler *compiler, const config_setting_t *group, uint32_t depth) {
    static const struct value_type label = {.kind = VALUE_TEXT, .most = LABEL_SIZE - 1};
    struct tree *tree = &compiler->species->tree;
    enum node_kind kind = NODE_STAND_STILL;
    if (!group || !has_room_for(compiler, group, depth) || !read_kind(compiler, group, &kind))
        return;

    struct node *node = &tree->nodes[tree->node_count++];
    const struct node_syntax *syntax = &node_syntax[kind];
    node->kind = kind;
    check_keys(compiler, group, syntax);
    read_value(compiler->report, read_optional(group, "label"), &label, node->label);
    read_arguments(compiler, group, node);
    if (syntax->call != TAKES_NO_CALL)
        read_node_call(compiler, group, node);

    if (syntax->children == CHILDREN_ONE)
        read_node(compiler, read_required(compiler->report, group, "child"), depth + 1);
    if (syntax->children == CHILDREN_MANY) {
        const config_setting_t *list = read_required(compiler->report, group, "children");
        bool is_list =
            read_list(compiler->report, list, (struct list_size){1, UINT32_MAX, UINT32_MAX});
        for (uint32_t i = 0; is_list && i < node_count(list); i++)
            read_node(compiler, config_setting_get_elem(list, i), depth + 1);
    }
    node->end = tree->node_count;
}

void tree_read(struct report *report, const config_setting_t *root, struct species *species) {
    read_node(&(struct compiler){.report = report, .species = species}, root, 1);
}

/* ---- Printing */

static void put_term(FILE *out, const struct species *species, const struct term *term,
                     enum term_type type) {
    char texts[2][VALUE_TEXT_SIZE];
    if (term->source == TERM_VARIABLE)
        fprintf(out, "\"%s\"", species->variables[term->variable].name);
    else if (term->source != TERM_CONSTANT)
        fprintf(out, "\"%s%s\"", term->prefix, named_terms[term->source].name);
    else if (type == TYPE_PLACE)
        fprintf(out, "[%s, %s]", format_decimal(term->point.x, texts[0]),
                format_decimal(term->point.z, texts[1]));
    else if (type == TYPE_TRUTH)
        fputs(term->number != 0 ? "true" : "false", out);
    else
        fputs(format_decimal(term->number, texts[0]), out);
}

static void begin_member(const struct printer *printer, const char *key) {
    fprintf(printer->out, "%*s%s = ", 2 * printer->depth, "", key);
}

static void print_call(const struct printer *printer, const struct species *species,
                       const struct call *call) {
    const struct call_syntax *syntax = &call_syntax[call->kind];
    begin_member(printer, syntax->is_action ? "do" : call->is_negated ? "unless" : "when");
    fprintf(printer->out, "(\"%s\"", syntax->name);
    for (size_t i = 0; syntax->parameters[i].name; i++) {
        fputs(", ", printer->out);
        put_term(printer->out, species, &call->arguments[i], syntax->parameters[i].type);
    }
    fputs(");\n", printer->out);
}

/* Leaves its group open. */
/* NOLINTNEXTLINE(misc-no-recursion): a tree is at most TREE_DEPTH_MAX deep */
static void print_node(struct printer *printer, const struct species *species, uint32_t index,
                       const char *opening) {
    const struct node *nodes = species->tree.nodes;
    const struct node *node = &nodes[index];
    const struct node_syntax *syntax = &node_syntax[node->kind];
    print_begin(printer, opening);
    print_text(printer, "node", syntax->name);
    if (node->label[0] != '\0')
        print_text(printer, "label", node->label);
    if (node->call.kind != CALL_ABSENT)
        print_call(printer, species, &node->call);
    for (size_t i = 0; syntax->parameters[i].name; i++) {
        begin_member(printer, syntax->parameters[i].name);
        put_term(printer->out, species, &node->arguments[i], syntax->parameters[i].type);
        fputs(";\n", printer->out);
    }

    if (syntax->children == CHILDREN_ONE) {
        print_node(printer, species, index + 1, "child = {");
        print_end(printer, "};");
    } else if (syntax->children == CHILDREN_MANY) {
        print_begin(printer, "children = (");
        for (uint32_t child = index + 1; child < node->end; child = nodes[child].end) {
            print_node(printer, species, child, "{");
            print_end_item(printer, nodes[child].end == node->end);
        }
        print_end(printer, ");");
    }
}

void tree_print(struct printer *printer, const struct species *species) {
    print_node(printer, species, 0, "tree = {");
    print_end(printer, "};");
}
