#include "server/restart/save_format.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "server/accounts/names.h"
#include "server/game/base.h"
#include "server/replicate/build.h"
#include "server/store/database.h"

/* ---- The frame */

static const char magic[8] = {'n', 'e', 's', 't', 's', 'a', 'v', 'e'};

enum { VERSION_AT = sizeof magic, CHECKSUM_AT = VERSION_AT + 4 };
enum { CHECKSUM_BYTES = SAVE_HEAD_BYTES - CHECKSUM_AT };

static void find_checksum(const uint8_t *bytes, size_t size, uint8_t checksum[CHECKSUM_BYTES]) {
    crypto_generichash(checksum, CHECKSUM_BYTES, bytes + SAVE_HEAD_BYTES, size - SAVE_HEAD_BYTES,
                       NULL, 0);
}

void save_finish(uint8_t *bytes, size_t size) {
    memcpy(bytes, magic, sizeof magic);
    for (int i = 0; i < CHECKSUM_AT - VERSION_AT; i++)
        bytes[VERSION_AT + i] = (uint8_t)((uint32_t)SAVE_VERSION >> 8 * i);
    find_checksum(bytes, size, bytes + CHECKSUM_AT);
}

static bool is_whole(const uint8_t *bytes, size_t size, char *why) {
    if (size > SAVE_MAX_BYTES)
        return PROBLEM(why, "it is larger than %d bytes", SAVE_MAX_BYTES);
    if (size < SAVE_HEAD_BYTES || memcmp(bytes, magic, sizeof magic) != 0)
        return PROBLEM(why, "it is damaged: it does not begin as a save does");

    uint32_t version = 0;
    for (int i = 0; i < CHECKSUM_AT - VERSION_AT; i++)
        version |= (uint32_t)bytes[VERSION_AT + i] << 8 * i;
    if (version != SAVE_VERSION)
        return PROBLEM(why, "it is in format %" PRIu32 ", and this nestd reads format %d", version,
                       SAVE_VERSION);

    uint8_t checksum[CHECKSUM_BYTES];
    find_checksum(bytes, size, checksum);
    return memcmp(checksum, bytes + CHECKSUM_AT, sizeof checksum) == 0 ||
           PROBLEM(why, "it is damaged: its checksum is wrong");
}

Saved__Server *save_open(const uint8_t *bytes, size_t size, char why[STORE_PROBLEM_SIZE]) {
    if (!is_whole(bytes, size, why))
        return NULL;
    Saved__Server *save =
        saved__server__unpack(NULL, size - SAVE_HEAD_BYTES, bytes + SAVE_HEAD_BYTES);
    if (!save)
        PROBLEM(why, "it is damaged: it cannot be decoded");
    return save;
}

void save_close(Saved__Server *save) {
    saved__server__free_unpacked(save, NULL);
}

struct credential saved_credential(ProtobufCBinaryData saved) {
    struct credential credential;
    memcpy(credential.hash, saved.data, CREDENTIAL_BYTES);
    return credential;
}

/* ---- Writes */

static const Saved__Write__Cause causes[] = {
    [WRITE_FOR_EARNINGS] = SAVED__WRITE__CAUSE__EARNINGS,
    [WRITE_FOR_DELIVERY] = SAVED__WRITE__CAUSE__DELIVERY,
    [WRITE_FOR_ORDER] = SAVED__WRITE__CAUSE__ORDER,
    [WRITE_FOR_GRANT] = SAVED__WRITE__CAUSE__GRANT,
    [WRITE_FOR_PURCHASE] = SAVED__WRITE__CAUSE__PURCHASE,
};

static Saved__Item *saved_from_item(struct arena *arena, const struct item *item) {
    Saved__Item *saved = SAVED(arena, item);
    saved->room_instance = item->id.room_instance;
    saved->egg = item->id.egg;
    saved->pet = wire_text(item->pet);
    saved->mark = wire_text(item->mark);
    saved->rarity = item->rarity;
    saved->weight_grams = item->weight_grams;
    saved->coins_per_second = item->coins_per_second;
    saved->is_hatched = item->is_hatched;
    saved->place = item->place;
    saved->slot = item->slot;
    saved->ready_unix_ms = item->ready_unix_ms;
    return saved;
}

