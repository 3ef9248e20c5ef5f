#include "server/store/feed.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *feed_type_name(enum feed_type type) {
#define FEED_TYPE_NAME(type, name) name,
    static const char *const names[] = {FEED_TYPES(FEED_TYPE_NAME)};
    return names[type];
}

json_t *item_to_json(const struct item *item) {
    static const char *const places[] = {
        [ITEM_IN_INVENTORY] = "inventory", [ITEM_IN_SLOT] = "slot", [ITEM_SOLD] = "sold"};
    char id[ITEM_ID_TEXT_SIZE];
    json_t *out =
        json_pack("{s:s, s:s, s:s, s:I, s:f, s:b, s:s}", "id", item_id_format(item->id, id), "pet",
                  item->pet, "rarity", rarity_name(item->rarity), "weight_grams",
                  (json_int_t)item->weight_grams, "coins_per_second", item->coins_per_second,
                  "hatched", item->is_hatched, "place", places[item->place]);
    if (item_id_is_gift(item->id))
        json_object_set_new(out, "gift", json_true());
    if (item->mark[0] != '\0')
        json_object_set_new(out, "mark", json_string(item->mark));
    if (item->place == ITEM_IN_SLOT)
        json_object_set_new(out, "slot", json_integer(item->slot));
    if (item->ready_unix_ms != 0)
        json_object_set_new(out, "ready_unix_ms", json_integer(item->ready_unix_ms));
    return out;
}

/* ---- An event's details. Its numbers are printed, which costs far less than building a tree. */

struct writer {
    char *at, *end;
};

static void put_name(struct writer *out, const char *name) {
    out->at = stpcpy(stpcpy(stpcpy(out->at, out->at[-1] == '{' ? "\"" : ",\""), name), "\":");
}

static void put_integer(struct writer *out, const char *name, int64_t value) {
    put_name(out, name);
    out->at += snprintf(out->at, (size_t)(out->end - out->at), "%" PRId64, value);
}

/* Takes over the value. Out of memory it aborts, rather than store half an event. */
static void put_value(struct writer *out, const char *name, json_t *value) {
    put_name(out, name);
    size_t size =
        json_dumpb(value, out->at, (size_t)(out->end - out->at), JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(value);
    if (size == 0)
        abort();
    out->at += size;
}

static void put_write(struct writer *out, const struct feed_event *event,
                      const struct profile_write *write) {
    put_integer(out, "coins", write->progress.coins);
    put_integer(out, "speed", write->progress.speed);
    if (write->item_change != ITEM_UNTOUCHED)
        put_value(out, "item", item_to_json(&write->item));
    if (event->type == FEED_SALE || event->type == FEED_UPGRADE || event->type == FEED_SLOT ||
        event->type == FEED_PURCHASE)
        put_integer(out, "price", event->price);
    if (event->type == FEED_UPGRADE)
        put_integer(out, "treadmill_level", write->progress.treadmill_level);
    if (event->type == FEED_SLOT)
        put_integer(out, "slots_bought", write->progress.slots_bought);
#define PUT_TEXT(name, most)                                                                       \
    if (event->name)                                                                               \
        put_value(out, #name, json_string(event->name));
    FEED_TEXTS(PUT_TEXT)
    if (write->entitlement.name[0] != '\0')
        put_value(out, "entitlement", json_string(write->entitlement.name));
    if (write->receipt.state == GRANT_DUE) /* it has no receipt */
        return;
    put_name(out, "applied");
    *out->at++ = '{';
#define PUT_AMOUNT(name) put_integer(out, #name, write->receipt.applied.name);
    GRANT_AMOUNTS(PUT_AMOUNT)
    *out->at++ = '}';
}

const char *feed_details(const struct feed_event *event, const struct profile_write *write,
                         char text[FEED_DETAILS_SIZE]) {
    struct writer out = {stpcpy(text, "{"), text + FEED_DETAILS_SIZE};
    if (write)
        put_write(&out, event, write);
    if (event->replaced_player != 0)
        put_integer(&out, "replaced_player", (int64_t)event->replaced_player);
    stpcpy(out.at, "}");
    return text;
}

/* ---- Pages */

static char *copy(const char *text) {
    char *copied = strdup(text ? text : "");
    if (!copied)
        abort();
    return copied;
}

void feed_page_add(struct feed_page *page, struct feed_row row) {
    row.type = copy(row.type);
    row.grant_key = copy(row.grant_key);
    row.details = copy(row.details);
    page->rows[page->count++] = row;
}

void feed_page_clear(struct feed_page *page) {
    while (page->count > 0) {
        struct feed_row *row = &page->rows[--page->count];
        free(row->type);
        free(row->grant_key);
        free(row->details);
    }
}
