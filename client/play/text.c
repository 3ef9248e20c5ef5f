#include "client/play/text.h"

#include <SDL_ttf.h>
#include <fontconfig/fontconfig.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FONT_PATTERN "sans-serif:bold"
#define ELLIPSIS "\u2026"

/* A line may be kept in any of CACHE_WAYS places, and evicts the one used longest ago. */
enum { CACHE_SETS = 128, CACHE_WAYS = 4 };

static const double size_points[TEXT_SIZES] = {12, 15, 22, 36};

struct rendered {
    char line[TEXT_MAX_BYTES];
    unsigned size;
    uint64_t last_use;
    SDL_Surface *surface;
};

struct text {
    const struct canvas *canvas;
    double pixels_per_point;
    TTF_Font *fonts[TEXT_SIZES];
    uint64_t uses;
    struct rendered cache[CACHE_SETS][CACHE_WAYS];
};

static bool find_font(char path[PATH_MAX]) {
    FcPattern *wanted = FcNameParse((const FcChar8 *)FONT_PATTERN);
    if (!wanted)
        return false;
    FcConfigSubstitute(NULL, wanted, FcMatchPattern);
    FcDefaultSubstitute(wanted);
    FcResult result;
    FcChar8 *file;
    FcPattern *match = FcFontMatch(NULL, wanted, &result);
    bool found = match && FcPatternGetString(match, FC_FILE, 0, &file) == FcResultMatch;
    if (found)
        snprintf(path, PATH_MAX, "%s", (const char *)file);
    if (match)
        FcPatternDestroy(match);
    FcPatternDestroy(wanted);
    FcFini();
    return found;
}

struct text *text_create(const struct canvas *canvas) {
    char path[PATH_MAX];
    if (!find_font(path)) {
        SDL_SetError("none is installed");
        return NULL;
    }
    struct text *text = calloc(1, sizeof *text);
    if (!text) {
        SDL_OutOfMemory();
        return NULL;
    }
    text->canvas = canvas;
    bool good = TTF_Init() == 0;
    for (int size = 0; good && size < TEXT_SIZES; size++) {
        text->fonts[size] = TTF_OpenFont(path, (int)size_points[size]);
        good = text->fonts[size] != NULL;
    }
    if (good)
        return text;
    text_destroy(text);
    return NULL;
}

static void forget_lines(struct text *text) {
    for (int set = 0; set < CACHE_SETS; set++)
        for (int way = 0; way < CACHE_WAYS; way++)
            SDL_FreeSurface(text->cache[set][way].surface);
    memset(text->cache, 0, sizeof text->cache);
}

void text_destroy(struct text *text) {
    if (!text)
        return;
    forget_lines(text);
    for (int size = 0; size < TEXT_SIZES; size++)
        TTF_CloseFont(text->fonts[size]);
    TTF_Quit();
    free(text);
}

static void follow_canvas(struct text *text) {
    double scale = text->canvas->pixels_per_point;
    if (text->pixels_per_point == scale)
        return;
    text->pixels_per_point = scale;
    forget_lines(text);
    for (int size = 0; size < TEXT_SIZES; size++)
        TTF_SetFontSize(text->fonts[size], (int)fmax(1, round(size_points[size] * scale)));
}

/* NULL for a line with nothing to show. */
static const SDL_Surface *render(struct text *text, unsigned style, const char *line) {
    follow_canvas(text);
    unsigned size = style % TEXT_SIZES;
    struct rendered *set = text->cache[SDL_crc32(size, line, strlen(line)) % CACHE_SETS];
    struct rendered *oldest = set;
    for (struct rendered *kept = set; kept < set + CACHE_WAYS; kept++) {
        if (kept->size == size && strcmp(kept->line, line) == 0) {
            kept->last_use = ++text->uses;
            return kept->surface;
        }
        if (kept->last_use < oldest->last_use)
            oldest = kept;
    }

    /* A shaded surface has a byte a pixel, which is its coverage. */
    SDL_FreeSurface(oldest->surface);
    *oldest = (struct rendered){.size = size, .last_use = ++text->uses};
    SDL_utf8strlcpy(oldest->line, line, sizeof oldest->line);
    oldest->surface =
        TTF_RenderUTF8_Shaded(text->fonts[size], oldest->line, (SDL_Color){255, 255, 255, 255},
                              (SDL_Color){0, 0, 0, 255});
    return oldest->surface;
}

double text_width(struct text *text, unsigned style, const char *line) {
    const SDL_Surface *surface = render(text, style, line);
    return surface ? surface->w / text->pixels_per_point : 0;
}

double text_draw(struct text *text, struct spot at, unsigned style, uint32_t colour,
                 const char *format, ...) {
    char line[TEXT_MAX_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const SDL_Surface *surface = render(text, style, line);
    if (!surface)
        return 0;

    double width = surface->w / text->pixels_per_point;
    double before = style & CENTRED ? width / 2 : style & RIGHT ? width : 0;
    struct spot corner = shift(at, -before, -surface->h / text->pixels_per_point / 2);
    struct mask mask = {surface->pixels, surface->w, surface->h, surface->pitch};
    paint_mask(text->canvas, shift(corner, 1, 1), mask, fade(colour & ~WHITE, 0.7));
    paint_mask(text->canvas, corner, mask, colour);
    return width;
}

void text_draw_within(struct text *text, struct spot at, unsigned style, uint32_t colour,
                      double width, const char *line) {
    char shown[TEXT_MAX_BYTES];
    size_t length = SDL_utf8strlcpy(shown, line, sizeof shown - strlen(ELLIPSIS));
    for (double full; length > 0 && (full = text_width(text, style, shown)) > width;) {
        length = SDL_utf8strlcpy(shown, line, 1 + (size_t)((double)(length - 1) * width / full));
        memcpy(shown + length, ELLIPSIS, sizeof ELLIPSIS);
    }
    text_draw(text, at, style, colour, "%s", shown);
}

double text_draw_key(struct text *text, struct spot at, const char *key) {
    struct area cap = area(at.x, at.y - 10, text_width(text, SMALL, key) + 12, 20);
    paint_rounded(text->canvas, cap, 5, fade(WHITE, 0.2));
    text_draw(text, middle(cap), SMALL | CENTRED, WHITE, "%s", key);
    return cap.width;
}

struct phrase phrase_amount(double amount) {
    static const char *const units[] = {"", "K", "M", "B", "T", "Qa", "Qi"};
    size_t unit = 0;
    if (amount >= 10000)
        for (; amount >= 999.95 && unit + 1 < SDL_arraysize(units); unit++)
            amount /= 1000;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%.4g%s", round(amount * 10) / 10, units[unit]);
    return phrase;
}

struct phrase phrase_duration(double seconds) {
    int whole = (int)ceil(limit(seconds, 0, INT_MAX));
    struct phrase phrase;
    if (whole >= 3600)
        snprintf(phrase.text, sizeof phrase.text, "%d h %02d", whole / 3600, whole / 60 % 60);
    else
        snprintf(phrase.text, sizeof phrase.text, "%d:%02d", whole / 60, whole % 60);
    return phrase;
}
