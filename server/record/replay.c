#include "server/record/replay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "server/game/pack.h"
#include "server/record/block.h"
#include "server/record/format.h"
#include "server/record/recording.h"
#include "server/util/escape.h"

/* The end of the year 9999. */
#define UNIX_MAX_MS UINT64_C(253402300799999)

enum { TIME_TEXT_SIZE = 40 };

struct moment {
    uint32_t tick;
    uint64_t unix_ms;
};

struct reader {
    FILE *out;
    struct replay_result result;
    uint64_t offset; /* of the block in hand */
    bool has_head, has_ended;
    struct moment latest; /* of the head, or the last check */

    struct rerun *rerun; /* NULL before the keyframe, and after any trouble */
    uint64_t ticks_unchecked;
};

/* Ends the rerun. The first trouble stands, except that damage outweighs other rules. */
__attribute__((format(printf, 3, 4))) static void
give_up(struct reader *reader, enum replay_verdict verdict, const char *format, ...) {
    rerun_destroy(reader->rerun);
    reader->rerun = NULL;
    if (reader->result.verdict != REPLAY_AGREES && reader->result.verdict != REPLAY_OTHER_RULES)
        return;
    reader->result.verdict = verdict;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(reader->result.problem, sizeof reader->result.problem, format, arguments);
    va_end(arguments);
}

static void note_damage(struct reader *reader) {
    give_up(reader, REPLAY_DAMAGED, "the block at byte %" PRIu64 " is damaged", reader->offset);
}

/* Whatever came from the file goes out through here. */
__attribute__((format(printf, 2, 3))) static void say(const struct reader *reader,
                                                      const char *format, ...) {
    char raw[2 * RECORD_LINE_SIZE];
    char safe[4 * sizeof raw + 4];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    escape_text(safe, sizeof safe - 4, raw);
    (void)fprintf(reader->out, "%s\n", safe);
}

