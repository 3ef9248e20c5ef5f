#include "server/match/match.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "proto/prefetch.h"
#include "server/game/rules.h"
#include "server/match/bases.h"
#include "server/match/recorder.h"
#include "server/match/scripting.h"
#include "server/replicate/scene.h"
#include "server/util/log.h"

/* Time for a Welcome to be resent on a poor link, but inside the two seconds without a new snapshot
 * after which the other clients would give up on theirs. */
enum { SYNC_MAX_MS = 1500 };

enum { COUNTDOWN_MS = 3 * SECOND_MS, REASSURANCES_A_SECOND = 2 };

struct match {
    struct match_info info;
    struct room *room;
    const struct context *server;
    struct {
        enum { PAUSE_NONE, PAUSE_WAITING, PAUSE_COUNTING, PAUSE_SYNCING } phase;
        uint64_t since_ms, until_ms;
    } pause;
    struct history_room history;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): `it` is declared */
#define FOR_EACH_MEMBER(it, match)                                                                 \
    for (struct member *const *it = (match)->info.members;                                         \
         it < (match)->info.members + (match)->room->seat_count; it++)                             \
        if (*it)
/* NOLINTEND(bugprone-macro-parentheses) */

static void free_match(struct match *match) {
    scripting_destroy(match->info.scripting);
    free(match->info.recorder);
    free(match->info.scene);
    free(match->info.bases);
    free(match->room);
    free(match);
}

static void start_scripting(struct match_info *info, const char *saved_state) {
    info->scripting = scripting_create(info, saved_state);
    info->mod_room = scripting_room(info->scripting);
}

struct match *match_create(struct match_context *context, const struct match_options *options) {
    struct match *match = malloc(sizeof *match);
    if (!match) {
        free(options->room);
        return NULL;
    }
    *match = (struct match){.room = options->room, .server = context->server};
    struct match_info *info = &match->info;
    snprintf(info->name, sizeof info->name, "%s", options->name);
    info->context = context;
    info->instance = options->instance;
    info->is_public = options->is_public;
    info->is_private = options->is_private;
    if (options->is_public)
        info->seating.group.id = options->group ? options->group : group_of_room(info->instance);
    info->version = options->version;
    info->patches_heard = options->patches_heard;
    info->room = info->roster.room = match->room;
    match->history.all = context->history;
    match->history.name = info->name;
    match->history.roster = &info->roster;
    info->history = &match->history;
    info->scene = scene_create(match->room);
    info->bases = bases_create(info);
    info->recorder = room_recorder_create(context->recorder, info->name, &info->roster);
    if (!info->scene || !info->bases || !info->recorder) {
        free_match(match);
        return NULL;
    }
    if (match->server->mods || options->mod_state)
        start_scripting(info, options->mod_state);
    info->version->room_count++;
    return match;
}

const struct match_info *match_info(const struct match *match) {
    return &match->info;
}

struct member *match_seat(struct match *match, uint32_t seat, struct account *account,
                          struct member_state state, uint64_t hold_ms) {
    struct member *member = member_create(&match->info, seat, account, state);
    if (!member)
        return NULL;
    match->info.members[seat] = member;
    match->info.roster.profiles[seat] = &account_info(account)->live;
    match->info.member_count++;
    match->info.context->counters.players++;
    uint64_t player = account_info(account)->live.id;
    const struct leaver *leaver = &match->info.context->leavers[player % LEAVERS_KEPT];
    if (leaver->player == player)
        member_chat_buckets(member)->lines = leaver->chat;
    bases_note_arrival(match->info.bases, member_info(member));
    scripting_seat(match->info.scripting, member);
    if (state.party)
        seating_add_to_party(&match->info.seating, state.party, seat,
                             match->server->now_ms + hold_ms);
    return member;
}

void match_count_in_group(struct match *match, uint64_t group, uint64_t hold_ms) {
    seating_add_to_group(&match->info.seating, group, match->info.member_count - 1,
                         match->server->now_ms, hold_ms);
}

bool match_take_party_changes(struct match *match) {
    bool has_changed = match->info.seating.has_changed;
    match->info.seating.has_changed = false;
    return has_changed;
}

