/* grant, give, refund, player correct, player rename, tell, mute and unmute. Each makes a grant, so
 * it works for a player who is anywhere, and happens once for its key. */
#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <strings.h>

#include "server/accounts/names.h"
#include "server/control/command.h"
#include "server/control/receipt.h"
#include "server/util/duration.h"
#include "server/util/log.h"
#include "server/util/monotonic.h"

/* What any JSON library can read exactly. */
#define AMOUNT_MAX ((INT64_C(1) << 53) - 1)

struct grant_command {
    struct grant_request request;
    struct grant_query earlier; /* under its key */
    const char *pet;            /* as typed */
};

static struct grant *grant_of(const struct admin_command *command) {
    return &((struct grant_command *)command->state)->request.grant;
}

static void clear_state(void *state) {
    free(((struct grant_command *)state)->earlier.list);
}

static struct grant *begin(struct admin_command *command, enum grant_kind kind) {
    if (!command_allocate(command, sizeof(struct grant_command)))
        return NULL;
    command->clear_state = clear_state;
    struct grant *grant = grant_of(command);
    grant->kind = kind;
    (void)snprintf(grant->caller, sizeof grant->caller, "%s", command->caller);
    return grant;
}

/* ---- The answer */

static void answer_gift(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    const struct grant *grant = grant_of(command);
    const struct profile *profile = &command->find.profile;
    if (job->status != STORE_OK) {
        REFUSE_AS(command, REFUSAL_IN_PROGRESS,
                  "the gift is made, but the player cannot be read just now; do not repeat it");
        return;
    }
    const struct item *item = profile_find_item(profile, grant->item.id);
    json_t *out = json_pack(
        "{s:I, s:s, s:s, s:I, s:I}", "id", (json_int_t)profile->id, "name", profile->name, "gift",
        grant->asked.eggs    ? "egg"
        : grant->asked.coins ? "coins"
                             : "speed",
        "coins", (json_int_t)profile->progress.coins, "speed", (json_int_t)profile->progress.speed);
    if (grant->asked.eggs)
        json_object_set_new(out, "item", item_to_json(item ? item : &grant->item));
    else
        json_object_set_new(out, "amount", json_integer(grant->asked.coins + grant->asked.speed));
    control_answer(command->request, out);
}

static void answer(struct admin_command *command, const struct grant *grant) {
    if (grant->receipt.state == GRANT_INSUFFICIENT) {
        REFUSE_AS(command, REFUSAL_INSUFFICIENT,
                  "player %" PRIu64 " does not have all that this would take, so nothing changed",
                  grant->player);
    } else if (grant->receipt.state == GRANT_NO_ROOM) {
        REFUSE_AS(command, REFUSAL_INVENTORY_FULL,
                  "player %" PRIu64 " was given nothing, as their inventory is full "
                  "(base.inventory_size)",
                  grant->player);
    } else if (grant->kind == GRANT_GIFT) {
        profile_clear(&command->find.profile);
        free(command->find.sold);
        command->find = (struct store_find){0};
        (void)snprintf(command->find.who, sizeof command->find.who, "id:%" PRIu64, grant->player);
        command_submit(command,
                       (struct store_job){STORE_FIND, answer_gift, .find = &command->find});
    } else {
        control_answer(command->request, grant_to_json(grant));
    }
}

/* A repeat is logged too, as the first try may have been stored and never answered. With no name:
 * the log would keep it after a deletion. */
static void log_grant(const struct admin_command *command, const struct grant_request *request) {
    json_t *described = grant_to_json(&request->grant);
    json_object_del(described, "name");
    char *text = json_dumps(described, JSON_COMPACT);
    log_announce("%s for %s: %s", request->is_repeat ? "repeated" : "stored", command->caller,
                 text ? text : request->grant.key);
    free(text);
    json_decref(described);
}