static struct moment take_moment(struct scan *fields) {
    struct moment moment;
    moment.tick = scan_u32(fields, UINT32_MAX);
    moment.unix_ms = scan_number(fields, UNIX_MAX_MS);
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

static bool read_head(struct reader *reader, struct scan fields) {
    char release[RECORD_NAME_SIZE];
    char room[RECORD_NAME_SIZE];
    uint32_t rules = scan_u32(&fields, UINT32_MAX);
    struct moment moment = take_moment(&fields);
    scan_text(&fields, release, sizeof release);
    scan_text(&fields, room, sizeof room);
    if (fields.has_failed || reader->has_head)
        return false;

    char time[TIME_TEXT_SIZE];
    say(reader, "Room %s from %s, tick %" PRIu32 ", as recorded by %s.", room,
        format_time(moment, time), moment.tick, release);
    reader->has_head = true;
    reader->latest = moment;
    if (rules != RULES_VERSION)
        give_up(reader, REPLAY_OTHER_RULES,
                "it was made under version %" PRIu32 " of the rules, and this nestd has version %d;"
                " to check it, use %s",
                rules, RULES_VERSION, release);
    return true;
}

static bool read_story(const struct reader *reader, struct scan fields) {
    char line[RECORD_LINE_SIZE];
    char time[TIME_TEXT_SIZE];
    struct moment moment = take_moment(&fields);
    scan_text(&fields, line, sizeof line);
    if (!fields.has_failed)
        say(reader, "%s %7" PRIu32 "  %s", format_time(moment, time), moment.tick, line);
    return !fields.has_failed;
}

static bool read_check(struct reader *reader, struct scan fields) {
    struct moment moment = take_moment(&fields);
    uint64_t hash = scan_number(&fields, UINT64_MAX);
    if (fields.has_failed)
        return false;
    if (reader->rerun && rerun_hash(reader->rerun) == hash) {
        reader->result.hashes_agreed++;
        reader->result.ticks_agreed += reader->ticks_unchecked;
        reader->ticks_unchecked = 0;
    } else if (reader->rerun) {
        give_up(reader, REPLAY_DIFFERS,
                "its state hash at tick %" PRIu32 " is %016" PRIx64
                ", but the recording has %016" PRIx64,
                moment.tick, rerun_hash(reader->rerun), hash);
    }
    reader->latest = moment;
    /* A hash that is passed over must not pass for one that agreed. */
    return reader->result.hashes_agreed > 0 || reader->result.verdict != REPLAY_AGREES;
}

static bool read_end(struct reader *reader, struct scan fields) {
    char why[RECORD_LINE_SIZE];
    char time[TIME_TEXT_SIZE];
    scan_text(&fields, why, sizeof why);
    if (fields.has_failed)
        return false;
    say(reader, "The recording ends at %s, tick %" PRIu32 ": %s.",
        format_time(reader->latest, time), reader->latest.tick, why);
    reader->has_ended = true;
    return !reader->rerun || reader->ticks_unchecked == 0;
}

static bool read_keyframe(struct reader *reader, struct scan fields) {
    if (reader->rerun)
        return false;
    char problem[RERUN_PROBLEM_SIZE];
    reader->rerun = rerun_create(fields, problem);
    if (!reader->rerun)
        give_up(reader, REPLAY_DAMAGED, "%s", problem);
    return true;
}

static bool read_entry(struct reader *reader, uint64_t kind, struct scan fields) {
    bool is_rerunning = reader->result.verdict == REPLAY_AGREES;
    if (reader->has_ended || (is_rerunning && !reader->has_head && kind != ENTRY_HEAD))
        return false;
    switch (kind) {
    case ENTRY_HEAD:
        return read_head(reader, fields);
    case ENTRY_STORY:
        return read_story(reader, fields);
    case ENTRY_CHECK:
        return read_check(reader, fields);
    case ENTRY_END:
        return read_end(reader, fields);
    case ENTRY_KEYFRAME:
        return !is_rerunning || read_keyframe(reader, fields);
    case ENTRY_SETTING:
        return !is_rerunning || (reader->rerun && rerun_change_setting(reader->rerun, fields));
    case ENTRY_TICK:
        reader->ticks_unchecked++;
        return !is_rerunning || (reader->rerun && rerun_step(reader->rerun, fields));
    default:
        return true;
    }
}

static void read_entries(struct reader *reader, struct scan entries) {
    while (scan_left(&entries) > 0) {
        uint64_t kind = scan_number(&entries, UINT64_MAX);
        struct scan fields = scan_blob(&entries);
        if (fields.has_failed || !read_entry(reader, kind, fields))
            note_damage(reader);
    }
}

static void read_blocks(struct reader *reader, FILE *in) {
    struct pen entries = {0};
    for (enum block_status status = BLOCK_WHOLE; status == BLOCK_WHOLE || status == BLOCK_SPOILT;) {
        status = block_read(in, &entries);
        if (status == BLOCK_WHOLE) {
            read_entries(reader, (struct scan){entries.bytes, entries.bytes + entries.size, false});
        } else if (status == BLOCK_CUT) {
            reader->result.is_cut = !reader->has_ended;
        } else if (status == BLOCK_FAILURE) {
            give_up(reader, REPLAY_UNREADABLE, "%s", strerror(errno));
        } else {
            say(reader, status == BLOCK_SPOILT ? "(The file is damaged here, and a part is lost.)"
                                               : "(The file is damaged here; the rest is lost.)");
            note_damage(reader);
        }
        reader->offset += BLOCK_HEADER_BYTES + entries.size;
    }
    free(entries.bytes);
}

static bool read_magic(struct reader *reader, FILE *in) {
    uint8_t magic[RECORD_MAGIC_BYTES + 1];
    reader->offset = fread(magic, 1, sizeof magic, in);
    if (ferror(in))
        give_up(reader, REPLAY_UNREADABLE, "%s", strerror(errno));
    else if (reader->offset == 0)
        give_up(reader, REPLAY_UNREADABLE, "the file is empty");
    else if (reader->offset < sizeof magic || memcmp(magic, RECORD_MAGIC, RECORD_MAGIC_BYTES) != 0)
        give_up(reader, REPLAY_UNREADABLE,
                "not a recording; nestd names those *" RECORD_SUFFIX ", in record.directory");
    else if (magic[RECORD_MAGIC_BYTES] != RECORD_FORMAT)
        give_up(reader, REPLAY_UNREADABLE,
                "is in format %d, and this nestd reads only format %d; use a newer release",
                magic[RECORD_MAGIC_BYTES], RECORD_FORMAT);
    return reader->result.verdict == REPLAY_AGREES;
}

static void sum_up(const struct reader *reader) {
    const struct replay_result *result = &reader->result;
    char time[TIME_TEXT_SIZE];
    if (result->is_cut && reader->has_head)
        say(reader,
            "The file is cut off after %s, tick %" PRIu32
            ": it is still being written, or nestd or its disk failed.",
            format_time(reader->latest, time), reader->latest.tick);

    if (result->verdict == REPLAY_AGREES && result->hashes_agreed == 0)
        say(reader, "The file is cut off before any play, so there is nothing to rerun.");
    else if (result->verdict == REPLAY_AGREES)
        say(reader,
            "The rerun agrees%s: %" PRIu64 " ticks, and all %" PRIu64 " state hashes match.",
            result->is_cut ? " up to the cut" : "", result->ticks_agreed, result->hashes_agreed);
    else if (result->verdict == REPLAY_DIFFERS)
        say(reader, "The rerun differs after %" PRIu64 " ticks: %s.", result->ticks_agreed,
            result->problem);
    else if (result->ticks_agreed > 0)
        say(reader, "The rerun agrees for %" PRIu64 " ticks, but could not go on: %s.",
            result->ticks_agreed, result->problem);
    else
        say(reader, "It could not be rerun: %s.", result->problem);
}

struct replay_result replay(FILE *in, FILE *out) {
    struct reader reader = {.out = out};
    if (read_magic(&reader, in))
        read_blocks(&reader, in);
    if (reader.result.verdict != REPLAY_UNREADABLE)
        sum_up(&reader);
    rerun_destroy(reader.rerun);
    return reader.result;
}
