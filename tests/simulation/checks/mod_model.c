#include "tests/simulation/checks/mod_model.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "tests/simulation/checks/room_model.h"
#include "tests/simulation/mod_set.h"
#include "tests/simulation/user.h"

/* As the mods have them. */
enum { COINS_A_DAY = 500, LONGEST_STREAK = 7, POTION_PRICE = 250, TRINKET_PRICE = 7 };
enum { POTION_COOLDOWN_MS = 20000, TASK_COUNT = 3, CHECK_EVERY_TICKS = 30 };

#define MOD_NUMBER_ROW(name, mod, key) {mod, key},
static const struct { const char *mod, *key; } numbers[KEPT_COUNT] = {MOD_NUMBERS(MOD_NUMBER_ROW)};

struct mod_model *mod_model_of(struct simulation *simulation, uint64_t player) {
    for (struct mod_model *model = simulation->mod_models; model; model = model->next)
        if (model->player == player)
            return model;
    struct mod_model *model = allocate(sizeof *model);
    *model = (struct mod_model){simulation->mod_models, player, .text = allocate(1)};
    return simulation->mod_models = model;
}

void mod_models_destroy(struct simulation *simulation) {
    for (struct mod_model *model = simulation->mod_models, *next; model; model = next) {
        next = model->next;
        free(model->text);
        free(model);
    }
}

/* ---- The books */

static int64_t number_in(const json_t *state, const char *mod, const char *part, const char *key) {
    const json_t *of_mod = json_object_get(json_object_get(state, "mods"), mod);
    const json_t *value = json_object_get(json_object_get(of_mod, part), key);
    return json_is_true(value) ? 1 : json_integer_value(value);
}

/* With no `text`, the data is as it was. */
static struct mod_books read_books(const struct simulation *simulation, struct mod_books books,
                                   const char *text, const struct progress *progress) {
    books.purchases = progress->purchases;
    books.extra_slots = progress->extra_slots;
    if (!text)
        return books;
    REQUIRE(simulation, !strstr(text, "doomed"), "a doomed call has left this: %s", text);
    json_t *state = json_loads(text, 0, NULL);
    REQUIRE(simulation, state || text[0] == '\0', "this mod state is no JSON: %s", text);
    for (enum kept kept = 0; kept < KEPT_COUNT; kept++)
        books.kept[kept] = number_in(state, numbers[kept].mod, "data", numbers[kept].key);
    books.drunk_unix_ms = number_in(state, "potion_shop", "tools", "drink_potion");
    books.eggs_waiting = number_in(state, "quest", "eggs", "thistle_fox") +
                         number_in(state, "erratic", "eggs", "dragon");
    json_decref(state);
    return books;
}

#define GROWTH(name) (now->kept[KEPT_##name] - was->kept[KEPT_##name])
#define MUST(condition, what) REQUIRE(simulation, condition, "player %" PRIu64 " " what, player)

static int64_t pay_for_days(const struct simulation *simulation, uint64_t player,
                            const struct mod_books *was, const struct mod_books *now) {
    int64_t streak = now->kept[KEPT_STREAK];
    MUST(GROWTH(DAY) >= 0, "may be paid for a day again");
    MUST(GROWTH(DAY) > 1 ? streak == 1 : GROWTH(STREAK) == GROWTH(DAY), "has the wrong streak");
    return GROWTH(DAY) > 0 ? COINS_A_DAY * MIN(streak, LONGEST_STREAK) : 0;
}

/* Behind a slow disk, one write can tell of several. */
static int64_t count_drinks(const struct mod_model *model, const struct mod_books *was,
                            const struct mod_books *now) {
    int64_t drinks = now->drunk_unix_ms != was->drunk_unix_ms;
    for (int i = 0; i < DRINKS_KEPT; i++)
        drinks += model->drinks_unix_ms[i] > was->drunk_unix_ms &&
                  model->drinks_unix_ms[i] < now->drunk_unix_ms;
    return drinks;
}

/* Those that a crash has undone are forgotten. */
static void note_drink(struct mod_model *model) {
    int64_t *drinks = model->drinks_unix_ms;
    if (drinks[0] == model->live.drunk_unix_ms)
        return;
    for (int i = DRINKS_KEPT - 1; i > 0; i--)
        drinks[i] = drinks[i - 1] < model->live.drunk_unix_ms ? drinks[i - 1] : 0;
    drinks[0] = model->live.drunk_unix_ms;
}