static struct account *unseat(struct match *match, uint32_t seat, struct penalty_timers penalties) {
    struct account *account = member_info(match->info.members[seat])->inventory.account;
    uint64_t player = account_info(account)->live.id;
    match->info.context->leavers[player % LEAVERS_KEPT] = (struct leaver){
        player, match->server->now_ms, member_chat_buckets(match->info.members[seat])->lines};
    uint64_t party = member_info(match->info.members[seat])->state.party;
    if (party)
        seating_remove_from_party(&match->info.seating, party, seat);
    scripting_unseat(match->info.scripting, seat);
    member_destroy(match->info.members[seat]);
    account_set_penalties(account, penalties);
    match->info.members[seat] = NULL;
    match->info.roster.profiles[seat] = NULL;
    match->info.member_count--;
    match->info.context->counters.players--;
    return account;
}

void match_destroy(struct match *match) {
    recorder_end(match->info.recorder,
                 match->info.member_count > 0 ? "the server stopped" : "the room closed");
    FOR_EACH_MEMBER (it, match)
        unseat(match, member_info(*it)->seat, (struct penalty_timers){0});
    history_note_room(&match->history, "the room closed");
    log_debug("room %s closed", match->info.name);
    match->info.version->room_count--;
    free_match(match);
}

void match_follow_mods(struct match *match) {
    if (!match->info.scripting && match->server->mods) {
        start_scripting(&match->info, NULL);
        FOR_EACH_MEMBER (it, match)
            scripting_seat(match->info.scripting, *it);
    }
    if (match->info.scripting)
        scripting_follow_mods(match->info.scripting);
}

enum audience { TO_NOBODY, TO_SOCIAL, TO_UNSOCIAL, TO_ALL = TO_SOCIAL | TO_UNSOCIAL };

static bool is_among(const struct member *member, enum audience audience) {
    return audience & (member_info(member)->is_social ? TO_SOCIAL : TO_UNSOCIAL);
}

static uint32_t broadcast(const struct match *match, enum audience audience,
                          const ProtobufCMessage *message) {
    uint32_t count = 0;
    FOR_EACH_MEMBER (it, match) {
        if (!member_is_playing(*it) || !is_among(*it, audience))
            continue;
        if (count++ == 0)
            connections_pack(match->info.context->connections, message);
        connection_send_packed(member_info(*it)->connection);
    }
    return count;
}

uint32_t match_broadcast(const struct match *match, const ProtobufCMessage *message) {
    return broadcast(match, TO_ALL, message);
}

/* ---- The step */

static struct session *session_of(const struct member *member) {
    return member ? member_info(member)->session : NULL;
}

/* Each loop needs what the one before it asked for. */
static void prefetch_match(const struct match *match) {
    FOR_EACH_MEMBER (it, match) {
        member_prefetch(*it);
        prefetch(&match->room->players[it - match->info.members], offsetof(struct player, trail));
    }
    FOR_EACH_MEMBER (it, match)
        member_prefetch_session(*it);
    scene_prefetch(match->info.scene);
    prefetch(match->info.bases, 1);
    scripting_prefetch(match->info.scripting);
    FOR_EACH_MEMBER (it, match)
        if (session_of(*it))
            session_prefetch_viewer(session_of(*it));
}

static size_t gather_commands(struct match *match, struct command *commands) {
    struct command *end = director_add_commands(&match->info.version->director, match->room,
                                                &match->info.patches_heard, commands);
    FOR_EACH_MEMBER (it, match)
        end = member_add_commands(*it, end);
    return (size_t)(scripting_add_commands(match->info.scripting, end) - commands);
}

static void record_commands(const struct match *match, const struct command *commands,
                            size_t count) {
    if (recorder_open_file(match->info.recorder)) {
        FOR_EACH_MEMBER (it, match)
            recorder_introduce(match->info.recorder, member_info(*it)->seat,
                               session_of(*it) != NULL);
    }
    recorder_add_commands(match->info.recorder, commands, count);
}

