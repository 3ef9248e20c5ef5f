#include "server/mods/describe.h"

#include "server/replicate/build.h"
#include "server/replicate/update.h"

Nest__Mods *describe_mods(struct arena *arena, const struct mods *mods,
                          const struct mod_owner *player) {
    Nest__Mods *out = BUILD(arena, mods);
    out->tools = build_take(arena, sizeof(void *[MOD_TOOLS_MAX]));
    out->shop = build_take(arena, sizeof(void *[SHOP_ITEMS_MAX]));
    out->attributes = build_take(arena, sizeof(void *[MOD_ATTRIBUTES_MAX]));
    FOR_EACH_DECLARED (it, mods, MOD_TOOL) {
        Nest__Mods__Tool *tool = out->tools[out->n_tools++] = BUILD(arena, mods__tool);
        tool->id = wire_text(it->id);
        tool->name = wire_text(it->name);
        tool->description = wire_text(it->description);
        tool->number = it->tool_number;
        tool->cooldown_ms = it->period_ms;
        tool->wait_ms = player ? mod_tool_wait_ms(player, it) : 0;
    }
    FOR_EACH_DECLARED (it, mods, MOD_SHOP_ITEM) {
        Nest__Mods__ShopItem *item = out->shop[out->n_shop++] = BUILD(arena, mods__shop_item);
        item->id = wire_text(it->id);
        item->name = wire_text(it->name);
        item->description = wire_text(it->description);
        item->price = it->price;
    }
    FOR_EACH_DECLARED (it, mods, MOD_ATTRIBUTE) {
        Nest__Mods__Attribute *attribute = out->attributes[out->n_attributes++] =
            BUILD(arena, mods__attribute);
        attribute->id = wire_text(it->id);
        attribute->name = wire_text(it->name);
        attribute->flag = it->is_flag;
    }
    return out;
}

static struct named_value value_of(const struct mod_owner *player,
                                   const struct declaration *attribute) {
    return (struct named_value){attribute->id, attribute->is_flag,
                                player->attributes[attribute->index]};
}

void describe_mods_in_welcome(struct arena *arena, const struct mod_room *room, uint32_t seat,
                              Nest__Welcome *welcome) {
    const struct player *players = room->room->players;
    welcome->mods = describe_mods(arena, room->server->mods, room->owners[seat]);
    update_make_room(arena, welcome->state, (size_t)room->room->seat_count * MOD_ATTRIBUTES_MAX);
    FOR_EACH_DECLARED (it, room->server->mods, MOD_ATTRIBUTE)
        for (uint32_t i = 0; i < room->room->seat_count; i++)
            if (room->owners[i] && players[i].id != 0 && value_of(room->owners[i], it).value != 0)
                update_add_attribute(arena, welcome->state, players[i].id,
                                     value_of(room->owners[i], it));
}

void describe_new_attributes(struct arena *arena, const struct mod_room *room, uint32_t seat,
                             bool wants_all, Nest__Update *update) {
    struct mod_owner *player = room->owners[seat];
    uint32_t entity = room->room->players[seat].id;
    FOR_EACH_DECLARED (it, room->server->mods, MOD_ATTRIBUTE) {
        int64_t before = player->attributes[it->index];
        player->attributes[it->index] = mod_attribute_of(player, it);
        if (entity != 0 && (wants_all || player->attributes[it->index] != before))
            update_add_attribute(arena, update, entity, value_of(player, it));
    }
}