Saved__Write *saved_from_write(struct arena *arena, const struct profile_write *write,
                               struct write_cause cause) {
    Saved__Write *saved = SAVED(arena, write);
    saved->cause = causes[cause.kind];
    saved->outcome = cause.outcome;
    saved->event_type = cause.event.type;
    saved->event_unix_ms = cause.event.unix_ms;
    saved->event_price = cause.event.price;
#define SAVE_TEXT(name, most)                                                                      \
    saved->event_##name = wire_text(cause.event.name ? cause.event.name : "");
    FEED_TEXTS(SAVE_TEXT)

    saved->grant = write->receipt.id;
    saved->grant_state = write->receipt.state;
#define SAVE_AMOUNT(name) saved->applied_##name = write->receipt.applied.name;
    GRANT_AMOUNTS(SAVE_AMOUNT)
    if (write->entitlement.name[0] != '\0') {
        saved->entitlement = SAVED(arena, entitlement);
        saved->entitlement->name = wire_text(write->entitlement.name);
        saved->entitlement->for_good = write->entitlement.for_good;
        saved->entitlement->until_unix_ms = write->entitlement.until_unix_ms;
    }

    if (write->entry.name[0] != '\0') {
        saved->entry = SAVED(arena, list_change);
        saved->entry->list = wire_text(profile_list_name(write->entry.list));
        saved->entry->name = wire_text(write->entry.name);
        saved->entry->is_removed = write->entry.is_removed;
    }

    saved->sequence = write->sequence;
    saved->name = wire_text(write->name);
#define SAVE_FIELD(type, name) saved->name = write->progress.name;
    PROGRESS_FIELDS(SAVE_FIELD)
    if (write->item_change != ITEM_UNTOUCHED)
        saved->item = saved_from_item(arena, &write->item);
    saved->is_item_gained = write->item_change == ITEM_GAINED;
    saved->is_mod_state_changed = write->mod_state != NULL;
    saved->mod_state = wire_text(write->mod_state ? write->mod_state : "");
    return saved;
}

static bool read_text(char *to, size_t size, const char *from) {
    return (from[0] == '\0' || sentence_is_valid(from)) &&
           (size_t)snprintf(to, size, "%s", from) < size;
}

static bool is_within(double value, double most) {
    return value >= 0 && value <= most;
}

/* Far above what any settings give, and low enough that no sum of them is infinite. */
#define COINS_PER_SECOND_MAX 1e100

static bool item_from_saved(const Saved__Item *saved, struct item *item) {
    if (saved->rarity >= RARITY_COUNT || saved->place > ITEM_SOLD ||
        saved->slot >= (saved->place == ITEM_IN_SLOT ? SLOTS_MAX : 1) ||
        !is_within(saved->coins_per_second, COINS_PER_SECOND_MAX))
        return false;
    *item = (struct item){
        .id = {saved->room_instance, saved->egg},
        .rarity = (enum rarity)saved->rarity,
        .weight_grams = saved->weight_grams,
        .coins_per_second = saved->coins_per_second,
        .is_hatched = saved->is_hatched,
        .place = (enum item_place)saved->place,
        .slot = saved->slot,
        .ready_unix_ms = saved->ready_unix_ms,
    };
    return read_text(item->pet, sizeof item->pet, saved->pet) &&
           read_text(item->mark, sizeof item->mark, saved->mark);
}

static bool receipt_from_saved(const Saved__Write *saved, struct profile_write *write) {
    const Saved__Entitlement *held = saved->entitlement;
    if (saved->grant_state > GRANT_CANCELLED ||
        (saved->grant != 0 && saved->grant_state == GRANT_DUE))
        return false;
    write->receipt = (struct receipt){saved->grant, .state = (enum grant_state)saved->grant_state};
#define READ_AMOUNT(name) write->receipt.applied.name = saved->applied_##name;
    GRANT_AMOUNTS(READ_AMOUNT)
    if (!held)
        return true;
    write->entitlement.for_good = held->for_good;
    write->entitlement.until_unix_ms = held->until_unix_ms;
    return saved->grant_state != GRANT_DUE && held->for_good >= 0 && held->until_unix_ms >= 0 &&
           read_text(write->entitlement.name, sizeof write->entitlement.name, held->name);
}

static bool entry_from_saved(const Saved__ListChange *saved, struct list_change *entry) {
    entry->list = profile_list_named(saved->list);
    entry->is_removed = saved->is_removed;
    return entry->list != LIST_COUNT && read_text(entry->name, sizeof entry->name, saved->name);
}

