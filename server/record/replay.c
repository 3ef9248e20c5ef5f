#include "server/record/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "server/config/config.h"
#include "server/config/table.h"
#include "server/game/pack.h"
#include "server/record/format.h"
#include "server/record/recording.h"
#include "server/record/tick_code.h"
#include "server/util/escape.h"

/* The end of the year 9999. */
#define UNIX_MAX_MS UINT64_C(253402300799999)

enum { TIME_TEXT_SIZE = 40 };

/* ---- The rerun, which plays the entries through the rules again. The file is not trusted. */

struct rerun {
    uint32_t rules_version, layout;
    struct config *config;    /* as recorded */
    struct settings settings; /* that make today's rules those of the recording */
    struct tick_code code;
    struct room room;
    struct command commands[COMMANDS_MAX];
    struct game_events events;
};

static void rerun_destroy(struct rerun *rerun) {
    if (rerun)
        config_free(rerun->config);
    free(rerun);
}

static void rerun_migrate_settings(struct rerun *rerun) {
    struct settings *settings = &rerun->settings;
    *settings = rerun->config->settings;
    if (rerun->rules_version < 2) {
        settings->eggs.pickup_cooldown += 1.0 / settings->server.tick_rate;
        settings->creatures.warning_seconds = 0;
        settings->guardian.fetch_own_egg = false;
        settings->eggs.open_plain = false;
        settings->eggs.fill_spare_nests = false;
        settings->eggs.reserve_rare = false;
    }
}

/* This and the next are false if no server could have written the fields. */
static bool rerun_change_setting(struct rerun *rerun, struct reader fields) {
    char name[PHRASE_SIZE];
    char value[VALUE_TEXT_SIZE];
    char problem[PHRASE_SIZE];
    reader_text(&fields, name, sizeof name);
    reader_text(&fields, value, sizeof value);
    const struct setting *setting = fields.has_failed ? NULL : setting_find(name);
    if (!setting || setting->change != RELOADS ||
        !setting_parse(setting, value, &rerun->config->settings, problem))
        return false;
    rerun_migrate_settings(rerun);
    return true;
}

static bool rerun_step(struct rerun *rerun, struct reader fields) {
    size_t count = tick_decode(&rerun->code, &rerun->room, &fields, rerun->commands);
    if (fields.has_failed)
        return false;
    room_step(&rerun->room, rerun->commands, count, &rerun->events);
    return true;
}

/* ---- Reading the file */

struct moment {
    uint32_t tick;
    uint64_t unix_ms;
};

struct replayer {
    FILE *out;
    struct replay_result result;
    uint64_t offset; /* of the current block */
    uint32_t rules_version;
    bool has_head, has_ended;
    struct moment latest; /* of the head, or the last check */

    struct rerun *rerun; /* NULL before the keyframe, and after any problem */
    uint64_t ticks_unchecked;
};

/* Ends the rerun. The first problem is kept, except that damage replaces "other rules". */
__attribute__((format(printf, 3, 4))) static void
give_up(struct replayer *replayer, enum replay_verdict verdict, const char *format, ...) {
    rerun_destroy(replayer->rerun);
    replayer->rerun = NULL;
    if (replayer->result.verdict != REPLAY_AGREES && replayer->result.verdict != REPLAY_OTHER_RULES)
        return;
    replayer->result.verdict = verdict;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(replayer->result.problem, sizeof replayer->result.problem, format, arguments);
    va_end(arguments);
}

static void note_damage(struct replayer *replayer) {
    give_up(replayer, REPLAY_DAMAGED, "the block at byte %" PRIu64 " is damaged", replayer->offset);
}

