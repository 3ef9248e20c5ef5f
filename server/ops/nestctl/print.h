/* nestctl's output for people. Whatever came from a player or the daemon is escaped on its way. */
#ifndef SERVER_OPS_NESTCTL_PRINT_H
#define SERVER_OPS_NESTCTL_PRINT_H

#include <jansson.h>

/* One line on stderr. */
__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);

/* A reply that has an "error", on stderr. */
void print_refusal(const json_t *reply);

/* Results, on stdout. */
void print_json(const json_t *result);
void print_status(const json_t *status);
void print_player(const json_t *player);
void print_deletion(const json_t *player);
void print_backup(const json_t *backup);

#endif
