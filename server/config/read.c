#include "server/config/read.h"

#include <ctype.h>
#include <string.h>

#include "proto/terrain.h"
#include "server/config/table.h"

/* Far more than the grid, so that snapping never flattens a span. */
#define SPAN_MIN_STUDS 0.0625

const struct value_type id_type = {.kind = VALUE_TEXT, .least = 1, .most = WORLD_NAME_SIZE - 1};
const struct value_type name_type = {.kind = VALUE_TEXT,
                                     .least = 1,
                                     .most = DISPLAY_NAME_SIZE - 1,
                                     .most_characters = DISPLAY_NAME_CHARACTERS_MAX};
const struct value_type label_type = {.kind = VALUE_TEXT,
                                      .most = DISPLAY_NAME_SIZE - 1,
                                      .most_characters = DISPLAY_NAME_CHARACTERS_MAX};

bool report_has_refused(const struct report *report, const char *setting) {
    return report->is_refused[setting_find(setting) - setting_table];
}

bool is_identifier(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isalpha((unsigned char)text[0]) && text[length] == '\0';
}

static void report_unknown(struct report *report, const config_setting_t *member,
                           const char *const *keys) {
    struct guess guess = {.typed = member->name};
    for (size_t i = 0; keys[i]; i++)
        guess_offer(&guess, keys[i], keys[i]);

    char allowed[PHRASE_SIZE];
    if (guess.best)
        report_error(report, member, "unknown key; did you mean %s?", guess.best);
    else
        report_error(report, member, "unknown key; use %s",
                     value_describe(&(struct value_type){.choices = keys}, allowed));
}

bool read_group(struct report *report, const config_setting_t *node, const char *const *keys) {
    if (!node)
        return false;
    if (!config_setting_is_group(node))
        return report_error(report, node, "is not a group; write { %s = ...; ... }", keys[0]);

    for (uint32_t i = 0; i < node_count(node); i++) {
        const config_setting_t *member = config_setting_get_elem(node, i);
        const char *const *key = keys;
        while (*key && strcmp(*key, member->name) != 0)
            key++;
        if (!*key)
            report_unknown(report, member, keys);
    }
    return true;
}

const config_setting_t *read_required(struct report *report, const config_setting_t *group,
                                      const char *key) {
    const config_setting_t *member = read_optional(group, key);
    if (!member)
        report_error(report, group, "has no %s; add %s = ...;", key, key);
    return member;
}

uint32_t node_count(const config_setting_t *node) {
    return (uint32_t)config_setting_length(node);
}

bool read_list(struct report *report, const config_setting_t *node, struct list_size size) {
    if (!node)
        return false;
    if (!config_setting_is_list(node))
        return report_error(report, node, "is not a list; write ( first, second, ... )");
    if (node_count(node) < size.least)
        return report_error(report, node, "is empty; list at least %u", size.least);
    if (node_count(node) > size.room)
        return report_error(report, node, "makes more than the %u allowed; remove %u", size.limit,
                            node_count(node) - size.room);
    return true;
}

bool read_value(struct report *report, const config_setting_t *node, const struct value_type *type,
                void *value) {
    if (!node)
        return false;
    char phrase[PHRASE_SIZE];
    if (config_setting_is_aggregate(node))
        return report_error(report, node, "is not a single value; use %s",
                            value_describe(type, phrase));
    return value_parse(type, config_setting_get_string(node), value, phrase) ||
           report_error(report, node, "%s", phrase);
}

unsigned read_choice(struct report *report, const config_setting_t *node,
                     const char *const *choices) {
    char text[KEY_SIZE];
    struct value_type type = {.kind = VALUE_TEXT, .most = KEY_SIZE - 1, .choices = choices};
    return read_value(report, node, &type, text) ? value_find_choice(choices, text) : 0;
}

enum rarity read_rarity(struct report *report, const config_setting_t *node) {
    const char *names[RARITY_COUNT + 1] = {NULL};
    for (unsigned i = 0; i < RARITY_COUNT; i++)
        names[i] = rarity_name((enum rarity)i);
    return (enum rarity)read_choice(report, node, names);
}

/* `ids.count` if it is not there. */
static uint32_t find_id(struct id_list ids, const char *id) {
    uint32_t i = 0;
    while (i < ids.count && strcmp(ids.first + i * ids.stride, id) != 0)
        i++;
    return i;
}

bool check_new_id(struct report *report, const config_setting_t *group, struct id_list taken,
                  const char *id) {
    return find_id(taken, id) == taken.count ||
           report_error(report, group, "the id \"%s\" is already used; choose another", id);
}

bool read_new_id(struct report *report, const config_setting_t *group, struct id_list taken,
                 char id[WORLD_NAME_SIZE]) {
    const config_setting_t *node = read_required(report, group, "id");
    return read_value(report, node, &id_type, id) && check_new_id(report, group, taken, id);
}

bool read_known_id(struct report *report, const config_setting_t *node, const char *what,
                   struct id_list known, uint32_t *index) {
    char id[WORLD_NAME_SIZE];
    if (!read_value(report, node, &id_type, id))
        return false;
    *index = find_id(known, id);
    if (*index < known.count)
        return true;

    struct guess guess = {.typed = id};
    for (uint32_t i = 0; i < known.count; i++)
        guess_offer(&guess, known.first + i * known.stride, known.first + i * known.stride);
    if (guess.best)
        return report_error(report, node, "unknown %s \"%s\"; did you mean %s?", what, id,
                            guess.best);
    return report_error(report, node, "unknown %s \"%s\"; define one with that id", what, id);
}

bool read_coordinate(struct report *report, const config_setting_t *node, double *coordinate) {
    static const struct value_type type = {
        .kind = VALUE_NUMBER, .least = -MAP_EXTENT_STUDS, .most = MAP_EXTENT_STUDS};
    return read_value(report, node, &type, coordinate);
}

static bool read_pair(struct report *report, const config_setting_t *node, const char *form,
                      double *first, double *second) {
    if (!node)
        return false;
    if (!config_setting_is_list(node) || node_count(node) != 2)
        return report_error(report, node, "is not a pair of numbers; write %s", form);
    bool has_first = read_coordinate(report, config_setting_get_elem(node, 0), first);
    return read_coordinate(report, config_setting_get_elem(node, 1), second) && has_first;
}

bool read_point(struct report *report, const config_setting_t *node, struct vec2 *point) {
    return read_pair(report, node, "[x, z]", &point->x, &point->z);
}

bool read_span(struct report *report, const config_setting_t *node, double *from, double *to) {
    if (!read_pair(report, node, "[from, to]", from, to))
        return false;
    return *to - *from >= SPAN_MIN_STUDS ||
           report_error(report, node,
                        "[%g, %g] is empty; put the lesser end first, at least %g "
                        "from the other",
                        *from, *to, SPAN_MIN_STUDS);
}

bool read_box(struct report *report, const config_setting_t *group, struct box *box) {
    bool has_x = read_span(report, read_required(report, group, "x"), &box->min.x, &box->max.x);
    return read_span(report, read_required(report, group, "z"), &box->min.z, &box->max.z) && has_x;
}
