/* A Watched sense's options as text, the same in a file and from an operator. */
#include "server/config/watched_patch.h"

#include <ctype.h>
#include <string.h>

#include "server/config/read.h"
#include "server/config/world_file.h"

enum option { RANGE, FIELD_OF_VIEW, LINE_OF_SIGHT, TARGETS, IGNORE, EYE, PREFIX, OPTION_COUNT };
_Static_assert((int)OPTION_COUNT == WATCHED_OPTIONS, "watched_list gives each");

static const char *const option_names[OPTION_COUNT + 1] = {
    "Range", "FieldOfView", "RequireLineOfSight", "Targets", "Ignore", "Eye", "Prefix", NULL};
static const char *const target_names[] = {"living", "carriers", "empty_handed", NULL};
static const char *const eye_names[] = {"head", "look", NULL};

/* Every tag of the largest world, with a comma after each. */
enum { TAG_LIST_SIZE = OBSTACLES_MAX * TAG_SIZE + 1 };

/* Whatever its case and underscores, so field_of_view is FieldOfView. */
static bool spells(const char *typed, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++)
        if (typed[i] != '_' && tolower((unsigned char)typed[i]) != tolower((unsigned char)*name++))
            return false;
    return *name == '\0';
}

static bool find_option(const char *typed, size_t length, enum option *option, char *why) {
    for (*option = 0; *option < OPTION_COUNT; ++*option)
        if (spells(typed, length, option_names[*option]))
            return true;
    char allowed[PHRASE_SIZE];
    snprintf(why, PHRASE_SIZE, "unknown option; use %.200s",
             value_describe(&(struct value_type){.choices = option_names}, allowed));
    return false;
}

static bool is_choice(const char *const *choices, const char *text, char *why) {
    char word[LABEL_SIZE];
    struct value_type type = {.kind = VALUE_TEXT, .most = LABEL_SIZE - 1, .choices = choices};
    return value_parse(&type, text, word, why);
}

static bool parse_range(const char *text, double *range, char *why) {
    struct value_type any = {.kind = VALUE_NUMBER, .least = -HUGE_VAL, .most = HUGE_VAL};
    double number = 0;
    if (value_parse(&any, text, &number, why) && number < 0) {
        snprintf(why, PHRASE_SIZE, "Range must be zero or more");
        return false;
    }
    return value_parse(&(struct value_type){.kind = VALUE_NUMBER, .most = 10000}, text, range, why);
}

static bool ignore_tag(const struct terrain *terrain, const char *tag, size_t length,
                       struct watched_options *options, char *why) {
    bool is_known = false;
    for (uint32_t i = 0; i < terrain->obstacle_count; i++) {
        if (strlen(terrain->obstacles[i].tag) == length &&
            strncmp(terrain->obstacles[i].tag, tag, length) == 0) {
            options->ignored[i / 64] |= UINT64_C(1) << i % 64;
            is_known = true;
        }
    }
    if (!is_known)
        snprintf(why, PHRASE_SIZE, "no obstacle has the tag \"%.*s\"; check its spelling",
                 length < TAG_SIZE ? (int)length : TAG_SIZE, tag);
    return is_known;
}

static bool parse_tags(const struct terrain *terrain, const char *text,
                       struct watched_options *options, char *why) {
    memset(options->ignored, 0, sizeof options->ignored);
    while (*(text += strspn(text, ", ")) != '\0') {
        size_t length = strcspn(text, ",");
        while (text[length - 1] == ' ')
            length--;
        if (!ignore_tag(terrain, text, length, options, why))
            return false;
        text += length;
    }
    return true;
}

static bool is_prefix(const char *text) {
    return text[0] == '\0' || is_identifier(text);
}

/* `options` may be left half changed. */
static bool set_option(const struct world *world, enum option option, const char *text,
                       struct watched_options *options, char *why) {
    static const struct value_type angle = {.kind = VALUE_NUMBER, .most = 360};
    static const struct value_type yes_or_no = {.kind = VALUE_SWITCH};
    static const struct value_type prefix = {
        .kind = VALUE_TEXT,
        .most = PREFIX_SIZE - 1,
        .accepts = is_prefix,
        .wanted = "a letter and up to 14 more letters, digits or underscores"};
    switch (option) {
    case RANGE:
        return parse_range(text, &options->range, why);
    case FIELD_OF_VIEW:
        return value_parse(&angle, text, &options->field_of_view_degrees, why);
    case LINE_OF_SIGHT:
        return value_parse(&yes_or_no, text, &options->requires_line_of_sight, why);
    case TARGETS:
        if (!is_choice(target_names, text, why))
            return false;
        options->targets = value_find_choice(target_names, text);
        return true;
    case IGNORE:
        return parse_tags(&world->terrain, text, options, why);
    case EYE:
        if (!is_choice(eye_names, text, why))
            return false;
        options->eye = value_find_choice(eye_names, text);
        return true;
    default:
        return value_parse(&prefix, text, options->prefix, why);
    }
}