static void granted(struct grant_request *request, enum grant_result result) {
    struct admin_command *command = request->context;
    const struct grant *grant = &request->grant;
    if (result == GRANT_STORED || result == GRANT_UNDECIDED)
        log_grant(command, request);
    switch (result) {
    case GRANT_STORED:
        answer(command, grant);
        break;
    case GRANT_UNDECIDED:
        REFUSE_AS(command, REFUSAL_IN_PROGRESS,
                  "%s: is stored, and waits for the server that has the player; ask again by this "
                  "key to learn what became of it",
                  grant->key);
        break;
    case GRANT_KEY_REUSED:
        REFUSE_AS(command, REFUSAL_KEY_REUSED,
                  "%s: this key was used for another request; give each its own", grant->key);
        break;
    case GRANT_NO_SUCH_PLAYER:
        REFUSE_AS(command, REFUSAL_NO_SUCH_PLAYER, "%s: there is no such player",
                  command->arguments[0]);
        break;
    case GRANT_TOO_MANY_ENTITLEMENTS:
        REFUSE_AS(command, REFUSAL_LIMIT_REACHED,
                  "%s: the player has had %d other entitlements, which is the limit",
                  grant->entitlement, ENTITLEMENTS_MAX);
        break;
    case GRANT_STORE_UNAVAILABLE:
        REFUSE_AS(command, REFUSAL_UNAVAILABLE,
                  "the database is not available, so this may or may not be stored; see nestd's "
                  "log, and ask again by the key %s",
                  grant->key);
        break;
    }
}

/* ---- Whom it is for */

static void submit_for(struct admin_command *command, struct credential credential) {
    struct grant_request *request = command->state;
    request->credential = credential;
    request->done = granted;
    request->context = command;
    request->grant.created_unix_ms = command_read_wall_clock(command, monotonic_ms());
    command_wake_loop(command);
    grants_submit(server_grants(command->server), request);
}

static void player_found(struct admin_command *command) {
    submit_for(command, command->find.credential);
}

/* False if there is no such pet, by its id or its name. */
static bool make_egg(struct admin_command *command, struct choices *choices) {
    const char *typed = ((struct grant_command *)command->state)->pet;
    const struct world *world = server_world(command->server);
    const struct pet *pet = typed ? world_find_pet(world, typed) : NULL;
    for (uint32_t i = 0; typed && i < world->pet_count && !pet; i++) {
        if (strcasecmp(world->pets[i].name, typed) == 0)
            pet = &world->pets[i];
        choices_add(choices, "%s", world->pets[i].id);
    }
    uint64_t random;
    randombytes_buf(&random, sizeof random);
    if (pet)
        grant_of(command)->item = base_make_egg(server_settings(command->server), pet, random);
    return pet || !typed;
}

static void find_player(struct admin_command *command) {
    struct choices choices = {0};
    if (make_egg(command, &choices))
        command_find_player(command, LOOKUP_ANYBODY, player_found);
    else
        REFUSE_AS(command, REFUSAL_NO_SUCH_PET, "%s: no such pet; choose from: %s",
                  ((struct grant_command *)command->state)->pet, choices.text);
}

static void read_earlier(struct admin_command *command, void (*done)(struct store_job *job)) {
    struct grant_command *state = command->state;
    state->earlier = (struct grant_query){GRANTS_BY_KEY, .key = state->request.grant.key};
    command_submit(command, (struct store_job){STORE_READ_GRANTS, done, .grants = &state->earlier});
}

/* A repeat gets the first answer, though the name or the pet has gone since. */
static void earlier_read(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    if (job->status != STORE_OK)
        REFUSE_AS(command, REFUSAL_UNAVAILABLE, DATABASE_UNAVAILABLE);
    else if (job->grants->count > 0)
        submit_for(command, job->grants->list[0].credential);
    else
        find_player(command);
}

static void make_digest(const struct admin_command *command, struct grant *grant) {
    const char *pet = ((struct grant_command *)command->state)->pet;
    char text[2 * CONTROL_REQUEST_MAX_BYTES], item[ITEM_ID_TEXT_SIZE];
#define AMOUNT_FORMAT(name) " %" PRId64
#define AMOUNT_VALUE(name) , grant->asked.name
    (void)snprintf(text, sizeof text, "%d" GRANT_AMOUNTS(AMOUNT_FORMAT) " %s %s\n%s\n%.300s\n%s",
                   grant->kind GRANT_AMOUNTS(AMOUNT_VALUE), item_id_format(grant->item.id, item),
                   grant->entitlement, grant->text, pet ? pet : "", command->arguments[0]);
    crypto_generichash(grant->digest, sizeof grant->digest, (uint8_t *)text, strlen(text), NULL, 0);
}

