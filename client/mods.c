/* What the server's mods add to the game: their definitions, the cooldowns of their tools, and
 * messages to and from them. A use of a tool is an action, and a purchase is an order. */
#include <stdlib.h>
#include <string.h>

#include "client/client.h"
#include "client/untrusted.h"

_Static_assert((int)MOD_ID_SIZE <= WORLD_NAME_SIZE, "an attribute's id fits where its name goes");

struct tool_state {
    uint32_t number, cooldown_ms;
    uint64_t ready_ms;
};

struct nc_mods {
    struct nest_mods public;
    struct tool_state states[MOD_TOOLS_MAX];
    struct nest_tool tools[MOD_TOOLS_MAX];
    struct nest_shop_item shop_items[SHOP_ITEMS_MAX];
    struct nest_mod_attribute attributes[MOD_ATTRIBUTES_MAX];
    char texts[];
};

static const struct nc_mods *mods_of(const struct nest_client *client) {
    static const struct nc_mods none;
    return client->mods ? client->mods : &none;
}

const struct nest_mods *nest_client_mods(const struct nest_client *client) {
    return client->map ? &mods_of(client)->public : NULL;
}

/* ---- Definitions */

static bool is_id(const char *text) {
    size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    return length > 0 && length < MOD_ID_SIZE && text[length] == '\0';
}

/* Adds the room that a definition's texts need to `bytes`. False if one is invalid. */
static bool measure(size_t *bytes, const char *id, const char *name, const char *description) {
    *bytes += strlen(id) + strlen(name) + strlen(description) + 3;
    return is_id(id) && is_text(name, DISPLAY_NAME_SIZE) && is_text(description, MOD_TEXT_SIZE);
}

static bool check_definitions(const Nest__Mods *message, size_t *bytes) {
    bool is_good = message->n_tools <= MOD_TOOLS_MAX && message->n_shop <= SHOP_ITEMS_MAX &&
                   message->n_attributes <= MOD_ATTRIBUTES_MAX;
    for (size_t i = 0; is_good && i < message->n_tools; i++) {
        const Nest__Mods__Tool *tool = message->tools[i];
        is_good = measure(bytes, tool->id, tool->name, tool->description) && tool->number != 0;
    }
    for (size_t i = 0; is_good && i < message->n_shop; i++) {
        const Nest__Mods__ShopItem *item = message->shop[i];
        is_good = measure(bytes, item->id, item->name, item->description) && is_count(item->price);
    }
    for (size_t i = 0; is_good && i < message->n_attributes; i++)
        is_good = measure(bytes, message->attributes[i]->id, message->attributes[i]->name, "");
    return is_good;
}

static const char *keep(char **end, const char *text) {
    size_t size = strlen(text) + 1;
    *end += size;
    return memcpy(*end - size, text, size);
}

enum nest_error nc_mods_create(const Nest__Mods *message, uint64_t now_ms, struct nc_mods **out) {
    *out = NULL;
    size_t bytes = sizeof **out;
    if (!message)
        return NEST_OK;
    if (!check_definitions(message, &bytes))
        return NEST_ERROR_BAD_MESSAGE;
    struct nc_mods *mods = *out = calloc(1, bytes);
    if (!mods)
        return NEST_ERROR_NO_MEMORY;
    mods->public = (struct nest_mods){.tool_count = (uint32_t)message->n_tools,
                                      .shop_item_count = (uint32_t)message->n_shop,
                                      .attribute_count = (uint32_t)message->n_attributes,
                                      .tools = mods->tools,
                                      .shop_items = mods->shop_items,
                                      .attributes = mods->attributes};
    char *end = mods->texts;
    for (size_t i = 0; i < message->n_tools; i++) {
        const Nest__Mods__Tool *from = message->tools[i];
        mods->tools[i] =
            (struct nest_tool){keep(&end, from->id), keep(&end, from->name),
                               keep(&end, from->description), from->cooldown_ms / 1000.0};
        mods->states[i] =
            (struct tool_state){from->number, from->cooldown_ms, now_ms + from->wait_ms};
    }
    for (size_t i = 0; i < message->n_shop; i++) {
        const Nest__Mods__ShopItem *from = message->shop[i];
        mods->shop_items[i] = (struct nest_shop_item){keep(&end, from->id), keep(&end, from->name),
                                                      keep(&end, from->description), from->price};
    }
    for (size_t i = 0; i < message->n_attributes; i++) {
        const Nest__Mods__Attribute *from = message->attributes[i];
        mods->attributes[i] = (struct nest_mod_attribute){keep(&end, from->id),
                                                          keep(&end, from->name), from->flag != 0};
    }
    return NEST_OK;
}

