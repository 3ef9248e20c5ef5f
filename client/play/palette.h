/* What colour everything is. */
#ifndef CLIENT_PLAY_PALETTE_H
#define CLIENT_PLAY_PALETTE_H

#include <stdint.h>

#define INK_DIM 0xb9c2d6U
#define INK_GOOD 0x86efa0U
#define INK_WARNING 0xffc078U
#define INK_BAD 0xff6b6bU
#define INK_GOLD 0xffd95aU
#define INK_SPEED 0x7fdcffU
#define INK_SPECIAL 0xf5a3ffU
#define NIGHT 0x141826U
#define GLASS 0x30141826U
#define BUTTON_COLOUR 0x3d6fd1U
#define SHADOW 0xc0000000U
#define OUTLINE 0x23202eU
#define WOOD 0xd9a066U
#define SAFE_GROUND 0xcfc3a5U

enum growth { GROWS_TUFTS, GROWS_RIPPLES, GROWS_PEBBLES, GROWS_PLATES, GROWS_STARS };

struct theme {
    uint32_t ground, detail, accent, hazard, guardian;
    enum growth growth;
};

/* Themes suit the built-in biomes in order, and repeat on a longer map. */
const struct theme *biome_theme(uint32_t biome);

uint32_t rarity_colour(uint32_t rarity);
const char *rarity_word(uint32_t rarity);
uint32_t player_colour(uint32_t entity);

enum form { FORM_BLOCK, FORM_ROCK, FORM_BUSH, FORM_TREE, FORM_HOUSE, FORM_SPIRE };

struct material {
    const char *tags; /* each between spaces */
    uint32_t colour;
    enum form form;
};

/* Plain stone for a tag that is not known. */
const struct material *obstacle_material(const char *tag);

/* A hash of two numbers, for decoration that looks random but stays in place. */
uint32_t scatter(uint32_t a, uint32_t b);

#endif