/* Only `grant` makes an account that has never logged in. */
static void submit(struct admin_command *command) {
    struct grant_request *request = command->state;
    struct grant *grant = &request->grant;
    make_digest(command, grant);
    if (grant->key[0] == '\0') {
        uint8_t random[12];
        randombytes_buf(random, sizeof random);
        sodium_bin2hex(grant->key, sizeof grant->key, random, sizeof random);
    }
    struct who who = who_parse(command->arguments[0]);
    bool is_exact =
        !who.name && (who.id != 0 || (who.account && account_name_is_valid(who.account)));
    if (grant->kind == GRANT_CHANGE && is_exact && make_egg(command, &(struct choices){0})) {
        request->account = who.account;
        grant->player = who.id;
        submit_for(command, (struct credential){0});
    } else {
        read_earlier(command, earlier_read);
    }
}

/* ---- Fields */

static bool read_text(struct admin_command *command, const char *what, const char *text) {
    if (!text)
        return true;
    (void)snprintf(grant_of(command)->text, GRANT_TEXT_SIZE, "%s", text);
    return command_check_sentence(command, what, text);
}

static bool read_key(struct admin_command *command, const char *text) {
    return !text || command_read_grant_key(command, text, grant_of(command)->key);
}

static bool read_entitlement(struct admin_command *command, const char *what, const char *text) {
    if (!entitlement_name_is_valid(text))
        return REFUSE(command, "%s: must be 1 to %d ASCII letters, digits and any of _-.:", what,
                      ENTITLEMENT_NAME_SIZE - 1);
    memcpy(grant_of(command)->entitlement, text, strlen(text));
    return true;
}

enum {
    KEY,
    REASON,
    COINS,
    SPEED,
    SLOTS,
    EGG,
    REMOVE_ITEM,
    ENTITLEMENT,
    SECONDS,
    REMOVE_ENTITLEMENT
};

/* A correction has the first four. */
static const char *const fields[] = {
    "key", "reason",      "coins",       "speed",   "slots",
    "egg", "remove_item", "entitlement", "seconds", "remove_entitlement"};

enum { FIELD_COUNT = sizeof fields / sizeof fields[0] };

static bool read_item_fields(struct admin_command *command, const char *const *values) {
    struct grant_command *state = command->state;
    struct grant *grant = &state->request.grant;
    state->pet = values[EGG];
    grant->asked.eggs = values[EGG] ? 1 : values[REMOVE_ITEM] ? -1 : 0;
    if (values[EGG] && values[REMOVE_ITEM])
        return REFUSE(command, "egg and remove_item: a grant has only one item; make two");
    return !values[REMOVE_ITEM] || item_id_parse(values[REMOVE_ITEM], &grant->item.id) ||
           REFUSE(command, "remove_item: must be an item's id, such as 00c0ffee00c0ffee-7");
}

static bool read_entitlement_fields(struct admin_command *command, const char *const *values) {
    struct grant_amounts *asked = &grant_of(command)->asked;
    if (values[ENTITLEMENT] && values[REMOVE_ENTITLEMENT])
        return REFUSE(command,
                      "entitlement and remove_entitlement: a grant has only one; make two");
    if (values[SECONDS] && !values[ENTITLEMENT])
        return REFUSE(command, "seconds: is how long an entitlement lasts, and none is given");
    if (values[REMOVE_ENTITLEMENT]) {
        asked->for_good = asked->duration_ms = -INT64_MAX;
        return read_entitlement(command, fields[REMOVE_ENTITLEMENT], values[REMOVE_ENTITLEMENT]);
    }
    int64_t seconds = 0;
    if (!command_read_integer(command, fields[SECONDS], values[SECONDS], 1,
                              (int64_t)DURATION_MAX_DAYS * 24 * 3600, &seconds))
        return false;
    asked->for_good = values[ENTITLEMENT] && !values[SECONDS];
    asked->duration_ms = 1000 * seconds;
    return !values[ENTITLEMENT] ||
           read_entitlement(command, fields[ENTITLEMENT], values[ENTITLEMENT]);
}

static bool read_common_fields(struct admin_command *command, const char *const *values,
                               int64_t least) {
    struct grant_amounts *asked = &grant_of(command)->asked;
    return read_key(command, values[KEY]) && read_text(command, fields[REASON], values[REASON]) &&
           command_read_integer(command, fields[COINS], values[COINS], least, AMOUNT_MAX,
                                &asked->coins) &&
           command_read_integer(command, fields[SPEED], values[SPEED], least, AMOUNT_MAX,
                                &asked->speed);
}

/* ---- The commands */

