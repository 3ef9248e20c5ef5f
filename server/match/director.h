/* What holds for every room at once: which special events are running (N6), and how the Watched
 * senses are set (B10). Rooms hear of a change as a command on their next step, and new rooms on
 * their first. */
#ifndef SERVER_MATCH_DIRECTOR_H
#define SERVER_MATCH_DIRECTOR_H

#include "server/config/schedule.h"
#include "server/game/room.h"

struct director {
    const struct world *world;
    uint32_t special_events;

    /* An operator's word, which goes before a special event's own trigger for as long as it lasts.
     */
    struct {
        bool is_running;
        int64_t until_unix_ms;
    } orders[SPECIAL_EVENTS_MAX];

    /* What each one's own trigger gives, from that time until it changes. */
    struct {
        int64_t since_unix_ms;
        struct schedule_status status;
    } own[SPECIAL_EVENTS_MAX];

    uint32_t patch_count;
    struct watched_options watches[SPECIES_MAX][WATCHES_MAX];
};

void director_open(struct director *director, const struct world *world);

/* Follows the clock. Once a tick. */
void director_step(struct director *director, int64_t now_unix_ms);

struct special_event_status {
    bool is_running, is_by_order;
    int64_t changes_unix_ms; /* when it is next due to start or end */
};

struct special_event_status director_special_event(const struct director *director,
                                                   uint32_t special_event, int64_t now_unix_ms);

void director_start(struct director *director, uint32_t special_event, int64_t until_unix_ms);

/* For a mod, which names it by id. It never ends one sooner, and an operator's stop stands. */
void director_run_until(struct director *director, const char *id, int64_t now_unix_ms,
                        int64_t until_unix_ms);

/* One that has a schedule starts again at its next turn. */
void director_stop(struct director *director, uint32_t special_event, int64_t now_unix_ms);

/* The wall clock has been set on by this much, or back. Orders keep the time that they had left. */
void director_follow_clock(struct director *director, int64_t step_ms);

void director_patch(struct director *director, uint32_t species, uint32_t watch,
                    const struct watched_options *options);

/* Writes at `out` what the room has yet to hear, and returns where the next command goes. The
 * caller keeps `patches_heard` for the room, starting from 0. */
struct command *director_add_commands(const struct director *director, const struct room *room,
                                      uint32_t *patches_heard, struct command *out);

#endif
