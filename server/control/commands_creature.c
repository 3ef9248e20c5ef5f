/* brain and sense. */
#include <string.h>
#include <strings.h>

#include "server/config/watched_patch.h"
#include "server/control/commands.h"
#include "server/core/inspect.h"
#include "server/util/log.h"

/* ---- brain */

static void offer_creatures(const struct world *world, struct choices *choices) {
    for (uint32_t species = 0; species < world->species_count; species++) {
        const char *id = world->species[species].id;
        unsigned count = 0;
        for (uint32_t i = 0; i < world->creature_count; i++)
            count += world->creatures[i].species == species;
        if (count == 1)
            choices_add(choices, "%s-1", id);
        else if (count > 1)
            choices_add(choices, "%s-1 to %s-%u", id, id, count);
    }
}

static uint32_t count_players(const struct room *room) {
    uint32_t count = 0;
    for (uint32_t seat = 0; seat < room->seat_count; seat++)
        count += room->players[seat].id != 0;
    return count;
}

struct named_room {
    const struct room *room; /* NULL if there is none */
    const char *name;
};

/* With nothing typed, the fullest, and of those the oldest. Adds every room to `choices`. */
static struct named_room find_room(const struct server *server, const char *typed,
                                   struct choices *choices) {
    struct named_room found = {0};
    struct named_room next;
    for (uint32_t i = 0; (next.room = server_room(server, i, &next.name)); i++) {
        choices_add(choices, "%s", next.name);
        if (typed ? strcasecmp(next.name, typed) == 0
                  : !found.room || count_players(next.room) >= count_players(found.room))
            found = next;
    }
    return found;
}

static json_t *list_creatures(const struct room *room) {
    json_t *creatures = json_array();
    for (uint32_t i = 0; i < room->creature_count; i++)
        json_array_append_new(creatures, inspect_creature(room, i));
    return json_pack("{s:o}", "creatures", creatures);
}

/* A lone argument that is no creature may be a room. */
void command_brain(struct daemon *daemon, struct control_request *request,
                   const char *const *arguments) {
    const struct world *world = server_director(daemon->server)->world;
    uint32_t index = 0;
    bool has_creature = arguments[0] && inspect_find_creature(world, arguments[0], &index);
    bool must_be_creature = arguments[0] && arguments[1];
    const char *room_name = arguments[has_creature];

    struct choices choices = {0};
    if (!has_creature)
        offer_creatures(world, &choices);
    struct named_room found = {0};
    if (has_creature || !must_be_creature)
        found = find_room(daemon->server, room_name, &choices);

    if (!found.room && !room_name) {
        control_refuse(request, "no room is open; creatures exist only while somebody is playing");
    } else if (!found.room) {
        const char *kind = must_be_creature ? "creature" : "creature or room";
        commands_refuse_unknown(request, room_name, has_creature ? "room" : kind, &choices);
    } else if (found.room->creature_count < world->creature_count) {
        control_refuse(request, "there are no creatures, as creatures.enabled is false");
    } else {
        json_t *result = has_creature ? inspect_brain(daemon->server, found.room, index)
                                      : list_creatures(found.room);
        json_object_set_new(result, "room", json_string(found.name));
        control_answer(request, result);
    }
}

/* ---- sense */

/* What SPECIES[:PREFIX] stands for: the senses from `first` up to `end`. */
struct selection {
    uint32_t species, first, end;
};

/* False after refusing the request, as are the next two. */
static bool find_species(const struct world *world, struct control_request *request,
                         const char *typed, uint32_t *species) {
    struct choices choices = {0};
    uint32_t creature;
    bool is_creature = inspect_find_creature(world, typed, &creature);
    for (*species = 0; *species < world->species_count; ++*species) {
        const struct species *candidate = &world->species[*species];
        if (candidate->watch_count == 0)
            continue;
        if (is_creature ? world->creatures[creature].species == *species
                        : strcmp(candidate->id, typed) == 0)
            return true;
        choices_add(&choices, "%s", candidate->id);
    }
    commands_refuse_unknown(request, typed, "species with a Watched sense", &choices);
    return false;
}

static bool select_senses(const struct director *director, struct control_request *request,
                          const char *typed, bool needs_one, struct selection *out) {
    char name[CONTROL_REQUEST_MAX_BYTES];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(typed, ":"), typed);
    if (!find_species(director->world, request, name, &out->species))
        return false;

    const struct species *species = &director->world->species[out->species];
    const char *colon = strchr(typed, ':');
    *out = (struct selection){out->species, 0, species->watch_count};
    if (!colon && (!needs_one || species->watch_count == 1))
        return true;

    struct choices choices = {0};
    for (uint32_t i = 0; i < species->watch_count; i++) {
        const char *prefix = director->watches[out->species][i].prefix;
        if (colon && strcmp(prefix, colon + 1) == 0) {
            *out = (struct selection){out->species, i, i + 1};
            return true;
        }
        choices_add(&choices, "%s:%s", species->id, prefix);
    }
    if (colon)
        commands_refuse_unknown(request, typed, "sense", &choices);
    else
        control_refuse(request, "%s: has several senses; choose from: %s", typed, choices.text);
    return false;
}

static bool patch(struct director *director, struct control_request *request,
                  struct selection chosen, const char *const *assignments) {
    const struct species *species = &director->world->species[chosen.species];
    const struct watched_options *senses = director->watches[chosen.species];
    struct watched_options options = senses[chosen.first];
    struct choices changes = {0};
    for (; *assignments; assignments++) {
        char why[512];
        if (!watched_patch(director->world, *assignments, &options, why, sizeof why)) {
            control_refuse(request, "%s", why);
            return false;
        }
        choices_add(&changes, "%s", *assignments);
    }
    for (uint32_t i = 0; i < species->watch_count; i++) {
        if (i != chosen.first && strcmp(senses[i].prefix, options.prefix) == 0) {
            control_refuse(request, "Prefix: another sense of %s has \"%s\"; each needs its own",
                           species->id, options.prefix);
            return false;
        }
    }

    const char *prefix = senses[chosen.first].prefix;
    log_announce("patched sense %s%s%s for %s: %s", species->id, prefix[0] ? ":" : "", prefix,
                 control_caller(request), changes.text);
    director_patch(director, chosen.species, chosen.first, &options);
    return true;
}

static void put_option(void *context, const char *name, const char *value) {
    json_object_set_new(context, name, json_string(value));
}

void command_sense(struct daemon *daemon, struct control_request *request,
                   const char *const *arguments) {
    struct director *director = server_director(daemon->server);
    bool is_patch = arguments[1] != NULL;
    struct selection chosen;
    if (!select_senses(director, request, arguments[0], is_patch, &chosen) ||
        (is_patch && !patch(director, request, chosen, arguments + 1)))
        return;

    json_t *senses = json_array();
    for (uint32_t i = chosen.first; i < chosen.end; i++) {
        json_t *options = json_object();
        watched_list(director->world, &director->watches[chosen.species][i], put_option, options);
        json_array_append_new(senses, options);
    }
    control_answer(request,
                   json_pack("{s:s, s:o}", "species", director->world->species[chosen.species].id,
                             "senses", senses));
}
