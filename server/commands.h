/* What the daemon does for nestctl. A command is a function here and a row of the table in
 * commands.c. One that changes anything logs it, with control_caller. */
#ifndef SERVER_COMMANDS_H
#define SERVER_COMMANDS_H

#include "server/daemon.h"

/* A control_handler whose context is the daemon. */
void commands_obey(void *context, struct control_request *request, const json_t *message);

/* `argument` is NULL for a command that takes none, and never empty for one that does. */
typedef void command(struct daemon *daemon, struct control_request *request, const char *argument);

command command_status;
command command_player_show, command_player_export, command_player_delete;
command command_backup;

/* Ends the backup that is being made, if there is one. */
void commands_cancel_backup(struct daemon *daemon);

#endif
