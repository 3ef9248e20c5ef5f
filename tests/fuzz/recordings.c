/* Any file given to --replay. An input's first byte says how much of the file it is: mutation
 * cannot mend a checksum, and little would get past the rules and the keyframe. */
#include <stdlib.h>
#include <utf8proc.h>

#include "server/config/table.h"
#include "server/record/format.h"
#include "tests/fuzz/fuzz.h"
#include "tests/record/memory_sink.h"

enum part { WHOLE_FILE, ALL_ENTRIES, ENTRIES_AFTER_OPENING, PART_COUNT };

/* The magic and the first block of a room in full swing. */
static struct writer opening;

static void assert_safe_to_show(const char *text) {
    const uint8_t *next = (const uint8_t *)text;
    for (int32_t code; *next;) {
        ptrdiff_t size = utf8proc_iterate(next, -1, &code);
        if (size <= 0 || (code != '\n' && utf8proc_category(code) == UTF8PROC_CATEGORY_CC))
            ck_abort_msg("byte %td of the output is not text", (const char *)next - text);
        next += size;
    }
}

static void add_block(struct writer *file, const uint8_t *entries, size_t size) {
    size_t start = file->size;
    writer_raw(file, (uint8_t[BLOCK_HEADER_BYTES]){0}, BLOCK_HEADER_BYTES);
    writer_raw(file, entries, size);
    block_finish(file->bytes + start, size);
}

static void run(const uint8_t *bytes, size_t size) {
    if (size < 2)
        return;
    enum part part = bytes[0] % PART_COUNT;
    struct writer file = {0};
    if (part == WHOLE_FILE) {
        writer_raw(&file, bytes + 1, size - 1);
    } else {
        writer_raw(&file, opening.bytes,
                   part == ALL_ENTRIES ? RECORD_MAGIC_BYTES + 1 : opening.size);
        add_block(&file, bytes + 1, size - 1);
    }

    struct playback playback = play_back(file.bytes, file.size);
    const struct replay_result *result = &playback.result;
    assert_safe_to_show(playback.text);
    ck_assert((result->verdict == REPLAY_AGREES) == (result->problem[0] == '\0'));
    ck_assert(result->verdict != REPLAY_AGREES || result->is_cut || result->hashes_agreed > 0);
    ck_assert(part != ENTRIES_AFTER_OPENING || result->hashes_agreed > 0);
    free(file.bytes);
}

/* The entries of the recording's blocks from `first` on. */
static void add_entries_seed(enum part part, const struct memory_file *recorded, uint32_t first) {
    struct writer seed = {0};
    writer_number(&seed, part);
    for (uint32_t block = first; memory_file_block_offset(recorded, block) < recorded->writer.size;
         block++) {
        size_t start = memory_file_block_offset(recorded, block) + BLOCK_HEADER_BYTES;
        writer_raw(&seed, recorded->writer.bytes + start,
                   memory_file_block_offset(recorded, block + 1) - start);
    }
    fuzz_add_seed(seed.bytes, seed.size);
    free(seed.bytes);
}

static void add_seeds(const struct memory_file *recorded) {
    ASSERT_VERDICT(play_back_file(recorded), REPLAY_AGREES);
    struct writer seed = {0};
    writer_number(&seed, WHOLE_FILE);
    writer_raw(&seed, recorded->writer.bytes, recorded->writer.size);
    fuzz_add_seed(seed.bytes, seed.size);
    free(seed.bytes);
    add_entries_seed(ALL_ENTRIES, recorded, 0);
    add_entries_seed(ENTRIES_AFTER_OPENING, recorded, 1);
}

static struct config *yard;

static void reload(struct room *room, struct recording *recording) {
    (void)room;
    yard->settings.bat.hits_players = true;
    yard->settings.eggs.reset_seconds = 1;
    yard->settings.creatures.wake_radius = 9;
    yard->settings.guardian.stuns_per_theft = 1;
    recording_follow_settings(recording, RECORDED_START_UNIX_MS);
}

static void prepare(void) {
    struct memory_sink *memory = memory_sink_create();
    yard = small_world_config();
    struct recording_plan plan = {.config = yard, .unrecorded_seconds = 10, .seconds = 1};
    const struct memory_file *first = record_crowd(memory, plan);
    writer_raw(&opening, first->writer.bytes, memory_file_block_offset(first, 1));
    add_seeds(first);
    plan.seconds = 6;
    add_seeds(record_crowd(memory, plan));
    plan.seconds = 2;
    plan.has_mods = true;
    plan.before_step = reload;
    add_seeds(record_crowd(memory, plan));
    config_free(yard);
    memory_sink_destroy(memory);

    for (size_t i = 0; i < setting_count; i++)
        if (setting_is_for_room(&setting_table[i]))
            fuzz_add_word(setting_table[i].name);
}

/* An entry's size is in front of it, so bytes at random seldom add a good one. This does, and drops
 * the checks, which would only end the rerun. */
static size_t mutate(uint8_t *bytes, size_t size, size_t max_bytes) {
    if (size < 1 || bytes[0] % PART_COUNT != ENTRIES_AFTER_OPENING)
        return LLVMFuzzerMutate(bytes, size, max_bytes);
    static const char *const values[] = {"0", "0.01", "1", "1000", "86400", "true", "false"};
    struct writer out = {0};
    struct writer fields = {0};
    writer_raw(&out, bytes, 1);
    struct reader in = {bytes + 1, bytes + size, false};
    for (const uint8_t *chosen = in.next + fuzz_choose(size); reader_left(&in) > 0;) {
        uint64_t kind = reader_number(&in, UINT64_MAX);
        struct reader old = reader_blob(&in);
        fields.size = 0;
        writer_raw(&fields, old.next, reader_left(&old));
        if (chosen && in.next >= chosen) {
            chosen = NULL;
            if (fuzz_choose(4) == 0) {
                kind = ENTRY_SETTING;
                fields.size = 0;
                writer_text(&fields, fuzz_choose_word());
                writer_text(&fields, values[fuzz_choose(COUNT_OF(values))]);
            } else if (writer_reserve(&fields, 64)) {
                fields.size = LLVMFuzzerMutate(fields.bytes, fields.size, fields.size + 64);
            }
        }
        if (kind != ENTRY_CHECK) {
            writer_number(&out, kind);
            writer_blob(&out, fields.bytes, fields.size);
        }
    }
    size = out.size < max_bytes ? out.size : max_bytes;
    memcpy(bytes, out.bytes, size);
    free(out.bytes);
    free(fields.bytes);
    return size;
}

const struct fuzz_target fuzz_target = {
    .max_bytes = 16 * 1024,
    .brief_runs = 200,
    .prepare = prepare,
    .run = run,
    .mutate = mutate,
};
