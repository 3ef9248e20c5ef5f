#include "server/nestctl/print.h"
#include "server/nestctl/text.h"
#include "server/util/duration.h"

enum { SUBJECT_SIZE = 160 };

static const char *subject(const json_t *ban, char phrase[SUBJECT_SIZE]) {
    if (count(ban, "player") == 0)
        return text(ban, "range");
    (void)snprintf(phrase, SUBJECT_SIZE, "player %lld (%s)", count(ban, "player"),
                   text_or(ban, "name", "deleted"));
    return phrase;
}

static const char *time_left(const json_t *ban, char phrase[DURATION_TEXT_SIZE]) {
    return count(ban, "expires_unix_ms") == 0
               ? "forever"
               : duration_format(count(ban, "expires_in_seconds"), phrase);
}

void print_ban(const json_t *result) {
    char who[SUBJECT_SIZE];
    char left[DURATION_TEXT_SIZE];
    json_int_t ended = count(result, "players_ended");
    line(stdout, "Banned %s %s%s.", subject(result, who),
         count(result, "expires_unix_ms") != 0 ? "for " : "", time_left(result, left));
    if (ended > 0)
        line(stdout, "That ended the play of %lld player%s.", ended, ended == 1 ? "" : "s");
}

void print_unban(const json_t *result) {
    char who[SUBJECT_SIZE];
    line(stdout, "Lifted the ban of %s.", subject(result, who));
}

void print_bans(const json_t *result) {
    const json_t *bans = json_object_get(result, "bans");
    if (json_array_size(bans) == 0) {
        line(stdout, "Nobody is banned.");
        return;
    }
    char phrase[PHRASE_SIZE];
    int width = column_width(bans, "name", (int)sizeof "(deleted)" - 1);
    line(stdout, "%-18s  %-*s  %-23s  %-9s  %s", "PLAYER OR RANGE", width, "NAME", "SINCE", "LEFT",
         "REASON");
    for (size_t i = 0; i < json_array_size(bans); i++) {
        const json_t *ban = json_array_get(bans, i);
        char id[PHRASE_SIZE];
        char left[DURATION_TEXT_SIZE];
        (void)snprintf(id, sizeof id, "%lld", count(ban, "player"));
        line(stdout, "%-18s  %-*s  %-23s  %-9s  %s", text_or(ban, "range", id), width,
             text_or(ban, "name", count(ban, "player") != 0 ? "(deleted)" : "-"),
             date(count(ban, "created_unix_ms"), phrase), time_left(ban, left),
             text_or(ban, "reason", "-"));
    }
}
