/* Tells a new player what to do next, until they have done each thing once. The profile shows what
 * they have done, so nothing is stored. */
#include "client/play/draw.h"

#include <stdio.h>

static void note_what_is_done(struct game *game) {
    const struct nest_profile *profile = game->profile;
    bool *is_done = game->guide.is_done;
    is_done[STEP_STEAL] |= profile->progress.eggs_delivered > 0;
    is_done[STEP_UPGRADE] |= profile->progress.treadmill_level > 0;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        is_done[STEP_PLACE] |= profile->items[i].hatched || profile->items[i].place == NEST_IN_SLOT;
        is_done[STEP_HATCH] |= profile->items[i].hatched;
    }
}

/* The one that will hatch first, or NULL. */
static const struct nest_item *find_egg(const struct nest_profile *profile, enum nest_place place) {
    const struct nest_item *best = NULL;
    for (uint32_t i = 0; i < profile->item_count; i++) {
        const struct nest_item *item = &profile->items[i];
        if (!item->hatched && item->place == place &&
            (!best || item->ready_unix_ms < best->ready_unix_ms))
            best = item;
    }
    return best;
}

static enum step choose_step(struct game *game) {
    struct guide *guide = &game->guide;
    const struct nest_item *loose = find_egg(game->profile, NEST_IN_INVENTORY);
    const struct nest_item *placed = find_egg(game->profile, NEST_IN_SLOT);
    guide->egg = placed ? placed : loose;
    if (!guide->is_done[STEP_STEAL])
        return STEP_STEAL;
    if (!guide->is_done[STEP_PLACE] && loose)
        return STEP_PLACE;
    if (!guide->is_done[STEP_HATCH] && placed)
        return item_growing_seconds(game, placed) > 0 ? STEP_GROW : STEP_HATCH;
    guide->egg = NULL;
    if (guide->is_done[STEP_UPGRADE] || game->rules->treadmill_max_level == 0)
        return STEP_NONE;
    const struct nest_progress *progress = &game->profile->progress;
    return progress->coins < progress->upgrade_price ? STEP_SAVE : STEP_UPGRADE;
}

static void describe(struct game *game) {
    struct guide *guide = &game->guide;
    char *detail = guide->detail;
    size_t size = sizeof guide->detail;
    struct phrase base = game_key_name(game, KEY_BASE, "Start");
    struct phrase use = game_key_name(game, KEY_USE, "A");
    switch (guide->step) {
    case STEP_STEAL:
        guide->title = "Steal an egg \u203a";
        snprintf(detail, size,
                 "Walk right to a nest, and hold %s there. Small nests have no guardian.",
                 game_key_name(game, KEY_TAKE, "A").text);
        break;
    case STEP_PLACE:
        guide->title = "Place your egg";
        snprintf(detail, size, "Press %s for your base, then %s. An egg grows only in a slot.",
                 base.text, use.text);
        break;
    case STEP_GROW:
        guide->title = "Your egg is growing";
        snprintf(detail, size, "It can hatch in %s. Meanwhile, stand on the treadmill for Speed.",
                 phrase_duration(item_growing_seconds(game, guide->egg)).text);
        break;
    case STEP_HATCH:
        guide->title = "Hatch your egg";
        snprintf(detail, size, "Press %s for your base, then %s. A pet in a slot earns coins.",
                 base.text, use.text);
        break;
    case STEP_SAVE:
        guide->title = "Save up for a better treadmill";
        snprintf(detail, size, "It costs %s coins. Steal and hatch more eggs to earn faster.",
                 phrase_amount((double)game->profile->progress.upgrade_price).text);
        break;
    case STEP_UPGRADE:
        guide->title = "Upgrade your treadmill";
        snprintf(detail, size, "Press %s for your base, then %s. More Speed wins you big eggs.",
                 base.text, game_key_name(game, KEY_UPGRADE, "Y").text);
        break;
    case STEP_NONE:
    case STEP_COUNT:
        guide->title = NULL;
        break;
    }
}

void guide_update(struct game *game) {
    struct guide *guide = &game->guide;
    enum step before = guide->step;
    note_what_is_done(game);
    guide->step = choose_step(game);
    describe(game);
    if (guide->step != before)
        messages_log(game, "next: %s", guide->title ? guide->title : "whatever you like");
}