/* Whatever came from the file goes out through here. */
__attribute__((format(printf, 2, 3))) static void print_safely(const struct replayer *replayer,
                                                               const char *format, ...) {
    char raw[2 * RECORD_LINE_SIZE];
    char safe[4 * sizeof raw + 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    escape_text(safe, sizeof safe - 4, raw);
    (void)fprintf(replayer->out, "%s\n", safe);
}

static struct moment take_moment(struct reader *fields) {
    struct moment moment;
    moment.tick = reader_u32(fields, UINT32_MAX);
    moment.unix_ms = reader_number(fields, UNIX_MAX_MS);
    return moment;
}

static const char *format_time(struct moment moment, char text[TIME_TEXT_SIZE]) {
    time_t seconds = (time_t)(moment.unix_ms / 1000);
    struct tm utc = {0};
    gmtime_r(&seconds, &utc);
    size_t length = strftime(text, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", &utc);
    (void)snprintf(text + length, TIME_TEXT_SIZE - length, ".%03dZ", (int)(moment.unix_ms % 1000));
    return text;
}

/* ---- Entries. Each of these is false if its fields make no sense. */

static bool read_head(struct replayer *replayer, struct reader fields) {
    char release[RECORD_NAME_SIZE];
    char room[RECORD_NAME_SIZE];
    uint32_t rules = reader_u32(&fields, UINT32_MAX);
    struct moment moment = take_moment(&fields);
    reader_text(&fields, release, sizeof release);
    reader_text(&fields, room, sizeof room);
    if (fields.has_failed || replayer->has_head)
        return false;

    char time[TIME_TEXT_SIZE];
    print_safely(replayer, "Room %s from %s, tick %" PRIu32 ", as recorded by %s.", room,
                 format_time(moment, time), moment.tick, release);
    replayer->has_head = true;
    replayer->latest = moment;
    replayer->rules_version = rules;
    if (rules == 0 || rules > RULES_VERSION)
        give_up(replayer, REPLAY_OTHER_RULES,
                "it was made under version %" PRIu32 " of the rules, and this nestd has version %d;"
                " to check it, use %s",
                rules, RULES_VERSION, release);
    return true;
}

static bool read_log_line(const struct replayer *replayer, struct reader fields) {
    char line[RECORD_LINE_SIZE];
    char time[TIME_TEXT_SIZE];
    struct moment moment = take_moment(&fields);
    reader_text(&fields, line, sizeof line);
    if (!fields.has_failed)
        print_safely(replayer, "%s %7" PRIu32 "  %s", format_time(moment, time), moment.tick, line);
    return !fields.has_failed;
}

static bool read_check(struct replayer *replayer, struct reader fields) {
    struct moment moment = take_moment(&fields);
    uint64_t hash = reader_number(&fields, UINT64_MAX);
    if (fields.has_failed)
        return false;
    const struct rerun *rerun = replayer->rerun;
    uint64_t our_hash = rerun ? room_hash_as_of(&rerun->room, rerun->layout) : 0;
    if (rerun && our_hash == hash) {
        replayer->result.hashes_agreed++;
        replayer->result.ticks_agreed += replayer->ticks_unchecked;
        replayer->ticks_unchecked = 0;
    } else if (rerun) {
        give_up(replayer, REPLAY_DIFFERS,
                "its state hash at tick %" PRIu32 " is %016" PRIx64
                ", but the recording has %016" PRIx64,
                moment.tick, our_hash, hash);
    }
    replayer->latest = moment;
    /* A hash that is passed over must not pass for one that agreed. */
    return replayer->result.hashes_agreed > 0 || replayer->result.verdict != REPLAY_AGREES;
}

static bool read_end(struct replayer *replayer, struct reader fields) {
    char why[RECORD_LINE_SIZE];
    char time[TIME_TEXT_SIZE];
    reader_text(&fields, why, sizeof why);
    if (fields.has_failed)
        return false;
    print_safely(replayer, "The recording ends at %s, tick %" PRIu32 ": %s.",
                 format_time(replayer->latest, time), replayer->latest.tick, why);
    replayer->has_ended = true;
    return !replayer->rerun || replayer->ticks_unchecked == 0;
}

static void note_rules_error(void *replayer, enum config_severity severity, const char *message) {
    if (severity == CONFIG_ERROR)
        give_up(replayer, REPLAY_DAMAGED, "its rules do not load: %s", message);
}

static struct config *load_rules(struct replayer *replayer, struct reader rules) {
    char *text = strndup((const char *)rules.next, reader_left(&rules));
    struct config_source source = {.path = "rules", .text = text};
    struct config *config = text ? config_load(&source, note_rules_error, replayer) : NULL;
    free(text);
    return config;
}

static bool read_keyframe(struct replayer *replayer, struct reader fields) {
    if (replayer->rerun)
        return false;
    uint32_t layout = reader_u32(&fields, UINT32_MAX);
    struct reader rules = reader_blob(&fields);
    struct reader state = reader_blob(&fields);
    if (fields.has_failed) {
        give_up(replayer, REPLAY_DAMAGED, "its keyframe makes no sense");
        return true;
    }

    struct config *config = load_rules(replayer, rules);
    replayer->rerun = config ? calloc(1, sizeof *replayer->rerun) : NULL;
    if (!replayer->rerun) {
        config_free(config);
        give_up(replayer, REPLAY_DAMAGED, "out of memory"); /* unless the rules gave a cause */
        return true;
    }
    struct rerun *rerun = replayer->rerun;
    rerun->rules_version = replayer->rules_version;
    rerun->layout = layout;
    rerun->config = config;
    rerun_migrate_settings(rerun);
    if (!room_unpack(&rerun->room, config->world, &rerun->settings,
                     (struct packed_room){layout, state.next, reader_left(&state)}))
        give_up(replayer, REPLAY_DAMAGED, "its keyframe is not a room of its rules");
    return true;
}

static bool read_entry(struct replayer *replayer, uint64_t kind, struct reader fields) {
    bool is_rerunning = replayer->result.verdict == REPLAY_AGREES;
    if (replayer->has_ended || (is_rerunning && !replayer->has_head && kind != ENTRY_HEAD))
        return false;
    switch (kind) {
    case ENTRY_HEAD:
        return read_head(replayer, fields);
    case ENTRY_EVENT_LOG:
        return read_log_line(replayer, fields);
    case ENTRY_CHECK:
        return read_check(replayer, fields);
    case ENTRY_END:
        return read_end(replayer, fields);
    case ENTRY_KEYFRAME:
        return !is_rerunning || read_keyframe(replayer, fields);
    case ENTRY_SETTING:
        return !is_rerunning || (replayer->rerun && rerun_change_setting(replayer->rerun, fields));
    case ENTRY_TICK:
        replayer->ticks_unchecked++;
        return !is_rerunning || (replayer->rerun && rerun_step(replayer->rerun, fields));
    default:
        return true;
    }
}

static void read_entries(struct replayer *replayer, struct reader entries) {
    while (reader_left(&entries) > 0) {
        uint64_t kind = reader_number(&entries, UINT64_MAX);
        struct reader fields = reader_blob(&entries);
        if (fields.has_failed || !read_entry(replayer, kind, fields))
            note_damage(replayer);
    }
}

static void read_blocks(struct replayer *replayer, FILE *in) {
    struct writer entries = {0};
    for (enum block_status status = BLOCK_WHOLE;
         status == BLOCK_WHOLE || status == BLOCK_DAMAGED;) {
        status = block_read(in, &entries);
        if (status == BLOCK_WHOLE) {
            read_entries(replayer,
                         (struct reader){entries.bytes, entries.bytes + entries.size, false});
        } else if (status == BLOCK_CUT) {
            replayer->result.is_cut = !replayer->has_ended;
        } else if (status == BLOCK_FAILURE) {
            give_up(replayer, REPLAY_UNREADABLE, "%s", strerror(errno));
        } else {
            print_safely(replayer, status == BLOCK_DAMAGED
                                       ? "(The file is damaged here, and a part is lost.)"
                                       : "(The file is damaged here; the rest is lost.)");
            note_damage(replayer);
        }
        replayer->offset += BLOCK_HEADER_BYTES + entries.size;
    }
    free(entries.bytes);
}

static bool read_magic(struct replayer *replayer, FILE *in) {
    uint8_t magic[RECORD_MAGIC_BYTES + 1];
    replayer->offset = fread(magic, 1, sizeof magic, in);
    if (ferror(in))
        give_up(replayer, REPLAY_UNREADABLE, "%s", strerror(errno));
    else if (replayer->offset == 0)
        give_up(replayer, REPLAY_UNREADABLE, "the file is empty");
    else if (replayer->offset < sizeof magic ||
             memcmp(magic, RECORD_MAGIC, RECORD_MAGIC_BYTES) != 0)
        give_up(replayer, REPLAY_UNREADABLE,
                "not a recording; nestd names those *" RECORD_SUFFIX ", in record.directory");
    else if (magic[RECORD_MAGIC_BYTES] != RECORD_FORMAT)
        give_up(replayer, REPLAY_UNREADABLE,
                "is in format %d, and this nestd reads only format %d; use a newer release",
                magic[RECORD_MAGIC_BYTES], RECORD_FORMAT);
    return replayer->result.verdict == REPLAY_AGREES;
}

static void print_summary(const struct replayer *replayer) {
    const struct replay_result *result = &replayer->result;
    char time[TIME_TEXT_SIZE];
    if (result->is_cut && replayer->has_head)
        print_safely(replayer,
                     "The file is cut off after %s, tick %" PRIu32
                     ": it is still being written, or nestd or its disk failed.",
                     format_time(replayer->latest, time), replayer->latest.tick);

    if (result->verdict == REPLAY_AGREES && result->hashes_agreed == 0)
        print_safely(replayer,
                     "The file is cut off before any play, so there is nothing to rerun.");
    else if (result->verdict == REPLAY_AGREES)
        print_safely(
            replayer,
            "The rerun agrees%s: %" PRIu64 " ticks, and all %" PRIu64 " state hashes match.",
            result->is_cut ? " up to the cut" : "", result->ticks_agreed, result->hashes_agreed);
    else if (result->verdict == REPLAY_DIFFERS)
        print_safely(replayer, "The rerun differs after %" PRIu64 " ticks: %s.",
                     result->ticks_agreed, result->problem);
    else if (result->ticks_agreed > 0)
        print_safely(replayer, "The rerun agrees for %" PRIu64 " ticks, but could not go on: %s.",
                     result->ticks_agreed, result->problem);
    else
        print_safely(replayer, "It could not be rerun: %s.", result->problem);
}

struct replay_result replay(FILE *in, FILE *out) {
    struct replayer replayer = {.out = out};
    if (read_magic(&replayer, in))
        read_blocks(&replayer, in);
    if (replayer.result.verdict != REPLAY_UNREADABLE)
        print_summary(&replayer);
    rerun_destroy(replayer.rerun);
    return replayer.result;
}
