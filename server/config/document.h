/* Turns a configuration file into a libconfig tree of groups, lists and strings. */
#ifndef SERVER_CONFIG_DOCUMENT_H
#define SERVER_CONFIG_DOCUMENT_H

#include "server/config/report.h"

enum { DOCUMENT_BYTES_MAX = 1024 * 1024 };

/* The caller sets up and destroys `tree`. Each reports why it returns false. */
bool document_read_file(config_t *tree, const char *path, struct report *report);
bool document_read_text(config_t *tree, const char *text, struct report *report);

#endif