bool watched_patch(const struct world *world, const char *assignment,
                   struct watched_options *options, char *why, size_t why_size) {
    size_t length = strcspn(assignment, "=");
    struct watched_options patched = *options;
    char cause[PHRASE_SIZE] = "has no value; write OPTION=VALUE";
    enum option option;
    if (find_option(assignment, length, &option, cause) && assignment[length] == '=' &&
        set_option(world, option, assignment + length + 1, &patched, cause)) {
        *options = patched;
        return true;
    }
    snprintf(why, why_size, "%.*s: %s", length < LABEL_SIZE ? (int)length : LABEL_SIZE, assignment,
             cause);
    return false;
}

/* `given` has a bit for each option read so far, as one option has many spellings. */
static bool read_option(const struct world *world, const config_setting_t *member, unsigned *given,
                        struct watched_options *options, char *why) {
    enum option option;
    if (!find_option(member->name, strlen(member->name), &option, why))
        return false;
    if (*given >> option & 1) {
        snprintf(why, PHRASE_SIZE, "sets %s a second time; remove one", option_names[option]);
        return false;
    }
    *given |= 1U << option;
    if (!config_setting_is_aggregate(member))
        return set_option(world, option, config_setting_get_string(member), options, why);

    snprintf(why, PHRASE_SIZE,
             option == IGNORE ? "is not a list of tags; write (\"fence\", \"reeds\")"
                              : "is not a single value; give one");
    for (uint32_t i = 0; option == IGNORE && i < node_count(member); i++) {
        const char *tag = config_setting_get_string(config_setting_get_elem(member, i));
        if (!tag || !ignore_tag(&world->terrain, tag, strlen(tag), options, why))
            return false;
    }
    return option == IGNORE;
}

void watched_read(const struct world_draft *draft, const config_setting_t *node,
                  struct watched_options *options) {
    *options = WATCHED_DEFAULTS;
    if (!config_setting_is_group(node)) {
        report_error(draft->report, node, "is not a group; write { Range = ...; ... }");
        return;
    }
    unsigned given = 0;
    for (uint32_t i = 0; i < node_count(node); i++) {
        char why[PHRASE_SIZE];
        if (!read_option(draft->world, config_setting_get_elem(node, i), &given, options, why))
            report_error(draft->report, config_setting_get_elem(node, i), "%s", why);
    }
}

/* The first obstacle from `from` on that is ignored and is the first with its tag; or the count. */
static uint32_t next_ignored_tag(const struct terrain *terrain,
                                 const struct watched_options *options, uint32_t from) {
    for (; from < terrain->obstacle_count; from++) {
        uint32_t first = 0;
        while (strcmp(terrain->obstacles[first].tag, terrain->obstacles[from].tag) != 0)
            first++;
        if (first == from && watched_ignores(options, from))
            break;
    }
    return from;
}

void watched_list(const struct world *world, const struct watched_options *options,
                  void (*give)(void *context, const char *name, const char *value), void *context) {
    const struct terrain *terrain = &world->terrain;
    char tags[TAG_LIST_SIZE] = "";
    size_t length = 0;
    for (uint32_t i = 0; (i = next_ignored_tag(terrain, options, i)) < terrain->obstacle_count; i++)
        length += (size_t)snprintf(tags + length, sizeof tags - length, "%s%s", length ? "," : "",
                                   terrain->obstacles[i].tag);

    char number[PHRASE_SIZE];
    give(context, option_names[RANGE], number_format(options->range, number));
    give(context, option_names[FIELD_OF_VIEW],
         number_format(options->field_of_view_degrees, number));
    give(context, option_names[LINE_OF_SIGHT], options->requires_line_of_sight ? "true" : "false");
    give(context, option_names[TARGETS], target_names[options->targets]);
    give(context, option_names[IGNORE], tags);
    give(context, option_names[EYE], eye_names[options->eye]);
    give(context, option_names[PREFIX], options->prefix);
}

void watched_print(struct printer *printer, const struct world *world,
                   const struct watched_options *options) {
    const struct terrain *terrain = &world->terrain;
    print_number(printer, option_names[RANGE], options->range);
    print_number(printer, option_names[FIELD_OF_VIEW], options->field_of_view_degrees);
    print_line(printer, "%s = %s;", option_names[LINE_OF_SIGHT],
               options->requires_line_of_sight ? "true" : "false");
    print_text(printer, option_names[TARGETS], target_names[options->targets]);
    print_text(printer, option_names[EYE], eye_names[options->eye]);
    print_text(printer, option_names[PREFIX], options->prefix);

    print_begin(printer, "Ignore = (");
    for (uint32_t i = next_ignored_tag(terrain, options, 0), next; i < terrain->obstacle_count;
         i = next) {
        char text[VALUE_TEXT_SIZE];
        next = next_ignored_tag(terrain, options, i + 1);
        print_line(printer, "%s%s", format_quoted(terrain->obstacles[i].tag, text),
                   next < terrain->obstacle_count ? "," : "");
    }
    print_end(printer, ");");
}
