#include "server/game/profile.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *item_id_format(struct item_id id, char text[ITEM_ID_TEXT_SIZE]) {
    snprintf(text, ITEM_ID_TEXT_SIZE, "%016" PRIx64 "-%" PRIu32, id.room_instance, id.egg);
    return text;
}

bool item_id_parse(const char *text, struct item_id *id) {
    char *rest;
    id->room_instance = strtoull(text, &rest, 16);
    id->egg = *rest == '-' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;

    /* Each id has one spelling. */
    char spelling[ITEM_ID_TEXT_SIZE];
    return strcmp(text, item_id_format(*id, spelling)) == 0;
}

bool progress_equals(const struct progress *a, const struct progress *b) {
#define COMPARE(type, name)                                                                        \
    if (a->name != b->name)                                                                        \
        return false;
    PROGRESS_FIELDS(COMPARE)
    return true;
}

struct profile_write profile_begin_write(const struct profile *profile) {
    struct profile_write write = {
        .player = profile->id,
        .sequence = profile->sequence + 1,
        .progress = profile->progress,
    };
    memcpy(write.name, profile->name, sizeof write.name);
    return write;
}

const struct item *profile_find_item(const struct profile *profile, struct item_id id) {
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct item *item = &profile->items[i];
        if (item->id.egg == id.egg && item->id.room_instance == id.room_instance)
            return item;
    }
    return NULL;
}

void profile_add_item(struct profile *profile, const struct item *item) {
    if (profile->item_count == profile->item_capacity) {
        /* Slowly, as items are large and every player has two profiles. */
        profile->item_capacity += profile->item_capacity / 4 + 1;
        struct item *items = realloc(profile->items, profile->item_capacity * sizeof *items);
        if (!items)
            abort();
        profile->items = items;
    }
    profile->items[profile->item_count++] = *item;
}

const struct entitlement *profile_find_entitlement(const struct profile *profile,
                                                   const char *name) {
    for (uint32_t i = 0; i < profile->entitlement_count; i++)
        if (strcmp(profile->entitlements[i].name, name) == 0)
            return &profile->entitlements[i];
    return NULL;
}

void profile_set_entitlement(struct profile *profile, const struct entitlement *entitlement) {
    const struct entitlement *held = profile_find_entitlement(profile, entitlement->name);
    size_t at = held ? (size_t)(held - profile->entitlements) : profile->entitlement_count++;
    struct entitlement *list =
        realloc(profile->entitlements, profile->entitlement_count * sizeof *list);
    if (!list)
        abort();
    list[at] = *entitlement;
    profile->entitlements = list;
}

bool profile_has_mod_state(const struct profile *profile, const char *json) {
    return strcmp(profile->mod_state ? profile->mod_state : "", json) == 0;
}

void profile_set_mod_state(struct profile *profile, const char *json) {
    char *copy = NULL;
    if (!json || (json[0] != '\0' && !(copy = strdup(json))))
        abort();
    free(profile->mod_state);
    profile->mod_state = copy;
}

/* ---- Lists */

#define PROFILE_LIST_ROW(list, key, most) {key, most},
static const struct {
    const char *key;
    uint32_t most;
} lists[] = {PROFILE_LISTS(PROFILE_LIST_ROW)};

const char *profile_list_name(enum profile_list list) {
    return lists[list].key;
}

enum profile_list profile_list_named(const char *name) {
    enum profile_list list = 0;
    while (list < LIST_COUNT && strcmp(name, lists[list].key) != 0)
        list++;
    return list;
}

const char *name_list_next(const struct name_list *list, const char *previous) {
    size_t at = previous ? (size_t)(previous - list->names) + strlen(previous) + 1 : 0;
    return at < list->size ? list->names + at : NULL;
}

/* `at` gets where the name is, or would go. */
static bool find_name(const struct name_list *list, const char *name, size_t *at) {
    int order = -1;
    for (*at = 0; *at < list->size && (order = strcmp(list->names + *at, name)) < 0;)
        *at += strlen(list->names + *at) + 1;
    return order == 0;
}