/* Whatever else it has, a store can take it. */
static bool is_utf8_within(const char *text, size_t most) {
    json_t *string = strlen(text) <= most ? json_string(text) : NULL;
    bool is_valid = string != NULL;
    json_decref(string);
    return is_valid;
}

static bool texts_from_saved(const Saved__Write *saved, struct feed_event *event) {
#define READ_TEXT(name, most)                                                                      \
    if (!is_utf8_within(saved->event_##name, most))                                                \
        return false;                                                                              \
    event->name = saved->event_##name[0] != '\0' ? saved->event_##name : NULL;
    FEED_TEXTS(READ_TEXT)
    if (event->type != FEED_CHAT)
        return !event->room && !event->phrase && !event->text;
    return saved->cause == SAVED__WRITE__CAUSE__EARNINGS && saved->grant == 0 && !event->mod &&
           !event->shop_item && !event->reason &&
           line_is_valid(saved->event_room, ROOM_NAME_SIZE - 1) &&
           !(event->phrase && event->text) &&
           line_is_valid(event->phrase ? event->phrase : saved->event_text, CHAT_TEXT_SIZE - 1);
}

/* The connection that gave an order has gone, so its answer carries no number. */
static bool cause_from_saved(const Saved__Write *saved, struct write_cause *cause) {
    *cause = (struct write_cause){
        .outcome = saved->outcome < OUTCOME_COUNT ? (enum outcome)saved->outcome : OUTCOME_DONE,
        .event = {saved->event_type < FEED_TYPE_COUNT ? (enum feed_type)saved->event_type
                                                      : FEED_NOTHING,
                  .unix_ms = saved->event_unix_ms, .price = saved->event_price},
    };
    if (!texts_from_saved(saved, &cause->event))
        return false;
    for (; cause->kind < sizeof causes / sizeof causes[0]; cause->kind++)
        if (causes[cause->kind] == saved->cause)
            return saved->outcome < OUTCOME_COUNT;
    return false;
}

/* What a player is told of a write is made from its cause and its item together. */
static bool suits_cause(const struct profile_write *write, const struct write_cause *cause) {
    bool is_untouched = write->item_change == ITEM_UNTOUCHED;
    bool is_gain = write->item_change == ITEM_GAINED && write->item.place != ITEM_SOLD;
    switch (cause->kind) {
    case WRITE_FOR_DELIVERY:
        return is_gain;
    case WRITE_FOR_ORDER:
        return is_untouched ||
               (write->item_change == ITEM_ALTERED && cause->outcome == OUTCOME_DONE);
    case WRITE_FOR_GRANT:
        return is_untouched || is_gain ||
               (write->item_change == ITEM_ALTERED && write->item.place == ITEM_SOLD);
    case WRITE_FOR_PURCHASE:
        return (is_untouched || is_gain) && cause->outcome == OUTCOME_DONE;
    default:
        return is_untouched;
    }
}

bool write_from_saved(const Saved__Write *saved, struct profile_write *write,
                      struct write_cause *cause) {
    *write =
        (struct profile_write){.sequence = saved->sequence,
                               .mod_state = saved->is_mod_state_changed ? saved->mod_state : NULL};
    bool has_no_negative = true;
#define READ_FIELD(type, name)                                                                     \
    write->progress.name = saved->name;                                                            \
    has_no_negative &= (double)saved->name >= 0;
    PROGRESS_FIELDS(READ_FIELD)
    if (saved->item)
        write->item_change = saved->is_item_gained ? ITEM_GAINED : ITEM_ALTERED;
    return has_no_negative && is_within(saved->coin_fraction, 1) &&
           is_within(saved->speed_fraction, 1) && is_within(saved->growth_mul, BOOST_MAX) &&
           is_utf8_within(saved->mod_state, MOD_STATE_MAX) &&
           read_text(write->name, sizeof write->name, saved->name) &&
           (!saved->item || item_from_saved(saved->item, &write->item)) &&
           (!saved->entry || entry_from_saved(saved->entry, &write->entry)) &&
           saved->last_grant_save <= (int64_t)saved->sequence && receipt_from_saved(saved, write) &&
           cause_from_saved(saved, cause) && suits_cause(write, cause);
}