static struct mod_dealings find_dealings(const struct simulation *simulation,
                                         const struct mod_model *model, const struct mod_books *was,
                                         const struct mod_books *now) {
    uint64_t player = model->player;
    static const int64_t quest_coins[TASK_COUNT + 1] = {0, 300, 800, 900};
    int64_t tasks = now->kept[KEPT_TASKS_DONE];
    MUST(GROWTH(TASKS_DONE) >= 0 && tasks <= TASK_COUNT, "may be paid for a task again");
    MUST(now->extra_slots == now->kept[KEPT_SLOTS], "has other slots than were granted");

    int64_t drinks = count_drinks(model, was, now), potions = GROWTH(POTIONS) + drinks;
    MUST(now->drunk_unix_ms >= was->drunk_unix_ms + drinks * POTION_COOLDOWN_MS,
         "drank a potion during the cooldown");
    MUST(potions >= 0 && GROWTH(TRINKETS) >= 0 &&
             now->purchases == was->purchases + potions + GROWTH(TRINKETS),
         "has goods and purchases that do not match");
    return (struct mod_dealings){
        .coins_granted = GROWTH(COINS) + pay_for_days(simulation, player, was, now) +
                         quest_coins[tasks] - quest_coins[was->kept[KEPT_TASKS_DONE]],
        .coins_paid = potions * POTION_PRICE + GROWTH(TRINKETS) * TRINKET_PRICE,
        .eggs = GROWTH(EGGS) + (GROWTH(TASKS_DONE) > 0 && tasks == TASK_COUNT) -
                (now->eggs_waiting - was->eggs_waiting),
    };
}

/* Returns the books as they were. */
static struct mod_books follow_profile(const struct simulation *simulation, struct mod_model *model,
                                       const struct profile *profile) {
    const char *text = profile->mod_state ? profile->mod_state : "";
    bool is_new = strcmp(text, model->text) != 0;
    struct mod_books was = model->live;
    model->live = read_books(simulation, was, is_new ? text : NULL, &profile->progress);
    if (!is_new)
        return was;
    note_drink(model);
    free(model->text);
    model->text = memcpy(allocate(strlen(text) + 1), text, strlen(text));
    for (enum kept kept = 0; kept < KEPT_ATTRIBUTES; kept++)
        if (model->live.kept[kept] != was.kept[kept])
            model->steady_ticks[kept] = 0;
    return was;
}

struct mod_dealings mod_model_look(struct simulation *simulation, const struct profile *profile) {
    if (!simulation->has_mods)
        return (struct mod_dealings){0};
    struct mod_model *model = mod_model_of(simulation, profile->id);
    struct mod_books was = follow_profile(simulation, model, profile);
    if (model->live.kept[KEPT_RESETS] != was.kept[KEPT_RESETS])
        speed_model_end_changes(&model->speeds);
    return find_dealings(simulation, model, &was, &model->live);
}

void mod_model_reload(struct simulation *simulation, const struct profile *profile,
                      bool has_writes_waiting) {
    struct mod_model *model = mod_model_of(simulation, profile->id);
    follow_profile(simulation, model, profile);
    struct mod_dealings unstored = find_dealings(simulation, model, &model->stored, &model->live);
    REQUIRE(simulation, has_writes_waiting || (unstored.coins_granted == 0 && unstored.eggs == 0),
            "player %" PRIu64 " came back with other data than was stored", profile->id);
}

void mod_model_store(struct simulation *simulation, const struct profile_write *write) {
    struct mod_model *model = mod_model_of(simulation, write->player);
    if (write->sequence <= model->stored_sequence)
        return;
    struct mod_books books =
        read_books(simulation, model->stored, write->mod_state, &write->progress);
    const struct mod_books *was = &model->stored, *now = &books;
    struct mod_dealings due = find_dealings(simulation, model, was, now);
    struct grant_amounts given =
        write->receipt.id == 0 ? write->receipt.applied : (struct grant_amounts){0};
    REQUIRE(simulation, given.coins == due.coins_granted && given.eggs == due.eggs,
            "write %" PRIu64 " of player %" PRIu64 " grants %" PRId64 " coins and %" PRId64
            " eggs, and its data says %" PRId64 " and %" PRId64,
            write->sequence, write->player, given.coins, given.eggs, due.coins_granted, due.eggs);

    uint64_t *totals = simulation->result->totals;
    totals[TOTAL_PURCHASES] += now->purchases - was->purchases;
    totals[TOTAL_POTIONS_DRUNK] += now->drunk_unix_ms != was->drunk_unix_ms;
    totals[TOTAL_STREAKS] += GROWTH(DAY) == 1;
    totals[TOTAL_TASKS_DONE] += (uint64_t)GROWTH(TASKS_DONE);
    totals[TOTAL_MOD_EGGS] += (uint64_t)due.eggs;
    model->stored = books;
    model->stored_sequence = write->sequence;
}

void mod_models_note_loss(struct simulation *simulation) {
    for (struct mod_model *model = simulation->mod_models; model; model = model->next) {
        speed_model_end_changes(&model->speeds);
        model->speeds.is_unsure = true;
        model->loss_ms = simulation->now_ms;
    }
}

