/* Where recordings go. The daemon's is the archive; a test's needs no disk. No call may wait. */
#ifndef SERVER_RECORD_SINK_H
#define SERVER_RECORD_SINK_H

#include <stddef.h>

#include "server/game/settings.h"

enum { RECORD_NAME_SIZE = 80 };

struct record_sink {
    /* A handle for a new file, kept as the settings of the `record` group say. NULL if there can be
     * none just now. */
    void *(*open)(struct record_sink *sink, const char *name, const struct settings *settings);

    /* Copies the bytes. False if they, or any before them, are lost; then close the file. */
    bool (*append)(struct record_sink *sink, void *file, const uint8_t *bytes, size_t size);

    void (*close)(struct record_sink *sink, void *file);
};

#endif
