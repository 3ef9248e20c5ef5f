/* The mods in a directory: loading them, calling them, and switching off one that keeps failing.
 * They hold no state of the game, so a reload simply replaces them all. */
#ifndef SERVER_MODS_MODS_H
#define SERVER_MODS_MODS_H

#include "server/config/config.h"
#include "server/mods/call.h"

enum { MODS_MAX = 32 };

struct mods;

/* `*mods` is NULL if `directory` is empty text, or has none. False if any error was reported. */
bool mods_load(const char *directory, struct mods **mods, config_report_fn *report, void *context);
void mods_destroy(struct mods *mods);

/* Whether they would load. */
bool mods_check(const char *directory, config_report_fn *report, void *context);

/* Decides what math.random gives in handlers. */
void mods_seed(struct mods *mods, uint64_t seed);

/* Those of one kind, of the mods that are on. `mods` may be NULL, and so is the first `previous`.
 */
const struct declaration *mods_next(const struct mods *mods, enum declaration_kind kind,
                                    const struct declaration *previous);
const struct declaration *mods_find(const struct mods *mods, enum declaration_kind kind,
                                    const char *id);

/* NOLINTBEGIN(bugprone-macro-parentheses): `it` is declared */
#define FOR_EACH_DECLARED(it, mods, kind)                                                          \
    for (const struct declaration *it = NULL; (it = mods_next(mods, kind, it));)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Calls the handler, and does what it asks for unless it refuses or fails. The result lasts until
 * the next call. */
const struct mod_call *mods_call(struct mods *mods, const struct declaration *handler,
                                 struct mod_room *room, struct mod_arguments arguments);

/* Whether a call that could wait for the next tick need not. */
bool mod_has_time(struct mod *mod, const struct context *server);

/* Whether one has been switched off since this was last asked. */
bool mods_take_change(struct mods *mods);

struct mod_status {
    char name[MOD_ID_SIZE];
    bool is_off;
    uint64_t calls, failures, spent_ns;
};

/* NULL past the last. `mods` may be NULL. */
const struct mod_status *mods_status(const struct mods *mods, uint32_t index);

#endif
