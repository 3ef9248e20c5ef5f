/* nestctl's results, for people: a printer for each row of COMMAND_LIST, which writes to stdout. */
#ifndef SERVER_NESTCTL_PRINT_H
#define SERVER_NESTCTL_PRINT_H

#include <jansson.h>

#include "server/control/command_list.h"

#define DECLARE_PRINTER(name, usage, handler, printer, help) void printer(json_t *result);
COMMAND_LIST(DECLARE_PRINTER)

/* A reply that has an "error", on stderr. */
void print_refusal(const json_t *reply);

#endif