/* ---- Clients */

void mod_model_count_step(struct simulation *simulation, uint64_t player) {
    struct mod_model *model = mod_model_of(simulation, player);
    for (enum kept kept = 0; kept < KEPT_ATTRIBUTES; kept++)
        model->steady_ticks[kept]++;
}

void mod_models_follow_mods(struct simulation *simulation) {
    count(simulation,
          mod_set_is_on(simulation, "erratic") ? TOTAL_ERRATIC_TICKS : TOTAL_ERRATIC_OFF_TICKS);
    uint64_t hash = mod_set_hash(simulation);
    if (hash == simulation->mods_hash)
        return;
    simulation->mods_hash = hash;
    for (struct mod_model *model = simulation->mod_models; model; model = model->next)
        memset(model->steady_ticks, 0, sizeof model->steady_ticks);
}

/* Each of their devices may have made one purchase that it has not heard of. One that was lost and
 * then refused is stored after all, with its goods, if the save that has it is put back. */
static void notice_purchase(struct simulation *simulation, struct user *user,
                            const struct nest_result *result) {
    struct mod_model *model = mod_model_of(simulation, user->player);
    if (result->outcome != NEST_OUTCOME_DONE) {
        model->purchases_in_doubt += simulation->now_ms - result->latency_ms <= model->loss_ms;
        return;
    }
    uint32_t stored = model->stored.purchases;
    user->purchases++;
    REQUIRE(simulation,
            stored >= user->purchases &&
                stored < user->purchases + user->device_count + model->purchases_in_doubt,
            "user %u has been told of %u purchases, and %u are stored", user->number,
            user->purchases, stored);
}

void mod_model_notice(struct simulation *simulation, struct user *user,
                      const struct nest_event *event) {
    REQUIRE(simulation, !strstr(event->text, "doomed"), "user %u has heard from a doomed call",
            user->number);
    const struct nest_result *result = &event->result;
    if (event->kind == NEST_EVENT_ORDER && result->action == NEST_ORDER_BUY)
        notice_purchase(simulation, user, result);
    uint64_t *totals = simulation->result->totals;
    totals[TOTAL_MOD_REFUSALS] += result->outcome == NEST_OUTCOME_REFUSED;
    totals[TOTAL_MOD_FAILURES] += result->outcome == NEST_OUTCOME_MOD_FAILED;
    totals[TOTAL_SMOKE_SEEN] +=
        event->kind == NEST_EVENT_TOOL && strcmp(event->text, "smoke_bomb") == 0;
    if (event->kind == NEST_EVENT_MOD_MESSAGE)
        totals[event->mod_message.json[0] ? TOTAL_MOD_MESSAGES : TOTAL_MESSAGES_REFUSED]++;
}

static bool knows_attribute(const struct nest_client *client, const char *id) {
    const struct nest_mods *mods = nest_client_mods(client);
    for (uint32_t i = 0; i < mods->attribute_count; i++)
        if (strcmp(mods->attributes[i].id, id) == 0)
            return true;
    return false;
}

void mod_model_check_client(struct simulation *simulation, const struct user *user) {
    struct rng *rng = &simulation->rng;
    if (!simulation->server || !one_in(rng, CHECK_EVERY_TICKS))
        return;
    uint32_t player_count;
    const struct nest_player *players = nest_client_players(user->client, &player_count);
    const struct room_model *room = room_model_find(simulation, user->model.room_instance);
    uint32_t entity = player_count > 0 ? players[rng_below(rng, player_count)].entity : 0;
    if (entity == 0 || !room->is_open || room->players[entity_index(entity)].id != entity)
        return;
    const struct mod_model *model =
        mod_model_of(simulation, room->players[entity_index(entity)].owner);
    enum kept kept = rng_below(rng, KEPT_ATTRIBUTES);
    /* A server that froze just after a reload has yet to tell anybody. */
    if (model->steady_ticks[kept] < DELAY_SECONDS_MAX * room->tick_rate ||
        simulation->mods_hash != mod_set_hash(simulation))
        return;

    bool is_on = mod_set_is_on(simulation, numbers[kept].mod);
    int64_t value = nest_client_attribute(user->client, entity, numbers[kept].key);
    ROOM_REQUIRE(simulation, room,
                 knows_attribute(user->client, numbers[kept].key) == is_on &&
                     value == (is_on ? model->live.kept[kept] : 0),
                 "user %u is wrong about the attribute %s of %u", user->number, numbers[kept].key,
                 entity);
    count(simulation, is_on ? TOTAL_ATTRIBUTES_COMPARED : TOTAL_ATTRIBUTES_GONE);
}