static void apply_event(struct match *match, const struct game_event *event) {
    char line[EVENT_LOG_LINE_SIZE];
    if (match->server->settings->log.heists && event_log_line(&match->info.roster, event, line))
        log_info("%s: %s", match->info.name, line);
    history_add_event(&match->history, event);
    counters_add_event(&match->info.context->counters, match->room->world, event);
    if (event->kind == EVENT_EGG && event->egg.change == EGG_DELIVERED)
        member_deliver(match->info.members[entity_index(event->subject)], &event->egg.now);
}

/* A newcomer is left out: their Welcome already takes it in. Returns who has had one. */
static enum audience send_update(const struct match *match, const struct game_events *events) {
    struct arena *arena = connections_arena(match->info.context->connections);
    Nest__Update *update = update_from_events(arena, &match->info.roster, events);
    scripting_add_news(match->info.scripting, arena, update);
    Nest__Update social = *update;
    update_add_chat(arena, &social, match->room, match->server->settings, events);
    if (update->n_events > 0 || bases_are_due(match->info.bases))
        bases_add_changes(match->info.bases, arena, &social);

    enum audience told = social.n_chat + social.n_bases > 0 ? TO_SOCIAL : TO_NOBODY;
    if (told)
        broadcast(match, TO_SOCIAL, SERVER_MESSAGE(UPDATE, update, &social));
    if (update->n_events == 0)
        return told;
    broadcast(match, TO_ALL ^ told, SERVER_MESSAGE(UPDATE, update, update));
    return TO_ALL;
}

/* A party's members hear of each other's coming and going. */
static void tell_party(const struct match *match, uint32_t seat) {
    uint64_t party = member_info(match->info.members[seat])->state.party;
    FOR_EACH_MEMBER (it, match)
        if (party && member_info(*it)->state.party == party && member_is_playing(*it))
            session_send_party(session_of(*it));
}

/* What is for only some of the room. */
static void send_private_events(const struct match *match, const struct game_events *events) {
    const struct tool_use *next_use = match->info.context->tool_uses;
    for (const struct game_event *it = events->list; it < events->list + events->count; it++) {
        if (it->kind == EVENT_PLAYER && it->player.change <= PLAYER_LEFT)
            tell_party(match, entity_index(it->subject));
        if (it->kind != EVENT_RESULT && it->kind != EVENT_MOD_TOOL)
            continue;
        bool is_tool = it->kind == EVENT_MOD_TOOL;
        const struct tool_use *use = is_tool && match->info.scripting ? next_use++ : NULL;
        struct session *session = session_of(match->info.members[entity_index(it->subject)]);
        enum outcome outcome = use       ? use->outcome
                               : is_tool ? OUTCOME_UNKNOWN_ACTION
                                         : it->result.outcome;
        if (session)
            session_send_result(session, is_tool ? it->tool.action : it->result.action, outcome,
                                use ? use->refusal : outcome_text(outcome));
    }
}

void match_step(struct match *match) {
    struct match_context *context = match->info.context;
    struct game_events *events = &context->events;
    prefetch_match(match);
    size_t count = gather_commands(match, context->commands);
    record_commands(match, context->commands, count);

    room_step(match->room, context->commands, count, events);

    const struct game_event *end = events->list + events->count;
    recorder_add_events(match->info.recorder, events);
    for (const struct game_event *it = events->list; it < end; it++)
        apply_event(match, it);
    scripting_step(match->info.scripting, events);

    scene_update(match->info.scene, match->room);
    bool has_news = events->count > 0 || bases_are_due(match->info.bases) ||
                    scripting_has_news(match->info.scripting);
    enum audience updated = has_news ? send_update(match, events) : TO_NOBODY;
    send_private_events(match, events);
    FOR_EACH_MEMBER (it, match)
        if (session_of(*it))
            session_send_snapshot(session_of(*it), is_among(*it, updated));
    bases_catch_up(match->info.bases);
    scripting_send(match->info.scripting);

    for (const struct game_event *it = events->list; it < end; it++) {
        if (it->kind != EVENT_PLAYER || it->player.change != PLAYER_LEFT)
            continue;
        member_log_leaving(match->info.members[entity_index(it->subject)]);
        struct account *account = unseat(match, entity_index(it->subject), it->player.penalties);
        account_report(account, FEED_LEAVE);
        account_try_save(account);
    }
    FOR_EACH_MEMBER (it, match)
        member_end_tick(*it);
}