static bool has_attribute(const struct nc_mods *mods, const char *id) {
    for (uint32_t i = 0; i < mods->public.attribute_count; i++)
        if (strcmp(mods->attributes[i].id, id) == 0)
            return true;
    return false;
}

enum nest_error nc_mods_read(struct nest_client *client, const Nest__Mods *message) {
    struct nc_mods *fresh;
    enum nest_error error = nc_mods_create(message, client->socket->now_ms, &fresh);
    if (!fresh)
        return error;
    const struct nc_mods *old = mods_of(client);
    for (uint32_t i = 0; i < old->public.attribute_count; i++)
        if (!has_attribute(fresh, old->attributes[i].id))
            nc_room_forget_attribute(client, old->attributes[i].id);
    free(client->mods);
    client->mods = fresh;
    return nc_emit(client, (struct nest_event){.kind = NEST_EVENT_MODS});
}

/* ---- Tools and the shop */

static const struct tool_state *find_tool(const struct nest_client *client, const char *id) {
    const struct nc_mods *mods = mods_of(client);
    for (uint32_t i = 0; id && i < mods->public.tool_count; i++)
        if (strcmp(mods->tools[i].id, id) == 0)
            return &mods->states[i];
    return NULL;
}

uint32_t nc_mods_tool_number(const struct nest_client *client, const char *id) {
    const struct tool_state *tool = find_tool(client, id);
    return tool ? tool->number : 0;
}

double nest_client_tool_seconds(const struct nest_client *client, const char *id, uint64_t now_ms) {
    const struct tool_state *tool = find_tool(client, id);
    return tool && tool->ready_ms > now_ms ? (double)(tool->ready_ms - now_ms) / 1000 : 0;
}

/* It began on the server a little earlier, so we never try again too soon. */
void nc_mods_begin_cooldown(struct nest_client *client, uint32_t number) {
    for (uint32_t i = 0; i < mods_of(client)->public.tool_count; i++) {
        struct tool_state *tool = &client->mods->states[i];
        if (tool->number == number)
            tool->ready_ms = client->socket->now_ms + tool->cooldown_ms;
    }
}

/* New definitions are not part of an Update, so they may overtake the last use of a tool. */
enum nest_error nc_mods_read_uses(struct nest_client *client, const Nest__Update *update) {
    const struct nc_mods *mods = mods_of(client);
    enum nest_error error = NEST_OK;
    for (size_t i = 0; i < update->n_events; i++) {
        if (update->events[i]->body_case != NEST__EVENT__BODY_TOOL_USED)
            continue;
        const Nest__ToolUsed *use = update->events[i]->tool_used;
        for (uint32_t tool = 0; tool < mods->public.tool_count && !error; tool++)
            if (mods->states[tool].number == use->tool)
                error = nc_event_queue_add(&client->events,
                                           &EVENT(TOOL, .tick = update->tick, .entity = use->player,
                                                  .text = mods->tools[tool].id));
    }
    return error;
}

uint32_t nest_client_buy(struct nest_client *client, const char *id) {
    const struct nc_mods *mods = mods_of(client);
    for (uint32_t i = 0; id && i < mods->public.shop_item_count; i++)
        if (strcmp(mods->shop_items[i].id, id) == 0)
            return nc_inventory_buy(client, &mods->shop_items[i]);
    return 0;
}

/* ---- Messages */

bool nest_client_send_to_mod(struct nest_client *client, const char *id, const char *json) {
    if (client->state != NEST_PLAYING || !id || !is_id(id) || !json ||
        !is_utf8(json, MOD_JSON_UP_MAX + 1, true))
        return false;
    Nest__ModMessage message = NEST__MOD_MESSAGE__INIT;
    message.id = wire_text(id);
    message.json = wire_text(json);
    return NC_SEND_RELIABLE(client, MOD_MESSAGE, mod_message, &message);
}

enum nest_error nc_mods_read_message(struct nest_client *client, const Nest__ModMessage *message) {
    if (!is_id(message->id) || !is_utf8(message->json, MOD_JSON_DOWN_MAX + 1, true) ||
        !is_text(message->refusal, SENTENCE_SIZE) || !message->json[0] == !message->refusal[0])
        return NEST_ERROR_BAD_MESSAGE;
    return nc_emit(client, EVENT(MOD_MESSAGE, .text = message->id,
                                 .mod_message = {message->json, message->refusal}));
}
