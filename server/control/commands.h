/* What the daemon does for nestctl: a function for each row of COMMAND_LIST. One that changes
 * anything logs it, with control_caller. */
#ifndef SERVER_CONTROL_COMMANDS_H
#define SERVER_CONTROL_COMMANDS_H

#include "server/control/command_list.h"
#include "server/core/observe.h"
#include "server/daemon/daemon.h"

/* A control_handler whose context is the daemon. */
void commands_obey(void *context, struct control_request *request, const json_t *message);

/* `arguments` fit the command's usage, end in NULL, and last only for the call. */
typedef void command(struct daemon *daemon, struct control_request *request,
                     const char *const *arguments);

#define DECLARE_COMMAND(name, usage, obey, print, help) command obey;
COMMAND_LIST(DECLARE_COMMAND)

/* What exists, for a refusal to name. It starts as all zeros, and a long one ends in "...". */
struct choices {
    char text[1024];
};

__attribute__((format(printf, 2, 3))) void choices_add(struct choices *choices, const char *format,
                                                       ...);

/* "dragon: no such event; there is: luminous, brainrot" */
void commands_refuse_unknown(struct control_request *request, const char *typed, const char *kind,
                             const struct choices *choices);

/* False after refusing the request. */
bool commands_find_room(const struct daemon *daemon, struct control_request *request,
                        const char *typed, struct room_sight *room);

json_t *commands_describe_item(const struct item *item);

/* Ends the backup that is being made, if there is one. */
void commands_cancel_backup(struct daemon *daemon, const char *why);

#endif