static void set_name(struct name_list *list, const char *name, bool is_listed) {
    size_t at, size = strlen(name) + 1;
    if (find_name(list, name, &at) == is_listed)
        return;
    if (!is_listed) {
        list->count--;
        list->size -= (uint32_t)size;
        memmove(list->names + at, list->names + at + size, list->size - at);
        return;
    }
    char *names = realloc(list->names, list->size + size);
    if (!names)
        abort();
    memmove(names + at + size, names + at, list->size - at);
    memcpy(names + at, name, size);
    *list = (struct name_list){list->count + 1, list->size + (uint32_t)size, names};
}

static void copy_names(struct name_list *to, const struct name_list *from) {
    *to = (struct name_list){0};
    if (from->size == 0)
        return;
    char *names = malloc(from->size);
    if (!names)
        abort();
    *to = (struct name_list){from->count, from->size, memcpy(names, from->names, from->size)};
}

bool profile_lists(const struct profile *profile, enum profile_list list, const char *name) {
    size_t at;
    return find_name(&profile->lists[list], name, &at);
}

bool profile_has_blocked(const struct profile *profile, uint64_t player) {
    char name[LIST_NAME_SIZE];
    return profile->lists[LIST_BLOCKED].count > 0 &&
           snprintf(name, sizeof name, "%" PRIu64, player) > 0 &&
           profile_lists(profile, LIST_BLOCKED, name);
}

bool profile_can_change(const struct profile *profile, const struct list_change *change) {
    return change->is_removed || profile->lists[change->list].count < lists[change->list].most ||
           profile_lists(profile, change->list, change->name);
}

/* A newer server in the fleet may keep lists that this one does not know. */
void profile_load_entry(struct profile *profile, const char *list, const char *name) {
    if (!list || !name)
        abort();
    enum profile_list known = profile_list_named(list);
    if (known != LIST_COUNT)
        set_name(&profile->lists[known], name, true);
}

/* ---- The whole */

static void alter_item(struct profile *profile, const struct item *now) {
    const struct item *found = profile_find_item(profile, now->id);
    assert(found);
    struct item *item = &profile->items[found - profile->items];
    *item = now->place == ITEM_SOLD ? profile->items[--profile->item_count] : *now;
}

void profile_apply(struct profile *profile, const struct profile_write *write) {
    assert(write->player == profile->id && write->sequence == profile->sequence + 1);
    profile->sequence = write->sequence;
    memcpy(profile->name, write->name, sizeof profile->name);
    profile->progress = write->progress;
    if (write->item_change == ITEM_GAINED)
        profile_add_item(profile, &write->item);
    else if (write->item_change == ITEM_ALTERED)
        alter_item(profile, &write->item);
    if (write->entry.name[0] != '\0')
        set_name(&profile->lists[write->entry.list], write->entry.name, !write->entry.is_removed);
    if (write->entitlement.name[0] != '\0')
        profile_set_entitlement(profile, &write->entitlement);
    if (write->mod_state)
        profile_set_mod_state(profile, write->mod_state);
}

void profile_copy(struct profile *to, const struct profile *from) {
    *to = *from;
    to->items = NULL;
    to->entitlements = NULL;
    to->mod_state = NULL;
    to->item_count = to->item_capacity = to->entitlement_count = 0;
    for (uint32_t i = 0; i < from->entitlement_count; i++)
        profile_set_entitlement(to, &from->entitlements[i]);
    for (uint32_t i = 0; i < from->item_count; i++)
        profile_add_item(to, &from->items[i]);
    for (size_t list = 0; list < LIST_COUNT; list++)
        copy_names(&to->lists[list], &from->lists[list]);
    if (from->mod_state)
        profile_set_mod_state(to, from->mod_state);
}

void profile_clear(struct profile *profile) {
    free(profile->items);
    free(profile->entitlements);
    free(profile->mod_state);
    for (size_t list = 0; list < LIST_COUNT; list++)
        free(profile->lists[list].names);
    *profile = (struct profile){0};
}