void command_grant(struct admin_command *command) {
    const char *values[FIELD_COUNT];
    struct grant *grant = begin(command, GRANT_CHANGE);
    if (!grant || !command_read_fields(command, 1, fields, FIELD_COUNT, values) ||
        !read_common_fields(command, values, -AMOUNT_MAX) ||
        !command_read_integer(command, fields[SLOTS], values[SLOTS], -SLOTS_MAX, SLOTS_MAX,
                              &grant->asked.slots) ||
        !read_item_fields(command, values) || !read_entitlement_fields(command, values))
        return;
    if (memcmp(&grant->asked, &(struct grant_amounts){0}, sizeof grant->asked) == 0)
        REFUSE(command,
               "this would change nothing; give coins, speed, slots, an egg or an entitlement");
    else
        submit(command);
}

void command_player_correct(struct admin_command *command) {
    const char *values[FIELD_COUNT];
    struct grant *grant = begin(command, GRANT_CORRECTION);
    if (!grant || !command_read_fields(command, 1, fields, SPEED + 1, values))
        return;
    grant->asked.coins = grant->asked.speed = -1;
    if (!values[COINS] && !values[SPEED])
        REFUSE(command, "this would change nothing; give coins, speed or both");
    else if (read_common_fields(command, values, 0))
        submit(command);
}

void command_give(struct admin_command *command) {
    const char *kind = command->arguments[1], *what = command->arguments[2];
    struct grant *grant = begin(command, GRANT_GIFT);
    if (!grant)
        return;
    int64_t *amount = strcasecmp(kind, "coins") == 0   ? &grant->asked.coins
                      : strcasecmp(kind, "speed") == 0 ? &grant->asked.speed
                                                       : NULL;
    if (strcasecmp(kind, "egg") == 0) {
        ((struct grant_command *)command->state)->pet = what;
        grant->asked.eggs = 1;
        submit(command);
    } else if (!amount) {
        REFUSE(command, "%s: no such gift; give coins AMOUNT, speed AMOUNT or egg PET", kind);
    } else if (command_read_integer(command, what, what, 1, INT64_MAX, amount)) {
        submit(command);
    }
}

void command_player_rename(struct admin_command *command) {
    const char *typed = command->arguments[1];
    struct grant *grant = begin(command, GRANT_RENAME);
    if (!grant)
        return;
    char name[PLAYER_NAME_SIZE] = "";
    const char *fault = typed ? player_name_clean(typed, name) : NULL;
    memcpy(grant->text, name, strlen(name));
    if (fault || (typed && name[0] == '\0'))
        REFUSE(command, "NAME: %s", fault ? fault : "is blank");
    else
        submit(command);
}

void command_tell(struct admin_command *command) {
    if (begin(command, GRANT_NOTICE) && read_text(command, "TEXT", command->arguments[1]))
        submit(command);
}

void command_mute(struct admin_command *command) {
    const char *duration = command->arguments[1], *reason = command->arguments[2];
    struct grant *grant = begin(command, GRANT_MUTE);
    if (!grant)
        return;
    int64_t seconds;
    if (!duration_parse(duration, &seconds)) {
        REFUSE(command,
               "%s: not a duration from 1s to %dd; write 30m, 12h or 7d, and any reason after it",
               duration, DURATION_MAX_DAYS);
        return;
    }
    grant->asked.duration_ms = 1000 * seconds;
    if (reason && !line_is_valid(reason, BAN_REASON_SIZE - 1)) /* so that the Notice fits */
        REFUSE(command, "REASON: must be one line of 1 to %d bytes", BAN_REASON_SIZE - 1);
    else if (read_text(command, "REASON", reason))
        submit(command);
}

void command_unmute(struct admin_command *command) {
    if (begin(command, GRANT_MUTE))
        submit(command);
}

/* Its digest is zeros, so a second refund is a repeat whatever its reason. */
static void original_read(struct store_job *job) {
    struct admin_command *command = (struct admin_command *)job;
    struct grant *refund = grant_of(command);
    const struct grant *original = command_take_grant(command);
    if (!original)
        return;
    if (!grant_is_refundable(original)) {
        REFUSE_AS(command, REFUSAL_NOT_REFUNDABLE,
                  "%s: a correction, a rename, a notice, a mute or the removal of an item "
                  "cannot be refunded; make another",
                  refund->key);
        return;
    }
    refund->item = original->item;
    memcpy(refund->entitlement, original->entitlement, sizeof refund->entitlement);
    submit_for(command, job->grants->list[0].credential);
}

void command_refund(struct admin_command *command) {
    if (begin(command, GRANT_REFUND) && read_key(command, command->arguments[0]) &&
        read_text(command, "REASON", command->arguments[1]))
        read_earlier(command, original_read);
}
