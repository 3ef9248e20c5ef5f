/* give: coins, Speed or an egg, answered once it is durable. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/control/lookup.h"
#include "server/core/admin.h"
#include "server/util/log.h"
#include "transport/address.h"

static const char *const kinds[] = {
    [GIFT_COINS] = "coins", [GIFT_SPEED] = "speed", [GIFT_EGG] = "egg"};

static void report(struct control_request *request, const struct grant *grant) {
    const struct profile_write *write = &grant->write;
    const struct gift *gift = &grant->gift;
    json_t *out =
        json_pack("{s:I, s:s, s:s, s:I, s:I}", "id", (json_int_t)write->player, "name", write->name,
                  "gift", kinds[gift->kind], "coins", (json_int_t)write->progress.coins, "speed",
                  (json_int_t)write->progress.speed);
    char what[2 * WORLD_NAME_SIZE];
    if (gift->kind == GIFT_EGG) {
        char id[ITEM_ID_TEXT_SIZE];
        (void)snprintf(what, sizeof what, "%s egg %s", write->item.pet,
                       item_id_format(write->item.id, id));
        json_object_set_new(out, "item", commands_describe_item(&write->item));
    } else {
        (void)snprintf(what, sizeof what, "%" PRId64 " %s", gift->amount, kinds[gift->kind]);
        json_object_set_new(out, "amount", json_integer(gift->amount));
    }
    log_announce("gave %s to player %" PRIu64 " (%s) for %s", what, write->player, write->name,
                 control_caller(request));
    control_answer(request, out);
}

static void given(struct grant *grant, enum grant_result result) {
    static const char *const refusals[] = {
        [GRANT_INVENTORY_FULL] = "their inventory is full (base.inventory_size)",
        [GRANT_NO_SUCH_PET] = "a reload has just taken that pet away",
        [GRANT_NO_SUCH_PLAYER] = "their profile has been deleted or changed elsewhere",
        [GRANT_STORE_UNAVAILABLE] = "the database is not available; see nestd's log",
    };
    struct lookup *lookup = grant->context;
    char address[ADDRESS_TEXT_SIZE];
    if (result == GRANT_DONE)
        report(lookup->request, grant);
    else if (result == GRANT_ELSEWHERE)
        control_refuse(lookup->request, "%s: is on server %" PRIu64 " (%s); give it there",
                       lookup->who, grant->job.login.holder.id,
                       address_format(grant->job.login.holder.address, address));
    else
        control_refuse(lookup->request, "%s: was given nothing, as %s", lookup->who,
                       refusals[result]);
    lookup_free(lookup);
}

static void give_found(struct lookup *lookup) {
    struct grant *grant = lookup->context;
    grant->credential = lookup->find.credential;
    grant->context = lookup;
    admin_grant(lookup->daemon->server, grant);
}

/* ---- Each of these is false after refusing the request. */

static bool read_amount(struct control_request *request, const char *typed, struct gift *gift) {
    errno = 0;
    gift->amount = strtoll(typed, NULL, 10);
    if (typed[strspn(typed, "0123456789")] == '\0' && errno == 0 && gift->amount > 0)
        return true;
    control_refuse(request, "%s: the amount must be a whole number from 1 to %" PRId64, typed,
                   INT64_MAX);
    return false;
}

static bool read_pet(const struct world *world, struct control_request *request, const char *typed,
                     struct gift *gift) {
    const struct pet *pet = world_find_pet(world, typed);
    struct choices choices = {0};
    for (uint32_t i = 0; i < world->pet_count && !pet; i++) {
        if (strcasecmp(world->pets[i].name, typed) == 0)
            pet = &world->pets[i];
        choices_add(&choices, "%s", world->pets[i].id);
    }
    if (pet)
        memcpy(gift->pet, pet->id, sizeof gift->pet);
    else
        commands_refuse_unknown(request, typed, "pet", &choices);
    return pet != NULL;
}

static bool read_gift(const struct world *world, struct control_request *request, const char *kind,
                      const char *what, struct gift *gift) {
    for (gift->kind = GIFT_COINS; gift->kind <= GIFT_EGG; gift->kind++)
        if (strcasecmp(kind, kinds[gift->kind]) == 0)
            return gift->kind == GIFT_EGG ? read_pet(world, request, what, gift)
                                          : read_amount(request, what, gift);
    control_refuse(request, "%s: no such gift; give coins AMOUNT, speed AMOUNT or egg PET", kind);
    return false;
}

void command_give(struct daemon *daemon, struct control_request *request,
                  const char *const *arguments) {
    struct grant grant = {.done = given};
    if (read_gift(server_world(daemon->server), request, arguments[1], arguments[2], &grant.gift))
        lookup_begin(daemon, request, arguments[0], LOOKUP_ANYBODY, give_found, &grant,
                     sizeof grant);
}
