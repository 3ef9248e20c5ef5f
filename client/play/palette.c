#include "client/play/palette.h"

#include <SDL.h>
#include <string.h>

static const struct theme themes[] = {
    {0x74b35c, 0x5c9c4a, 0xfff3b0, 0x3a7bd5, 0xf4f1e8, GROWS_TUFTS},
    {0x4f8a72, 0x3f7561, 0xb5d98a, 0x27496d, 0x8aa83f, GROWS_RIPPLES},
    {0x5f5078, 0x4f4268, 0xff9ecb, 0x8fd14f, 0xa9714b, GROWS_TUFTS},
    {0xdcb468, 0xc99e52, 0xf7e3ad, 0x8a5a2b, 0xc4572f, GROWS_RIPPLES},
    {0x5cb2b5, 0x7cc7c4, 0xffe4c9, 0x173f78, 0xe8705a, GROWS_RIPPLES},
    {0xb9d2e4, 0xdbeaf5, 0xffffff, 0x1f4e8c, 0x6f8fc9, GROWS_PEBBLES},
    {0x4a3638, 0x38292d, 0xff8a3d, 0xff5a1f, 0xe0482b, GROWS_PEBBLES},
    {0x8b7557, 0x77634a, 0xe3bd6b, 0xb7e233, 0xd9a83c, GROWS_PLATES},
    {0x66739b, 0x7a88ae, 0xfff27a, 0x1b1f3d, 0xdfe6ff, GROWS_PEBBLES},
    {0x1f1b3a, 0x2d2852, 0xcdbdff, 0xb02fd6, 0x7b52d1, GROWS_STARS},
};

static const struct {
    const char *name;
    uint32_t colour;
} rarities[] = {
    {"Common", 0xf0ebdd},    {"Uncommon", 0x7ee787}, {"Rare", 0x5ab0ff},   {"Epic", 0xc084fc},
    {"Legendary", 0xffb52e}, {"Mythic", 0xff5c7a},   {"Cosmic", 0x8c8cff}, {"Secret", 0x9aa7b8},
    {"Eternal", 0x3df2dc},   {"Divine", 0xfff86b},   {"Event", 0xff7ae6},
};

static const uint32_t shirts[] = {0xef5350, 0x42a5f5, 0xffca28, 0xab47bc, 0x26c6da, 0xff8a50,
                                  0xec6fa8, 0x9ccc65, 0x7986cb, 0x26a69a, 0xbc8f6f};

static const struct material materials[] = {
    {"", 0x9a9ca8, FORM_BLOCK},
    {" hedge fern reeds cactus ", 0x27702f, FORM_BUSH},
    {" oak willow ", 0x37813f, FORM_TREE},
    {" toadstool ", 0xe0525c, FORM_TREE},
    {" pine ", 0x2f6f5a, FORM_SPIRE},
    {" haystack dune ", 0xebc96b, FORM_ROCK},
    {" fence log stump root crates mast wreck ", 0xa5733f, FORM_BLOCK},
    {" barn hut workshop shrine ", 0xc2553f, FORM_HOUSE},
    {" boulder cairn crag ridge breakwater meteor ", 0x9595a3, FORM_ROCK},
    {" ruin column obelisk gate ", 0xe3d3ae, FORM_BLOCK},
    {" coral reef ", 0xf58f8a, FORM_BUSH},
    {" ice ", 0xa5e4fa, FORM_BLOCK},
    {" drift cloud ", 0xeef3fc, FORM_BUSH},
    {" basalt obsidian slag vent monolith ", 0x635a75, FORM_BLOCK},
    {" gear boiler pipe piston chimney rod ", 0xcf9544, FORM_BLOCK},
    {" crystal shard ", 0xb28dff, FORM_SPIRE},
};

const struct theme *biome_theme(uint32_t biome) {
    return &themes[biome % SDL_arraysize(themes)];
}

uint32_t rarity_colour(uint32_t rarity) {
    return rarities[rarity].colour;
}

const char *rarity_word(uint32_t rarity) {
    return rarities[rarity].name;
}

uint32_t player_colour(uint32_t entity) {
    return shirts[entity % SDL_arraysize(shirts)];
}

const struct material *obstacle_material(const char *tag) {
    char word[64];
    SDL_snprintf(word, sizeof word, " %s ", tag);
    for (size_t i = 0; i < SDL_arraysize(materials); i++)
        if (strstr(materials[i].tags, word))
            return &materials[i];
    return &materials[0];
}

uint32_t scatter(uint32_t a, uint32_t b) {
    uint32_t bits = a * 0x9e3779b1U + b * 0x85ebca77U;
    bits = (bits ^ bits >> 15) * 0x2c1b3c6dU;
    bits = (bits ^ bits >> 12) * 0x297a2d39U;
    return bits ^ bits >> 15;
}
