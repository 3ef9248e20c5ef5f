#include "server/match/chat.h"

#include <stdio.h>

#include "server/accounts/names.h"
#include "server/config/word_list.h"
#include "server/match/recorder.h"
#include "server/match/scripting.h"
#include "server/util/duration.h"

#define REFUSAL(name) NEST__CHAT__REFUSAL__##name

enum { BURST_LINES = 4 };

_Static_assert(sizeof(struct logged_name) + sizeof "said \"\"" + CHAT_TEXT_SIZE <=
                   EVENT_LOG_LINE_SIZE,
               "a recording has the whole line");

static const struct context *server_of(const struct member *member) {
    return member_info(member)->match->context->server;
}

static int64_t muted_for_ms(const struct member *member) {
    return member_account(member)->live.progress.muted_until_unix_ms -
           context_unix_ms(server_of(member));
}

static void refuse(struct member *speaker, Nest__Chat__Refusal refusal) {
    static const char *const texts[] = {
        [REFUSAL(TOO_FAST)] = "You are chatting too fast. Wait a moment.",
        [REFUSAL(NO_SUCH_PHRASE)] = "There is no such phrase.",
        [REFUSAL(NO_FREE_TEXT)] = "You cannot type here. Pick a phrase instead.",
        [REFUSAL(BAD_TEXT)] = "That is empty, too long, or has characters that cannot be shown.",
        [REFUSAL(FILTERED)] = "That has a word that is not allowed here.",
    };
    const struct member_info *info = member_info(speaker);
    info->match->context->counters.chat[refusal]++;
    if (!info->is_social)
        return;
    /* Each of the others has used up a line, so they are few already. */
    if (refusal == REFUSAL(TOO_FAST) &&
        !bucket_take(&member_chat_buckets(speaker)->refusals, (struct rate){1, SECOND_MS},
                     server_of(speaker)->now_ms))
        return;

    char left[DURATION_TEXT_SIZE], muted[2 * DURATION_TEXT_SIZE];
    if (refusal == REFUSAL(MUTED))
        (void)snprintf(muted, sizeof muted, "You are muted for another %s.",
                       duration_format(duration_seconds(muted_for_ms(speaker)), left));
    Nest__Chat chat = NEST__CHAT__INIT;
    chat.kind = NEST__CHAT__KIND__REFUSED;
    chat.refusal = refusal;
    chat.text = wire_text(refusal == REFUSAL(MUTED) ? muted : texts[refusal]);
    connection_send(info->connection, SERVER_MESSAGE(CHAT, chat, &chat));
}

/* The cheapest tests come first. Free text is left in `text`, cleaned. */
static Nest__Chat__Refusal judge(struct member *speaker, const Nest__Say *say,
                                 char text[CHAT_TEXT_SIZE]) {
    const struct context *server = server_of(speaker);
    const struct settings *settings = server->settings;
    struct rate rate = {BURST_LINES, BURST_LINES * MINUTE_MS / settings->chat.messages_per_minute};
    if (!bucket_take(&member_chat_buckets(speaker)->lines, rate, server->now_ms))
        return REFUSAL(TOO_FAST);
    if (muted_for_ms(speaker) > 0)
        return REFUSAL(MUTED);
    if (say->body_case != NEST__SAY__BODY_TEXT) {
        uint32_t count = member_info(speaker)->match->room->world->phrase_count;
        bool is_known = say->body_case == NEST__SAY__BODY_PHRASE && say->phrase < count;
        return is_known ? REFUSAL(NONE) : REFUSAL(NO_SUCH_PHRASE);
    }
    if (!settings->chat.free_text)
        return REFUSAL(NO_FREE_TEXT);
    if (!chat_text_clean(say->text, settings->chat.max_characters, text))
        return REFUSAL(BAD_TEXT);
    if (server->word_list && word_list_matches(server->word_list, text))
        return REFUSAL(FILTERED);
    return REFUSAL(NONE);
}

static void tell_room(const struct member *speaker, Nest__Chat *chat) {
    const struct match_info *match = member_info(speaker)->match;
    connections_pack(match->context->connections, SERVER_MESSAGE(CHAT, chat, chat));
    for (uint32_t seat = 0; seat < match->room->seat_count; seat++) {
        const struct member *it = match->members[seat];
        if (member_is_playing(it) && member_info(it)->is_social &&
            !profile_has_blocked(&member_account(it)->live, member_account(speaker)->live.id))
            connection_send_packed(member_info(it)->connection);
    }
}

/* In the recording and the history. `phrase` is NULL for free text. */
static void note(const struct member_info *info, const struct phrase *phrase, const char *text) {
    const struct match_info *match = info->match;
    if (phrase) {
        const char *kind = phrase->is_emote ? "emote" : "phrase";
        recorder_note(match->recorder, info->seat, "sent the %s \"%s\"", kind, phrase->text);
        history_note_player(match->history, info->seat, "sent the %s \"%s\"", kind, phrase->text);
    } else {
        recorder_note(match->recorder, info->seat, "said \"%s\"", text);
        history_note_speech(match->history, info->seat, text);
    }
}

void chat_say(struct member *speaker, const Nest__Say *say) {
    const struct member_info *info = member_info(speaker);
    char text[CHAT_TEXT_SIZE] = "";
    Nest__Chat__Refusal refusal = judge(speaker, say, text);
    if (refusal != REFUSAL(NONE)) {
        refuse(speaker, refusal);
        return;
    }
    const struct phrase *phrase = say->body_case == NEST__SAY__BODY_PHRASE
                                      ? &info->match->room->world->phrases[say->phrase]
                                      : NULL;
    /* What moderators could not be shown is not said. */
    if (!account_report_chat(info->inventory.account, info->match->name, phrase ? phrase->id : NULL,
                             phrase ? NULL : text)) {
        refuse(speaker, REFUSAL(TOO_FAST));
        return;
    }

    Nest__Chat chat = NEST__CHAT__INIT;
    chat.kind = phrase ? NEST__CHAT__KIND__PHRASE : NEST__CHAT__KIND__TEXT;
    chat.entity = info->player->id;
    chat.index = phrase ? say->phrase : 0;
    chat.text = text;
    tell_room(speaker, &chat);
    note(info, phrase, text);
    info->match->context->counters.chat[REFUSAL(NONE)]++;
    scripting_hear(info->match->scripting, ON_CHAT,
                   (struct mod_arguments){info->seat, .text = phrase ? phrase->text : text,
                                          .phrase = phrase ? phrase->id : NULL});
}
