#include "tests/simulation/checks/recordings.h"

#include <stdio.h>
#include <stdlib.h>

#include "server/record/replay.h"

struct recordings {
    struct record_sink sink;
    struct simulation *simulation;
};

struct file {
    FILE *stream;
    char *bytes;
    size_t size;
};

static void *open_file(struct record_sink *sink, const char *name,
                       const struct settings *settings) {
    (void)sink, (void)name, (void)settings;
    struct file *file = allocate(sizeof *file);
    file->stream = open_memstream(&file->bytes, &file->size);
    return file;
}

static bool append(struct record_sink *sink, void *file, const uint8_t *bytes, size_t size) {
    (void)sink;
    return fwrite(bytes, 1, size, ((struct file *)file)->stream) == size;
}

static void close_file(struct record_sink *sink, void *handle) {
    struct simulation *simulation = ((struct recordings *)sink)->simulation;
    struct file *file = handle;
    fclose(file->stream);
    FILE *in = fmemopen(file->bytes, file->size, "r"), *out = fopen("/dev/null", "we");
    if (!in || !out)
        abort();
    struct replay_result result = replay(in, out);
    REQUIRE(simulation, result.verdict == REPLAY_AGREES && !result.is_cut,
            "a recording does not replay: %s", result.problem);
    simulation->result->totals[TOTAL_HASHES_REPLAYED] += result.hashes_agreed;
    fclose(in);
    fclose(out);
    free(file->bytes);
    free(file);
}

struct record_sink *recordings_create(struct simulation *simulation) {
    struct recordings *recordings = allocate(sizeof *recordings);
    *recordings = (struct recordings){{open_file, append, close_file}, simulation};
    return &recordings->sink;
}
