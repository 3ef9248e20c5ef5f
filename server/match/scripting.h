/* A match's mods: what they hear of it, and what they do to it. They are called between steps, and
 * reach the room only as commands for the next.
 *
 * A match has none of this until its server has mods, so what is called in play takes NULL. */
#ifndef SERVER_MATCH_SCRIPTING_H
#define SERVER_MATCH_SCRIPTING_H

#include "server/match/match_info.h"
#include "server/mods/call.h"

struct scripting;

/* `saved_state` may be NULL. It aborts when out of memory, as no player may be left out. */
struct scripting *scripting_create(const struct match_info *match, const char *saved_state);
void scripting_destroy(struct scripting *scripting);

struct mod_room *scripting_room(struct scripting *scripting);

void scripting_seat(struct scripting *scripting, struct member *member);
void scripting_unseat(struct scripting *scripting, uint32_t seat);

/* The server's mods have been replaced, or one has been switched off. */
void scripting_follow_mods(struct scripting *scripting);

/* Before a restart: brings the players' clocks up to date in their profiles. */
void scripting_halt(struct scripting *scripting);

/* ---- Around the room's step */

void scripting_prefetch(const struct scripting *scripting);
struct command *scripting_add_commands(struct scripting *scripting, struct command *out);

/* Calls the handlers of the events, and the timers that are due. */
void scripting_step(struct scripting *scripting, const struct game_events *events);

/* Whether it has something to add to this tick's Update. */
bool scripting_has_news(const struct scripting *scripting);
void scripting_add_news(struct scripting *scripting, struct arena *arena, Nest__Update *update);

/* After the Update and any Welcome: whatever mods have said. */
void scripting_send(struct scripting *scripting);

/* ---- What players do between steps */

/* For an event of a player's. */
void scripting_hear(struct scripting *scripting, enum declaration_kind event,
                    struct mod_arguments arguments);

/* Each of these answers the client, unless that will come with a commit. */
void scripting_order(struct scripting *scripting, struct member *member, const Nest__Order *order);
void scripting_receive(struct scripting *scripting, struct member *member,
                       const Nest__ModMessage *message);

#endif
