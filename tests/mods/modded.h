/* The harness with mods that a test writes, and its log. One player, Ann, has joined. */
#ifndef TESTS_MODS_MODDED_H
#define TESTS_MODS_MODDED_H

#include <string.h>

#include "server/mods/mods.h"
#include "tests/support/harness.h"

extern struct harness *harness;
extern struct client *ann;

/* Into the test's own directory, whose path is returned. With no text it is removed. */
const char *write_mod(const char *file, const char *text);

/* The text is test.lua. */
void modded_start(const char *text, const char *const *overrides);
#define MODDED(text, ...) modded_start(text, OVERRIDES(__VA_ARGS__))
void modded_stop(void);

/* A mod with the tool "go", whose handler has this body, and its user as `player`. */
#define TOOL(body)                                                                                 \
    "nest.tool{ id = 'go', name = 'Go', cooldown = 0.1, on_use = function(player)\n" body          \
    "\nend }\n"

/* Each runs until it is answered, and all is stored and told. */
enum outcome use(struct client *client, const char *tool);
enum outcome buy(struct client *client, const char *item, int64_t price);
void send_to_mod(struct client *client, const char *id, const char *json);
void settle(void);

void reload(void);

/* These two bring Ann back. */
void restart(void);
void crash(void);

const struct profile *ann_profile(void);
const struct mod_status *test_mod_status(void);

/* Warnings and errors so far. */
const char *logged(void);

#define ASSERT_HAS(text, part) ck_assert_msg(strstr(text, part), "no \"%s\" in:\n%s", part, text)
#define ASSERT_LACKS(text, part) ck_assert_msg(!strstr(text, part), "\"%s\" in:\n%s", part, text)

#endif
