/* The results of event, brain and sense. */
#include <string.h>

#include "server/nestctl/print.h"
#include "server/nestctl/text.h"

/* ---- event */

static const char *next_change(const json_t *event, char out[2 * PHRASE_SIZE]) {
    bool is_running = flag(event, "running");
    if (!json_is_integer(json_object_get(event, "changes_unix_ms")))
        return is_running ? "until stopped" : "until started";
    char phrase[PHRASE_SIZE];
    json_int_t seconds = count(event, "changes_in_seconds");
    (void)snprintf(out, 2 * (size_t)PHRASE_SIZE, "until %s (in %lld:%02lld:%02lld)",
                   date(count(event, "changes_unix_ms"), phrase), seconds / 3600, seconds / 60 % 60,
                   seconds % 60);
    return out;
}

static const char *event_state(const json_t *event) {
    return flag(event, "running") ? "running" : "off";
}

void print_event(const json_t *result) {
    char change[2 * PHRASE_SIZE];
    line(stdout, "%s (%s) is %s %s.", text(result, "id"), text(result, "name"), event_state(result),
         next_change(result, change));
}

void print_events(const json_t *result) {
    const json_t *events = json_object_get(result, "events");
    int id_width = column_width(events, "id", 2);
    int name_width = column_width(events, "name", 4);
    if (json_array_size(events) == 0)
        line(stdout, "This world has no events.");
    else
        line(stdout, "%-*s  %-*s  %-11s  %s", id_width, "ID", name_width, "NAME", "RUNS", "NOW");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        char change[2 * PHRASE_SIZE];
        line(stdout, "%-*s  %-*s  %-11s  %s %s%s", id_width, text(event, "id"), name_width,
             text(event, "name"), text(event, "runs"), event_state(event),
             next_change(event, change), flag(event, "by_order") ? ", by order" : "");
    }
}

/* ---- brain */

static const char *doing(const json_t *creature) {
    if (!flag(creature, "awake"))
        return "paused, as nobody is near";
    return flag(creature, "stunned") ? "stunned" : text(creature, "activity");
}

static void print_creatures(const json_t *creatures, const char *room) {
    int width = column_width(creatures, "creature", 8);
    line(stdout, "Room %s has %zu creature%s.", room, json_array_size(creatures),
         json_array_size(creatures) == 1 ? "" : "s");
    if (json_array_size(creatures) > 0)
        printf("\n%-*s  %5s %8s %7s  %s\n", width, "CREATURE", "BIOME", "X", "Z", "DOING");
    for (size_t i = 0; i < json_array_size(creatures); i++) {
        const json_t *creature = json_array_get(creatures, i);
        line(stdout, "%-*s  %5lld %8.1f %7.1f  %s", width, text(creature, "creature"),
             count(creature, "biome"), number(creature, "x"), number(creature, "z"),
             doing(creature));
    }
}

static void print_node(const json_t *node) {
    const char *label = text_or(node, "label", "");
    const char *description = text_or(node, "description", "");
    line(stdout, "%-8s %*s%s%s%s%s%s%s", text(node, "status"), 2 * (int)count(node, "depth"), "",
         text(node, "node"), label[0] ? " \"" : "", label, label[0] ? "\"" : "",
         description[0] ? ": " : "", description);
}

static const char *scalar(const json_t *value, char phrase[PHRASE_SIZE]) {
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_boolean(value))
        return json_is_true(value) ? "true" : "false";
    (void)snprintf(phrase, PHRASE_SIZE, "%.7g", json_number_value(value));
    return json_is_number(value) ? phrase : "none";
}

/* JSON has no infinity, so the key says what null stands for. */
static const char *meaning_of_null(const char *key) {
    if (strstr(key, "UnwatchedFor"))
        return "infinite";
    return strstr(key, "WatchedAt") ? "never" : "none";
}

static void print_key(const char *key, const json_t *value) {
    char phrase[PHRASE_SIZE];
    char list[LINE_MAX_BYTES] = "";
    for (size_t i = 0; i < json_array_size(value); i++)
        (void)snprintf(list + strlen(list), sizeof list - strlen(list), "%s%s", i > 0 ? ", " : "",
                       scalar(json_array_get(value, i), phrase));
    if (json_is_array(value))
        row(key, "[%s]", list);
    else
        row(key, "%s", json_is_null(value) ? meaning_of_null(key) : scalar(value, phrase));
}

void print_brain(const json_t *result) {
    const json_t *tree = json_object_get(result, "tree");
    if (!tree) {
        print_creatures(json_object_get(result, "creatures"), text(result, "room"));
        return;
    }
    line(stdout, "%s in room %s, biome %lld, at (%.1f, %.1f): %s", text(result, "creature"),
         text(result, "room"), count(result, "biome"), number(result, "x"), number(result, "z"),
         doing(result));
    putchar('\n');
    for (size_t i = 0; i < json_array_size(tree); i++)
        print_node(json_array_get(tree, i));
    putchar('\n');
    json_t *board = json_object_get(result, "blackboard");
    for (void *at = json_object_iter(board); at; at = json_object_iter_next(board, at))
        print_key(json_object_iter_key(at), json_object_iter_value(at));
}

/* ---- sense */

void print_senses(const json_t *result) {
    const json_t *senses = json_object_get(result, "senses");
    for (size_t i = 0; i < json_array_size(senses); i++) {
        json_t *options = json_array_get(senses, i);
        const char *prefix = text_or(options, "Prefix", "");
        if (i > 0)
            putchar('\n');
        line(stdout, "%s%s%s", text(result, "species"), prefix[0] ? ":" : "", prefix);
        for (void *at = json_object_iter(options); at; at = json_object_iter_next(options, at))
            line(stdout, "  %s=%s", json_object_iter_key(at),
                 text(options, json_object_iter_key(at)));
    }
}