/* ---- Restarts */

/* A hold belongs to the connection that began it. Cancelling it changes the room outside its step,
 * which no replay could follow. */
void match_halt(struct match *match) {
    recorder_end(match->info.recorder, "the server stopped");
    scripting_halt(match->info.scripting);
    for (uint32_t seat = 0; seat < match->room->seat_count; seat++)
        if (match->room->players[seat].id != 0)
            take_cancel(match->room, &match->room->players[seat]);
}

void match_pause(struct match *match) {
    scene_update(match->info.scene, match->room);
    match->pause.phase = PAUSE_WAITING;
    match->pause.since_ms = match->server->now_ms;
    match->pause.until_ms = match->server->now_ms +
                            (uint64_t)(match->server->settings->restart.wait_seconds * SECOND_MS);
}

bool match_is_paused(const struct match *match) {
    return match->pause.phase != PAUSE_NONE;
}

static bool is_anybody_missing(const struct match *match) {
    FOR_EACH_MEMBER (it, match)
        if (member_info(*it)->state.is_awaited && !session_of(*it))
            return true;
    return false;
}

/* A newcomer has no character to be shown until the room steps. */
static struct session *session_to_show(const struct member *member) {
    return member_info(member)->player->id != 0 ? session_of(member) : NULL;
}

/* Nothing can be taken from a player with empty hands. */
static bool needs_countdown(const struct match *match) {
    FOR_EACH_MEMBER (it, match)
        if (session_of(*it) && member_info(*it)->wants_countdown &&
            member_info(*it)->player->carrying)
            return true;
    return false;
}

/* A client that knows of no countdown would run on alone, so it goes on waiting for its Welcome. */
static void show_countdown(const struct match *match) {
    uint32_t period_ticks = match->server->settings->server.tick_rate / REASSURANCES_A_SECOND;
    Nest__Waiting waiting = NEST__WAITING__INIT;
    FOR_EACH_MEMBER (it, match) {
        if (session_to_show(*it) && member_info(*it)->wants_countdown)
            session_show_paused_room(session_to_show(*it));
        else if (session_of(*it) && match->server->tick_count % period_ticks == 0)
            connection_send(member_info(*it)->connection,
                            SERVER_MESSAGE(WAITING, waiting, &waiting));
    }
}

static bool have_all_answered(const struct match *match) {
    FOR_EACH_MEMBER (it, match) {
        struct session *session = session_to_show(*it);
        if (session && !(session_has_seen_room(session) && session_has_had_input(session)))
            return false;
    }
    return true;
}

static void end_pause(struct match *match, struct pause_totals *totals) {
    FOR_EACH_MEMBER (it, match) {
        bool is_awaited = member_info(*it)->state.is_awaited;
        totals->players_awaited += is_awaited;
        totals->players_back += is_awaited && session_of(*it);
        member_end_pause(*it, match->pause.since_ms);
    }
    match->pause.phase = PAUSE_NONE;
}

bool match_try_to_resume(struct match *match, struct pause_totals *totals) {
    uint64_t now_ms = match->server->now_ms;
    if (match->pause.phase == PAUSE_WAITING) {
        if (now_ms < match->pause.until_ms && is_anybody_missing(match))
            return false;
        match->pause.phase = PAUSE_COUNTING;
        match->pause.until_ms = now_ms + (needs_countdown(match) ? COUNTDOWN_MS : 0);
    }
    if (match->pause.phase == PAUSE_COUNTING) {
        match->info.countdown_ms = (uint32_t)(MAX(match->pause.until_ms, now_ms) - now_ms);
        if (match->info.countdown_ms > 0) {
            show_countdown(match);
            return false;
        }
        match->pause.phase = PAUSE_SYNCING;
        match->pause.until_ms = now_ms + SYNC_MAX_MS;
    }
    if (now_ms >= match->pause.until_ms || have_all_answered(match)) {
        end_pause(match, totals);
        return true;
    }
    FOR_EACH_MEMBER (it, match)
        if (session_to_show(*it))
            session_show_paused_room(session_to_show(*it));
    return false;
}
